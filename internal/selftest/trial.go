package selftest

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
)

// A trial implements dialecttest.T for one property, as package testing does for a test.
type trial struct {
	ctx    context.Context
	cancel context.CancelFunc

	mu       sync.Mutex
	result   Result
	cleanups []func()
}

func newTrial(ctx context.Context) *trial {
	ctx, cancel := context.WithTimeout(ctx, propertyTimeout)
	return &trial{ctx: ctx, cancel: cancel}
}

// run goes through every cleanup, whatever became of the property or of another cleanup.
func (t *trial) run(property string, check func()) Result {
	t.result = Result{Property: property, Verdict: Passed}
	t.step(check)
	for _, cleanup := range slices.Backward(t.cleanups) {
		t.step(cleanup)
	}
	t.cancel()
	return t.result
}

// step has a goroutine of its own, for Fatal and Skip to end.
func (t *trial) step(work func()) {
	var done sync.WaitGroup
	done.Go(func() {
		defer func() {
			if cause := recover(); cause != nil { // as when a row that must be there is not
				t.Errorf("the server's answer was not of the expected form: %v", cause)
			}
		}()
		work()
	})
	done.Wait()
}

func (t *trial) Helper() {}

func (t *trial) Context() context.Context { return t.ctx }

func (t *trial) Cleanup(cleanup func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cleanups = append(t.cleanups, cleanup)
}

func (t *trial) Errorf(format string, args ...any) { t.note(Failed, fmt.Sprintf(format, args...)) }

func (t *trial) Fatal(args ...any) {
	t.note(Failed, fmt.Sprint(args...))
	runtime.Goexit()
}

func (t *trial) Skip(args ...any) {
	t.note(Skipped, fmt.Sprint(args...))
	runtime.Goexit()
}

func (t *trial) note(verdict Verdict, text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.result.Verdict != Failed {
		t.result.Verdict = verdict
	}
	t.result.Notes = append(t.result.Notes, text)
}
