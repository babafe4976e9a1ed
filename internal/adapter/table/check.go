package table

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
)

// A checker finds what is wrong with a polled table, in a transaction that changes nothing.
type checker struct {
	*plan
	tx *database.Tx
}

// commonFindings are those that do not depend on how rows are tracked.
func (c checker) commonFindings(ctx context.Context) (findings adapter.Findings, _ error) {
	shape := batchMaker{}.shape(c.plan)
	children, err := planChildren(ctx, c.tx, c.Children, c.data, shape)
	if err != nil {
		return findings, err
	}
	findings.Fields = shape.Names()
	if err := c.trySQL(ctx); err != nil {
		return findings, err
	}
	for _, child := range children {
		if err := c.checkChild(ctx, childQuery{root: c.plan, child: child}, &findings); err != nil {
			return findings, err
		}
	}
	return findings, nil
}

func (c checker) checkChild(ctx context.Context, q childQuery, findings *adapter.Findings) error {
	child := q.child
	if _, err := c.tx.Query(ctx, q.sql("1 = 0")); message.FailureOf(err) == message.Unreachable {
		return err
	} else if err != nil {
		return child.Start.Errorf("the children in %s cannot be read: %v", child.Name, err)
	}
	lacksIndex, err := c.lacksIndex(ctx, child.table, "", child.own...)
	if lacksIndex {
		findings.Warnings = append(findings.Warnings, fmt.Sprintf(
			"no index of %s starts with %s, so each poll reads its %d rows or more; create one: "+
				"CREATE INDEX %s ON %s (%s)", child.table.Name, child.own[0].Name, largeTable,
			c.dialect.Quote(child.table.Name+"_by_parent"), child.table.Quoted, database.List(child.own)))
	}
	for i := 0; i < len(child.children) && err == nil; i++ {
		err = c.checkChild(ctx, q.below(child.children[i]), findings)
	}
	return err
}

func (c checker) findings(ctx context.Context) (adapter.Findings, error) {
	findings, err := c.commonFindings(ctx)
	if err != nil {
		return findings, err
	}
	findings.Warnings = append(findings.Warnings, c.table.Warnings...)
	lacksIndex, err := c.lacksIndex(ctx, c.table, c.Where, cmp.Or(c.status, c.claim))
	if err != nil {
		return findings, err
	}
	if lacksIndex {
		findings.Warnings = append(findings.Warnings, fmt.Sprintf(
			"no index finds the ready rows of %s, so each poll reads its %d rows or more; create one: %s",
			c.table.Name, largeTable, indexDDL(c.SourceSettings, c.dialect)))
	}
	if !slices.ContainsFunc(c.key, func(column *database.Column) bool { return column.Nullable }) {
		return findings, nil
	}
	keyless, err := c.count(ctx, c.tx, c.isReady()+" AND NOT ("+c.hasKey()+")")
	if keyless > 0 {
		findings.Warnings = append(findings.Warnings,
			fmt.Sprintf("%d ready rows of %s have a NULL key and are not polled; give them a key", keyless, c.Name))
	}
	return findings, err
}

// trySQL has the database check each condition, and blames one that fails on its setting.
func (c checker) trySQL(ctx context.Context) error {
	type try struct {
		setting, from string
		params        []message.Value
	}
	of := func(condition string) string { return c.table.Quoted + " WHERE " + condition }
	tries := []try{
		{setting: "name", from: of("1 = 1")},
		{setting: "where", from: of(c.userCondition())},
	}
	if c.watermark == nil {
		tries = append(tries, try{setting: "tracking", from: of(c.isReady())})
	}
	if c.retries != nil {
		tries = append(tries, try{setting: "tracking", from: of(c.isDueForRetry())})
	}
	if c.Tracking.Missing == "ready" {
		tries = append(tries, try{setting: "where", from: c.untracked()})
	}
	params := c.tx.Params()
	byKey := c.dialect.KeyIn(c.key, []message.Key{make(message.Key, len(c.key))}, "1 = 1", params)
	for _, try := range append(tries, try{setting: "key", from: of(byKey), params: params.Values}) {
		_, err := count(ctx, c.tx, try.from+" AND 1 = 0", try.params...)
		if message.FailureOf(err) == message.Unreachable {
			return err
		}
		if err != nil {
			return c.Of(try.setting).Errorf("%s: %v", try.setting, err)
		}
	}
	return nil
}

// largeTable is the number of rows from which reading them all for each poll is worth a warning.
const largeTable = 50_000

// lacksIndex reports whether each poll has to read a large table whole, to find rows by those columns.
func (c checker) lacksIndex(
	ctx context.Context, table *database.Table, where string, columns ...*database.Column,
) (bool, error) {
	state := columns[0]
	traits, err := c.tx.Catalog().Traits(ctx, table)
	mayBeView := len(traits.Indexes) == 0 && traits.HasTriggers
	servesWhere := where != "" && slices.ContainsFunc(traits.Indexes,
		func(i database.Index) bool { return slices.Contains(i.Columns, state) })
	if err != nil || mayBeView || servesWhere || traits.Finds(columns...) {
		return false, err
	}
	if query := traits.PartialIndexes; query != "" {
		definitions, err := c.tx.Query(ctx, query)
		namesState := func(row []message.Value) bool {
			name := regexp.MustCompile(`(?i)(^|[^\pL\pN_])` + regexp.QuoteMeta(state.Name) + `($|[^\pL\pN_])`)
			return name.MatchString(row[0].Text)
		}
		if err != nil || slices.ContainsFunc(definitions, namesState) {
			return false, err
		}
	}
	someRows := c.dialect.Limit("SELECT 1 AS one FROM "+table.WithoutLocks(), largeTable)
	rows, err := count(ctx, c.tx, "("+someRows+") some_rows")
	return rows == largeTable, err
}
