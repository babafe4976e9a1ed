package sqlstore

import (
	"context"

	"github.com/waybill/waybill/internal/box/sqlstore/reserve"
)

// Store implements box.Box. It only brings the parts of that interface together. Each is a type of its own, which
// holds what it needs and knows none of the others.
type Store struct {
	intakeSteps
	sourceSteps
	checkpointSteps
	queueSteps
	gatheringSteps
	attemptSteps
	instanceSteps
	planSteps
	suspectSteps
	leaseSteps
	reloadSteps
	portSteps
	alertSteps
	controlSteps
	auditSteps
	messageSteps
	pruneSteps

	db *database
}

// New returns the box in an engine that has been migrated.
func New(ctx context.Context, engine Engine) (*Store, error) {
	db, err := openDatabase(ctx, engine)
	if err != nil {
		return nil, err
	}
	reserver := reserve.New(db.shared)
	return &Store{
		intakeSteps:     intakeSteps{db},
		sourceSteps:     sourceSteps{db},
		checkpointSteps: checkpointSteps{db},
		queueSteps:      queueSteps{db, reserver},
		gatheringSteps:  gatheringSteps{db},
		attemptSteps:    attemptSteps{db},
		instanceSteps:   instanceSteps{db, reserver},
		planSteps:       planSteps{db},
		suspectSteps:    suspectSteps{db},
		leaseSteps:      leaseSteps{db: db, reserver: reserver},
		reloadSteps:     reloadSteps{db},
		portSteps:       portSteps{db},
		alertSteps:      alertSteps{db},
		controlSteps:    controlSteps{db},
		auditSteps:      auditSteps{db},
		messageSteps:    messageSteps{db},
		pruneSteps:      pruneSteps{db},
		db:              db,
	}, nil
}

// Engine returns the one that New was given.
func (s *Store) Engine() Engine { return s.db.engine }

// Tag implements box.Box.
func (s *Store) Tag() string { return s.db.tag }

// Watch implements box.Box.
func (s *Store) Watch(changed func(port string)) {
	s.db.watcher.Store(&changed)
	s.db.engine.WatchOthers(changed)
}

// Close implements box.Box.
func (s *Store) Close() error { return s.db.engine.Close() }

// DropCaches is for when the box may have been rolled back, so that a segment's number may be another's.
func (s *Store) DropCaches() { s.db.dropCaches() }
