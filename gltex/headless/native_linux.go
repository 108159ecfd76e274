package headless

import (
	"errors"
	"fmt"
	"slices"
	"syscall"
	"unsafe"

	"github.com/glcuda/glcuda/cudart"
)

type nativeContext struct {
	egl                       *library
	display, context, surface uintptr
	thread                    int
}

// openNative makes a context current on the most suitable EGL device.
func openNative(options Options) (*nativeContext, error) {
	egl, err := loadEGL()
	if err != nil {
		return nil, err
	}
	return openPreferred(egl.devices(), options, func(d device) (*nativeContext, error) { return egl.open(d, options) })
}

// openPreferred opens the GPU of options.Device, or else the first device that works, in order of preference.
func openPreferred[C interface{ destroy() }](devices []device, options Options, open func(device) (C, error)) (c C, err error) {
	hasDevice := options.Device != cudart.Device{}
	preferCPU := options.Software || hasDevice && options.Device.Info().Software
	// EGL and CUDA order their devices differently, so ask CUDA about a context on each.
	for _, d := range devices {
		if !hasDevice || preferCPU || !d.cuda {
			continue
		}
		if c, err := open(d); err == nil {
			if options.Device.BehindGL() {
				return c, nil
			}
			c.destroy()
		}
	}
	devices, err = slices.Clone(devices), errors.New("EGL has no device; "+installDriver)
	if options.Software {
		devices = slices.DeleteFunc(devices, func(d device) bool { return !d.software })
		err = errors.New("EGL has no CPU renderer; install libegl-mesa0 and libgl1-mesa-dri")
	}
	rank := func(d device) int {
		switch {
		case d.software && preferCPU:
			return 0
		case d.cuda:
			return 1
		case !d.software:
			return 2
		}
		return 3
	}
	slices.SortStableFunc(devices, func(a, b device) int { return rank(a) - rank(b) })
	for _, d := range devices {
		if c, err = open(d); err == nil {
			break
		}
	}
	return c, err
}

func (egl *library) open(d device, options Options) (*nativeContext, error) {
	display, err := egl.retainDisplay(d)
	if err != nil {
		return nil, err
	}
	c := &nativeContext{egl: egl, display: display, thread: syscall.Gettid()}
	if err := c.create(options); err != nil {
		c.destroy()
		return nil, err
	}
	return c, nil
}

func (c *nativeContext) create(options Options) error {
	egl := c.egl
	configAttributes := [...]int32{
		eglSurfaceType, eglPbufferBit, eglRenderableType, eglOpenGLBit,
		eglRedSize, 8, eglGreenSize, 8, eglBlueSize, 8, eglAlphaSize, 8, eglDepthSize, 24, eglNone,
	}
	var config uintptr
	var count int32
	if !egl.bindAPI.ok(eglOpenGLAPI) ||
		!egl.chooseConfig.ok(c.display, uintptr(unsafe.Pointer(&configAttributes)), uintptr(unsafe.Pointer(&config)), 1, uintptr(unsafe.Pointer(&count))) ||
		count == 0 {
		return egl.lastError("choosing a desktop OpenGL configuration")
	}
	var v version
	for _, v = range options.versions() {
		attributes := [...]int32{eglContextMajor, v.major, eglContextMinor, v.minor, eglProfileMask, eglCoreProfileBit, eglNone}
		if c.context = egl.createContext.call(c.display, config, 0, uintptr(unsafe.Pointer(&attributes))); c.context != 0 {
			break
		}
	}
	if c.context == 0 {
		return egl.lastError(fmt.Sprintf("creating an OpenGL %d.%d core context", v.major, v.minor))
	}
	if options.Width > 0 {
		size := [...]int32{eglWidth, int32(options.Width), eglHeight, int32(options.Height), eglNone}
		if c.surface = egl.createPbuffer.call(c.display, config, uintptr(unsafe.Pointer(&size))); c.surface == 0 {
			return egl.lastError(fmt.Sprintf("creating a %d×%d framebuffer", options.Width, options.Height))
		}
	}
	return c.makeCurrent()
}

func (c *nativeContext) isOwningThread() bool { return c.thread == syscall.Gettid() }

func (c *nativeContext) handle() uintptr { return c.context }

func (c *nativeContext) makeCurrent() error {
	if !c.egl.makeCurrent.ok(c.display, c.surface, c.surface, c.context) {
		return c.egl.lastError("making the context current")
	}
	return nil
}

func (c *nativeContext) destroy() {
	if c.context != 0 {
		if c.egl.getCurrentContext.call() == c.context {
			c.egl.makeCurrent.call(c.display, 0, 0, 0)
		}
		c.egl.destroyContext.call(c.display, c.context)
	}
	if c.surface != 0 {
		c.egl.destroySurface.call(c.display, c.surface)
	}
	c.egl.releaseDisplay(c.display)
}
