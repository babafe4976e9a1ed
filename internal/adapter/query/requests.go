package query

import (
	"context"
	"errors"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/adapter/kit/receipted"
	"github.com/waybill/waybill/internal/adapter/query/wcfsql"
	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
)

// requestSender is the sender of a port with wcf_sql, which has no script: each message says what is to be done.
type requestSender struct{ *sender }

func (s requestSender) Traits() adapter.Traits {
	traits := s.sender.Traits()
	traits.Databases = []adapter.DatabaseUse{{DB: s.DB, Advice: s.advice}}
	traits.Shapes = s.shapes
	traits.Simulation = s.simulation
	traits.Preview = nil
	return traits
}

func (s requestSender) advice() string {
	return "Port " + s.port + " needs rights on the tables and procedures that its requests name, " +
		"and should have no others."
}

func (requestSender) shapes(context.Context) ([]*message.Shape, error) {
	return nil, errors.New("its replies are WCF-SQL responses, which the schemas of its requests describe")
}

func (s requestSender) Send(
	ctx context.Context, attempt adapter.SendAttempt, messages []*message.Message,
) (*adapter.Prepared, error) {
	job := receipted.Job{Replies: s.newReplies("a WCF-SQL request")}
	return s.prepareEach(ctx, attempt, job, messages, func(m *message.Message) (receipted.Call, error) {
		request, err := s.parse(m)
		return receipted.Call{Run: func(ctx context.Context, tx *database.Tx) ([]message.Entry, bool, error) {
			response, escaped, err := request.Run(ctx, tx)
			if response == nil {
				return nil, escaped, err
			}
			return replyTo(m, response), escaped, nil
		}}, err
	})
}

func (s requestSender) parse(m *message.Message) (*wcfsql.Request, error) {
	options := wcfsql.Options{RawSQL: s.settings.RawSQL, MustMatch: s.settings.MustMatch, Respond: s.wantsReplies}
	return wcfsql.Parse(m.Body, options)
}

func replyTo(m *message.Message, response *message.Document) []message.Entry {
	request := message.Request(m.ID)
	return []message.Entry{{Body: response, Parent: request, Props: request.Show(map[string]string{})}}
}
