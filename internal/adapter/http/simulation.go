package http

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/setting"
)

func (s *source) simulation() adapter.Simulation {
	return adapter.Simulation{Input: adapter.Request, Poll: s.simulatePoll}
}

// simulatePoll fails with the answer to a request that is refused.
func (s *source) simulatePoll(
	ctx context.Context, attempt adapter.PollAttempt, posted adapter.Sample,
) (*message.Batch, *adapter.Sample, error) {
	if size := setting.Size(len(posted.Content)); size == 0 {
		return nil, nil, errors.New("an empty body is answered with 400")
	} else if size > s.settings.MaxSize {
		return nil, nil, fmt.Errorf("a body above its max_size of %s is answered with 413", s.settings.MaxSize)
	}
	document, err := attempt.Store(ctx, bytes.NewReader(posted.Content))
	if err != nil {
		return nil, nil, err
	}
	digest := sha256.Sum256(posted.Content)
	entry := entryOf(document, posted.ContentType, posted.IdempotencyKey, digest[:])
	batch, accepted, err := s.Simulate(ctx, attempt, entry)
	if isKeyReused(entry, accepted) {
		err = errors.New("its key came with another body before, so it is answered with 422")
	}
	return batch, nil, err
}

func (s *sender) simulation() adapter.Simulation {
	return adapter.Simulation{Input: adapter.Response, Output: adapter.Request, Send: s.simulateSend}
}

func (s *sender) simulateSend(
	ctx context.Context, attempt adapter.SendAttempt, m *message.Message, _ adapter.Tables, answer adapter.Sample,
) (sent adapter.Sent, _ error) {
	c, err := s.newCall(attempt, m)
	var content strings.Builder
	if err == nil && c.request.ContentLength > 0 {
		err = s.encoder.Write(&content, m, codec.Alone)
	}
	if err != nil {
		return sent, err
	}
	response := &http.Response{
		StatusCode: cmp.Or(answer.Status, http.StatusOK), Header: http.Header{"Content-Type": {answer.ContentType}},
		Body: io.NopCloser(bytes.NewReader(answer.Content)),
	}
	if err = c.handleResponse(ctx, response, attempt.Store); err == nil && c.reply != nil {
		err = attempt.Reply(ctx, &message.Batch{
			Port:    s.port,
			Origin:  message.Origin{Name: s.settings.URL.origin},
			Entries: []message.Entry{*c.reply},
		})
	}
	return adapter.Sent{Document: s.encoder.Written(m, content.String()), Path: c.request.URL.RequestURI(),
		Headers: c.request.Header}, err
}
