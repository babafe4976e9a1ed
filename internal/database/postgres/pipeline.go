package postgres

import (
	"cmp"
	"context"
	"regexp"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
)

// pipelineBytes of parameters end a pipeline, which is copied into one buffer.
const pipelineBytes = 1 << 20

// endsTransaction matches the only statements that can. Inside a transaction block, a procedure that tries to fails.
var endsTransaction = regexp.MustCompile(`(?i)^\s*(COMMIT|END|ROLLBACK|ABORT|PREPARE)\b`)

// pipeline implements database.Session.Pipeline. After an error the server skips the rest by itself.
func (s *scripts) pipeline(
	ctx context.Context, script *database.Script, runs []database.Run,
) ([]database.Response, error) {
	mayEnd := func(statement database.Statement) bool { return endsTransaction.MatchString(statement.Code) }
	if s.isOutside() || script.CommitsItself.Load() || slices.ContainsFunc(script.Statements, mayEnd) {
		return nil, nil
	}
	runs, err := s.checked(ctx, script, runs)
	if err != nil {
		return nil, err
	}
	p := pipeline{Pipeline: s.conn.pg.StartPipeline(ctx), script: script}
	s.conn.unnamed = ""
	responses, err := p.exchange(runs)
	return responses, learnFrom(cmp.Or(err, p.Close()), script)
}

// checked returns the runs for one pipeline, as they are to be sent. It stops before one whose parameters are refused,
// so that the error comes in its turn, when that run is the first.
func (s *scripts) checked(
	ctx context.Context, script *database.Script, runs []database.Run,
) (checked []database.Run, _ error) {
	for size := 0; len(checked) < len(runs) && size < pipelineBytes; {
		run := runs[len(checked)]
		params, err := s.conn.params.Check(ctx, script, run.Params)
		if err != nil && len(checked) == 0 {
			return nil, err
		}
		if err != nil {
			break
		}
		run.Params, run.Guarded = params, run.Guarded && len(checked) > 0
		checked = append(checked, run)
		for _, param := range params {
			size += len(param.Text)
		}
	}
	return checked, nil
}

// A pipeline sends runs of one script, and only then reads their results.
type pipeline struct {
	*pgconn.Pipeline
	script *database.Script
	// unnamed is the text that the server will have parsed last.
	unnamed string
}

func (p *pipeline) exchange(runs []database.Run) (responses []database.Response, _ error) {
	texts := make([]string, len(p.script.Statements))
	for i, statement := range p.script.Statements {
		texts[i] = statement.Render(placeholder)
	}
	for _, run := range runs {
		if run.Guarded {
			p.send(facts.Savepoint.Set, nil)
		}
		for i, statement := range p.script.Statements {
			p.send(texts[i], statement.Take(run.Params))
		}
	}
	if err := p.Sync(); err != nil {
		return nil, err
	}
	for _, run := range runs {
		response, err := p.receive(run)
		if err != nil {
			return responses, err
		}
		if !run.WantsResponse {
			response = database.Response{}
		}
		responses = append(responses, response)
	}
	return responses, nil
}

func (p *pipeline) send(sql string, params []message.Value) {
	if sql == p.unnamed {
		p.SendQueryPrepared("", textsOf(params), nil, nil)
	} else {
		p.SendQueryParams(sql, textsOf(params), nil, nil, nil)
	}
	p.unnamed = sql
}

func (p *pipeline) receive(run database.Run) (response database.Response, _ error) {
	if run.Guarded {
		if err := p.addNext(&response); err != nil { // which is no fault of the run
			return response, database.Classified(message.Unreachable.Mark(err))
		}
	}
	for range p.script.Statements {
		if err := p.addNext(&response); err != nil {
			return response, err
		}
	}
	return response, nil
}

func (p *pipeline) addNext(response *database.Response) error {
	result, err := p.GetResults()
	if err != nil {
		return err
	}
	return addResult(response, result.(*pgconn.ResultReader))
}
