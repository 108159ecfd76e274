package headless

import (
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"golang.org/x/sys/windows"
)

// hiddenWindow is the window through which WGL identifies the driver. The process has one, which is never destroyed.
type hiddenWindow struct {
	deviceContext uintptr
	extensions
}

// getHiddenWindow creates the window on a thread that only dispatches its messages.
// A window without a message loop would block every program that broadcasts a message.
var getHiddenWindow = sync.OnceValues(func() (*hiddenWindow, error) {
	window, created := new(hiddenWindow), make(chan error)
	go func() {
		runtime.LockOSThread()
		err := window.create()
		if created <- err; err == nil {
			dispatchMessages()
		}
	}()
	return window, <-created
})

func (w *hiddenWindow) create() error {
	class := windowClass{style: csOwnDC, windowProcedure: defWindowProc.Addr(), className: windows.StringToUTF16Ptr("glcuda headless")}
	atom, _, err := registerClass.Call(uintptr(unsafe.Pointer(&class)))
	if uint16(atom) == 0 {
		return fmt.Errorf("RegisterClassW: %w", err)
	}
	handle, _, err := createWindowEx.Call(0, uintptr(uint16(atom)), 0, wsPopup, 0, 0, 1, 1, 0, 0, 0, 0)
	if handle == 0 {
		return fmt.Errorf("CreateWindowExW: %w", err)
	}
	w.deviceContext = call(getDC, handle)
	descriptor := pixelFormatDescriptor{
		size: uint16(unsafe.Sizeof(pixelFormatDescriptor{})), version: 1,
		flags: pfdDrawToWindow | pfdSupportOpenGL, colorBits: 24, alphaBits: 8, depthBits: 24,
	}
	format, _, _ := choosePixelFormat.Call(w.deviceContext, uintptr(unsafe.Pointer(&descriptor)))
	if ok, _, err := setPixelFormat.Call(w.deviceContext, format, uintptr(unsafe.Pointer(&descriptor))); uint32(ok) == 0 {
		return fmt.Errorf("SetPixelFormat: %w", err)
	}
	return w.load(w.deviceContext)
}

func dispatchMessages() {
	var message [8]uint64 // large enough for a MSG
	for {
		if result, _, _ := getMessage.Call(uintptr(unsafe.Pointer(&message)), 0, 0, 0); int32(result) <= 0 {
			return
		}
		_, _, _ = dispatchMessage.Call(uintptr(unsafe.Pointer(&message)))
	}
}
