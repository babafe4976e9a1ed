package query

import (
	"bytes"
	"context"
	"strings"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/database"

	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/format/xmldoc"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/pipeline"
	"github.com/waybill/waybill/internal/xml"
)

func (s *source) simulation() adapter.Simulation {
	simulation := adapter.Simulation{Input: adapter.ResultSets, Poll: s.simulatePoll, CheckWriteBack: s.done.check}
	if s.settings.XML != nil {
		simulation.Input = adapter.XMLResult
	}
	return simulation
}

func (s *source) simulatePoll(
	ctx context.Context, attempt adapter.PollAttempt, found adapter.Sample,
) (_ *message.Batch, _ *adapter.Sample, err error) {
	batch := s.results.newBatch()
	err = s.results.fill(batch, database.Response{Sets: found.Sets}, attempt)
	if err != nil {
		return batch, nil, err
	}
	pending, err := s.newPendingFilter(ctx, attempt)
	if err == nil && pending != nil {
		_, err = pending.apply(ctx, batch, true)
	}
	return batch, nil, err
}

func (s *sender) simulation() adapter.Simulation {
	return adapter.Simulation{Input: adapter.ResultSets, Send: s.simulateSend}
}

func (s *sender) simulateSend(
	ctx context.Context, attempt adapter.SendAttempt, m *message.Message, _ adapter.Tables, answer adapter.Sample,
) (sent adapter.Sent, _ error) {
	paramSets, err := s.paramsOf(m)
	if err != nil {
		return sent, err
	}
	write := adapter.Write{Connection: s.settings.Connection}
	replies := []message.Entry(nil)
	for _, params := range paramSets {
		write.Rows = append(write.Rows, adapter.RowOf(s.script.Params, params))
		for number, set := range answer.Sets {
			replies = append(replies, s.repliesOf(m, number, set)...)
		}
	}
	return adapter.Sent{Writes: []adapter.Write{write}}, s.simulateReplies(ctx, attempt, replies)
}

func (s *sender) simulateReplies(ctx context.Context, attempt adapter.SendAttempt, replies []message.Entry) error {
	batch := s.newReplies("its SQL")
	if batch == nil || len(replies) == 0 {
		return nil
	}
	batch.Entries = replies
	return attempt.Reply(ctx, batch)
}

func (s requestSender) simulation() adapter.Simulation {
	return adapter.Simulation{Input: adapter.Document, Send: s.simulateSend}
}

// simulateSend sends the request itself, once it is found to be one.
func (s requestSender) simulateSend(
	ctx context.Context, attempt adapter.SendAttempt, m *message.Message, _ adapter.Tables, answer adapter.Sample,
) (sent adapter.Sent, _ error) {
	if _, err := s.parse(m); err != nil {
		return sent, err
	}
	encoder, request := pipeline.EncoderOf(message.XML), new(strings.Builder)
	if err := encoder.Write(request, m, codec.Alone); err != nil {
		return sent, err
	}
	sent.Document = encoder.Written(m, request.String())
	if !s.wantsReplies {
		return sent, nil
	}
	if len(answer.Content) == 0 {
		return sent, adapter.ErrNeedsReply
	}
	tree, err := xml.Parse(bytes.NewReader(answer.Content), xml.Options{})
	if err != nil {
		return sent, message.Rejected.Errorf("the reply is not well-formed XML: %w", err)
	}
	response, err := xmldoc.DocumentOf(tree.Root())
	if err != nil {
		return sent, err
	}
	return sent, s.simulateReplies(ctx, attempt, replyTo(m, response))
}
