// Package cli calls the ODBC driver manager: odbc32.dll on Windows, and unixODBC elsewhere. It needs no C compiler.
// It has just the calls that package odbc makes, and passes every value as text, bytes or a float.
package cli

import (
	"fmt"
	"strings"
	"sync"
	"unicode/utf16"
	"unsafe"
)

// A function is one of the driver manager's. All take only integers and pointers.
type function struct {
	name    string
	address uintptr
}

var functions []*function

func declare(name string) *function {
	f := &function{name: name}
	functions = append(functions, f)
	return f
}

var (
	sqlAllocHandle    = declare("SQLAllocHandle")
	sqlBindParameter  = declare("SQLBindParameter")
	sqlCancel         = declare("SQLCancel")
	sqlColAttribute   = declare("SQLColAttributeW")
	sqlColumns        = declare("SQLColumnsW")
	sqlDescribeCol    = declare("SQLDescribeColW")
	sqlDisconnect     = declare("SQLDisconnect")
	sqlDriverConnect  = declare("SQLDriverConnectW")
	sqlEndTran        = declare("SQLEndTran")
	sqlExecDirect     = declare("SQLExecDirectW")
	sqlFetch          = declare("SQLFetch")
	sqlFreeHandle     = declare("SQLFreeHandle")
	sqlGetData        = declare("SQLGetData")
	sqlGetDiagRec     = declare("SQLGetDiagRecW")
	sqlGetInfo        = declare("SQLGetInfoW")
	sqlGetTypeInfo    = declare("SQLGetTypeInfoW")
	sqlMoreResults    = declare("SQLMoreResults")
	sqlNumResultCols  = declare("SQLNumResultCols")
	sqlPrepare        = declare("SQLPrepareW")
	sqlRowCount       = declare("SQLRowCount")
	sqlSetConnectAttr = declare("SQLSetConnectAttrW")
	sqlSetEnvAttr     = declare("SQLSetEnvAttr")
	sqlSetStmtAttr    = declare("SQLSetStmtAttrW")
	sqlStatistics     = declare("SQLStatisticsW")
	sqlTables         = declare("SQLTablesW")
)

// A status is what every function returns.
type status int16

const (
	success         status = 0
	successWithInfo status = 1
	noData          status = 100
)

//go:uintptrescapes
func (f *function) call(arguments ...uintptr) status { return status(invoke(f.address, arguments...)) }

// A handle is an environment, a connection or a statement.
type handle struct{ kind, id uintptr }

const environmentKind, connectionKind, statementKind = 1, 2, 3

func (h handle) allocate(kind uintptr) (handle, error) {
	child := handle{kind: kind}
	err := h.check(sqlAllocHandle.call(kind, h.id, uintptr(unsafe.Pointer(&child.id))))
	return child, err
}

func (h handle) free() { sqlFreeHandle.call(h.kind, h.id) }

var environment = sync.OnceValues(func() (handle, error) {
	const versionAttribute, version3 = 200, 3
	find, err := openManager()
	for i := 0; i < len(functions) && err == nil; i++ {
		functions[i].address, err = find(functions[i].name)
	}
	if err != nil {
		return handle{}, err
	}
	env, err := handle{}.allocate(environmentKind)
	if err != nil {
		return env, err
	}
	return env, env.check(sqlSetEnvAttr.call(env.id, versionAttribute, version3, 0))
})

// An Error is what the driver, or its manager, has said.
type Error struct {
	// State is the SQLSTATE, and Native the product's own number.
	State  string
	Native int
	Text   string
}

func (e *Error) Error() string { return fmt.Sprintf("%s (SQLSTATE %s)", e.Text, e.State) }

// IsWarning reports whether the state is of the class that does not say that a call has failed.
func (e *Error) IsWarning() bool { return strings.HasPrefix(e.State, "0") && e.State[1] <= '1' }

// check returns the first of the call's diagnostics that is no warning, if the call has failed.
func (h handle) check(s status) error {
	if s == success || s == successWithInfo || s == noData {
		return nil
	}
	all := h.diagnostics()
	for _, e := range all {
		if !e.IsWarning() {
			return e
		}
	}
	if len(all) > 0 {
		return all[0]
	}
	return &Error{State: "HY000", Text: fmt.Sprintf("the driver failed with %d, and did not say why", s)}
}

func (h handle) diagnostics() (all []*Error) {
	const most = 50
	state, text := make([]uint16, 6), make([]uint16, 2048)
	for n := uintptr(1); n <= most; n++ {
		var native int32
		var length int16
		s := sqlGetDiagRec.call(h.kind, h.id, n, uintptr(unsafe.Pointer(&state[0])), uintptr(unsafe.Pointer(&native)),
			uintptr(unsafe.Pointer(&text[0])), uintptr(len(text)), uintptr(unsafe.Pointer(&length)))
		if s != success && s != successWithInfo {
			break
		}
		all = append(all, &Error{State: string(utf16.Decode(state[:5])), Native: int(native), Text: narrow(text)})
	}
	return all
}

// wide returns text as the functions take it, with a zero at the end.
func wide(text string) []uint16 { return append(utf16.Encode([]rune(text)), 0) }

// narrow reads a buffer up to its first zero.
func narrow(buffer []uint16) string {
	text, _, _ := strings.Cut(string(utf16.Decode(buffer)), "\x00")
	return text
}

// signed passes a negative number.
func signed[T ~int | ~int16](n T) uintptr { return uintptr(n) }

const untilZero = -3 // in place of a text's length
