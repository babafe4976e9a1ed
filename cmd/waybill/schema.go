package main

import (
	"context"
	"fmt"

	"github.com/waybill/waybill/internal/operate"
)

type schemaVerb struct {
	Port string `predictor:"port" arg:"" help:"A port that publishes rows."`
}

func (v schemaVerb) Run(ctx context.Context, c *common) error {
	a, err := c.load()
	if err != nil {
		return err
	}
	return withBox(ctx, a, func(o operate.Operator) error {
		schema, err := o.Schema(ctx, v.Port)
		fmt.Print(schema)
		return err
	})
}
