package main

import (
	"context"
	"fmt"

	"github.com/waybill/waybill/internal/operate"
)

type fireVerb struct {
	Port string `predictor:"port" arg:"" help:"A receive port that has a schedule, or a send port that has a batch."`
}

func (v fireVerb) Run(ctx context.Context, c *common) error {
	return c.operate(ctx, func(o operate.Operator) error {
		if err := o.Fire(ctx, v.Port); err != nil {
			return err
		}
		status, err := o.Status(ctx)
		if err != nil {
			return err
		}
		fmt.Println(status.RemarkOnFiring(v.Port))
		return nil
	})
}
