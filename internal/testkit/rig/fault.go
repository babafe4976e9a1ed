package rig

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var faultSeed = flag.Uint64("fault-seed", 1, "picks at which occurrence of a step the fault tests strike")

// Seed returns the seed of the fault tests, which the flag -fault-seed sets.
func Seed() uint64 { return *faultSeed }

// Chance returns random numbers that depend only on the Seed.
func Chance() *rand.Rand { return rand.New(rand.NewPCG(Seed(), 0)) }

// A Step is a point of a protocol that the code names with package failpoint.
type Step struct {
	Name     string
	IsCommit bool
}

// A FaultKind is what happens to a host.
type FaultKind string

// The kinds of fault.
const (
	// Crash kills the process.
	Crash FaultKind = "crash"
	// LoseAnswer lets a commit succeed, and has it report an error.
	LoseAnswer FaultKind = "lose answer"
	// LoseManyAnswers does that to a quarter of all commits, so it needs no step.
	LoseManyAnswers FaultKind = "lose many answers"

	freeze FaultKind = "freeze"
)

// A Fault is what goes wrong in one run of a host. In the zero Fault nothing does.
type Fault struct {
	Kind FaultKind
	Step string
	At   int // which occurrence of the step, from 1
	// Breakage, if set, holds for the whole run.
	Breakage Breakage
	// SaveEachPoint is as in Host.
	SaveEachPoint bool
}

func (f Fault) String() string { return fmt.Sprintf("%s:%s#%d", f.Kind, f.Step, f.At) }

// CrashAt returns a crash at the first occurrence of a step.
func CrashAt(step string) Fault { return Fault{Kind: Crash, Step: step, At: 1} }

// Kinds returns the kinds of fault that can strike at the step.
func (s Step) Kinds() []FaultKind {
	if s.IsCommit {
		return []FaultKind{Crash, LoseAnswer}
	}
	return []FaultKind{Crash}
}

// ExpectReached checks that a step of each name is among the steps, so that a test cannot pass by finding none.
func ExpectReached(t *testing.T, steps []Step, names ...string) {
	t.Helper()
	for _, name := range names {
		if !slices.ContainsFunc(steps, func(s Step) bool { return s.Name == name }) {
			t.Errorf("the step %s was never reached", name)
		}
	}
}

// StepCounts says how often each step occurred.
type StepCounts map[Step]int

// CountSteps counts the steps of a run that are of interest.
func CountSteps(steps []Step, matters func(name string) bool) StepCounts {
	counts := StepCounts{}
	for _, step := range steps {
		if matters(step.Name) {
			counts[step]++
		}
	}
	return counts
}

// Sorted returns the steps by name.
func (c StepCounts) Sorted() []Step {
	return slices.SortedFunc(maps.Keys(c), func(a, b Step) int { return strings.Compare(a.Name, b.Name) })
}

// FaultsAt returns each kind of fault at a step, at an occurrence that chance picks.
func (c StepCounts) FaultsAt(step Step, chance *rand.Rand) (faults []Fault) {
	for _, kind := range step.Kinds() {
		faults = append(faults, Fault{Kind: kind, Step: step.Name, At: 1 + chance.IntN(c[step])})
	}
	return faults
}

// Faults returns FaultsAt for every step.
func (c StepCounts) Faults() (faults []Fault) {
	chance := Chance()
	for _, step := range c.Sorted() {
		faults = append(faults, c.FaultsAt(step, chance)...)
	}
	return faults
}

// A Verdict is what a checker finds wrong in the source and the targets, once an app has been through faults.
type Verdict struct{ Lost, Repeated, Stuck []string }

// IsClean reports whether it found nothing.
func (v Verdict) IsClean() bool { return len(v.Lost)+len(v.Repeated)+len(v.Stuck) == 0 }

// EachFault learns the steps of a new trial, which must reach those that are expected. It then strikes another trial
// with each fault at the steps that matter, drains it, and audits it.
func EachFault(t *testing.T, trial func(*testing.T) *Rig, expected []string, matters *regexp.Regexp, audit func(*Rig)) {
	steps, _ := trial(t).Child.Run(Fault{})
	ExpectReached(t, steps, expected...)
	for _, fault := range CountSteps(steps, matters.MatchString).Faults() {
		t.Run(fault.String(), func(t *testing.T) {
			r := trial(t)
			// How often a step occurs depends on how the workers interleave, so a late one may not come.
			for ; fault.At > 1; fault.At, r = fault.At-1, trial(t) {
				if _, struck := r.Child.Run(fault); struck {
					break
				}
			}
			if fault.At <= 1 {
				r.Child.Strike(fault)
			}
			r.Host.Drain()
			audit(r)
		})
	}
}
