package headless

import (
	"errors"
	"fmt"
	"strings"
	"syscall"
	"unsafe"

	"github.com/go-gl/gl/v4.6-core/gl"
	"golang.org/x/sys/windows"

	"github.com/glcuda/glcuda/internal/gl/glstate"
)

// nativeContext is a WGL context. Its default framebuffer is a pbuffer, since a hidden window's pixels are undefined.
type nativeContext struct {
	pbuffer, pbufferDC uintptr
	context            uintptr
	wgl                *hiddenWindow
	thread             uint32
}

// openNative makes a context current. Windows chooses the GPU, so options.Device has no effect.
func openNative(options Options) (*nativeContext, error) {
	previousDC, previous := call(wglGetCurrentDC), call(wglGetCurrentContext)
	c := &nativeContext{thread: windows.GetCurrentThreadId()}
	if err := c.create(options); err != nil {
		c.destroy()
		call(wglMakeCurrent, previousDC, previous)
		return nil, err
	}
	return c, nil
}

func (c *nativeContext) create(options Options) (err error) {
	if c.wgl, err = getHiddenWindow(); err != nil {
		return err
	}
	// Some drivers' extension functions need a current context on the calling thread.
	legacy := call(wglCreateContext, c.wgl.deviceContext)
	defer call(wglDeleteContext, legacy)
	call(wglMakeCurrent, c.wgl.deviceContext, legacy)
	if err := c.createPbuffer(max(options.Width, 1), max(options.Height, 1)); err != nil {
		return err
	}
	var v version
	for _, v = range options.versions() {
		attributes := [...]int32{wglContextMajor, v.major, wglContextMinor, v.minor, wglProfileMask, wglCoreProfileBit, 0}
		if c.context, _, _ = syscall.SyscallN(c.wgl.createContext, c.pbufferDC, 0, uintptr(unsafe.Pointer(&attributes))); c.context != 0 {
			break
		}
	}
	if c.context == 0 {
		return fmt.Errorf("WGL cannot create an OpenGL %d.%d core context", v.major, v.minor)
	}
	if err := c.makeCurrent(); err != nil {
		return err
	}
	if err := glstate.Load(); err != nil {
		return err
	}
	if renderer := glstate.String(gl.RENDERER); options.Software && !strings.Contains(renderer, "llvmpipe") {
		return fmt.Errorf("Options.Software is set and the renderer is %s; put Mesa's opengl32.dll beside the program", renderer)
	}
	return nil
}

func (c *nativeContext) createPbuffer(width, height int) error {
	attributes := [...]int32{
		wglDrawToPbuffer, 1, wglSupportOpenGL, 1, wglPixelType, wglTypeRGBA,
		wglRedBits, 8, wglGreenBits, 8, wglBlueBits, 8, wglAlphaBits, 8, wglDepthBits, 24, wglDoubleBuffer, 1, 0,
	}
	var format, formatCount, noAttributes int32
	// Double buffering is preferred: under Wine, Mesa fails to flush a pbuffer's front buffer.
	for doubleBuffer := int32(1); doubleBuffer >= 0 && formatCount == 0; doubleBuffer-- {
		attributes[len(attributes)-2] = doubleBuffer
		_, _, _ = syscall.SyscallN(c.wgl.choosePixelFormat, c.wgl.deviceContext, uintptr(unsafe.Pointer(&attributes)), 0, 1,
			uintptr(unsafe.Pointer(&format)), uintptr(unsafe.Pointer(&formatCount)))
	}
	if formatCount == 0 {
		return errors.New("WGL has no RGBA8 pixel format for a pbuffer")
	}
	c.pbuffer, _, _ = syscall.SyscallN(c.wgl.createPbuffer, c.wgl.deviceContext, uintptr(format), uintptr(width), uintptr(height), uintptr(unsafe.Pointer(&noAttributes)))
	if c.pbuffer == 0 {
		return fmt.Errorf("WGL cannot create a %d×%d framebuffer", width, height)
	}
	c.pbufferDC, _, _ = syscall.SyscallN(c.wgl.getPbufferDC, c.pbuffer)
	return nil
}

func (c *nativeContext) isOwningThread() bool { return c.thread == windows.GetCurrentThreadId() }

func (c *nativeContext) handle() uintptr { return c.context }

func (c *nativeContext) makeCurrent() error {
	if ok, _, err := wglMakeCurrent.Call(c.pbufferDC, c.context); uint32(ok) == 0 {
		return fmt.Errorf("wglMakeCurrent: %w", err)
	}
	return nil
}

func (c *nativeContext) destroy() {
	if c.context != 0 {
		call(wglDeleteContext, c.context) // this also releases it, if it is current
	}
	if c.pbuffer != 0 {
		_, _, _ = syscall.SyscallN(c.wgl.releasePbufferDC, c.pbuffer, c.pbufferDC)
		_, _, _ = syscall.SyscallN(c.wgl.destroyPbuffer, c.pbuffer)
	}
}
