//go:build !windows

package glstate

import "github.com/go-gl/gl/v4.6-core/gl"

// GLX and EGL return an address for every name, whichever context is current.
func functionTableKey() (string, error) { return "", nil }

func loadFunctions() error { return gl.Init() }
