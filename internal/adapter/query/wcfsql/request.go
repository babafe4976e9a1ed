// Package wcfsql carries out the requests of BizTalk's WCF-SQL adapter, and writes their responses.
//
// Parse checks all that needs no database. Every name is then looked up in the catalogue, and every value bound.
package wcfsql

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/format"
	"github.com/waybill/waybill/internal/format/rowxml"
	"github.com/waybill/waybill/internal/format/xmldoc"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/xml"
)

const baseNamespace = "http://schemas.microsoft.com/Sql/2008/05/"

// Options are what a port allows and wants.
type Options struct {
	// RawSQL lets a message bring SQL of its own.
	RawSQL bool
	// MustMatch fails an update or a deletion of a row that is not there.
	MustMatch bool
	// Respond asks for the response. Without it, inserts need not learn their rows' numbers.
	Respond bool
}

// A Request is one message's operations. It may be run again after a rollback.
type Request struct {
	options   Options
	root      *xml.Node
	composite bool
	steps     []step
}

type step struct {
	element *xml.Node
	operation
}

// An operation fills in its response element, which is nil if none is wanted.
type operation interface {
	run(ctx context.Context, w *work, response xml.Builder) error
}

// work is one run of a request.
type work struct {
	tx        *database.Tx
	mustMatch bool
	// tables are those described since the last SQL that might have altered one.
	tables  map[database.TableName]*table
	escaped bool
}

// ranUserSQL is told of each procedure or piece of raw SQL.
func (w *work) ranUserSQL(escaped bool) {
	w.escaped = w.escaped || escaped
	clear(w.tables)
}

// Parse reads a body as a request, or rejects it.
func Parse(body message.Body, options Options) (*Request, error) {
	root, err := format.Tree(body)
	if err != nil {
		return nil, err
	}
	r := &Request{options: options, root: root, composite: !isOperation(root)}
	elements := []*xml.Node{root}
	if r.composite {
		if elements, err = children(root); err != nil || len(elements) == 0 || !isOperation(elements[0]) {
			return nil, message.Rejected.Errorf("%s is no WCF-SQL request: neither it nor its first child is in a "+
				"namespace under %s; map the message to a request",
				xmldoc.TypeOf(root.Name()), baseNamespace)
		}
	}
	for i, element := range elements {
		operation, err := parseOperation(element, options)
		if err != nil {
			return nil, r.locate(i, element, err)
		}
		r.steps = append(r.steps, step{element, operation})
	}
	return r, nil
}

func isOperation(element *xml.Node) bool {
	return strings.HasPrefix(element.Name().Space, baseNamespace)
}

func (r *Request) locate(place int, element *xml.Node, err error) error {
	if r.composite {
		return fmt.Errorf("operation %d (%s): %w", place+1, element.Name().Local, err)
	}
	return fmt.Errorf("%s: %w", element.Name().Local, err)
}

func parseOperation(element *xml.Node, options Options) (operation, error) {
	if !isOperation(element) {
		return nil, message.Rejected.Errorf("its namespace %q is not under %s, and a composite request holds only "+
			"operations", element.Name().Space, baseNamespace)
	}
	category, path, _ := strings.Cut(strings.TrimPrefix(element.Name().Space, baseNamespace), "/")
	switch category {
	case "TableOp":
		return parseTableOperation(element, path, "Types/Tables/", options)
	case "ViewOp":
		return parseTableOperation(element, path, "Types/Views/", options)
	case "Procedures":
		return parseCall(element, path, database.Procedure, answerWithDataSets)
	case "TypedProcedures":
		return parseCall(element, path, database.Procedure, answerWithTypedSets)
	case "ScalarFunctions":
		return parseCall(element, path, database.ScalarFunction, answerWithValue)
	case "TableValuedFunctions":
		return parseCall(element, path, database.TableFunction, answerWithRows)
	case "GenericTableOp":
		return parseGeneric(element, options)
	}
	return nil, message.Rejected.Errorf("its namespace names %q, which is no operation that can be sent; "+
		"use TableOp, ViewOp, Procedures, TypedProcedures, ScalarFunctions, TableValuedFunctions or GenericTableOp",
		category)
}

// schemaIn reads SCHEMA or DATABASE/SCHEMA. The database is only a label there: the connection decides.
func schemaIn(scope string) (string, bool) {
	parts := strings.Split(scope, "/")
	schema := parts[len(parts)-1]
	return nameInNamespace(schema), len(parts) <= 2 && schema != ""
}

func nameInNamespace(part string) string {
	if unescaped, err := url.PathUnescape(part); err == nil {
		part = unescaped
	}
	return rowxml.UnescapeName(part)
}

// lookUp takes dbo for the default schema, except on SQL Server or where only a schema of that name has the object.
func lookUp[T any](
	tx *database.Tx, name database.TableName, find func(database.TableName) (T, error),
) (found T, err error) {
	isMissing := func(err error) bool { return errors.As(err, new(database.NotFoundError)) }
	if !strings.EqualFold(name.Schema, "dbo") || tx.DB.Dialect.Facts().DefaultSchema == "dbo" {
		found, err = find(name)
	} else if found, err = find(database.TableName{Name: name.Name}); isMissing(err) {
		if inDbo, dboErr := find(name); !isMissing(dboErr) {
			return inDbo, dboErr
		}
	}
	if isMissing(err) {
		err = message.Rejected.Mark(err)
	}
	return found, err
}

// Run carries the operations out in order. The response is nil unless it was asked for. Like database.Tx.Run,
// it reports whether the transaction may have ended.
func (r *Request) Run(ctx context.Context, tx *database.Tx) (response *message.Document, escaped bool, err error) {
	w := &work{tx: tx, mustMatch: r.options.MustMatch, tables: map[database.TableName]*table{}}
	var root xml.Builder
	if r.options.Respond {
		root = appendResponse(xml.NewDocument(), r.root)
	}
	for i, step := range r.steps {
		if w.escaped {
			return nil, true, r.locate(i, step.element,
				errors.New("it was not run, because the operation before it ended their transaction"))
		}
		answer := root
		if r.options.Respond && r.composite {
			answer = appendResponse(root, step.element)
		}
		if err := step.run(ctx, w, answer); err != nil {
			return nil, w.escaped, r.locate(i, step.element, err)
		}
	}
	if r.options.Respond {
		response, err = xmldoc.DocumentOf(root.Node)
	}
	if err != nil {
		return nil, w.escaped, message.Rejected.Errorf("the response cannot be written: %w", err)
	}
	return response, w.escaped, nil
}
