package main

import (
	"context"
	"fmt"

	"github.com/waybill/waybill/internal/operate"
)

type startVerb struct {
	Port string `predictor:"port" arg:"" help:"A stopped port."`
}

func (v startVerb) Run(ctx context.Context, c *common) error {
	return c.operate(ctx, func(o operate.Operator) error {
		if err := o.SetStopped(ctx, v.Port, false); err != nil {
			return err
		}
		fmt.Printf("Started %s.%s\n", v.Port, hostReminder(ctx, o))
		return nil
	})
}
