package glstate

/*
#cgo LDFLAGS: -lopengl32
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>
#include <GL/gl.h>

static void unsupported(void) {
	fputs("glcuda: called an OpenGL function that the driver does not provide\n", stderr);
	abort();
}

static void *unsupportedAddress(void) { return unsupported; }

// wglGetProcAddress fails with a value from -1 to 3, and always fails for the functions of OpenGL 1.1.
static void *findFunction(const char *name) {
	void *address = wglGetProcAddress(name);
	return (UINT_PTR)address + 1 > 4 ? address : GetProcAddress(GetModuleHandleA("opengl32.dll"), name);
}

static const char *currentVersion(void) { return wglGetCurrentContext() ? (const char *)glGetString(GL_VERSION) : NULL; }
*/
import "C"

import (
	"cmp"
	"unsafe"

	"github.com/go-gl/gl/v4.6-core/gl"
)

// WGL returns only the functions that the current context has, so each version needs its own load.
func functionTableKey() (string, error) {
	version := C.currentVersion()
	if version == nil {
		return "", ErrNoContext
	}
	return C.GoString(version), nil
}

// addresses keeps a function that one context provided when a later context lacks it.
var addresses = map[string]unsafe.Pointer{}

// loadFunctions tolerates missing functions, whereas gl.Init demands all of OpenGL 4.6.
// CheckVersion establishes that those which the library calls are present.
func loadFunctions() error {
	return gl.InitWithProcAddrFunc(func(name string) unsafe.Pointer {
		if addresses[name] == nil {
			cName := C.CString(name)
			defer C.free(unsafe.Pointer(cName))
			addresses[name] = C.findFunction(cName)
		}
		return cmp.Or(addresses[name], C.unsupportedAddress())
	})
}
