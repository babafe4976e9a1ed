package app

import (
	"time"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/lang/expr"
	"github.com/waybill/waybill/internal/lookup"
	"github.com/waybill/waybill/internal/mapping"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/orchestration"
	"github.com/waybill/waybill/internal/pipeline"
	"github.com/waybill/waybill/internal/pipeline/layer"
	"github.com/waybill/waybill/internal/schedule"
	"github.com/waybill/waybill/internal/setting"
)

// Settings are the whole of waybill.yaml.
type Settings struct {
	setting.At
	Name           string                                  `yaml:"name" doc:"The app's name in reports, and of its box in a PostgreSQL database. By default its folder's."`
	Box            string                                  `yaml:"box" default:"sqlite:.waybill/box.db" secret:"value" doc:"Where the message box is: sqlite:FILE, on a local disk and in a file of its own, or postgres://USER:PASSWORD@HOST/DATABASE for several hosts."`
	Keep           time.Duration                           `yaml:"keep" default:"7d" doc:"How long finished messages and their history are kept."`
	Alerts         string                                  `yaml:"alerts" doc:"A send port that gets a message when a port pauses or recovers, when work is suspended, and when a port is silent for longer than its expect."`
	Connections    []setting.Named[database.Settings]      `yaml:"connections" doc:"Databases, by a name of your choice."`
	Lookups        []setting.Named[lookup.Settings]        `yaml:"lookups" doc:"Queries that expressions can call, by name, as lookup.NAME({PARAMETER: VALUE})."`
	Receive        []setting.Named[ReceiveSettings]        `yaml:"receive" doc:"Receive ports, by name."`
	Send           []setting.Named[SendSettings]           `yaml:"send" doc:"Send ports, by name."`
	Orchestrations []setting.Named[orchestration.Settings] `yaml:"orchestrations" doc:"Orchestrations, by name."`
	Removed        []string                                `yaml:"removed" doc:"The ports and orchestrations that have left the app, if Waybill cannot tell that they were not renamed."`
}

// ReceiveSettings are the keys of a receive port.
type ReceiveSettings struct {
	setting.At
	Adapter adapter.SourceSettings `yaml:",inline"`
	pipeline.DecodeSettings
	message.Notation
	Map       *mapping.Settings  `yaml:"map" doc:"Makes a new body of each message, after it is split, validated and promoted from. Filters and subscribers get the result."`
	OnError   OnError            `yaml:"on_error" default:"suspend" enum:"suspend,route" doc:"With route, what fails here is published with props.error to the ports that say errors: true, instead of being suspended."`
	Unmatched string             `yaml:"unmatched" default:"suspend" enum:"suspend,discard" doc:"What becomes of a message that no subscriber takes. A discarded row is done."`
	Backlog   int                `yaml:"backlog" default:"20000" min:"1" doc:"Polling waits while one port has this many of its rows due. Suspended and waiting rows, and those of stopped ports, do not count."`
	Expect    time.Duration      `yaml:"expect" min:"1ms" doc:"How long the port may receive nothing before there is an alert."`
	Schedule  *schedule.Schedule `yaml:"schedule" doc:"The times at which the port takes what is ready, instead of its adapter's every."`
	Window    *schedule.Window   `yaml:"window" doc:"When the port polls. Outcomes are written back at any time."`
	Enabled   bool               `yaml:"enabled" default:"true" doc:"With false, the port does not poll and is not checked at start-up."`
	Was       string             `yaml:"was" doc:"The name that it had before, if Waybill cannot tell that it was renamed."`
}

// SendSettings are the keys of a send port.
type SendSettings struct {
	setting.At
	From   []string          `yaml:"from" doc:"The port, or list of ports, whose messages it takes. A send port here means its replies, and an orchestration what it publishes."`
	Filter *expr.Expression  `yaml:"filter" doc:"An expression that a message must meet. With neither this nor from, the port gets only what orchestrations send it, and resends."`
	Errors bool              `yaml:"errors" default:"false" doc:"Take the error messages of ports that say on_error: route, and nothing else. from then names where they failed or came from."`
	Map    *mapping.Settings `yaml:"map" doc:"Makes a new body of each message that the filter has let through. The adapter and the backup get the result."`
	Batch  *BatchSettings    `yaml:"batch" doc:"Gathers messages into one: XML under a root, a JSON array, or one table or flat file. Each member still has its own outcome."`
	pipeline.EncodeSettings
	layer.EncodeKeys
	Adapter       adapter.SenderSettings `yaml:",inline"`
	Retry         box.Retry              `yaml:"retry" doc:"How a failed delivery is tried again, by the backup too."`
	Backup        *BackupSettings        `yaml:"backup" doc:"Another adapter, used while the first is unreachable or once its retries are spent. The row's outcome is then a warning."`
	OnError       OnError                `yaml:"on_error" default:"suspend" enum:"suspend,route" doc:"With route, a delivery that fails for good is published with props.error to the ports that say errors: true, instead of being suspended."`
	Ordered       bool                   `yaml:"ordered" default:"false" doc:"Deliver in the order of arrival. A message that is being retried holds up those behind it."`
	StopOnFailure bool                   `yaml:"stop_on_failure" default:"true" doc:"On an ordered port, a suspended message also holds up the rest, until it is resumed, replaced or terminated."`
	Window        *schedule.Window       `yaml:"window" doc:"When the port delivers. Messages wait in the box meanwhile."`
	Enabled       bool                   `yaml:"enabled" default:"true" doc:"With false, the port collects messages but sends none, and is not checked at start-up."`
	Was           string                 `yaml:"was" doc:"The name that it had before, if Waybill cannot tell that it was renamed."`
}

// OnError is what a port does with a message that fails for good.
type OnError string

// Route publishes it as an error message.
const Route OnError = "route"

// BackupSettings are a send port's second adapter. With none of the keys for writing, it writes as its port does.
type BackupSettings struct {
	setting.At
	Adapter adapter.SenderSettings `yaml:",inline"`
	pipeline.EncodeSettings
}

// Validate implements setting.Validator.
func (s *SendSettings) Validate(problems *setting.Problems) {
	if s.Has("stop_on_failure") && !s.Ordered {
		problems.Add(s.Of("stop_on_failure"), "stop_on_failure needs ordered: true")
	}
	if s.Has("from") && len(s.From) == 0 {
		problems.Add(s.Of("from"), "from needs a receive port; remove it to take messages from any")
	}
}
