package ledger

import (
	"cmp"
	"iter"
	"slices"

	"github.com/waybill/waybill/internal/box"
)

// A table has each entry's standing in each queue, and knows how that differs from the stored tasks. It has no rules.
type table struct {
	stored []Task
	// loaded has the group of each stored task.
	loaded []group
	queues map[QueueKey]*queue
	// rows is by entry, and before is what it was when it was loaded.
	rows, before []*row
	added        []*group
	// recent is the queue that was asked for last, which the next entry mostly wants too.
	recent *queue
}

type queue struct {
	QueueKey
	// rank orders the queues as they were stored, and then as the step first used them.
	rank   int
	loaded []*group
	// byBundle is filled when the queue is first changed, since most of a step's queues never are. Its lists move to
	// byStanding as they are asked for: a standing is slow to hash, and a step wants few of a queue's bundles.
	byBundle   map[string]*group
	byStanding map[Standing]*group
	recent     *group
}

// A group is a task in memory: a queue, and a standing that never changes. Entries change by moving between groups.
type group struct {
	*queue
	*Standing
	// touched says that an entry has joined or left.
	touched bool
	// next follows it in its list of byBundle.
	next *group
}

// A row is the groups that one entry is in, as a list in the order of their queues that ends in an empty row.
// It never changes, so entries that stand alike everywhere share one, and a rule may walk it while it moves the entry.
type row struct {
	first *group
	rest  *row
	// A step mostly does the same to many entries. Remembering the last result lets them share that too.
	joined *group
	result *row
	// outcome is nil until it is asked for.
	outcome *outcome
}

func newTable(size int, stored []Task) table {
	t := table{
		stored: stored,
		loaded: make([]group, len(stored)),
		queues: make(map[QueueKey]*queue, len(stored)),
		rows:   slices.Repeat([]*row{{}}, size),
	}
	for i := range stored {
		in := t.queue(stored[i].QueueKey)
		t.loaded[i] = group{queue: in, Standing: &stored[i].Standing}
		in.loaded = append(in.loaded, &t.loaded[i])
	}
	// Going backwards puts each group at the head of its rows.
	for i := len(stored) - 1; i >= 0; i-- {
		for _, entry := range stored[i].Entries {
			t.rows[entry] = t.rows[entry].with(&t.loaded[i])
		}
	}
	return t
}

func (t *table) queue(key QueueKey) *queue {
	if t.recent != nil && t.recent.QueueKey == key {
		return t.recent
	}
	t.recent = t.queues[key]
	if t.recent == nil {
		t.recent = &queue{QueueKey: key, rank: len(t.queues)}
		t.queues[key] = t.recent
	}
	return t.recent
}

func (t *table) queueOf(port string, work box.Work) *queue { return t.queue(keyOf(port, work)) }

// set gives the entry that standing in the queue.
func (t *table) set(in *queue, entry int, standing Standing) { t.setAll(in, []int{entry}, &standing) }

// setAll is set for entries that stand alike.
func (t *table) setAll(in *queue, entries []int, standing *Standing) {
	was := t.rows[entries[0]]
	from, to := was.in(in), t.groupFor(in, standing)
	if from == to {
		return
	}
	if from != nil {
		from.touched = true
	}
	to.touched = true
	is := was.with(to)
	for _, entry := range entries {
		t.setRow(entry, is)
	}
}

// alike cuts a list into runs of entries that stand alike in every queue, so that a rule can be applied once to each.
func (t *table) alike(entries []int) iter.Seq2[[]int, *row] {
	return func(yield func([]int, *row) bool) {
		for first, end := 0, 0; first < len(entries); first = end {
			r := t.rows[entries[first]]
			for end < len(entries) && t.rows[entries[end]] == r {
				end++
			}
			if !yield(entries[first:end], r) {
				return
			}
		}
	}
}

// remove takes the entry out of the queue.
func (t *table) remove(in *queue, entry int) {
	if from := t.rows[entry].in(in); from != nil {
		from.touched = true
		t.setRow(entry, t.rows[entry].without(from))
	}
}

func (t *table) setRow(entry int, r *row) {
	if t.before == nil {
		t.before = slices.Clone(t.rows)
	}
	t.rows[entry] = r
}

func (t *table) groupFor(in *queue, standing *Standing) *group {
	if in.recent != nil && *in.recent.Standing == *standing {
		return in.recent
	}
	if in.byStanding == nil {
		in.byStanding, in.byBundle = map[Standing]*group{}, make(map[string]*group, len(in.loaded))
		for _, g := range slices.Backward(in.loaded) {
			g.next, in.byBundle[g.Bundle] = in.byBundle[g.Bundle], g
		}
	}
	for g := in.byBundle[standing.Bundle]; g != nil; g = g.next {
		in.byStanding[*g.Standing] = g
	}
	delete(in.byBundle, standing.Bundle)
	in.recent = in.byStanding[*standing]
	if in.recent == nil {
		in.recent = &group{queue: in, Standing: new(*standing)}
		in.byStanding[*standing] = in.recent
		t.added = append(t.added, in.recent)
	}
	return in.recent
}

// diff returns the indexes of the stored tasks that are out of date, and the tasks to add.
func (t *table) diff() (removed []int, added []Task) {
	entries := t.entriesOfTouched()
	var changed []*group
	for i := range t.loaded {
		if g := &t.loaded[i]; g.touched && !slices.Equal(entries[g], t.stored[i].Entries) {
			removed = append(removed, i)
			changed = append(changed, g)
		}
	}
	changed = slices.DeleteFunc(append(changed, t.added...), func(g *group) bool { return entries[g] == nil })
	slices.SortFunc(changed, func(a, b *group) int { return cmp.Or(a.rank-b.rank, entries[a][0]-entries[b][0]) })
	for _, g := range changed {
		added = append(added, Task{g.QueueKey, *g.Standing, entries[g]})
	}
	return removed, added
}

func (t *table) entriesOfTouched() map[*group][]int {
	if t.before == nil {
		return nil
	}
	entries := map[*group][]int{}
	for first, end := 0, 0; first < len(t.rows); first = end {
		end = endOfRun(t.rows, first)
		for g := range t.rows[first].all {
			if !g.touched {
				continue
			}
			list := slices.Grow(entries[g], end-first)
			for entry := first; entry < end; entry++ {
				list = append(list, entry)
			}
			entries[g] = list
		}
	}
	return entries
}

// rowChanges returns how many more entries have each row than had it when the table was loaded.
func (t *table) rowChanges() map[*row]int64 {
	changes := map[*row]int64{}
	for first, end := 0, 0; first < len(t.before); first = end {
		was, is := t.before[first], t.rows[first]
		for end < len(t.rows) && t.before[end] == was && t.rows[end] == is {
			end++
		}
		if was != is {
			changes[was] -= int64(end - first)
			changes[is] += int64(end - first)
		}
	}
	return changes
}

// endOfRun returns the next entry that has another row than this one.
func endOfRun(rows []*row, first int) int {
	end := first + 1
	for end < len(rows) && rows[end] == rows[first] {
		end++
	}
	return end
}

func (r *row) isEmpty() bool { return r.first == nil }

// all yields the groups.
func (r *row) all(yield func(*group) bool) {
	for !r.isEmpty() && yield(r.first) {
		r = r.rest
	}
}

// has reports whether one of the groups meets the condition.
func (r *row) has(meets func(*group) bool) bool {
	for g := range r.all {
		if meets(g) {
			return true
		}
	}
	return false
}

// in returns nil if the entry is not in that queue.
func (r *row) in(q *queue) *group {
	for ; !r.isEmpty(); r = r.rest {
		if r.first.queue == q {
			return r.first
		}
	}
	return nil
}

// absent is the standing of an entry that is not in a queue.
var absent Standing

// standing returns that of the entry in a queue, which must not be changed.
func (r *row) standing(port string, work box.Work) *Standing {
	for ; !r.isEmpty(); r = r.rest {
		if g := r.first; g.Work == work && g.Port == port && g.Copy == 0 {
			return g.Standing
		}
	}
	return &absent
}

// with returns the row that has g instead of any other group of its queue.
func (r *row) with(g *group) *row {
	if r.joined == g {
		return r.result
	}
	switch {
	case r.isEmpty() || g.rank < r.first.rank:
		r.result = &row{first: g, rest: r}
	case g.queue == r.first.queue:
		r.result = &row{first: g, rest: r.rest}
	default:
		r.result = &row{first: r.first, rest: r.rest.with(g)}
	}
	r.joined = g
	return r.result
}

func (r *row) without(g *group) *row {
	if r.first == g {
		return r.rest
	}
	return &row{first: r.first, rest: r.rest.without(g)}
}
