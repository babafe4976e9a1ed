//go:build odbc && !windows

package cli

import (
	"fmt"
	"runtime"

	"github.com/ebitengine/purego"
)

func openManager() (find func(name string) (uintptr, error), _ error) {
	name := "libodbc.so.2"
	if runtime.GOOS == "darwin" {
		name = "libodbc.2.dylib"
	}
	library, err := purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_GLOBAL)
	if err != nil {
		return nil, fmt.Errorf("the ODBC driver manager cannot be loaded: %w; install unixODBC", err)
	}
	return func(name string) (uintptr, error) { return purego.Dlsym(library, name) }, nil
}

func invoke(function uintptr, arguments ...uintptr) uintptr {
	result, _, _ := purego.SyscallN(function, arguments...)
	return result
}
