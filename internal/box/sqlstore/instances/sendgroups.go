package instances

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/box/sqlstore/codec"
	"github.com/waybill/waybill/internal/box/sqlstore/sqltx"
)

// sendGroups writes and reads the rows of sends, one for each group of them, and dissolves them again.
type sendGroups struct{ tx *sqltx.Tx }

// A sendGroup is a row: its first member, and the entries of all members' senders and messages.
type sendGroup struct {
	sendRow
	senders, entries codec.Entries
}

const (
	sendColumns = refColumns +
		", sent, sent_entry, ticket, wants_reply, reply, outcome, open, error, entries, sent_entries"
	selectSends = "SELECT " + sendColumns + " FROM sends WHERE "
)

func sendFields(g *sendGroup) []any {
	return append(refFields(&g.sender), &g.sent.segment, &g.sent.entry, &g.ticket, &g.wantsReply, &g.reply,
		&g.state.Outcome, &g.state.Open, &g.state.Error, &g.senders, &g.entries)
}

// sendsOf returns the members of the groups, in the order in which they were sent.
func sendsOf(groups []sendGroup) ([]sendRow, error) {
	size := 0
	for _, group := range groups {
		if len(group.senders) != len(group.entries) {
			return nil, codec.ErrDamaged
		}
		size += max(1, len(group.entries))
	}
	sends := make([]sendRow, 0, size)
	for _, group := range groups {
		member := group.sendRow
		senders := membersOf(group.sender.Entry, group.senders)
		for i, entry := range membersOf(group.sent.entry, group.entries) {
			member.sender.Entry, member.sent.entry = senders[i], entry
			sends = append(sends, member)
		}
	}
	slices.SortFunc(sends, func(a, b sendRow) int {
		return cmp.Or(cmp.Compare(a.sent.segment, b.sent.segment), cmp.Compare(a.sent.entry, b.sent.entry))
	})
	return sends, nil
}

// insert stores sends that have no row. One that wants a reply stays alone, as replies are noted one by one.
func (g sendGroups) insert(sends []sendRow) error {
	kindOf := func(s *sendRow) sendRow {
		return sendRow{withEntry(s.sender, 0), place{segment: s.sent.segment}, s.sendState}
	}
	mayJoin := func(first, s *sendRow) bool {
		return !s.wantsReply && isInSpan(first.sender.Entry, s.sender.Entry) && isInSpan(first.sent.entry, s.sent.entry)
	}
	return g.insertGroups(gather(sends, kindOf, mayJoin))
}

func (g sendGroups) insertGroups(groups [][]*sendRow) error {
	rows := make([][]any, len(groups))
	for i, members := range groups {
		s := members[0]
		senders := listOf(members, func(s *sendRow) int { return s.sender.Entry })
		entries := listOf(members, func(s *sendRow) int { return s.sent.entry })
		rows[i] = refArgs(s.sender, s.sent.segment, s.sent.entry, s.ticket, s.wantsReply, s.reply,
			s.state.Outcome, s.state.Open, s.state.Error, senders, entries, len(members))
	}
	return sqltx.InsertRows(g.tx, "INSERT INTO sends ("+sendColumns+", size)", "", rows)
}

// queriesOfSent returns those for the sends that meet a condition, and stand alone or in groups.
func queriesOfSent(condition string) (alone, inGroups string) {
	return selectSends + condition + " AND size = 1 AND " + amongRefs, selectSends + condition + " AND " + nearRefs
}

// expectSentBy lets sentBy share an earlier round trip.
func (g sendGroups) expectSentBy(senders refSet, condition string) {
	queryOfAlone, queryOfGroups := queriesOfSent(condition)
	expectAmong(g.tx, queryOfAlone, senders)
	g.tx.Expect(queryOfGroups, argsOfNear(senders)...)
}

// sentBy returns the instances' sends that meet a condition.
func (g sendGroups) sentBy(senders []box.Ref, condition string) ([]sendRow, error) {
	set := distinct(senders)
	g.expectSentBy(set, condition)
	queryOfAlone, queryOfGroups := queriesOfSent(condition)
	alone, err := readAmong(g.tx, sendFields, queryOfAlone, set)
	if err != nil {
		return nil, err
	}
	groups, err := readNear(g.tx, sendFields, queryOfGroups, set)
	if err != nil {
		return nil, err
	}
	sends, err := sendsOf(append(alone, groups...))
	return slices.DeleteFunc(sends, func(s sendRow) bool { return !set.has(s.sender) }), err
}

// inRange returns the sends that have a segment and a range of its entries in the named columns, and maybe others.
func (g sendGroups) inRange(segmentColumn, entryColumn string, segment int64, first, last int) ([]sendRow, error) {
	inRange := fmt.Sprintf("%s%s = ? AND %s BETWEEN ? AND ?", selectSends, segmentColumn, entryColumn)
	query := inRange + " UNION ALL " + inRange + " AND size > 1"
	groups, err := sqltx.All(g.tx, sendFields, query, segment, first, last, segment, first-groupSpan+1, first-1)
	if err != nil {
		return nil, err
	}
	return sendsOf(groups)
}

// isolateSent dissolves each group that has some of the sent messages, and others too.
func (g sendGroups) isolateSent(sent []box.Ref) error {
	set := distinct(sent)
	groups, err := readNear(g.tx, sendFields, selectSends+nearSent, set)
	if err != nil {
		return err
	}
	return g.dissolve(slices.DeleteFunc(groups, func(group sendGroup) bool {
		return !set.divides(group.sentRef(), group.entries)
	}))
}

// dissolveOf dissolves each group that has a send of the instance.
func (g sendGroups) dissolveOf(sender box.Ref) error {
	groups, err := readNear(g.tx, sendFields, selectSends+nearRefs, refSet{sender})
	if err != nil {
		return err
	}
	return g.dissolve(slices.DeleteFunc(groups, func(group sendGroup) bool {
		return !slices.Contains(group.senders, sender.Entry)
	}))
}

func (g sendGroups) dissolve(groups []sendGroup) error {
	sends, err := sendsOf(groups)
	if err != nil {
		return err
	}
	for _, group := range groups {
		if err := g.tx.Send("DELETE FROM sends WHERE "+isSend, group.sent.segment, group.sent.entry); err != nil {
			return err
		}
	}
	alone := make([][]*sendRow, len(sends))
	for i := range sends {
		alone[i] = []*sendRow{&sends[i]}
	}
	return g.insertGroups(alone)
}
