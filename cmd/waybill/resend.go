package main

import (
	"context"
	"fmt"

	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/operate"
)

type resendVerb struct {
	ID message.ID `arg:"" help:"The message."`
	To string     `predictor:"port" required:"" placeholder:"PORT" help:"The send port, or an orchestration to start with a copy. Its filter is not asked, and the source is not told."`
}

func (v resendVerb) Run(ctx context.Context, c *common) error {
	return c.operate(ctx, func(o operate.Operator) error {
		queued, err := o.Resend(ctx, v.ID, v.To)
		if err != nil {
			return err
		}
		fmt.Printf("Queued %s for %s.%s\n", queued, v.To, hostReminder(ctx, o))
		return nil
	})
}
