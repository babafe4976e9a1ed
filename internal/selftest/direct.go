package selftest

import (
	"context"
	"strings"
	"time"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
)

// direct implements dialecttest.Direct by the dialect itself, since a user has no other driver at hand.
type direct struct {
	trial *trial
	db    *database.DB
}

// Do outlasts an interruption, so that a table is either made and noted, or not made; and so that it can be dropped.
func (d direct) Do(statement string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(d.trial.ctx), time.Minute)
	defer cancel()
	if err := d.db.Do(ctx, statement); err != nil {
		d.trial.Fatal(err, "\nin: ", message.OfText(statement).Brief())
	}
}

func (d direct) Text(query string) string {
	var lines []string
	err := d.db.Read(d.trial.ctx, func(tx *database.Tx) error {
		return tx.Scan(d.trial.ctx, query, nil, func(row []message.Value) {
			texts := make([]string, len(row))
			for i, value := range row {
				if texts[i] = value.String(); value.Kind == message.Null {
					texts[i] = "null"
				}
			}
			lines = append(lines, strings.Join(texts, "|"))
		})
	})
	if err != nil {
		d.trial.Fatal(err, "\nin: ", query)
	}
	return strings.Join(lines, " ")
}
