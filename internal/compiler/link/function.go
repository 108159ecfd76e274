package link

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/compiler/ptx"
)

// Limits of one function.
const (
	MaxInputs    = 8
	MaxOutputs   = 4
	MaxArgsBytes = 1024
)

// slotCount is the number of slots: the inputs, then the outputs.
const slotCount = MaxInputs + MaxOutputs

// Function is a kernel or a per-pixel function. It is safe for concurrent use.
type Function struct {
	name           string
	file           string // in package cuda, or empty for a user's function
	loadDefinition func() (*definition, error)
}

// Name is the function's name in its source.
func (f *Function) Name() string {
	if f == nil {
		return ""
	}
	return f.name
}

// IsBuiltin is false for a user's function.
func (f *Function) IsBuiltin() bool { return f.file != "" }

// Digest is a hash of the function's PTX and name, so functions with equal digests have the same code.
// It is zero for a function that cannot be loaded.
func (f *Function) Digest() [sha256.Size]byte {
	d, err := f.load()
	if err != nil {
		return [sha256.Size]byte{}
	}
	return d.digest
}

// Signature describes the arguments and inputs of a function.
type Signature struct {
	// PerPixel is true for a GLCUDA_PIXEL function and false for a kernel.
	PerPixel bool
	// ArgsBytes is the size of the argument struct.
	ArgsBytes int
	// Sampled marks the inputs that the hardware filters.
	Sampled [MaxInputs]bool
	// SampledUnchecked marks those of Sampled whose non-finite samples the code does not recompute from sanitized texels.
	SampledUnchecked [MaxInputs]bool
	// WritesMemory is true if the function can write global memory, so that it has effects besides its outputs.
	WritesMemory bool
}

// Signature describes f.
func (f *Function) Signature() (Signature, error) {
	d, err := f.load()
	if err != nil {
		return Signature{}, err
	}
	return Signature{PerPixel: d.perPixel, ArgsBytes: d.argsBytes, Sampled: d.sampled, SampledUnchecked: d.sampledUnchecked, WritesMemory: d.writesMemory}, nil
}

// CheckArgs returns an error unless bytes is the size of f's argument struct.
func (f *Function) CheckArgs(bytes int) error {
	d, err := f.load()
	if err == nil && !matchesSize(bytes, d.argsBytes) {
		return invalidf("%s takes %d bytes of arguments, not %d", f.name, d.argsBytes, bytes)
	}
	return err
}

// matchesSize compares struct sizes. An empty struct has one byte in C++.
func matchesSize(given, declared int) bool { return given == declared || given == 0 && declared == 1 }

// CheckSlots returns an error unless f accepts inputs and outputs of these formats. A buffer has the zero format.
func (f *Function) CheckSlots(inputs, outputs []cudart.Format) error {
	d, err := f.load()
	if err != nil {
		return err
	}
	for slot, use := range d.uses {
		given, i, kind := inputs, slot, "input"
		if slot >= MaxInputs {
			given, i, kind = outputs, slot-MaxInputs, "output"
		}
		switch {
		case use == 0:
		case i >= len(given):
			return invalidf("%s uses %s %d, which it was not given: the pass has %d %ss", f.name, kind, i, len(given), kind)
		case use&asImage != 0 && given[i] == cudart.Format{}:
			return invalidf("%s uses %s %d as an image, but that resource is a buffer", f.name, kind, i)
		case use&asBuffer != 0 && given[i] != cudart.Format{}:
			return invalidf("%s takes %s %d for a buffer, but it is an image of format %v", f.name, kind, i, given[i])
		case slot < MaxInputs && d.sampled[i] && given[i].IsInteger():
			return invalidf("%s samples input %d, but its format %v cannot be filtered: use load", f.name, i, given[i])
		case use&asImage != 0:
			if err := CheckFormat(given[i]); err != nil {
				return fmt.Errorf("%s cannot use %s %d: %w", f.name, kind, i, err)
			}
		}
	}
	return nil
}

// slotUse is a set of the ways in which a function accesses a slot.
type slotUse uint8

const (
	asImage slotUse = 1 << iota
	asBuffer
)

func (f *Function) load() (*definition, error) {
	if f == nil || f.loadDefinition == nil {
		return nil, invalidf("no function: the Function is nil or zero, not one from a kernels.Module")
	}
	return f.loadDefinition()
}

// definition is a function's PTX, with the properties that its intrinsics declare.
type definition struct {
	module                    *ptx.Module
	digest                    [sha256.Size]byte
	entry                     *ptx.Function
	perPixel                  bool
	threads, tile             [2]int
	argsBytes                 int
	sampled, sampledUnchecked [MaxInputs]bool
	writesMemory              bool
	uses                      [slotCount]slotUse
}

// usesHeader is false for an entry that no macro of glcuda.cuh defined.
func (d *definition) usesHeader() bool { return d.perPixel || d.tile != [2]int{} }

func inspectEntry(module *ptx.Module, entry *ptx.Function) (*definition, error) {
	d := &definition{module: module, entry: entry, writesMemory: canWriteMemory(module, entry, map[*ptx.Function]bool{})}
	_, d.argsBytes = entry.ParamLayout()
	var err error
	visitStatements(entry.Body, func(s ptx.Statement) {
		call, ok := parseIntrinsic(s)
		switch slot := call.slotIndex(); {
		case !ok:
		case call.Name == "enter":
			d.perPixel = true
		case call.Name == "shape" && len(call.Args) == 4:
			d.threads = [2]int{int(call.Args[0].Bits), int(call.Args[1].Bits)}
			d.tile = [2]int{int(call.Args[2].Bits), int(call.Args[3].Bits)}
			if min(d.threads[0], d.threads[1], d.tile[0], d.tile[1]) < 1 {
				err = invalidf("%s: threads (%d×%d) and tile (%d×%d) must be at least 1×1", entry.Name, d.threads[0], d.threads[1], d.tile[0], d.tile[1])
			}
		case call.Name == "leave" || call.Name == "frame":
		case slot >= slotCount:
			err = invalidf("%s uses slot %d, past the limit of %d inputs and %d outputs", entry.Name, slot, MaxInputs, MaxOutputs)
		case call.Name == "buffer":
			d.uses[slot] |= asBuffer
		default:
			d.uses[slot] |= asImage
			if call.Name == "sampler" && slot < MaxInputs {
				d.sampled[slot] = true
				d.sampledUnchecked[slot] = d.sampledUnchecked[slot] || len(call.Args) == 1
			}
		}
	})
	switch {
	case !d.usesHeader():
	case len(entry.Params) > 1:
		err = invalidf("%s takes %d parameters, not one struct", entry.Name, len(entry.Params))
	case d.argsBytes > MaxArgsBytes:
		err = invalidf("%s takes %d bytes of arguments; the limit is %d", entry.Name, d.argsBytes, MaxArgsBytes)
	}
	return d, err
}

// canWriteMemory reports whether f or a function that it calls has a store or an atomic operation outside the memory of
// its thread and block. A call whose target has no body in module counts as one. visited has the functions already checked.
func canWriteMemory(module *ptx.Module, f *ptx.Function, visited map[*ptx.Function]bool) (writes bool) {
	if visited[f] {
		return false
	}
	visited[f] = true
	visitStatements(f.Body, func(s ptx.Statement) {
		instruction, ok := s.(*ptx.Instruction)
		if !ok || writes {
			return
		}
		switch call, isIntrinsic := parseIntrinsic(s); instruction.Op {
		case "st", "atom", "red", "sust", "sured":
			writes = !slices.ContainsFunc(instruction.Modifiers, func(m string) bool { return m == "shared" || m == "local" || m == "param" })
		case "call":
			i := slices.IndexFunc(module.Functions, func(callee *ptx.Function) bool { return callee.Name == call.Name && callee.Body != nil })
			writes = !isIntrinsic && (i < 0 || canWriteMemory(module, module.Functions[i], visited))
		}
	})
	return writes
}

func visitStatements(block *ptx.Block, visit func(ptx.Statement)) {
	for _, s := range block.Statements {
		if inner, ok := s.(*ptx.Block); ok {
			visitStatements(inner, visit)
		} else {
			visit(s)
		}
	}
}
