//go:build !odbc && !windows

package cli

import "errors"

// Loading a library makes the program a dynamic one, so that is left to a build of its own.

func openManager() (find func(name string) (uintptr, error), _ error) {
	return nil, errors.New("this build of Waybill is static, and cannot load an ODBC driver; " +
		"install the release that has odbc in its name, or build with -tags odbc")
}

func invoke(uintptr, ...uintptr) uintptr { panic("no driver manager is open") }
