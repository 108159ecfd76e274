package parallel

import "unsafe"

const cacheLineBytes = 64

// streamLines copies at least one cache line to an aligned destination, with non-temporal stores.
//
//go:noescape
func streamLines(destination, source *byte, lineCount int)

// CopyUncached copies between slices that do not overlap, and leaves destination out of the CPU's caches, where the GPU's
// reads would have to snoop it. A short slice is copied normally.
func CopyUncached(destination, source []byte) {
	const minBytes = 4096 // the fence costs more than a shorter copy gains
	if source = source[:len(destination)]; len(source) >= minBytes {
		head := int(-uintptr(unsafe.Pointer(&destination[0])) % cacheLineBytes)
		lineCount := (len(source) - head) / cacheLineBytes
		copy(destination[:head], source)
		streamLines(&destination[head], &source[head], lineCount)
		destination, source = destination[head+lineCount*cacheLineBytes:], source[head+lineCount*cacheLineBytes:]
	}
	copy(destination, source)
}
