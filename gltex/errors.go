package gltex

import (
	"errors"
	"fmt"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/gl/globject"
	"github.com/glcuda/glcuda/internal/gl/glstate"
)

// The classes of error, for [errors.Is]. Those of package cudart occur too, above all
// ErrUnavailable, ErrInvalid, ErrClosed, ErrNotMapped and ErrOutOfMemory.
var (
	// ErrNoContext is a call of Open on a thread with no current GL context.
	ErrNoContext = glstate.ErrNoContext
	// ErrWrongContext is a call on another thread, or with another GL context current, or after the window is destroyed.
	ErrWrongContext = errors.New("the bridge's GL context is not current on this thread")
	// ErrNoInterop is returned by Open instead of the copied route, under [Options.ForbidCopy]. The error also wraps cudart.ErrUnavailable.
	ErrNoInterop = errors.New("GL and CUDA cannot share memory")
	// ErrMapped is the use by GL, or a second map, of a resource that is mapped.
	ErrMapped = errors.New("the resource is mapped")
	// ErrReadOnly is a write to a depth or multisample image, or to a resource registered as read-only.
	ErrReadOnly = errors.New("the resource is read-only")
	// ErrUnsupported is a format or target that the operation does not support.
	ErrUnsupported = globject.ErrUnsupported
	// ErrNoObject is a name that denotes no GL object, as after the host deleted it.
	ErrNoObject = globject.ErrNoObject
	// ErrNoStorage is a GL object that exists but has no storage.
	ErrNoStorage = globject.ErrNoStorage
)

// wrapError adds the operation and object to an error. It returns nil for nil.
func wrapError(op string, object any, err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, globject.ErrNoMemory) {
		err = fmt.Errorf("GL is %w", cudart.ErrOutOfMemory)
	}
	return fmt.Errorf("gltex: %s %v: %w", op, object, err)
}

func invalidf(format string, args ...any) error {
	return fmt.Errorf("%w: %s", cudart.ErrInvalid, fmt.Sprintf(format, args...))
}
