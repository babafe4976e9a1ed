package dispatch

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/app"
	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/host/link"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/route"
)

// AddSender adds the worker of a send port. Identity is what the port is known by through any rename.
func AddSender(env Env, port *app.SendPort, identity string) {
	d := newDispatcher(env, port.Name, box.Delivering)
	d.worker = env.Pool.Add(d.task())
	d.retry, d.diverts = port.Retry, port.OnError == app.Route
	d.want.Ordered, d.want.PassSuspended = port.Ordered, !port.StopOnFailure
	d.want.Loads = port.Sender.Traits().Load != nil
	d.outgoing = func(ctx context.Context, _ *target, jobs []box.Job) (outgoing, error) {
		return mapper{d.queue, port}.outgoing(ctx, jobs), nil
	}
	d.holdBack = func(context.Context) (bool, time.Time, error) {
		state, opens := d.worker.Hindrance(port.Enabled, port.Window)
		if state != "" {
			d.worker.SetState(state, nil)
		}
		return state != "", opens, nil
	}

	targetOf := func(to adapter.Sender, isBackup bool, log *slog.Logger) *target {
		s := &sender{queue: d.queue, port: port, identity: identity, adapter: to}
		s.collectsWarnings = len(env.App.Scripts.Names()) > 0
		l := link.New(env.Calls, d.worker, to, isBackup, log)
		return &target{
			Link: l, handler: s.prepare, finishing: s.finishing, batchSize: l.Traits.BatchSize, isBackup: isBackup,
		}
	}
	d.setPrimary(targetOf(port.Sender, false, d.worker.Log))
	if port.BackupSender != nil {
		d.backup = targetOf(port.BackupSender, true, d.worker.Log.With("adapter", "backup"))
	}
	if port.Batch != nil {
		addBatcher(d, port)
	}
}

// A sender is the handler for one adapter of a send port.
type sender struct {
	queue    *queue
	port     *app.SendPort
	identity string
	adapter  adapter.Sender
	// collectsWarnings says that the app has scripts, which the adapter's expressions may call.
	collectsWarnings bool
}

func (s *sender) prepare(ctx context.Context, a *attempt, jobs []box.Job) (*prepared, error) {
	if a.Backup && s.queue.primary.Traits.Finishes {
		if err := s.refusePartlyLoaded(ctx, jobs); err != nil {
			return nil, err
		}
	}
	messages := make([]*message.Message, len(jobs))
	for i := range jobs {
		messages[i] = jobs[i].Message
		messages[i].Resend = jobs[i].Resend
		if s.collectsWarnings {
			messages[i].Warn = route.WarnInto(&jobs[i].Warning)
		}
	}
	services := s.servicesOf(a)
	services.LockWait, services.Sift, services.Intend = a.lockWait, a.sift, a.intend
	work, err := s.adapter.Send(ctx, services, messages)
	return &prepared{Prepared: work}, err
}

var errPartlyLoaded = message.Rejected.Errorf(
	"partly loaded, so the backup does not take it; resume it when all its databases can be reached")

// refusePartlyLoaded keeps from the backup a dataset that has ever been partly loaded: its success would hide that.
func (s *sender) refusePartlyLoaded(ctx context.Context, jobs []box.Job) error {
	for _, job := range jobs {
		detail, err := s.queue.Box.Show(ctx, job.Message.ID)
		if err != nil {
			return message.Unreachable.Mark(err)
		}
		if slices.Contains(detail.PartlyAt, s.port.Name) {
			return errPartlyLoaded
		}
	}
	return nil
}

// servicesOf returns what the adapter may ask of the host, both as it sends and as it settles.
func (s *sender) servicesOf(a *attempt) adapter.SendAttempt {
	q := s.queue
	logProgress := newProgressLog(q.worker.Log)
	return adapter.SendAttempt{
		ID:       a.ID,
		Identity: s.identity,
		Ordered:  q.want.Ordered,
		Store:    link.Store(q.Box, q.worker),
		Reply:    a.stageReplies,
		IDOf:     func(place int) message.ID { return message.ID{Tag: a.Tag, Segment: a.Segment, Ordinal: place} },
		Progress: func(p adapter.Progress) {
			q.worker.Pulse.Beat()
			logProgress(p)
		},
		Unsettled: func(ctx context.Context, port string) (bool, error) {
			attempts, err := q.Box.Attempts(ctx, box.Queue{Port: port, Work: box.Delivering})
			unsettled := slices.ContainsFunc(attempts, func(other box.Attempt) bool {
				// a backup need not wait for what it stands in for
				return other.InDoubt && (port != s.port.Name || other.Backup == a.Backup)
			})
			return unsettled, message.Unreachable.Mark(err)
		},
	}
}

func (s *sender) finishing(a *attempt) adapter.Finishing {
	services := s.servicesOf(a)
	services.Reply = a.stageRepliesOnce
	readAgain := func(ctx context.Context, id message.ID, now time.Time) (*message.Message, error) {
		detail, err := s.queue.Box.Show(ctx, id)
		if err != nil {
			return nil, message.Unreachable.Mark(err)
		}
		if detail.Damaged {
			return nil, message.InDoubt.Errorf("its copy in the box is damaged")
		}
		m := detail.Message()
		m.Resend, m.Now = a.Jobs[0].Resend, now
		s.queue.App.Notate(m)
		if s.port.Mapper != nil {
			err = s.port.Mapper.Remake(ctx, m)
		}
		return m, err
	}
	return adapter.Finishing{Attempt: services, Message: readAgain}
}
