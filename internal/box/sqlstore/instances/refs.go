package instances

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/box/sqlstore/sqltx"
)

// Each table names an instance or an arrival by these three columns.
const (
	refColumns = "segment, entry, port"
	isRef      = "segment = ? AND entry = ? AND port = ?"
)

func refFields(ref *box.Ref) []any { return []any{&ref.Segment, &ref.Entry, &ref.Orchestration} }

func refArgs(ref box.Ref, more ...any) []any {
	return append([]any{ref.Segment, ref.Entry, ref.Orchestration}, more...)
}

// argsThenRef is for a statement that ends in isRef.
func argsThenRef(ref box.Ref, args ...any) []any { return append(args, refArgs(ref)...) }

func refOf(job box.Job) box.Ref {
	return box.Ref{Orchestration: job.Queue.Port, Segment: job.Segment, Entry: job.Entries[0]}
}

func compareRefs(a, b box.Ref) int {
	switch {
	case a.Segment != b.Segment:
		return cmp.Compare(a.Segment, b.Segment)
	case a.Orchestration != b.Orchestration:
		return cmp.Compare(a.Orchestration, b.Orchestration)
	}
	return cmp.Compare(a.Entry, b.Entry)
}

// A refSet is refs in order, each once.
type refSet []box.Ref

func distinct(refs []box.Ref) refSet {
	if isSet(refs) {
		return refs
	}
	set := slices.Clone(refs)
	slices.SortFunc(set, compareRefs)
	return slices.Compact(set)
}

func isSet(refs []box.Ref) bool {
	for i := 1; i < len(refs); i++ {
		if compareRefs(refs[i-1], refs[i]) >= 0 {
			return false
		}
	}
	return true
}

func (s refSet) has(ref box.Ref) bool {
	_, found := slices.BinarySearchFunc(s, ref, compareRefs)
	return found
}

// divides reports whether the set has some but not all of those entries of first's segment.
func (s refSet) divides(first box.Ref, entries []int) bool {
	hasFirst := s.has(first)
	return slices.ContainsFunc(entries, func(entry int) bool { return s.has(withEntry(first, entry)) != hasFirst })
}

// ranges yields the first and the last ref of each segment and orchestration.
func (s refSet) ranges() iter.Seq2[box.Ref, box.Ref] {
	return func(yield func(first, last box.Ref) bool) {
		for rest := s; len(rest) > 0; {
			first, last := rest[0], rest[0]
			for ; len(rest) > 0 && shareSegment(first, rest[0]); rest = rest[1:] {
				last = rest[0]
			}
			if !yield(first, last) {
				return
			}
		}
	}
}

func shareSegment(a, b box.Ref) bool {
	return a.Segment == b.Segment && a.Orchestration == b.Orchestration
}

// among returns a condition for some entries of one segment, whose arguments inBlocks gives. It is a range, which any
// engine reads from an index in one go, and a bit for each entry that is meant.
func among(segment, entry string) string {
	return fmt.Sprintf("port = ? AND %s = ? AND %s BETWEEN ? AND ? "+
		"AND (CAST(? AS bigint) >> CAST(%[2]s %% %d AS integer)) & 1 = 1", segment, entry, blockSize)
}

// blockSize is the number of bits in an integer that is not negative.
const blockSize = 63

var (
	amongRefs   = among("segment", "entry")
	amongTakers = "taker <> 0 AND " + among("taker", "taker_entry")
)

// inBlocks yields the arguments of among for each block of entries that has some of the refs.
func inBlocks(refs []box.Ref) iter.Seq[[]any] {
	return func(yield func([]any) bool) {
		for rest := distinct(refs); len(rest) > 0; {
			first, last := rest[0], rest[0]
			var bits int64
			for ; len(rest) > 0 && shareBlock(first, rest[0]); rest = rest[1:] {
				last = rest[0]
				bits |= 1 << (last.Entry % blockSize)
			}
			if !yield([]any{first.Orchestration, first.Segment, first.Entry, last.Entry, bits}) {
				return
			}
		}
	}
}

func shareBlock(a, b box.Ref) bool {
	return shareSegment(a, b) && a.Entry/blockSize == b.Entry/blockSize
}

// sendAmong runs a statement that ends in a condition of among. Args are those that come before its own.
func sendAmong(conn sqltx.Conn, statement string, refs []box.Ref, args ...any) error {
	for block := range inBlocks(refs) {
		if err := conn.Send(statement, slices.Concat(args, block)...); err != nil {
			return err
		}
	}
	return nil
}

// readAmong is sendAmong for a query.
func readAmong[T any](conn sqltx.Conn, fields func(*T) []any, query string, refs []box.Ref) ([]T, error) {
	return sqltx.AllFor(conn, fields, query, slices.Collect(inBlocks(refs)))
}

// expectAmong lets readAmong share an earlier round trip.
func expectAmong(conn sqltx.Conn, query string, refs []box.Ref) {
	conn.Expect(query, slices.Collect(inBlocks(refs))...)
}
