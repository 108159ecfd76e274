//go:build cgo

package dynlib

import (
	"fmt"
	"path/filepath"

	"golang.org/x/sys/windows"
)

type handle = windows.Handle

// Open loads a library by its path, or by its name from the program's directory or
// the system's, never the working directory.
func Open(name string) (Library, error) {
	flags := uintptr(windows.LOAD_LIBRARY_SEARCH_DEFAULT_DIRS)
	if filepath.IsAbs(name) {
		flags |= windows.LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR
	}
	loaded, err := windows.LoadLibraryEx(name, 0, flags)
	if err != nil {
		return Library{}, fmt.Errorf("%s: %w", name, err)
	}
	return Library{loaded}, nil
}

// Symbol is the address of a function, or 0 if the library has none of that name.
func (l Library) Symbol(name string) uintptr {
	address, _ := windows.GetProcAddress(l.handle, name)
	return address
}
