// Package lookup lets expressions read from a database, as lookup.NAME({PARAMETER: VALUE}).
package lookup

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/lang"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/setting"
)

// Settings are the keys of one look-up.
type Settings struct {
	setting.At
	Connection string        `yaml:"connection" required:"true" doc:"The connection that the SQL runs on."`
	SQL        string        `yaml:"sql" required:"true" doc:"A query that changes nothing, with the caller's values as :name."`
	Many       bool          `yaml:"many" default:"false" doc:"Give a list of any number of rows. Otherwise it gives one row or nil, and several are an error."`
	Cache      time.Duration `yaml:"cache" min:"1ms" doc:"How long an answer is used again for the same values. By default each call asks the database."`
}

// A Fetcher returns the rows for some values of the SQL's parameters.
type Fetcher func(params message.Row) (message.Rows, error)

// A Lookup is one query. Many goroutines may use it.
type Lookup struct {
	Name string
	// Fetch asks the database, unless a test case has put its own in that place.
	Fetch Fetcher

	many   bool
	params *message.Shape
	query  *query
	cache  *cache
	calls  tallier
}

func newLookup(name string, s Settings, db *database.DB, problems *setting.Problems) *Lookup {
	l := &Lookup{Name: name, many: s.Many, params: &message.Shape{}, cache: &cache{keepFor: s.Cache}}
	if db == nil || s.SQL == "" { // reported already
		return l
	}
	script, err := db.Dialect.Facts().Lexicon.Parse(s.SQL)
	if err != nil {
		problems.Add(s.Of("sql"), "sql: %v", err)
		return l
	}
	if !db.KeepOneForLookUps() {
		problems.Add(s.Of("connection"), "a look-up needs a connection beside those of the ports; "+
			"give %s a max_connections of 2 or more", db.Name)
	}
	for _, name := range script.Params {
		l.params.Fields = append(l.params.Fields, message.Field{Name: name})
	}
	l.query = &query{db: db, script: script}
	l.Fetch = l.query.fetch
	return l
}

// Check has the database describe the SQL, as far as it can without running it.
func (l *Lookup) Check(ctx context.Context) error { return l.query.check(ctx) }

// Tally returns what its calls have come to so far.
func (l *Lookup) Tally() Tally { return l.calls.get() }

func (l *Lookup) call(arguments []lang.Value) (_ lang.Value, err error) {
	var rows message.Rows
	var wasCached bool
	defer func() { l.calls.add(outcome{wasCached: wasCached, isEmpty: len(rows) == 0, failed: err != nil}) }()
	params, err := l.bind(arguments)
	if err != nil {
		return lang.Value{}, err
	}
	rows, wasCached, err = l.cache.get(params, l.Fetch)
	switch {
	case err != nil:
		return lang.Value{}, err
	case l.many:
		return lang.OfRows(rows, &message.Notation{}), nil
	case len(rows) > 1:
		return lang.Value{}, fmt.Errorf("it found %d rows for %s; narrow its SQL, or give it many: true",
			len(rows), message.OfText(message.Key(params.Values).String()).Brief())
	case len(rows) == 0:
		return lang.Value{}, nil
	}
	return lang.OfRow(rows[0], &message.Notation{}), nil
}

// bind lets the object have other members too, so that a whole row may be passed.
func (l *Lookup) bind(arguments []lang.Value) (params message.Row, _ error) {
	given := lang.Object(nil, nil)
	if len(arguments) > 0 {
		given = arguments[0].Expanded()
	}
	if len(arguments) > 1 || given.Form != lang.ObjectForm {
		return params, errors.New("it takes its values by name, as in ({code: body.code})")
	}
	params.Shape = l.params
	for _, param := range l.params.Fields {
		place, err := message.FindName(given.Names, param.Name)
		if err == nil && place < 0 {
			return params, fmt.Errorf("it was given no value for :%s%s", param.Name,
				setting.Suggest(param.Name, given.Names))
		}
		var value message.Value
		if err == nil {
			value, err = given.Items[place].Single()
		}
		if err != nil {
			return params, fmt.Errorf(":%s: %w", param.Name, err)
		}
		params.Values = append(params.Values, value)
	}
	return params, nil
}
