// Package headless creates OpenGL contexts that need no visible window and no display server.
//
// On Linux it uses EGL's device platform and loads EGL at run time, so a program that imports it
// still starts where EGL is missing. On Windows it uses WGL with a hidden window.
package headless

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/gl/glstate"
)

var (
	// ErrUnavailable covers every reason why this machine cannot create a headless context.
	ErrUnavailable = errors.New("headless OpenGL is unavailable")
	// ErrWrongThread is a call from a goroutine other than the one that created the context.
	ErrWrongThread = errors.New("headless: the context belongs to another goroutine")
)

// Options chooses a context. The zero value asks for the newest GL on any GPU, or else on the CPU.
type Options struct {
	// Device is the CUDA device whose GPU should run GL. If EGL does not offer that GPU,
	// another renderer is used, and gltex then copies. The software device prefers Mesa's CPU renderer.
	// On Windows the system chooses the GPU.
	Device cudart.Device
	// Software requires Mesa's CPU renderer.
	Software bool
	// Width and Height give the context an RGBA8 default framebuffer. Without them, draw only to framebuffer objects.
	Width, Height int
	// Major and Minor ask for a core profile other than 4.6 or, failing that, 4.5.
	Major, Minor int
}

type version struct{ major, minor int32 }

// versions lists the OpenGL versions to request, in order.
func (o Options) versions() []version {
	if o.Major != 0 {
		return []version{{int32(o.Major), int32(o.Minor)}}
	}
	return []version{{4, 6}, {4, 5}}
}

// Context is a core-profile OpenGL context. It belongs to the goroutine that created it.
type Context struct {
	native *nativeContext // nil once closed
}

// New creates a context and makes it current on the calling goroutine, which stays locked to its thread until Close.
// It initializes go-gl's v4.6-core package.
func New(options Options) (*Context, error) {
	if options.Width < 0 || options.Height < 0 || (options.Width == 0) != (options.Height == 0) {
		return nil, fmt.Errorf("headless: %w: Width (%d) and Height (%d) must both be positive or both be 0", cudart.ErrInvalid, options.Width, options.Height)
	}
	runtime.LockOSThread()
	native, err := openNative(options)
	if err != nil {
		runtime.UnlockOSThread()
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	c := &Context{native: native}
	if err := glstate.Load(); err != nil {
		return nil, errors.Join(fmt.Errorf("%w: %w", ErrUnavailable, err), c.Close())
	}
	return c, nil
}

// MakeCurrent makes the context current again, after another one was.
func (c *Context) MakeCurrent() error {
	if c == nil || c.native == nil {
		return fmt.Errorf("headless: the context is %w", cudart.ErrClosed)
	}
	if !c.native.isOwningThread() {
		return ErrWrongThread
	}
	return c.native.makeCurrent()
}

// Handle is the EGLContext or HGLRC, or 0 once closed.
func (c *Context) Handle() uintptr {
	if c == nil || c.native == nil {
		return 0
	}
	return c.native.handle()
}

// Close destroys the context and unlocks the goroutine. Other contexts stay valid. It is idempotent.
func (c *Context) Close() error {
	if c == nil || c.native == nil {
		return nil
	}
	if !c.native.isOwningThread() {
		return ErrWrongThread
	}
	c.native.destroy()
	c.native = nil
	runtime.UnlockOSThread()
	return nil
}
