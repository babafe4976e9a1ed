package instances

import (
	"fmt"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/box/sqlstore/codec"
	"github.com/waybill/waybill/internal/box/sqlstore/sqltx"
)

// groupSpan bounds how far a member's entry is from that of its group's first, so a group is found from any member.
// Stored groups rest on it, so it may never be lowered.
const groupSpan = 100

// isInSpan reports whether an entry may be in the group that starts at first.
func isInSpan(first, entry int) bool { return first <= entry && entry < first+groupSpan }

// gather puts items of one kind into groups. An item starts a new group unless it may join the last one of its kind.
func gather[T any, K comparable](items []T, kindOf func(*T) K, mayJoin func(first, item *T) bool) (groups [][]*T) {
	latest := map[K]int{}
	for i := range items {
		item := &items[i]
		kind := kindOf(item)
		if at, seen := latest[kind]; seen && mayJoin(groups[at][0], item) {
			groups[at] = append(groups[at], item)
		} else {
			latest[kind] = len(groups)
			groups = append(groups, []*T{item})
		}
	}
	return groups
}

// near returns a condition for the groups that may have some entries of one segment, whose arguments readNear gives.
func near(segment, entry string) string {
	return fmt.Sprintf("size > 1 AND port = ? AND %s = ? AND %s BETWEEN ? AND ?", segment, entry)
}

var (
	nearRefs = near("segment", "entry")
	nearSent = near("sent", "sent_entry")
)

// readNear runs a query that ends in a condition of near. It returns every group that has one of the refs, and maybe
// others.
func readNear[T any](conn sqltx.Conn, fields func(*T) []any, query string, refs refSet) ([]T, error) {
	return sqltx.AllFor(conn, fields, query, argsOfNear(refs))
}

func argsOfNear(refs refSet) (argLists [][]any) {
	for first, last := range refs.ranges() {
		argLists = append(argLists, []any{first.Orchestration, first.Segment, first.Entry - groupSpan + 1, last.Entry})
	}
	return argLists
}

// membersOf returns the entries of a row's members, given its first and its list.
func membersOf(first int, list codec.Entries) []int {
	if len(list) == 0 {
		return []int{first}
	}
	return list
}

// listOf is the reverse of membersOf.
func listOf[T any](members []*T, entryOf func(*T) int) codec.Entries {
	if len(members) == 1 {
		return nil
	}
	list := make(codec.Entries, len(members))
	for i, member := range members {
		list[i] = entryOf(member)
	}
	return list
}

// withEntry returns another entry of the same segment and orchestration.
func withEntry(ref box.Ref, entry int) box.Ref {
	ref.Entry = entry
	return ref
}
