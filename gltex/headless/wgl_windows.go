package headless

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Values from winuser.h, wingdi.h and wglext.h.
const (
	csOwnDC           = 0x20
	wsPopup           = 0x80000000
	pfdDrawToWindow   = 0x4
	pfdSupportOpenGL  = 0x20
	wglSupportOpenGL  = 0x2010
	wglDoubleBuffer   = 0x2011
	wglPixelType      = 0x2013
	wglRedBits        = 0x2015
	wglGreenBits      = 0x2017
	wglBlueBits       = 0x2019
	wglAlphaBits      = 0x201B
	wglDepthBits      = 0x2022
	wglTypeRGBA       = 0x202B
	wglDrawToPbuffer  = 0x202D
	wglContextMajor   = 0x2091
	wglContextMinor   = 0x2092
	wglProfileMask    = 0x9126
	wglCoreProfileBit = 0x1
)

// windowClass is WNDCLASSW.
type windowClass struct {
	style           uint32
	windowProcedure uintptr
	_               [2]int32
	_               [5]uintptr
	className       *uint16
}

// pixelFormatDescriptor is PIXELFORMATDESCRIPTOR.
type pixelFormatDescriptor struct {
	size, version uint16
	flags         uint32
	_, colorBits  uint8
	_             [6]uint8
	alphaBits     uint8
	_             [6]uint8
	depthBits     uint8
	_             [16]uint8
}

var (
	user32          = windows.NewLazySystemDLL("user32.dll")
	registerClass   = user32.NewProc("RegisterClassW")
	defWindowProc   = user32.NewProc("DefWindowProcW")
	createWindowEx  = user32.NewProc("CreateWindowExW")
	getMessage      = user32.NewProc("GetMessageW")
	dispatchMessage = user32.NewProc("DispatchMessageW")
	getDC           = user32.NewProc("GetDC")

	gdi32             = windows.NewLazySystemDLL("gdi32.dll")
	choosePixelFormat = gdi32.NewProc("ChoosePixelFormat")
	setPixelFormat    = gdi32.NewProc("SetPixelFormat")

	// go-gl links opengl32.dll, so this name finds the loaded one: the system's, or one beside the program.
	opengl32             = windows.NewLazyDLL("opengl32.dll")
	wglCreateContext     = opengl32.NewProc("wglCreateContext")
	wglDeleteContext     = opengl32.NewProc("wglDeleteContext")
	wglMakeCurrent       = opengl32.NewProc("wglMakeCurrent")
	wglGetCurrentContext = opengl32.NewProc("wglGetCurrentContext")
	wglGetCurrentDC      = opengl32.NewProc("wglGetCurrentDC")
	wglGetProcAddress    = opengl32.NewProc("wglGetProcAddress")
)

// call calls a function that takes only handles, and discards its error code.
func call(function *windows.LazyProc, handles ...uintptr) uintptr {
	result, _, _ := function.Call(handles...)
	return result
}

// extensions holds the addresses of the WGL extension functions.
type extensions struct {
	createContext, choosePixelFormat                              uintptr
	createPbuffer, destroyPbuffer, getPbufferDC, releasePbufferDC uintptr
}

// load makes a legacy context current on the calling thread, since WGL resolves functions only while one is.
// The context is never deleted, so that the driver stays loaded and the addresses valid.
func (wgl *extensions) load(deviceContext uintptr) error {
	legacy, _, err := wglCreateContext.Call(deviceContext)
	if legacy == 0 {
		return fmt.Errorf("wglCreateContext: %w", err)
	}
	call(wglMakeCurrent, deviceContext, legacy)
	for name, address := range map[string]*uintptr{
		"wglCreateContextAttribsARB": &wgl.createContext, "wglChoosePixelFormatARB": &wgl.choosePixelFormat,
		"wglCreatePbufferARB": &wgl.createPbuffer, "wglDestroyPbufferARB": &wgl.destroyPbuffer,
		"wglGetPbufferDCARB": &wgl.getPbufferDC, "wglReleasePbufferDCARB": &wgl.releasePbufferDC,
	} {
		if *address, _, _ = wglGetProcAddress.Call(uintptr(unsafe.Pointer(unsafe.StringData(name + "\x00")))); *address == 0 {
			return fmt.Errorf("WGL lacks %s; install the GPU vendor's driver", name)
		}
	}
	return nil
}
