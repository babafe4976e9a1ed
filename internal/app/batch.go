package app

import (
	"cmp"
	"time"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/format"
	"github.com/waybill/waybill/internal/lang/expr"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/pipeline"
	"github.com/waybill/waybill/internal/setting"
	"github.com/waybill/waybill/internal/xml"
)

// BatchSettings are the keys of a send port's batch.
type BatchSettings struct {
	setting.At
	Count     int              `yaml:"count" default:"100000" min:"1" max:"1000000" doc:"A batch is sent once it has this many members."`
	Wait      time.Duration    `yaml:"wait" default:"1m" min:"1ms" doc:"It is sent this long after its first member was received, however few it has."`
	MaxSize   setting.Size     `yaml:"max_size" default:"32MB" doc:"It is sent before its members add up to more than this, which can be 60MB at most. A larger member goes alone."`
	By        *expr.Expression `yaml:"by" doc:"An expression, which sees the message before the port's map. Each of its values has batches of its own."`
	Root      string           `yaml:"root" doc:"The name of the XML element around the members. By default Batch."`
	Namespace string           `yaml:"namespace" doc:"The namespace of that element. The members keep their own."`
}

// Validate implements setting.Validator.
func (s *BatchSettings) Validate(problems *setting.Problems) {
	const mostSize = 60 << 20 // which leaves room below codec.MaxInMemory
	if s.MaxSize > mostSize {
		problems.Add(s.Of("max_size"), "a batch is made in memory, so max_size can be %s at most",
			setting.Size(mostSize))
	}
	if s.Has("root") && !xml.IsNCName(s.Root) {
		problems.Add(s.Of("root"), "root must be an XML name with no prefix; give its namespace under namespace")
	}
}

// A batchBuilder gives a port that has a batch its bundlers, and refuses what cannot go with one.
type batchBuilder struct {
	port     *SendPort
	settings *Settings
	problems *setting.Problems
}

func (b batchBuilder) build() {
	port := b.port
	if port.Batch == nil || port.Sender == nil {
		return
	}
	port.Bundler = b.bundlerFor(port.Sender, port.encoder)
	if port.BackupSender != nil {
		port.BackupBundler = b.bundlerFor(port.BackupSender, port.backupEncoder)
	}
	b.checkRoot()
	b.checkReplies()
	if port.Batch.By != nil && port.Bundler == nil && port.Sender.Traits().Keys != nil {
		b.refuseGroups()
	}
}

// bundlerFor returns nil for an adapter that takes each member as it is.
func (b batchBuilder) bundlerFor(sender adapter.Sender, encoder pipeline.Encoder) *pipeline.Bundler {
	batch, traits := b.port.Batch, sender.Traits()
	bundler := encoder.Bundler(xml.Name{Space: batch.Namespace, Local: cmp.Or(batch.Root, "Batch")})
	switch to := format.Named(bundler.Format()); {
	case traits.Load != nil:
		b.checkLoad(traits.Load)
		return pipeline.DatasetBundler()
	case traits.WritesRows && traits.SendsBodyToo:
		b.refuse("a batch is one body with no fields of its own, and this SQL takes both; " +
			"give it only :waybill_body, or only fields")
	case traits.WritesRows:
		return nil
	case bundler.Format() != "" && to.IsBinary && !to.IsTable:
		b.refuse("bytes cannot be joined into one message; remove batch, or choose another format")
	}
	return bundler
}

func (b batchBuilder) checkLoad(load *adapter.Load) {
	switch {
	case load.Replaces:
		b.refuse("each batch would replace the one before it, so timing would decide which rows stay; " +
			"remove batch, or choose another mode")
	case load.CommitsInTurn:
		b.refuse("a load into several databases can be left in only some, and its messages could then come back " +
			"in other batches; remove batch, or give each database a port of its own")
	case !load.Appends && b.port.Batch.By != nil:
		b.refuseGroups()
	}
}

func (b batchBuilder) refuseGroups() {
	b.problems.Add(b.port.Batch.Of("by"),
		"by could let a message pass an earlier one that changes the same row; remove it")
}

func (b batchBuilder) refuse(why string) { b.problems.Add(b.port.Of("batch"), "%s", why) }

func (b batchBuilder) checkRoot() {
	batch := b.port.Batch
	mayWriteXML := func(bundler *pipeline.Bundler) bool {
		return bundler != nil && bundler.MayWrite(message.XML)
	}
	for _, key := range []string{"root", "namespace"} {
		if batch.Has(key) && !mayWriteXML(b.port.Bundler) && !mayWriteXML(b.port.BackupBundler) {
			b.problems.Add(batch.Of(key), "%s is for a batch of XML, which this port does not write; remove it", key)
		}
	}
}

func (b batchBuilder) checkReplies() {
	if b.port.Bundler == nil && b.port.BackupBundler == nil {
		return
	}
	for _, o := range b.settings.Orchestrations {
		if o.Value.AsksForReplyOf(b.port.Name) {
			b.refuse("a batch has one reply, and each instance of " + o.Name + " waits for its own; " +
				"remove batch, or the step's reply")
		}
	}
}
