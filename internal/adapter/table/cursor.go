package table

import (
	"encoding/json"
	"strings"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
)

// A cursor is how far a watermarkSource has come. The box keeps it as JSON.
type cursor struct {
	// Scope names the table, the key and the watermark. With others, the port starts afresh.
	Scope string `json:"scope"`
	// Head is the highest watermark that has been seen, and then its row's key.
	Head position `json:"head,omitempty"`
	// Seeding says that the rows which were there at the start are still being noted. Seeded is the last one's key.
	Seeding bool     `json:"seeding,omitempty"`
	Seeded  position `json:"seeded,omitempty"`
	// OwesMessage says that a scheduled run has found nothing so far, and is to make a message even of no rows.
	OwesMessage bool `json:"owes_message,omitempty"`
}

func watermarkScope(p *plan) string {
	return strings.ToLower(p.table.String() + " " + database.List(p.key) + " " + p.watermark.Name)
}

func cursorOf(stored string, p *plan) (c cursor) {
	scope := watermarkScope(p)
	if json.Unmarshal([]byte(stored), &c) != nil || c.Scope != scope {
		return cursor{Scope: scope, Seeding: p.StartsAt == "now"}
	}
	return c
}

func (c cursor) String() string {
	text, _ := json.Marshal(c) // it has nothing that can fail
	return string(text)
}

// A position is a row's values in the columns of an order. Nil is before the first row.
type position []storedValue

func positionOf(values []message.Value) (p position) {
	for _, v := range values {
		p = append(p, storedValue{v.Kind, []byte(v.Text)})
	}
	return p
}

func (v storedValue) value() message.Value { return message.Value{Kind: v.Kind, Text: string(v.Text)} }
