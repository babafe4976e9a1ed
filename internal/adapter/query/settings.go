package query

import (
	"slices"
	"time"

	"github.com/waybill/waybill/internal/setting"
)

// SourceSettings are the keys of a query receive port.
type SourceSettings struct {
	setting.At
	Connection   string        `yaml:"connection" required:"true" doc:"The connection that the SQL runs on."`
	Available    string        `yaml:"available" doc:"SQL that is run first. The port polls only if its first cell is above 0. What it changes is rolled back."`
	Poll         string        `yaml:"poll" required:"true" doc:"One or more statements, run in one transaction. The rows of every result set are published."`
	Key          []string      `yaml:"key" doc:"The column, or list of columns, by which a row that comes back is recognised."`
	Done         string        `yaml:"done" doc:"SQL that is run once for each outcome, with the row's columns as :name, and :waybill_status (2 to 5) and :waybill_error. It needs key."`
	Volatile     []string      `yaml:"volatile" doc:"Columns that may differ between two reads of a failed row without a warning, such as a claim's id."`
	Every        time.Duration `yaml:"every" default:"1s" min:"1ms" doc:"The wait after a poll that finds nothing, or that leaves its rows where they are."`
	WhileFound   bool          `yaml:"while_found" default:"true" doc:"Poll again at once while rows are taken. Written out, true does so even for a plain SELECT. With false, there is always a wait of every."`
	Exclusive    bool          `yaml:"exclusive" default:"true" doc:"One host polls at a time. Turn it off only if the SQL is safe against itself."`
	Root         string        `yaml:"root" doc:"The root element of a message: Row, or Rows with debatch: false."`
	Namespace    string        `yaml:"namespace" doc:"The XML namespace of a message."`
	TypedPolling string        `yaml:"typed_polling" doc:"Gives messages the XML of WCF-SQL's TypedPolling, with this InboundId."`
	Children     ChildSets     `yaml:"children" doc:"Result sets whose rows belong to those of the first that is not named here, by the name that they get in its messages."`
	XML          *XMLSettings  `yaml:"xml" doc:"Says that the result is XML text, as FOR XML gives. Each top-level element is a row."`
}

// XMLSettings are the wrapper of a FOR XML result.
type XMLSettings struct {
	setting.At
	Root      string `yaml:"root" default:"Rows" doc:"The element around the rows, with debatch: false."`
	Namespace string `yaml:"namespace" doc:"Its namespace."`
	Inherit   bool   `yaml:"inherit" default:"true" doc:"Rows take that namespace, as with the classic SQL adapter. With false they keep their own, as with WCF-SQL."`
}

// Validate implements setting.Validator.
func (s *SourceSettings) Validate(problems *setting.Problems) {
	if s.Done != "" && len(s.Key) == 0 {
		problems.Add(s.Of("done"), "done needs key: the column that identifies a row")
	}
	shaping := slices.DeleteFunc([]string{"typed_polling", "xml", "root", "namespace"}, func(key string) bool {
		return !s.Has(key)
	})
	if len(s.Children) > 0 && (s.Has("typed_polling") || s.Has("xml")) {
		problems.Add(s.Of("children"), "%s and children both shape the message; remove one of them", shaping[0])
	}
	if len(shaping) > 1 && shaping[0] != "root" {
		problems.Add(s.Of(shaping[1]), "%s and %s both shape the message; remove one of them", shaping[0], shaping[1])
	}
}

// SenderSettings are the keys of a query send port.
type SenderSettings struct {
	setting.At
	Connection string   `yaml:"connection" required:"true" doc:"The connection that the SQL runs on."`
	SQL        string   `yaml:"sql" doc:"One or more statements, run for each row, with its fields as :name, the message's id as :waybill_id, and its whole body as :waybill_body."`
	Key        []string `yaml:"key" doc:"The parameter, or list of parameters, that says which rows the SQL changes. Messages with other values can then pass one that meets a lock."`
	Debatch    bool     `yaml:"debatch" default:"false" doc:"Publish a reply for each row of a result, instead of one for each result set."`
	WCFSQL     bool     `yaml:"wcf_sql" default:"false" doc:"Instead of sql: each message is a request of BizTalk's WCF-SQL adapter, and its response is the reply."`
	RawSQL     bool     `yaml:"raw_sql" default:"false" doc:"With wcf_sql, run the SQL that a request has in its Query. Whoever can send a message can then run any SQL."`
	MustMatch  bool     `yaml:"must_match" default:"false" doc:"With wcf_sql, an Update or Delete fails if one of its rows matches none in the table, as an updategram does."`
}

// Validate implements setting.Validator.
func (s *SenderSettings) Validate(problems *setting.Problems) {
	switch {
	case s.WCFSQL && s.Has("sql"):
		problems.Add(s.Of("wcf_sql"), "sql and wcf_sql both say what to run; remove one of them")
	case !s.WCFSQL && s.SQL == "":
		problems.Add(s.Of("sql"), "query needs sql, or wcf_sql: true")
	case s.WCFSQL && s.Debatch:
		problems.Add(s.Of("debatch"), "a WCF-SQL response is one document; remove debatch")
	case s.WCFSQL && len(s.Key) > 0:
		problems.Add(s.Of("key"), "key names parameters of sql, and a port with wcf_sql has none; remove it")
	case s.RawSQL && !s.WCFSQL:
		problems.Add(s.Of("raw_sql"), "raw_sql applies only with wcf_sql: true; remove it")
	case s.MustMatch && !s.WCFSQL:
		problems.Add(s.Of("must_match"), "must_match applies only with wcf_sql: true; remove it")
	}
}
