package query

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/adapter/kit/receipted"
	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/format"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/pipeline"
	"github.com/waybill/waybill/internal/setting"
)

// batchSize is how many messages share a transaction. After one fails, those before it are run again.
const batchSize = 200

type sender struct {
	receipted.Runner
	settings     *SenderSettings
	port         string
	script       *database.Script
	reach        reach
	encoder      pipeline.Encoder
	wantsReplies bool
}

// NewSender implements adapter.SenderSettings.
func (s *SenderSettings) NewSender(env adapter.Env) adapter.Sender {
	db := env.Database(s.Connection, s.Of("connection"))
	base := &sender{
		Runner: receipted.Runner{
			Protocol: receipted.Protocol{DB: db},
			Step:     "query.send",
			Where:    "by its SQL on " + s.Connection,
		},
		settings: s, port: env.Port, script: parse(env, db, s.At, "sql", s.SQL, true), wantsReplies: env.WantsReplies,
		encoder: env.Encoder,
	}
	if s.WCFSQL {
		base.Where = "as a WCF-SQL request on " + s.Connection
		return requestSender{base}
	}
	if base.script != nil && s.checkKey(base.script, env.Problems) {
		base.reach = reachOf(base.script, db.Dialect.Facts().Lexicon, s.Key)
	}
	return base
}

func (s *SenderSettings) checkKey(script *database.Script, problems *setting.Problems) bool {
	for _, name := range s.Key {
		if !message.HasName(script.Params, name) {
			problems.Add(s.Of("key"), "sql has no parameter :%s%s", name, setting.Suggest(name, script.Params))
			return false
		}
	}
	return true
}

func (s *sender) Traits() adapter.Traits {
	takesBody, takesFields := takenBy(s.script)
	return adapter.Traits{
		WritesRows:   takesFields || !takesBody,
		SendsBodyToo: takesFields && takesBody,
		Address:      addressOf(s.DB, s.settings.SQL),
		Databases:    rightsOfSQL(s.DB, s.port),
		Guarantee:    s.Guarantee(),
		Shapes:       s.shapes,
		Simulation:   s.simulation,
		BatchSize:    batchSize,
		Replies:      true,
		Preview:      s.preview,
		Keys:         s.keys(),
		Overwrites:   !s.reach.onlyAdds && len(s.reach.key) == 0,
	}
}

func (s *sender) keys() *adapter.Keys {
	if len(s.reach.key) == 0 {
		return nil
	}
	return &adapter.Keys{Of: func(m *message.Message) []message.TargetKey {
		paramSets, _ := s.paramsOf(m) // sending it reports that
		return s.reach.keysOf(paramSets)
	}}
}

func (s *sender) Check(ctx context.Context) (adapter.Findings, error) {
	return adapter.Findings{}, s.DB.Read(ctx, func(*database.Tx) error { return nil })
}

func (s *sender) preview(_ context.Context, fields []string) []string {
	row := adapter.RowOf(fields, make([]message.Value, len(fields)))
	if _, err := bind(s.script, row, map[string]message.Value{idParam: {}, bodyParam: {}}, false); err != nil {
		return []string{"every message will be rejected: " + err.Error()}
	}
	return nil
}

func replyShape(_ int, columns []*database.Column) *message.Shape {
	return database.ShapeOf(message.Shape{Root: "Row", ListRoot: "Rows"}, columns)
}

func (s *sender) shapes(ctx context.Context) ([]*message.Shape, error) {
	return describe(ctx, s.DB, s.script, replyShape)
}

// bind finds each parameter among Waybill's own, and then among the row's fields.
// XML leaves a NULL out, so there a missing field is one.
func bind(
	script *database.Script, row message.Row, own map[string]message.Value, missingIsNull bool,
) ([]message.Value, error) {
	params := make([]message.Value, len(script.Params))
	for n, name := range script.Params {
		if value, isOwn := own[strings.ToLower(name)]; isOwn {
			params[n] = value
			continue
		}
		switch i, err := row.Shape.Find(name); {
		case err != nil:
			return nil, message.Rejected.Errorf(":%s: %w", name, err)
		case i < 0 && missingIsNull:
		case i < 0:
			names := append(slices.Sorted(maps.Keys(own)), row.Shape.Names()...)
			return nil, message.Rejected.Errorf("the message has no field for :%s%s", name,
				setting.Suggest(name, names))
		case row.Values[i].Kind == message.Unreadable:
			return nil, message.Rejected.Errorf(":%s: %w", name, message.ErrNotSimple)
		case row.Values[i].Kind == message.Null && row.Shape.Fields[i].Kind == message.Bytes:
			params[n] = database.NullBytes
		default:
			params[n] = row.Values[i]
		}
	}
	return params, nil
}

func (s *sender) Send(
	ctx context.Context, attempt adapter.SendAttempt, messages []*message.Message,
) (*adapter.Prepared, error) {
	job := receipted.Job{Isolation: s.script.Isolation, Script: s.script, Replies: s.newReplies("its SQL")}
	return s.prepareEach(ctx, attempt, job, messages, func(m *message.Message) (receipted.Call, error) {
		paramSets, err := s.paramsOf(m)
		return receipted.Call{Params: paramSets, RepliesOf: func(response database.Response) (replies []message.Entry) {
			for number, set := range response.Sets {
				replies = append(replies, s.repliesOf(m, number, set)...)
			}
			return replies
		}}, err
	})
}

// newReplies returns nil if no port subscribes to them.
func (s *sender) newReplies(origin string) *message.Batch {
	if !s.wantsReplies {
		return nil
	}
	return &message.Batch{Port: s.port, Origin: message.Origin{Name: origin, Connection: s.DB.Name}}
}

// prepareEach gives the job a call for each message, and refuses those for which there can be none.
func (s *sender) prepareEach(
	ctx context.Context, attempt adapter.SendAttempt, job receipted.Job, messages []*message.Message,
	callOf func(*message.Message) (receipted.Call, error),
) (*adapter.Prepared, error) {
	prepared := &adapter.Prepared{}
	for i, m := range messages {
		call, err := callOf(m)
		if err == nil {
			call.Place = i
			job.Calls = append(job.Calls, call)
			continue
		}
		prepared.Refuse(i, err)
		if attempt.Ordered {
			break
		}
	}
	job.Attempt = attempt.ID
	job.LockWait = attempt.LockWait
	job.Reply = attempt.Reply
	if !attempt.Ordered {
		// A message that will be tried again holds up those with its key. One that is rejected waits for a person.
		job.Passes = func(err error) bool { return len(s.reach.key) == 0 || message.FailureOf(err) == message.Rejected }
	}
	return s.Prepare(ctx, job, prepared)
}

// paramsOf returns those of each run of the SQL. SQL that takes the whole body, and no field, runs once.
func (s *sender) paramsOf(m *message.Message) (_ [][]message.Value, err error) {
	own := map[string]message.Value{idParam: message.OfText(m.ID.String())}
	takesBody, takesFields := takenBy(s.script)
	if takesBody {
		if own[bodyParam], err = bodyValue(s.encoder, m); err != nil {
			return nil, err
		}
	}
	records := []message.Row{{}}
	if !takesBody || takesFields {
		if records, err = format.Records(m.Body); err != nil {
			return nil, err
		}
	}
	document, _ := m.Body.(*message.Document)
	paramSets := make([][]message.Value, len(records))
	for i, record := range records {
		paramSets[i], err = bind(s.script, record, own, document != nil && document.Format == message.XML)
		if err != nil {
			return nil, err
		}
	}
	return paramSets, nil
}

func (s *sender) repliesOf(m *message.Message, number int, set database.ResultSet) []message.Entry {
	if !s.wantsReplies || len(set.Rows) == 0 {
		return nil
	}
	entries := rowsOf(set, replyShape(number, set.Columns), number)
	request := message.Request(m.ID)
	request.Show(entries[0].Props) // they share their props
	for i := range entries {
		entries[i].Parent = request
	}
	if s.settings.Debatch {
		return entries
	}
	whole := message.Entry{Props: entries[0].Props, Parent: request}
	rows := message.Rows{}
	for _, entry := range entries {
		rows = append(rows, entry.Row)
		whole.Fault = cmp.Or(whole.Fault, entry.Fault)
	}
	whole.Body = rows
	return []message.Entry{whole}
}
