package wcfsql

import (
	"context"
	"fmt"
	"maps"
	"strconv"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/format/rowxml"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/setting"
	"github.com/waybill/waybill/internal/xml"
)

// A call is of a procedure or a function.
type call struct {
	kind database.RoutineKind
	name database.TableName
	// scope and local are the schema and the name as the request spells them, for the response's namespaces.
	scope, local string
	arguments    []*xml.Node
	answer       answerer
}

type answerer func(op call, response xml.Builder, returned database.Returned) error

func parseCall(element *xml.Node, scope string, kind database.RoutineKind, answer answerer) (operation, error) {
	schema, ok := schemaIn(scope)
	if !ok {
		return nil, message.Rejected.Errorf("its namespace %q must end in /SCHEMA or /DATABASE/SCHEMA",
			element.Name().Space)
	}
	arguments, err := children(element)
	return call{kind, database.TableName{Schema: schema, Name: nameOf(element)}, scope, element.Name().Local,
		arguments, answer}, err
}

func (op call) run(ctx context.Context, w *work, response xml.Builder) error {
	routine, err := lookUp(w.tx, op.name, func(name database.TableName) (*database.Routine, error) {
		return w.tx.Routines().Find(ctx, op.kind, name)
	})
	if err != nil {
		return err
	}
	arguments, err := op.argumentsFor(routine)
	if err != nil {
		return err
	}
	returned, escaped, err := w.tx.Routines().Call(ctx, routine, arguments)
	w.ranUserSQL(escaped)
	if err != nil || response.Node == nil {
		return err
	}
	return op.answer(op, response, returned)
}

func (op call) argumentsFor(routine *database.Routine) (database.Arguments, error) {
	var names []string
	for i, parameter := range routine.Parameters {
		names = append(names, parameter.Name)
		if parameter.Name == "" {
			return nil, message.Rejected.Errorf("parameter %d of %s has no name, so no request can give it; name it",
				i+1, routine.Name)
		}
	}
	arguments := database.Arguments{}
	for _, element := range op.arguments {
		parameter := routine.Find(nameOf(element))
		if parameter == nil {
			return nil, message.Rejected.Errorf("%s %s has no parameter %q%s", routine.Kind, routine.Name,
				nameOf(element), setting.Suggest(nameOf(element), names))
		}
		if _, repeated := arguments[parameter]; repeated {
			return nil, message.Rejected.Errorf("parameter %s is given twice", parameter.Name)
		}
		var err error
		if arguments[parameter], err = argumentFor(parameter, element); err != nil {
			return nil, fmt.Errorf("parameter %s: %w", parameter.Name, err)
		}
	}
	for _, parameter := range routine.Parameters {
		if _, given := arguments[parameter]; !given && parameter.Required && !parameter.Output {
			return nil, message.Rejected.Errorf(
				`parameter %s has no default; give it a value, or xsi:nil="true" for NULL`, parameter.Name)
		}
	}
	return arguments, nil
}

func argumentFor(parameter *database.Parameter, element *xml.Node) (argument database.Argument, err error) {
	if parameter.Rows == nil {
		argument.Value, err = valueFor(parameter.Column, element)
		return argument, err
	}
	rows, err := list(element, parameter.Rows.Name)
	if err != nil {
		return argument, err
	}
	records, given := make([]record, len(rows)), record{}
	for i, row := range rows {
		if records[i], err = readRecord(parameter.Rows, row, false); err != nil {
			return argument, fmt.Errorf("row %d: %w", i+1, err)
		}
		records[i].dropNullIdentity(nil)
		maps.Copy(given, records[i])
	}
	argument.Columns = given.columnsIn(parameter.Rows)
	if len(given) == 0 && len(rows) > 0 {
		return argument, message.Rejected.Errorf(
			"none of its rows has a value; give each at least one, or leave the rows out")
	}
	for _, values := range records {
		row := values.valuesOf(argument.Columns)
		for i, column := range argument.Columns {
			if _, given := values[column]; !given && column.HasDefault {
				row[i] = database.Omitted
			}
		}
		argument.Rows = append(argument.Rows, row)
	}
	return argument, nil
}

func answerWithDataSets(_ call, response xml.Builder, returned database.Returned) error {
	if err := appendDataSets(appendResult(response), returned.Sets); err != nil {
		return err
	}
	return appendOutputs(response, returned)
}

func answerWithTypedSets(op call, response xml.Builder, returned database.Returned) error {
	for i, set := range returned.Sets {
		row := xml.Name{
			Space: baseNamespace + "ProceduresResultSets/" + op.scope + "/" + op.local,
			Local: "StoredProcedureResultSet" + strconv.Itoa(i),
		}
		if err := appendTypedRows(appendChild(response, row.Local), row, set); err != nil {
			return err
		}
	}
	return appendOutputs(response, returned)
}

func appendOutputs(response xml.Builder, returned database.Returned) error {
	appendChild(response, "ReturnValue").AppendText(strconv.Itoa(returned.Status))
	for i, column := range returned.Outputs.Columns {
		err := setValue(appendChild(response, rowxml.EscapeName(column.Name)), column, returned.Outputs.Rows[0][i])
		if err != nil {
			return err
		}
	}
	return nil
}

func answerWithValue(_ call, response xml.Builder, returned database.Returned) error {
	if len(returned.Sets) > 0 && len(returned.Sets[0].Columns) > 1 {
		return message.Rejected.Errorf("the function returns several values; call it as a typed procedure")
	}
	return setFirstCell(appendResult(response), returned.Sets)
}

func answerWithRows(op call, response xml.Builder, returned database.Returned) error {
	result := appendResult(response)
	if len(returned.Sets) == 0 {
		return nil
	}
	return appendTypedRows(result, xml.Name{Space: baseNamespace + "Types/TableFunctionReturnTables/" + op.scope,
		Local: op.local}, returned.Sets[0])
}
