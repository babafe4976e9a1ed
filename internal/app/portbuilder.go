package app

import (
	"slices"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/format"
	"github.com/waybill/waybill/internal/lang/expr"
	"github.com/waybill/waybill/internal/mapping"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/pipeline"
	"github.com/waybill/waybill/internal/setting"
)

// A portBuilder makes an app's ports: their adapters, pipelines and maps.
type portBuilder struct {
	app      *App
	problems *setting.Problems
	// env is what all adapters are made with.
	env      adapter.Env
	decoders []*pipeline.Decoder
}

func (b builder) makePorts() {
	a := b.app
	a.Receive, a.Send = nil, nil
	a.notations = message.Notations{}
	a.Maps = &mapping.Library{Dir: a.Dir, Scripts: a.Scripts, Connections: map[string]mapping.Connection{}}
	for _, db := range a.Databases {
		a.Maps.Connections[db.Name] = db
	}
	schemas := pipeline.ReadAppSchemas(a.Dir, b.problems)
	a.schemaFiles = schemas.Files()

	ports := &portBuilder{app: a, problems: b.problems}
	ports.env = adapter.Env{Dir: a.Dir, Database: b.database, Shared: &adapter.Shared{}, Problems: b.problems}
	for _, named := range a.Settings.Receive {
		ports.addReceivePort(&ReceivePort{Name: named.Name, ReceiveSettings: named.Value}, schemas)
	}
	for _, named := range a.Settings.Send {
		ports.addSendPort(&SendPort{Name: named.Name, SendSettings: named.Value})
	}
	if len(*b.problems) == 0 && len(a.Receive)+len(a.Send) == 0 {
		b.problems.Add(a.Settings.Start, "the app has no ports; add one under receive and one under send")
	}
}

func (b *portBuilder) addReceivePort(port *ReceivePort, schemas *pipeline.Schemas) {
	a := b.app
	a.notations[port.Name] = port.Notation
	port.Mapper = a.Maps.Compile(port.Map, expr.PortScope(a.environment), b.problems)
	if port.Adapter == nil { // reported already
		return
	}
	env := b.env
	env.Port, env.Whole, env.Scheduled = port.Name, port.IsWhole(), port.Schedule != nil
	port.Source = port.Adapter.NewSource(env)
	port.takesDocuments = port.Source.Traits().Documents
	port.Decoder = pipeline.NewDecoder(port.DecodeSettings, port.At, a.Dir, schemas, b.problems)
	if !port.takesDocuments {
		b.checkRowSettings(port)
	}
	if port.Schedule != nil {
		b.checkSchedule(port)
	}
	b.decoders = append(b.decoders, port.Decoder)
	a.schemaFiles = append(a.schemaFiles, port.Decoder.Files()...)
	a.Receive = append(a.Receive, port)
}

func (b *portBuilder) checkSchedule(port *ReceivePort) {
	if port.Source.Traits().Listener != nil {
		b.problems.Add(port.Of("schedule"), "this port takes what is sent to it, so it cannot have a schedule; "+
			"give it a window instead")
	}
	if keys, ok := port.Adapter.(interface{ Has(key string) bool }); ok && keys.Has("every") {
		b.problems.Add(port.Of("schedule"), "schedule and every both say when to poll; remove one of them")
	}
}

// checkRowSettings refuses, on a port that polls a database, the keys that could only apply to files.
func (b *portBuilder) checkRowSettings(port *ReceivePort) {
	for _, key := range append(format.Keys(), "format", "encoding", "interchange", "decode") {
		if port.Has(key) {
			b.problems.Add(port.Of(key), "%s is for ports that receive documents, and this one receives rows; "+
				"to write rows in a format, set it on the send port", key)
		}
	}
	if port.Debatch != nil && port.Debatch.Path != nil {
		b.problems.Add(port.Of("debatch"), "this port receives rows, so debatch is true or false")
	}
}

func (b *portBuilder) addSendPort(port *SendPort) {
	a := b.app
	port.Mapper = a.Maps.Compile(port.Map, expr.PortScope(a.environment), b.problems)
	layers := port.Layers(port.At, a.Dir, b.problems)
	port.encoder = b.encoder(port.EncodeSettings, port.At).Inside(layers)
	defer b.checkLayers(port)
	defer b.checkWorkbook(port)
	defer batchBuilder{port, &a.Settings, b.problems}.build()
	env := b.env
	env.Port, env.Encoder = port.Name, port.encoder
	env.WantsReplies = slices.Contains(a.awaited, port.Name) || wantsReplies(&a.Settings, port.Name)
	if port.Adapter != nil {
		port.Sender = port.Adapter.NewSender(env)
		a.Send = append(a.Send, port)
	}
	if port.Backup == nil || port.Backup.Adapter == nil {
		return
	}
	if port.Backup.EncodeSettings != (pipeline.EncodeSettings{}) {
		env.Encoder = b.encoder(port.Backup.EncodeSettings, port.Backup.At).Inside(layers)
	}
	port.BackupSender, port.backupEncoder = port.Backup.Adapter.NewSender(env), env.Encoder
}

func (b *portBuilder) checkLayers(port *SendPort) {
	for _, sender := range port.Senders() {
		if traits := sender.Traits(); len(port.Encode) > 0 && (traits.AppendsToFiles || len(traits.Databases) > 0) {
			b.problems.Add(port.Of("encode"), "encode is for whole files and requests, and this port or its backup "+
				"appends to a file or writes to a database; remove it")
			return
		}
	}
}

func (b *portBuilder) checkWorkbook(port *SendPort) {
	if (port.Format == message.XLSX || port.XLSX != nil) && port.Sender != nil && port.Sender.Traits().AppendsToFiles {
		b.problems.Add(port.Start, "nothing can be appended to a workbook; give each a name of its own, "+
			"or choose the format csv")
	}
}

func (b *portBuilder) encoder(settings pipeline.EncodeSettings, at setting.At) pipeline.Encoder {
	made := pipeline.NewEncoder(settings, at, b.app.Dir, b.app.environment, b.problems).WithSchemasOf(b.decoders...)
	b.app.schemaFiles = append(b.app.schemaFiles, made.Files()...)
	return made
}

// wantsReplies reports whether a send port or an orchestration takes the replies of that port.
func wantsReplies(s *Settings, port string) bool {
	for _, other := range s.Send {
		if slices.Contains(other.Value.From, port) && !other.Value.Errors {
			return true
		}
	}
	for _, o := range s.Orchestrations {
		if o.Value.WantsRepliesOf(port) {
			return true
		}
	}
	return false
}
