package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/operate"
)

// selection is the arguments of resume and terminate.
type selection struct {
	reporting
	IDs   []message.ID `arg:"" optional:"" name:"id" help:"The messages."`
	All   bool         `help:"Every suspended message."`
	Port  string       `predictor:"port" help:"Only the work that this port holds."`
	Cause string       `help:"With --all: only what is suspended for this cause, by the id that list --causes gives."`
}

func (s selection) Validate() error {
	if s.All == (len(s.IDs) > 0) {
		return errors.New("give either message ids or --all")
	}
	if s.Cause != "" && !s.All {
		return errors.New("--cause goes with --all")
	}
	return nil
}

// apply says what was done even if some messages were refused.
func (s selection) apply(ctx context.Context, o operate.Operator, change operate.Change) error {
	n, err := o.Apply(ctx, change, operate.Selection{IDs: s.IDs, Port: s.Port, Cause: s.Cause})
	switch {
	case s.JSON:
		err = errors.Join(err, printJSON(map[operate.Change]int{change: n}))
	case n > 0:
		fmt.Printf("%s %s.%s\n", counted(n, "message"), change, hostReminder(ctx, o))
	case err == nil:
		fmt.Println("Nothing is suspended there.")
	}
	return err
}

func hostReminder(ctx context.Context, o operate.Operator) string {
	if running, err := o.Box.HasHost(ctx); running || err != nil {
		return ""
	}
	return " No host is running, so the next `waybill run` takes it from here."
}

type resumeVerb struct {
	selection
	Body string `placeholder:"FILE" help:"Resume an edited copy, as XML or JSON; - reads standard input. The original is kept."`
}

func (v resumeVerb) Validate() error {
	if v.Body != "" && len(v.IDs) != 1 {
		return errors.New("--body takes exactly one message id")
	}
	return v.selection.Validate()
}

func (v resumeVerb) Run(ctx context.Context, c *common) error {
	return c.operate(ctx, func(o operate.Operator) (err error) {
		if v.Body == "" {
			return v.apply(ctx, o, operate.Resume)
		}
		file := os.Stdin
		if v.Body != "-" {
			if file, err = os.Open(v.Body); err != nil {
				return err
			}
			defer file.Close()
		}
		edited, err := o.ResumeEdited(ctx, v.IDs[0], v.Port, file.Name(), file)
		switch {
		case errors.As(err, new(operate.MistakeError)):
			return fmt.Errorf("%w; start from `waybill show %s --body`", err, v.IDs[0])
		case err != nil:
			return err
		case v.JSON:
			return printJSON(struct {
				Resumed int        `json:"resumed"`
				Copy    message.ID `json:"copy"`
			}{1, edited})
		}
		fmt.Printf("Resumed the edited copy %s.%s\n", edited, hostReminder(ctx, o))
		return nil
	})
}
