package cli

import "unsafe"

// The columns of these results are fixed by the standard.

// Tables lists all tables and views.
func Tables() Request {
	return Request{start: func(s *statement) error {
		kinds := s.text("TABLE,VIEW,ALIAS,SYNONYM")
		return s.check(sqlTables.call(s.id, 0, 0, 0, 0, 0, 0, kinds, signed(untilZero)))
	}}
}

// Columns lists a table's. The names are patterns, in which an underscore is any character.
func Columns(schema, table string) Request {
	return Request{start: func(s *statement) error {
		return s.check(
			sqlColumns.call(s.id, 0, 0, s.text(schema), signed(untilZero), s.text(table), signed(untilZero), 0, 0))
	}}
}

// Indexes lists each column of each of a table's indexes.
func Indexes(schema, table string) Request {
	const all, quick = 1, 0
	return Request{start: func(s *statement) error {
		return s.check(sqlStatistics.call(
			s.id, 0, 0, s.text(schema), signed(untilZero), s.text(table), signed(untilZero), all, quick))
	}}
}

// Types lists the product's, with the nearest to each of ODBC's first.
func Types() Request {
	return Request{start: func(s *statement) error { return s.check(sqlGetTypeInfo.call(s.id, 0)) }}
}

// text returns an address that lasts as long as the statement. That of no text is null, which restricts nothing.
func (s *statement) text(text string) uintptr {
	if text == "" {
		return 0
	}
	return pinned(s, wide(text))
}

func pinned[T any](s *statement, buffer []T) uintptr {
	s.bound.Pin(&buffer[0])
	return uintptr(unsafe.Pointer(&buffer[0]))
}
