package operate

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/pipeline"
	"github.com/waybill/waybill/internal/setting"
)

// A MistakeError says what is wrong with what an operator asked for.
type MistakeError struct{ error }

// Mistake returns a MistakeError.
func Mistake(format string, args ...any) error { return MistakeError{fmt.Errorf(format, args...)} }

// A Change is what is done to suspended work, as the history calls it.
type Change string

// The changes.
const (
	Resume    Change = "resumed"
	Terminate Change = "terminated"
)

// A Selection is some messages or, with none, all that are suspended, for one Cause if that is set.
// With a Port it is only the work held there.
type Selection struct {
	IDs   []message.ID
	Port  string
	Cause string
	// Force resumes them whatever their box.Risk.
	Force bool
}

// Apply goes on past a message that the change does not apply to, and says what it did beside the errors.
func (o Operator) Apply(ctx context.Context, change Change, which Selection) (effect Effect, err error) {
	if err := o.CheckPort(ctx, which.Port); err != nil {
		return effect, err
	}
	apply := o.Box.Resume
	if change == Terminate {
		apply = o.Box.Terminate
	}
	action := box.Action{What: string(change), Port: which.Port}
	if which.Force {
		action.What += " by force"
	}
	for _, id := range which.IDs {
		failure := refuseBundle(id)
		if failure == nil {
			_, failure = apply(ctx, box.Selection{ID: &id, Port: which.Port, Force: which.Force}, o.Name)
		}
		if failure != nil {
			err = errors.Join(err, about(id, failure))
		} else {
			effect.Changed, action.Message = effect.Changed+1, id.String()
			err = errors.Join(err, o.record(ctx, action))
		}
	}
	if len(which.IDs) > 0 {
		return effect, err
	}
	reason := "all that were suspended"
	if which.Cause != "" {
		cause, err := o.Cause(ctx, which.Cause)
		if err != nil {
			return effect, err
		}
		action.Port, reason = cause.Port, "suspended for: "+cause.Pattern
	}
	effect.LeftAlone = map[box.Risk]int{}
	many := box.Selection{Port: which.Port, Cause: which.Cause, Force: which.Force, LeftAlone: effect.LeftAlone}
	effect.Changed, err = apply(ctx, many, o.Name)
	if effect.Changed > 0 {
		action.Detail = Counted(effect.Changed, "message") + ", " + reason
		err = errors.Join(err, o.record(ctx, action))
	}
	return effect, err
}

// record notes an action even if whoever asked for it has gone meanwhile.
func (o Operator) record(ctx context.Context, action box.Action) error {
	action.By = o.Name
	return o.Box.RecordAction(context.WithoutCancel(ctx), action)
}

// ErrNoCause is the answer for a cause that has no messages.
var ErrNoCause = errors.New("nothing is suspended for that cause; someone may have dealt with it already")

// Cause returns the cause with that id.
func (o Operator) Cause(ctx context.Context, id string) (box.Cause, error) {
	causes, err := o.Box.Causes(ctx, box.CauseQuery{ID: id, Limit: 1})
	if err != nil {
		return box.Cause{}, err
	} else if len(causes) == 0 {
		return box.Cause{}, ErrNoCause
	}
	return causes[0], nil
}

func about(id message.ID, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("message %s: %w", id, err)
}

// refuseBundle keeps what is meant for a whole batch from being done to its first member.
func refuseBundle(id message.ID) error {
	if id.Bundle == 0 {
		return nil
	}
	return box.RefusedError("that is the id of a batch, whose members each have their own; " +
		"name those, or choose all that are suspended at its port")
}

// Show returns a message with its history. The id of a batch stands for its first member.
func (o Operator) Show(ctx context.Context, id message.ID) (*box.MessageDetail, error) {
	id.Bundle = 0
	story, err := o.Box.Show(ctx, id)
	return story, about(id, err)
}

// ResumeEdited resumes the selection's one message with the body in file, which is called name in errors. It returns
// the copy's id.
func (o Operator) ResumeEdited(ctx context.Context, which Selection, name string, file io.Reader) (message.ID, error) {
	id, port := which.IDs[0], which.Port
	if err := cmp.Or(about(id, refuseBundle(id)), o.CheckPort(ctx, port)); err != nil {
		return id, err
	}
	story, err := o.Show(ctx, id)
	if err != nil {
		return id, err
	}
	content := sha256.New()
	body, err := pipeline.ReadEdit(io.TeeReader(file, content), story.Body)
	if err != nil {
		return id, Mistake("%s: %w. Nothing was resumed", name, err)
	}
	one := box.Selection{ID: &id, Port: port, Force: which.Force, Fingerprint: hex.EncodeToString(content.Sum(nil))}
	edited, err := o.Box.ResumeEdited(ctx, one, body, o.Name)
	if err != nil {
		return id, about(id, err)
	}
	return edited, o.record(ctx, box.Action{What: "edited and resumed", Port: port, Message: edited.String()})
}

// Resend delivers a kept message to a send port once more, whatever the port's filter. An orchestration gets a
// copy, which starts an instance or, if the message was for a receive step, is offered to those.
// It returns the id of what was queued.
func (o Operator) Resend(ctx context.Context, id message.ID, port string) (queued message.ID, err error) {
	switch {
	case id.Bundle != 0:
		err = refuseBundle(id)
	case slices.Contains(o.App.OrchestrationNames(), port):
		queued, err = o.Box.Restart(ctx, id, port, o.Name)
	case slices.Contains(o.App.SendNames(), port):
		queued, err = id, o.Box.Resend(ctx, id, port, o.Name)
	default:
		return id, Mistake("there is no send port %q%s", port,
			setting.Suggest(port, append(o.App.SendNames(), o.App.OrchestrationNames()...)))
	}
	if err != nil {
		return id, about(id, err)
	}
	return queued, o.record(ctx, box.Action{What: "resent", Port: port, Message: id.String()})
}
