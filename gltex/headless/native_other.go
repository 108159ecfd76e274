//go:build !linux && !windows

package headless

import (
	"errors"
	"fmt"
	"runtime"
)

type nativeContext struct{}

func openNative(Options) (*nativeContext, error) {
	return nil, fmt.Errorf("%w on %s; use a hidden window instead", errors.ErrUnsupported, runtime.GOOS)
}

func (*nativeContext) isOwningThread() bool { return false }
func (*nativeContext) makeCurrent() error   { return errors.ErrUnsupported }
func (*nativeContext) handle() uintptr      { return 0 }
func (*nativeContext) destroy()             {}
