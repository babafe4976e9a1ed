package cli

import (
	"fmt"
	"syscall"

	"golang.org/x/sys/windows"
)

func openManager() (find func(name string) (uintptr, error), _ error) {
	library, err := windows.LoadLibraryEx("odbc32.dll", 0, windows.LOAD_LIBRARY_SEARCH_SYSTEM32)
	if err != nil {
		return nil, fmt.Errorf("the ODBC driver manager, odbc32.dll, cannot be loaded: %w; "+
			"use an edition of Windows that has it", err)
	}
	return func(name string) (uintptr, error) { return windows.GetProcAddress(library, name) }, nil
}

func invoke(function uintptr, arguments ...uintptr) uintptr {
	result, _, _ := syscall.SyscallN(function, arguments...)
	return result
}
