package nvrtc

/*
#include <stdint.h>
#include <stdlib.h>

static int glcuda_nvrtc_create(uintptr_t f, uintptr_t *program, char *source, char *name, int count, char **headers, char **names) {
	return ((int (*)(uintptr_t *, char *, char *, int, char **, char **))f)(program, source, name, count, headers, names);
}
static int glcuda_nvrtc_compile(uintptr_t f, uintptr_t program, int count, char **options) {
	return ((int (*)(uintptr_t, int, char **))f)(program, count, options);
}
static int glcuda_nvrtc_get(uintptr_t f, uintptr_t program, void *out) { return ((int (*)(uintptr_t, void *))f)(program, out); }
static int glcuda_nvrtc_destroy(uintptr_t f, uintptr_t program) { return ((int (*)(uintptr_t *))f)(&program); }
static int glcuda_nvrtc_version(uintptr_t f, int *major, int *minor) { return ((int (*)(int *, int *))f)(major, minor); }
static int glcuda_nvrtc_query(uintptr_t f, int *out) { return ((int (*)(int *))f)(out); }
static const char *glcuda_nvrtc_error(uintptr_t f, int result) { return ((const char *(*)(int))f)(result); }
*/
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unsafe"
)

// describe queries the library's version and targets.
func (l *library) describe() *compiler {
	var major, minor, count C.int
	C.glcuda_nvrtc_version(C.uintptr_t(l.version), &major, &minor)
	C.glcuda_nvrtc_query(C.uintptr_t(l.targetCount), &count)
	targets := make([]C.int, count)
	C.glcuda_nvrtc_query(C.uintptr_t(l.targets), unsafe.SliceData(targets))
	c := &compiler{major: int(major), minor: int(minor), compile: l.run}
	for _, target := range targets {
		c.capabilities = append(c.capabilities, int(target))
	}
	return c
}

func (l *library) run(j job) (string, error) {
	fail := func(result C.int, log string) (string, error) {
		reason := C.GoString(C.glcuda_nvrtc_error(C.uintptr_t(l.errorString), result))
		return "", errors.New(cmp.Or(strings.TrimSpace(log), fmt.Sprintf("compiling %s: %s", j.name, reason)))
	}
	var memory cStrings
	defer memory.free()

	var program C.uintptr_t
	if result := C.glcuda_nvrtc_create(C.uintptr_t(l.create), &program, memory.add(j.source), memory.add(j.name),
		C.int(len(j.headers)), memory.addList(j.headers), memory.addList(j.headerNames)); result != 0 {
		return fail(result, "")
	}
	defer C.glcuda_nvrtc_destroy(C.uintptr_t(l.destroy), program)

	if result := C.glcuda_nvrtc_compile(C.uintptr_t(l.compile), program, C.int(len(j.options)), memory.addList(j.options)); result != 0 {
		log, _ := readText(program, l.logSize, l.log)
		return fail(result, log)
	}
	ptx, result := readText(program, l.ptxSize, l.ptx)
	if result != 0 {
		return fail(result, "")
	}
	return ptx, nil
}

// readText reads one of a program's texts, through the functions that give its size and its bytes.
func readText(program C.uintptr_t, getSize, read uintptr) (string, C.int) {
	var size C.size_t
	if result := C.glcuda_nvrtc_get(C.uintptr_t(getSize), program, unsafe.Pointer(&size)); result != 0 || size == 0 {
		return "", result
	}
	text := make([]byte, size)
	result := C.glcuda_nvrtc_get(C.uintptr_t(read), program, unsafe.Pointer(&text[0]))
	return strings.TrimRight(string(text), "\x00"), result
}

// cStrings are strings in C memory, freed together.
type cStrings []*C.char

func (c *cStrings) add(s string) *C.char {
	*c = append(*c, C.CString(s))
	return (*c)[len(*c)-1]
}

func (c *cStrings) addList(texts []string) **C.char {
	var list []*C.char
	for _, s := range texts {
		list = append(list, c.add(s))
	}
	return unsafe.SliceData(list)
}

func (c *cStrings) free() {
	for _, s := range *c {
		C.free(unsafe.Pointer(s))
	}
}
