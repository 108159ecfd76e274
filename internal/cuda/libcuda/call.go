package libcuda

/*
#cgo noescape glcuda_call
#cgo nocallback glcuda_call
#cgo noescape glcuda_copy
#cgo nocallback glcuda_copy
#cgo noescape glcuda_kernel
#cgo nocallback glcuda_kernel
#include "call.h"
*/
import "C"

import (
	"unsafe"

	"github.com/glcuda/glcuda/internal/cuda/driver"
)

// caller calls the driver's functions, with one context current or none.
type caller struct {
	functions []uintptr // by symbol
	current   C.glcuda_context
}

// withContext returns a caller for the given context.
func (c *caller) withContext(handle uintptr) caller {
	return caller{c.functions, C.glcuda_context{
		handle: C.glcuda_word(handle), get_current: c.address(cuCtxGetCurrent),
		push: c.address(cuCtxPushCurrent), pop: c.address(cuCtxPopCurrent),
	}}
}

func (c *caller) address(s symbol) C.glcuda_word { return C.glcuda_word(c.functions[s]) }

// arg is an integer or handle, a pointer to Go's memory, or an output parameter.
type arg struct {
	word    uintptr
	pointer *C.char
	out     bool
}

// out stands for a result of up to 64 bits. There are at most two, and they come first.
var out = arg{out: true}

func word[T ~int | ~uint8 | ~uint32 | ~uint64 | ~uintptr](value T) arg {
	return arg{word: uintptr(value)}
}

// ref passes memory that holds no Go pointer, as one of the first four arguments.
func ref[T any](p *T) arg { return arg{pointer: (*C.char)(unsafe.Pointer(p))} }

// text passes a string with C's terminator.
func text(s string) arg { return ref(unsafe.StringData(s + "\x00")) }

// callResult is what a function returned, and wrote to its out arguments.
type callResult struct {
	result driver.Result
	out    [2]uintptr
}

func convertResult(r C.glcuda_call_result) callResult {
	return callResult{driver.Result(r.result), [2]uintptr{uintptr(r.out[0]), uintptr(r.out[1])}}
}

func (r callResult) err() error {
	if r.result == 0 {
		return nil
	}
	return &driver.Error{Result: r.result}
}

// done interprets the result of a query.
func (r callResult) done() (bool, error) {
	if r.result == driver.NotReady {
		return false, nil
	}
	return r.result == 0, r.err()
}

// value is the first result.
func value[T ~int | ~uint64 | ~uintptr](r callResult) (T, error) { return T(r.out[0]), r.err() }

func packArguments(args []arg) (outs C.int, words C.glcuda_args, pointers [4]*C.char) {
	for i, a := range args {
		words.word[i] = C.glcuda_word(a.word)
		if a.pointer != nil {
			pointers[i] = a.pointer
		}
		if a.out {
			outs++
		}
	}
	return outs, words, pointers
}

// call is for functions that cannot call back into Go. Its arguments do not escape.
func (c *caller) call(s symbol, args ...arg) callResult {
	outs, words, p := packArguments(args)
	return convertResult(C.glcuda_call(&c.current, c.address(s), outs, words, p[0], p[1], p[2], p[3]))
}

// callGL is for functions that may call GL, and so the host's debug callback, which may be Go.
func (c *caller) callGL(s symbol, args ...arg) callResult {
	outs, words, p := packArguments(args)
	return convertResult(C.glcuda_call_gl(&c.current, c.address(s), outs, words, p[0], p[1], p[2], p[3]))
}

func bytePointer(bytes []byte) *C.char { return (*C.char)(unsafe.Pointer(unsafe.SliceData(bytes))) }

func (c *caller) kernel(s symbol, use C.glcuda_kernel_use, l driver.Launch, target, node uintptr) callResult {
	params := C.glcuda_kernel_params{function: C.uintptr_t(l.Function), sharedMemBytes: C.uint32_t(l.SharedBytes)}
	for i := range l.Grid {
		params.grid[i], params.block[i] = C.uint32_t(l.Grid[i]), C.uint32_t(l.Block[i])
	}
	return convertResult(C.glcuda_kernel(&c.current, c.address(s), use, params,
		bytePointer(l.Args), C.size_t(len(l.Args)), C.glcuda_word(target), C.glcuda_word(node)))
}

func (c *caller) Launch(l driver.Launch, s driver.Stream) error {
	if l.Early {
		return c.kernel(cuLaunchKernelEx, C.GLCUDA_LAUNCH_EARLY, l, uintptr(s), 0).err()
	}
	return c.kernel(cuLaunchKernel, C.GLCUDA_LAUNCH, l, uintptr(s), 0).err()
}

func (c *caller) addNode(graph, after uintptr, l driver.Launch) (uintptr, error) {
	return value[uintptr](c.kernel(cuGraphAddKernelNode, C.GLCUDA_ADD_NODE, l, graph, after))
}

func (c *caller) setNode(g driver.Graph, node uintptr, l driver.Launch) error {
	return c.kernel(cuGraphExecKernelNodeSetParams, C.GLCUDA_SET_NODE, l, uintptr(g), node).err()
}

func (c *caller) Copy(job driver.Copy, s driver.Stream) error {
	desc := C.glcuda_copy_desc{WidthInBytes: C.size_t(job.WidthBytes), Height: C.size_t(job.Height), Depth: C.size_t(job.Depth)}
	dst, src := fillEnd(&desc.dst, job.Dst), fillEnd(&desc.src, job.Src)
	function, linear := cuMemcpy3DAsync, C.int(0)
	if job.Height == 1 && job.Depth == 1 && job.Src.Kind != driver.ArrayMemory && job.Dst.Kind != driver.ArrayMemory {
		function, linear = cuMemcpyAsync, 1 // a box's rows are limited to 2 GiB
	}
	var wait C.glcuda_word
	if job.Src.Kind == driver.Pageable || job.Dst.Kind == driver.Pageable {
		wait = c.address(cuStreamSynchronize)
	}
	result := C.glcuda_copy(&c.current, c.address(function), wait, desc, dst, src, C.glcuda_word(s), linear)
	return callResult{result: driver.Result(result)}.err()
}

// fillEnd describes one end of a copy. Host memory is returned, to be passed as a pointer.
func fillEnd(to *C.glcuda_copy_end, end driver.CopyEnd) *C.char {
	if end.Kind == driver.ArrayMemory {
		to.MemoryType, to.Array = memoryArray, C.uintptr_t(end.Array)
		to.XInBytes, to.Y, to.Z = C.size_t(end.XBytes), C.size_t(end.Y), C.size_t(end.Z)
		return nil
	}
	to.Pitch, to.Height = C.size_t(end.Pitch), C.size_t(end.Rows)
	offset := end.XBytes + (end.Y+end.Z*end.Rows)*end.Pitch
	if end.Kind == driver.DeviceMemory {
		to.MemoryType, to.Device = memoryDevice, C.uint64_t(end.Pointer)+C.uint64_t(offset)
		return nil
	}
	to.MemoryType = memoryHost
	return bytePointer(end.Host[offset:])
}
