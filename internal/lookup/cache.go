package lookup

import (
	"strconv"
	"sync"
	"time"

	"github.com/waybill/waybill/internal/clock"
	"github.com/waybill/waybill/internal/message"
)

// mostCached is about how many bytes of answers one look-up keeps. Past that, it starts afresh.
const mostCached = 32 << 20

// A cache keeps answers for a time, those of no rows too. It keeps no error.
type cache struct {
	keepFor time.Duration

	mu      sync.Mutex
	answers map[string]answer
	size    int
}

type answer struct {
	rows    message.Rows
	askedAt time.Time
}

func (c *cache) get(params message.Row, fetch Fetcher) (_ message.Rows, wasCached bool, _ error) {
	if c.keepFor == 0 {
		rows, err := fetch(params)
		return rows, false, err
	}
	key, now := keyOf(params.Values), clock.Now()
	c.mu.Lock()
	known, found := c.answers[key]
	c.mu.Unlock()
	if age := now.Sub(known.askedAt); found && age >= 0 && age < c.keepFor {
		return known.rows, true, nil
	}
	rows, err := fetch(params)
	if err == nil {
		c.put(key, answer{rows, now})
	}
	return rows, false, err
}

func (c *cache) put(key string, a answer) {
	const perAnswer, perValue = 300, 32
	size := perAnswer + len(key)
	for _, row := range a.rows {
		size += message.Entry{Row: row}.Size() + perValue*len(row.Values)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.size += size; c.answers == nil || c.size > mostCached {
		c.answers, c.size = map[string]answer{}, size
	}
	c.answers[key] = a
}

// keyOf tells NULL from empty text, and a number from its digits.
func keyOf(values []message.Value) string {
	var key []byte
	for _, value := range values {
		key = strconv.AppendQuote(append(key, byte(value.Kind)), value.Text)
	}
	return string(key)
}
