package orchestration

import (
	"iter"
	"slices"
)

// Kind is the key that says what a step does.
type Kind string

// The kinds of step.
const (
	logStep        Kind = "log"
	setStep        Kind = "set"
	constructStep  Kind = "construct"
	sendStep       Kind = "send"
	receiveStep    Kind = "receive"
	delayStep      Kind = "delay"
	listenStep     Kind = "listen"
	ifStep         Kind = "if"
	whileStep      Kind = "while"
	forStep        Kind = "for"
	parallelStep   Kind = "parallel"
	atomicStep     Kind = "atomic"
	scopeStep      Kind = "scope"
	compensateStep Kind = "compensate"
	suspendStep    Kind = "suspend"
	throwStep      Kind = "throw"
	terminateStep  Kind = "terminate"
	outcomeStep    Kind = "outcome"
	callStep       Kind = "call"
	startStep      Kind = "start"
)

var kinds = []Kind{
	logStep, setStep, constructStep, sendStep, receiveStep, delayStep, listenStep, ifStep, whileStep, forStep,
	parallelStep, atomicStep, scopeStep, compensateStep, suspendStep, throwStep, terminateStep, outcomeStep,
	callStep, startStep,
}

func (s *Step) written() []Kind {
	return slices.DeleteFunc(slices.Clone(kinds), func(kind Kind) bool { return !s.Has(string(kind)) })
}

// The arms of an if.
const (
	thenArm = iota
	elseArm
)

// The arms of a scope.
const (
	workArm = iota
	catchArm
	compensateArm
)

// arms returns the lists of steps inside a step.
func (s *Step) arms() (arms [][]Step) {
	switch s.Kind {
	case ifStep:
		return [][]Step{s.If.Then, s.If.Else}
	case whileStep:
		return [][]Step{s.While.Steps}
	case forStep:
		return [][]Step{s.For.Steps}
	case parallelStep:
		return s.Parallel
	case atomicStep:
		return [][]Step{s.Atomic}
	case scopeStep:
		return [][]Step{s.Scope.Steps, s.Scope.Catch, s.Scope.Compensate}
	case listenStep:
		for _, branch := range s.Listen {
			arms = append(arms, branch.Steps)
		}
	}
	return arms
}

// events returns what a receive, delay or listen step waits for.
func (s *Step) events() []Branch {
	if s.Kind == receiveStep || s.Kind == delayStep {
		return []Branch{{At: s.At, Receive: s.Receive, Delay: s.Delay}}
	}
	return s.Listen
}

// walk yields each step of the lists, before those inside it. A step that was read from YAML gets its Kind here.
func walk(lists ...[]Step) iter.Seq[*Step] {
	return func(yield func(*Step) bool) {
		for _, steps := range lists {
			for i := range steps {
				step := &steps[i]
				step.identify()
				if !yield(step) {
					return
				}
				for inner := range walk(step.arms()...) {
					if !yield(inner) {
						return
					}
				}
			}
		}
	}
}

// identify leaves a step without a Kind if it could not be read, which is a problem already.
func (s *Step) identify() {
	if s.Line != 0 {
		return
	}
	written := s.written()
	s.Line = s.At.Start.Line
	if len(written) != 1 {
		return
	}
	missing := map[Kind]bool{
		constructStep: s.Construct == nil, sendStep: s.Send == nil, receiveStep: s.Receive == nil,
		ifStep: s.If == nil, whileStep: s.While == nil, forStep: s.For == nil, scopeStep: s.Scope == nil,
	}
	if !missing[written[0]] {
		s.Kind = written[0]
	}
	if s.Kind == scopeStep {
		s.Scope.Catches = s.Scope.Has("catch")
		s.Scope.Compensates = s.Scope.Has("compensate")
	}
}

// WantsRepliesOf reports whether the orchestration takes that send port's replies in any way.
func (s *Settings) WantsRepliesOf(port string) bool {
	return (slices.Contains(s.From, port) && !s.Errors) || slices.Contains(heardBy(s.Steps), port)
}

// AsksForReplyOf reports whether a step sends to that port, and waits for the reply to its own message.
func (s *Settings) AsksForReplyOf(port string) bool {
	for step := range walk(s.Steps) {
		if step.Kind == sendStep && step.Send.Reply != "" && step.Send.To == port {
			return true
		}
	}
	return false
}

// heardBy returns the ports whose messages or replies the steps wait for.
func heardBy(steps []Step) (ports []string) {
	for step := range walk(steps) {
		if step.Kind == sendStep && step.Send.Reply != "" {
			ports = append(ports, step.Send.To)
		}
		for _, event := range step.events() {
			if event.Receive != nil {
				ports = append(ports, event.Receive.From...)
			}
		}
	}
	return ports
}
