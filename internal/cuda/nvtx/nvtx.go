// Package nvtx names ranges of CUDA work for NVIDIA's profilers, through the NVTX library where it is installed.
package nvtx

/*
#include <stdint.h>
#include <stdlib.h>

static void glcuda_nvtx_push(uintptr_t f, const char *name) { ((int (*)(const char *))f)(name); }
static void glcuda_nvtx_pop(uintptr_t f) { ((int (*)(void))f)(); }
*/
import "C"

import (
	"os"
	"runtime"
	"sync"
	"unsafe"

	"github.com/glcuda/glcuda/internal/dynlib"
)

type library struct{ push, pop uintptr }

var load = sync.OnceValue(func() library {
	// A profiler that records NVTX sets this variable for the process that it starts.
	if os.Getenv("NVTX_INJECTION64_PATH") == "" {
		return library{}
	}
	for _, name := range []string{"libnvtx3interop.so.1", "libnvToolsExt.so.1", "nvToolsExt64_1.dll"} {
		if shared, err := dynlib.Open(name); err == nil {
			return library{shared.Symbol("nvtxRangePushA"), shared.Symbol("nvtxRangePop")}
		}
	}
	return library{}
})

// IsEnabled reports whether a profiler is attached and the library is installed.
func IsEnabled() bool { return load().push != 0 && load().pop != 0 }

// RunInRange runs work inside a named range. It needs [IsEnabled].
func RunInRange(name string, work func() error) error {
	runtime.LockOSThread() // ranges nest on each thread
	defer runtime.UnlockOSThread()
	text := C.CString(name)
	defer C.free(unsafe.Pointer(text))
	C.glcuda_nvtx_push(C.uintptr_t(load().push), text)
	defer C.glcuda_nvtx_pop(C.uintptr_t(load().pop))
	return work()
}
