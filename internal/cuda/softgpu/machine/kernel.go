// Package machine lowers the IR of a kernel to steps, and runs each step across all the threads of a block.
//
// A Kernel is immutable. A Machine runs one launch at a time.
package machine

import (
	"github.com/glcuda/glcuda/internal/compiler/ir"
	"github.com/glcuda/glcuda/internal/compiler/ptx"
	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/cuda/softgpu/alu"
	"github.com/glcuda/glcuda/internal/cuda/softgpu/texture"
)

// OffsetBits is how many low bits of a global address are the offset into its allocation.
const OffsetBits = 36

// Device resolves the addresses and handles that a kernel uses. Each method returns nil for an unknown or freed object.
type Device interface {
	// Allocation returns the entire global allocation that an address points into.
	Allocation(driver.Pointer) []byte
	Sampler(driver.Texture) *texture.Sampler
	Surface(driver.Surface) *texture.Image
}

// Kernel is a compiled entry, with all its calls inlined.
type Kernel struct {
	name       string
	directives []ptx.Directive
	steps      []step
	rows       int
	presets    []preset
	segments   []segment
	// Bytes of arguments, of static shared memory and of each thread's local memory.
	argumentBytes, sharedBytes, localBytes int
}

type stepKind uint8

const (
	compute    stepKind = iota // calls compute for each span of active threads
	access                     // calls access for each span of active threads
	branch                     // jumps to target; with a source, only where that predicate differs from negated
	exit                       // ends the active threads
	collective                 // calls gather once, which may leave threads waiting
)

// step is a part of an instruction.
type step struct {
	kind    stepKind
	negated bool
	line    int32
	target  int
	out, in []alu.Value
	compute alu.Func
	access  func(b *block, firstThread int)
	gather  func(b *block) (waiting threadSet)
}

// maxOperands bounds the rows that one step reads, or writes.
const maxOperands = 16

// preset is a row that no step writes: a constant or a special register.
type preset struct {
	row     alu.Value
	bits    uint64
	special *special
}

// segment is a variable in shared, local or parameter memory. Each has its own range of addresses,
// below 2^32 and the same in every address space, so that overrunning one never reaches the next.
type segment struct {
	space        ir.Space
	offset, size int
}

const segmentBits = 20

// The segments that every kernel has. The first is empty, so that null pointers fault.
const (
	argumentSegment = iota + 1
	dynamicSharedSegment
	firstFreeSegment
)

// Limits of a kernel. The first three are those of a GPU.
const (
	maxThreads     = 1024
	maxSharedBytes = 48 << 10
	maxLocalBytes  = 512 << 10
	maxArguments   = 32764
	maxSegments    = 1 << (32 - segmentBits)
	maxSteps       = 1 << 21
	maxRows        = 1 << 15
	maxWorkingSet  = 1 << 30 // bytes of registers and local memory, for all workers
)
