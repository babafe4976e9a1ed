package dispatch

import (
	"errors"
	"io"
	"slices"
	"strconv"
	"testing"

	"github.com/waybill/waybill/internal/message"
)

func TestReadingAheadKeepsTheOrderAndPassesNoStream(t *testing.T) {
	t.Parallel()
	const parts, streamed = 10, 4
	broken := errors.New("broken")
	for most := 1; most <= parts+2; most++ {
		made := 0
		r := newReadAhead(runsOf(func(yield func(message.Entry, error) bool) {
			for ; made < parts; made++ {
				document := message.NewDocument(message.PlainText, "", strconv.Itoa(made))
				if made == streamed {
					document.Open = func() io.Reader { return nil }
				}
				if !yield(message.Entry{Body: document}, nil) {
					return
				}
			}
			yield(message.Entry{}, broken)
		}, most, nil))
		var got []string
		var run partRun
		for !run.isLast {
			run = r.next()
			for _, entry := range run.entries {
				if got = append(got, entry.Body.(*message.Document).Data); len(got) == streamed+1 && made != streamed {
					t.Errorf("by %d: the split had gone on to part %d", most, made)
				}
			}
			if len(run.entries) > most {
				t.Errorf("by %d: a run has %d parts", most, len(run.entries))
			}
			if !run.isLast {
				r.start()
			}
		}
		r.close()
		if want := []string{"0", "1", "2", "3", "4", "5", "6", "7", "8", "9"}; !slices.Equal(got, want) {
			t.Errorf("by %d: the parts are %v", most, got)
		}
		if !errors.Is(run.err, broken) {
			t.Errorf("by %d: it ended with %v", most, run.err)
		}
	}
}
