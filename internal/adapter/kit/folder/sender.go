package folder

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/failpoint"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/pipeline"
)

// A batch is written under temporary names and synced, beside a sentinel. Only when the box knows
// those names are they renamed. So after a crash, a temporary file that is gone was delivered, even if its
// reader has taken it since.

type sender struct {
	site     Site
	local    func(root string) Site
	settings *SenderSettings
	encoder  pipeline.Encoder
	// lastLocation is where the folder lay for the last batch.
	lastLocation Location
}

// NewSender returns a sender to the site's folder. For its simulation, local gives this machine's disks.
func NewSender(site Site, local func(root string) Site, settings *SenderSettings, env adapter.Env) adapter.Sender {
	return &sender{site: site, local: local, settings: settings, encoder: env.Encoder}
}

func (s *sender) Traits() adapter.Traits {
	dir, _ := s.site.Resolve(s.settings.Dir)
	return adapter.Traits{
		Places:         []string{s.site.Name(dir)},
		Guarantee:      s.guarantee(),
		Close:          s.site.Close,
		Simulation:     s.simulation,
		BatchSize:      s.batchSize(),
		AppendsToFiles: s.appends(),
		ExampleFile:    s.exampleName(),
		Preview:        s.preview,
	}
}

func (s *sender) guarantee() adapter.Guarantee {
	if s.settings.Temporary == noTemporary {
		return adapter.OnceOrInDoubt
	}
	return adapter.ExactlyOnce
}

// batchSize is larger where messages share a file, and so its syncs.
func (s *sender) batchSize() int {
	switch {
	case s.appends():
		return 10_000
	case s.settings.Temporary == noTemporary:
		return 1
	}
	return 250
}

func (s *sender) appends() bool { return s.settings.Exists == "append" }

func (s *sender) exampleName() string {
	if s.settings.Name == nil && s.encoder.FixedExtension() != "" {
		return "x" + s.encoder.FixedExtension()
	}
	if s.settings.Name != nil && !strings.HasSuffix(s.settings.Name.Outline("*"), "*") {
		return slashed(s.settings.Name.Outline("x"))
	}
	return ""
}

func (s *sender) Check(ctx context.Context) (adapter.Findings, error) {
	_, err := check(ctx, s.site, s.settings.Dir, false)
	return adapter.Findings{Warnings: s.site.Warnings()}, err
}

func (s *sender) Open(ctx context.Context) error {
	_, err := check(ctx, s.site, s.settings.Dir, true)
	return err
}

func (s *sender) preview(_ context.Context, fields []string) []string {
	if s.settings.Name == nil {
		return nil
	}
	return s.settings.Name.Fields().Warnings(fields)
}

func (s *sender) Send(
	ctx context.Context, attempt adapter.SendAttempt, messages []*message.Message,
) (*adapter.Prepared, error) {
	files, err := check(ctx, s.site, s.settings.Dir, true)
	if err != nil {
		return nil, err
	}
	// Removing a temporary file is Forget's job alone: done any sooner, it would look like a delivery.
	prepared := &adapter.Prepared{}
	staged := s.newStaging(files, attempt.ID, note{
		Dir: s.settings.Dir, Exists: s.settings.Exists, Ordered: attempt.Ordered,
		Subfolder: s.settings.Temporary != "beside", MarksBeginning: true, Direct: s.settings.Temporary == noTemporary,
	})
	if staged.Location, err = files.Locate(staged.dir); err != nil {
		return nil, message.Unreachable.Mark(err)
	}
	if staged.Location.isBeneath(s.lastLocation) {
		return nil, message.Unreachable.Errorf("%s is no longer mounted; mount it again, or else restart Waybill",
			s.lastLocation.Mount)
	}
	s.lastLocation = staged.Location
	spool := pipeline.NewSpool()
	if !staged.Direct { // which writes later, as it commits
		defer spool.Release()
	}
	if err := s.arrange(staged, spool, messages, prepared); err != nil || len(prepared.Included) == 0 {
		return prepared, err
	}
	if staged.Direct {
		return prepared, directWriter{staged}.prepare(prepared)
	}
	intent, err := json.Marshal(staged.note)
	if err == nil {
		err = attempt.Intend(ctx, intent)
	}
	if err != nil {
		return nil, err
	}
	if err := staged.write(); message.FailureOf(err) == message.Rejected { // a body is damaged, or was not spooled
		return nil, err
	} else if err != nil {
		return nil, message.Unreachable.Mark(err)
	}
	failpoint.Reached("file.synced")
	prepared.Commit = func(ctx context.Context) ([]adapter.Result, error) {
		return placer{staging: staged}.placeAll(ctx, len(prepared.Included))
	}
	prepared.Note, err = json.Marshal(staged.note)
	return prepared, err
}

// arrange gives each message that can be written a file: its own, or one that it shares when appending.
func (s *sender) arrange(
	staged *staging, spool *pipeline.Spool, messages []*message.Message, prepared *adapter.Prepared,
) error {
	prepared.Included = make([]int, 0, len(messages))
	name, place := "", -1
	for i, m := range messages {
		var err error
		if place < 0 || !s.appendsToOneFile() {
			name, err = s.nameOf(m)
			place = staged.placeOf(name)
		}
		if place >= 0 && (staged.Files[place].Name != name || staged.Ordered && place < len(staged.Files)-1) {
			// On Windows names that differ in case are one file, which a batch can append to only once.
			// And no message may overtake those of the files after its own.
			break
		}
		var file *stagedFile
		if place >= 0 {
			file = &staged.Files[place]
		} else {
			file = &stagedFile{Name: name, encoder: s.encoder.Named(name)}
			if s.appendsToOneFile() && len(prepared.Refused) == 0 {
				file.pieces = make([]piece, 0, len(messages))
			}
		}
		if err == nil {
			err = staged.add(file, spool, m)
		}
		if message.FailureOf(err) == message.Unreachable {
			return err
		}
		if err != nil {
			prepared.Refuse(i, err)
			if staged.Ordered {
				break
			}
			continue
		}
		file.Messages = file.Messages.with(len(prepared.Included))
		prepared.Included = append(prepared.Included, i)
		if place < 0 {
			staged.addFile(*file)
		}
	}
	return nil
}

func (s *sender) appendsToOneFile() bool {
	return s.appends() && s.settings.Name != nil && s.settings.Name.IsPlain()
}

func (s *sender) newStaging(files Files, attempt string, n note) *staging {
	dir, _ := s.site.Resolve(n.Dir)
	return &staging{note: n, site: s.site, files: files, dir: dir, attempt: attempt}
}

// stagingOf returns nil for another adapter's record.
func (s *sender) stagingOf(files Files, record adapter.Record) *staging {
	var n note
	if json.Unmarshal(record.Note, &n) != nil || n.Dir == "" {
		return nil
	}
	return s.newStaging(files, record.ID, n)
}

// Settle finishes the renames. Whoever else tries the same, such as a host that was frozen, finds them done.
func (s *sender) Settle(ctx context.Context, record adapter.Record) ([]adapter.Result, error) {
	files, err := s.site.Connect(ctx)
	if err != nil {
		return nil, err
	}
	staged := s.stagingOf(files, record)
	if staged == nil {
		return nil, adapter.ErrForeignNote
	}
	if staged.Direct {
		return nil, directWriter{staged}.doubt()
	}
	if err := staged.sentinel().checkEvidence(); err != nil {
		return nil, err
	}
	return placer{staging: staged, recovering: true}.placeAll(ctx, record.Size)
}

func (s *sender) Forget(ctx context.Context, records []adapter.Record) error {
	files, err := s.site.Connect(ctx)
	if err != nil {
		return err
	}
	for _, record := range records {
		if staged := s.stagingOf(files, record); staged != nil && !staged.Direct {
			if err := staged.cleanUp(staged.Dir == s.settings.Dir); err != nil {
				return err
			}
		}
	}
	return nil
}
