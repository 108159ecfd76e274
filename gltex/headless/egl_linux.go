package headless

/*
#include <stdint.h>

// Every EGL function used here takes up to five integers or pointers and returns one.
typedef uintptr_t word;
static word call(word f, word a, word b, word c, word d, word e) {
	return ((word (*)(word, word, word, word, word))f)(a, b, c, d, e);
}
static const char *text(word address) { return (const char *)address; }
*/
import "C"

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/glcuda/glcuda/internal/dynlib"
)

// Values from egl.h and eglext.h.
const (
	eglAlphaSize      = 0x3021
	eglBlueSize       = 0x3022
	eglGreenSize      = 0x3023
	eglRedSize        = 0x3024
	eglDepthSize      = 0x3025
	eglSurfaceType    = 0x3033
	eglNone           = 0x3038
	eglRenderableType = 0x3040
	eglVersion        = 0x3054
	eglExtensions     = 0x3055
	eglHeight         = 0x3056
	eglWidth          = 0x3057
	eglContextMajor   = 0x3098
	eglOpenGLAPI      = 0x30A2
	eglContextMinor   = 0x30FB
	eglProfileMask    = 0x30FD
	eglPlatformDevice = 0x313F
	eglPbufferBit     = 0x1
	eglCoreProfileBit = 0x1
	eglOpenGLBit      = 0x8
)

// function is an entry point of EGL.
type function struct{ address uintptr }

// call returns a handle. The directive keeps pointer arguments from moving during the call.
//
//go:uintptrescapes
func (f function) call(args ...uintptr) uintptr {
	var a [5]C.word
	for i, arg := range args {
		a[i] = C.word(arg)
	}
	return uintptr(C.call(C.word(f.address), a[0], a[1], a[2], a[3], a[4]))
}

// ok returns an EGLBoolean.
//
//go:uintptrescapes
func (f function) ok(args ...uintptr) bool { return uint32(f.call(args...)) != 0 }

// callForList returns a space-separated string as a list.
func (f function) callForList(object, name uintptr) []string {
	return strings.Fields(C.GoString(C.text(C.word(f.call(object, name)))))
}

// library is the loaded EGL.
type library struct {
	getError, queryString, queryDevices, queryDeviceString, getPlatformDisplay function
	initialize, terminate, bindAPI, chooseConfig                               function
	createContext, destroyContext, createPbuffer, destroySurface               function
	makeCurrent, getCurrentContext                                             function
}

var loadEGL = sync.OnceValues(func() (*library, error) {
	loaded, err := dynlib.Open("libEGL.so.1")
	if err != nil {
		return nil, fmt.Errorf("%w; install libegl1", err)
	}
	getProcAddress := function{loaded.Symbol("eglGetProcAddress")}
	if getProcAddress.address == 0 {
		return nil, errors.New("libEGL.so.1 lacks eglGetProcAddress")
	}
	var egl library
	for name, f := range map[string]*function{
		"eglGetError": &egl.getError, "eglQueryString": &egl.queryString,
		"eglQueryDevicesEXT": &egl.queryDevices, "eglQueryDeviceStringEXT": &egl.queryDeviceString,
		"eglGetPlatformDisplayEXT": &egl.getPlatformDisplay,
		"eglInitialize":            &egl.initialize, "eglTerminate": &egl.terminate,
		"eglBindAPI": &egl.bindAPI, "eglChooseConfig": &egl.chooseConfig,
		"eglCreateContext": &egl.createContext, "eglDestroyContext": &egl.destroyContext,
		"eglCreatePbufferSurface": &egl.createPbuffer, "eglDestroySurface": &egl.destroySurface,
		"eglMakeCurrent": &egl.makeCurrent, "eglGetCurrentContext": &egl.getCurrentContext,
	} {
		if f.address = getProcAddress.call(uintptr(unsafe.Pointer(unsafe.StringData(name + "\x00")))); f.address == 0 {
			return nil, fmt.Errorf("EGL lacks %s; %s", name, installDriver)
		}
	}
	return &egl, nil
})

const installDriver = "install NVIDIA's EGL driver with its vendor file, /usr/share/glvnd/egl_vendor.d/10_nvidia.json " +
	"(in a container, also add graphics to NVIDIA_DRIVER_CAPABILITIES), or install libegl-mesa0"

// lastError describes the thread's last failed EGL call.
func (egl *library) lastError(operation string) error {
	return fmt.Errorf("%s: EGL error %#x", operation, uint32(egl.getError.call()))
}

// device is one of EGL's renderers.
type device struct {
	handle         uintptr
	cuda, software bool
}

func (egl *library) devices() []device {
	var handles [64]uintptr
	var count int32
	if !egl.queryDevices.ok(uintptr(len(handles)), uintptr(unsafe.Pointer(&handles)), uintptr(unsafe.Pointer(&count))) {
		return nil
	}
	devices := make([]device, count)
	for i := range devices {
		extensions := egl.queryDeviceString.callForList(handles[i], eglExtensions)
		devices[i] = device{
			handle:   handles[i],
			cuda:     slices.Contains(extensions, "EGL_NV_device_cuda"),
			software: slices.Contains(extensions, "EGL_MESA_device_software"),
		}
	}
	return devices
}

// displays counts the users of each display: EGL has one for each device, and terminating it destroys all its contexts.
var displays = struct {
	sync.Mutex
	users map[uintptr]int
}{users: map[uintptr]int{}}

func (egl *library) retainDisplay(d device) (uintptr, error) {
	displays.Lock()
	defer displays.Unlock()
	display := egl.getPlatformDisplay.call(eglPlatformDevice, d.handle, 0)
	if display == 0 {
		return 0, egl.lastError("opening the display")
	}
	if displays.users[display] == 0 {
		if len(egl.queryString.callForList(display, eglVersion)) > 0 {
			displays.users[display]++ // the host initialized it, and never releases it
		} else if !egl.initialize.ok(display, 0, 0) {
			return 0, egl.lastError("initializing the display")
		}
	}
	displays.users[display]++
	return display, nil
}

func (egl *library) releaseDisplay(display uintptr) {
	displays.Lock()
	defer displays.Unlock()
	if displays.users[display]--; displays.users[display] == 0 {
		egl.terminate.call(display)
	}
}
