package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/term"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/operate"
)

type showVerb struct {
	reporting
	ID     message.ID      `arg:"" help:"The message, or the instance that it started."`
	Body   bool            `help:"Print only the body, ready for editing; with --json, add it to the rest."`
	Format *message.Format `enum:"xml,json" help:"The format of --body: xml or json. By default a document is as it came, and a row is XML."`
}

func (v showVerb) Run(ctx context.Context, c *common) error {
	return c.operate(ctx, func(o operate.Operator) error {
		story, err := o.Show(ctx, v.ID)
		switch {
		case err != nil:
			return err
		case v.JSON:
			shown := operate.StoryWithBody{MessageDetail: story}
			if v.Body {
				if shown.Body, err = operate.BodyAsJSON(story.Body); err != nil {
					return err
				}
			}
			return printJSON(shown)
		case v.Body:
			return v.printBody(story.Body)
		}
		return printStory(story)
	})
}

func (v showVerb) printBody(body message.Body) error {
	encoder, m, warning := operate.ForEditing(body, *cmp.Or(v.Format, new(message.Format)))
	if warning != "" {
		fmt.Fprintln(os.Stderr, "warning:", harmless(warning))
	}
	if !term.IsTerminal(int(os.Stdout.Fd())) {
		return encoder.Write(os.Stdout, m, codec.Alone)
	}
	document, isDocument := body.(*message.Document)
	if isDocument && document.Size > codec.MaxInMemory {
		return errors.New("the body is too large for a terminal; redirect it to a file")
	}
	if isDocument && v.Format == nil {
		if preview, isWorkbook := operate.PreviewWorkbook(document, nil); isWorkbook {
			return printSheet(preview)
		}
	}
	var text strings.Builder
	err := encoder.Write(&text, m, codec.Alone)
	fmt.Println(harmless(strings.TrimSuffix(strings.ReplaceAll(text.String(), "\r\n", "\n"), "\n")))
	return err
}

func printSheet(preview operate.SheetPreview) error {
	fmt.Println(harmless(preview.Caption), "Redirect this to a file to get the workbook.")
	t := newTable()
	t.row(append([]string{""}, preview.Columns...)...)
	for _, row := range preview.Rows {
		cells := []string{strconv.Itoa(row.Number)}
		for _, cell := range row.Cells {
			cells = append(cells, cell.String())
		}
		t.row(cells...)
	}
	return t.Flush()
}

func printStory(story *box.MessageDetail) error {
	t := newTable()
	t.row("Message", story.ID.String())
	t.row("State", string(story.Status))
	t.row("From", story.Port)
	t.row("Key", story.Key)
	t.row("Type", story.Type)
	t.row()
	t.row("PORT", "WORK", "STATE", "ERROR")
	for _, step := range story.Steps {
		state := string(step.Status)
		if step.Status == box.Delivered && step.Work == box.WritingBack { // it may have written a failure
			state = "written"
		}
		if step.Due != nil {
			state += ", next at " + localTime(*step.Due)
		}
		t.row(step.Port, operate.WorkNames[step.Work], state, step.Error)
	}
	for _, instance := range story.Instances {
		printInstance(t, instance)
	}
	t.row()
	t.row("TIME", "PORT", "EVENT", "DETAIL")
	for _, event := range story.History {
		t.row(localTime(event.At), event.Port, event.What, event.Detail)
	}
	if err := t.Flush(); err != nil {
		return err
	}
	return printReport(story)
}

func printInstance(t table, instance box.InstanceDetail) {
	t.row()
	t.row("Instance of", instance.Orchestration)
	for _, line := range [][2]string{{"Waiting at", instance.Waiting}, {"Failed at", instance.Failed},
		{"Resumes at", instance.ResumesAt}} {
		if line[1] != "" {
			t.row(line[0], line[1])
		}
	}
	if instance.Due != nil {
		t.row("Until", localTime(*instance.Due))
	}
}
