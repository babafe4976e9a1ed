package main

import (
	"context"
	"fmt"
	"time"

	"github.com/waybill/waybill/internal/operate"
)

type releaseVerb struct {
	reporting
	Port      string        `predictor:"port" arg:"" help:"A table receive port."`
	OlderThan time.Duration `required:"" placeholder:"1h" help:"Only rows that have not changed for this long. A row that something else is still working on would be sent twice."`
	DryRun    bool          `help:"Count the rows, and change nothing."`
}

func (v releaseVerb) Run(ctx context.Context, c *common) error {
	a, err := c.load()
	if err != nil {
		return err
	}
	return withBox(ctx, a, func(o operate.Operator) error {
		n, err := o.Release(ctx, v.Port, v.OlderThan, v.DryRun)
		switch {
		case err != nil:
			return err
		case v.JSON:
			return printJSON(struct {
				Rows   int  `json:"rows"`
				DryRun bool `json:"dry_run"`
			}{n, v.DryRun})
		case v.DryRun:
			fmt.Printf("Would make %s ready again.\n", counted(n, "row"))
		default:
			fmt.Printf("Made %s ready again.\n", counted(n, "row"))
		}
		return nil
	})
}
