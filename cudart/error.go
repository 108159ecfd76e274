package cudart

import (
	"errors"
	"fmt"
	"strings"

	"github.com/glcuda/glcuda/internal/cuda/driver"
)

// The classes of error, for [errors.Is].
var (
	// ErrUnavailable covers every reason that CUDA cannot be used on this machine or device.
	ErrUnavailable = errors.New("CUDA is unavailable")
	// ErrInvalid is an argument that was rejected before it reached the driver.
	ErrInvalid = errors.New("invalid argument")
	// ErrClosed is the use of an object after its Close, or its context's.
	ErrClosed = errors.New("already closed")
	// ErrNotMapped is the use of a resource, or of its memory, outside a mapped scope.
	ErrNotMapped = errors.New("not mapped")
	// ErrOutOfMemory is a failed allocation. The context stays usable.
	ErrOutOfMemory = errors.New("out of memory")
	// ErrSticky is a fault, such as a kernel's illegal address, that CUDA cannot
	// recover from: the process must restart to use the GPU again.
	ErrSticky = errors.New("the CUDA context is lost")
	// ErrDriverTooOld is PTX, or glcuda itself, needing a newer driver.
	ErrDriverTooOld = errors.New("the NVIDIA driver is too old")
	// ErrGPUTooOld is PTX, or glcuda itself, needing a higher compute capability.
	ErrGPUTooOld = errors.New("the GPU is too old")
)

// Error is a failed or rejected call. It is immutable.
type Error struct {
	Op     string // the operation: "launch"
	Object string // the operand, with its format and size: "array 640×360 RGBA8"
	Code   Code   // the driver's result, or 0 if the driver was not called
	Detail string // the cause, or the compiler's log

	class error
}

func (e *Error) Error() string {
	parts := []string{"cudart", strings.TrimSpace(e.Op + " " + e.Object)}
	if e.class != nil {
		parts = append(parts, e.class.Error())
	}
	if e.Code != 0 {
		parts = append(parts, e.Code.String())
	}
	if e.Detail != "" {
		parts = append(parts, e.Detail)
	}
	return strings.Join(parts, ": ")
}

// Is reports whether the error is of the given class, such as [ErrSticky].
func (e *Error) Is(class error) bool {
	return class != nil && (class == e.class || class == e.Code.class())
}

// Code is a CUresult.
type Code int

// String gives CUDA's name and number: "CUDA_ERROR_OUT_OF_MEMORY (2)".
func (c Code) String() string {
	if name := driver.Result(c).Name(); name != "" {
		return fmt.Sprintf("%s (%d)", name, int(c))
	}
	return fmt.Sprintf("CUDA error %d", int(c))
}

func (c Code) class() error {
	switch result := driver.Result(c); {
	case result.Sticky():
		return ErrSticky
	case result == driver.OutOfMemory:
		return ErrOutOfMemory
	case result == driver.NotMapped:
		return ErrNotMapped
	}
	return nil
}

// newError creates the error for a call that was rejected before it reached the driver.
func newError(class error, op, object, format string, args ...any) error {
	return &Error{Op: op, Object: object, Detail: fmt.Sprintf(format, args...), class: class}
}

// newDriverError adds the operation and object to a driver's error.
func newDriverError(op, object string, err error) *Error {
	if cause, ok := errors.AsType[*driver.Error](err); ok {
		return &Error{Op: op, Object: object, Code: Code(cause.Result), Detail: cause.Detail}
	}
	return &Error{Op: op, Object: object, Detail: err.Error()}
}

// resultOf is the CUresult of a driver's error, or 0.
func resultOf(err error) driver.Result {
	if cause, ok := errors.AsType[*driver.Error](err); ok {
		return cause.Result
	}
	return 0
}

// wrapUnavailable marks an error as a reason that CUDA cannot be used.
func wrapUnavailable(cause error) error {
	return fmt.Errorf("%w: %w", ErrUnavailable, cause)
}
