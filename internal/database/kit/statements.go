package kit

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
)

// Each joins a piece of SQL for each column. In the pattern, {column} is its name and {n} its place.
func Each(columns []*database.Column, pattern, separator string) string {
	parts := make([]string, len(columns))
	for i, column := range columns {
		parts[i] = strings.NewReplacer("{column}", column.Quoted, "{n}", strconv.Itoa(i)).Replace(pattern)
	}
	return strings.Join(parts, separator)
}

// equations joins "column = ?" for each column.
func equations(columns []*database.Column, values []message.Value, separator string, params *database.Params) string {
	terms := make([]string, len(columns))
	for i, column := range columns {
		terms[i] = column.Quoted + " = " + params.AddFor(column, values[i])
	}
	return strings.Join(terms, separator)
}

// InsertInto returns "INSERT INTO table (a, b)".
func InsertInto(table *database.Table, columns []*database.Column) string {
	return "INSERT INTO " + table.Quoted + " (" + database.List(columns) + ")"
}

// InsertRow returns the INSERT of one row, which may have no columns. It puts override before any values.
func InsertRow(
	table *database.Table, columns []*database.Column, row []message.Value, override string, params *database.Params,
) string {
	if len(columns) == 0 {
		return "INSERT INTO " + table.Quoted + " DEFAULT VALUES"
	}
	return InsertInto(table, columns) + override + " VALUES " + Tuples(columns, [][]message.Value{row}, params)
}

// Returning returns the clause by which an INSERT gives a column's value, or "" if the column is nil.
func Returning(column *database.Column) string {
	if column == nil {
		return ""
	}
	return " RETURNING " + column.Quoted
}

// Tuples returns "(?, ?), (?, ?)".
func Tuples[Row ~[]message.Value](columns []*database.Column, rows []Row, params *database.Params) string {
	var sql strings.Builder
	for i, row := range rows {
		if i > 0 {
			sql.WriteString(", ")
		}
		sql.WriteByte('(')
		for j, value := range row {
			if j > 0 {
				sql.WriteString(", ")
			}
			sql.WriteString(params.AddFor(columns[j], value))
		}
		sql.WriteByte(')')
	}
	return sql.String()
}

// An ExecFunc runs a statement, as Conn.Exec does.
type ExecFunc func(ctx context.Context, sql string, params ...message.Value) (int64, error)

// Counting adds up what exec returns.
func Counting(exec ExecFunc, total *int64) ExecFunc {
	return func(ctx context.Context, sql string, params ...message.Value) (int64, error) {
		n, err := exec(ctx, sql, params...)
		*total += n
		return n, err
	}
}

// Echoing runs statements that return rows, and gives those to echo.
func Echoing(conn database.Conn, echo database.Visitor) ExecFunc {
	return func(ctx context.Context, sql string, params ...message.Value) (int64, error) {
		return 0, conn.Scan(ctx, sql, params, echo)
	}
}

// Collecting runs statements that return rows, and appends those to a list.
func Collecting(conn database.Conn, rows *[][]message.Value) ExecFunc {
	return Echoing(conn, func(row []message.Value) { *rows = append(*rows, slices.Clone(row)) })
}

// InChunks calls write with as many rows as fit one statement, and with new parameters for it.
func InChunks(
	dialect database.Dialect, rows [][]message.Value, write func(rows [][]message.Value, params *database.Params) error,
) error {
	for len(rows) > 0 {
		n := chunkLength(rows, dialect.Facts().MaxParams)
		if err := write(rows[:n], &database.Params{Dialect: dialect}); err != nil {
			return err
		}
		rows = rows[n:]
	}
	return nil
}

// chunkLength stays under the usual limits on rows and packets too, but is never less than one row.
func chunkLength(rows [][]message.Value, maxParams int) int {
	const mostRows, mostBytes = 1000, 2 << 20
	most := min(len(rows), mostRows, max(1, maxParams/len(rows[0])))
	size := 0
	for n, row := range rows[:most] {
		for _, value := range row {
			size += len(value.Text)
		}
		if size > mostBytes && n > 0 {
			return n
		}
	}
	return most
}

// A ValuesStatement is "Before VALUES (...), (...) After", for any number of rows.
type ValuesStatement struct {
	Dialect       database.Dialect
	Before, After string
	Columns       []*database.Column
}

// Run runs the statement for each chunk of the rows.
func (v ValuesStatement) Run(ctx context.Context, exec ExecFunc, rows [][]message.Value) error {
	return InChunks(v.Dialect, rows, func(rows [][]message.Value, params *database.Params) error {
		values := Tuples(v.Columns, rows, params)
		_, err := exec(ctx, v.Before+" VALUES "+values+v.After, params.Values...)
		return err
	})
}
