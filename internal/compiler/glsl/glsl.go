// Package glsl translates a linked pass to one GLSL compute shader.
//
// [Translate] runs these steps:
//
//  1. link.Inline and package ir produce a control-flow graph.
//  2. pointer.go finds the memory regions that each address can refer to.
//  3. structure.go nests the basic blocks into ifs and loops, and instruction.go translates each instruction to statements.
//  4. statement.go removes dead code, and barrier.go moves barriers into uniform control flow.
//  5. shader.go declares the resources and prints the source, with the functions of library.glsl that it calls.
//
// Every identifier in the source is generated, so no text of the user's PTX reaches the GLSL compiler.
package glsl

import (
	"errors"
	"fmt"
	"slices"

	"github.com/glcuda/glcuda/internal/compiler/ir"
	"github.com/glcuda/glcuda/internal/compiler/link"
	"github.com/glcuda/glcuda/internal/compiler/ptx"
)

// ErrUnsupported marks a kernel that has no correct GLSL translation for the given Features.
var ErrUnsupported = errors.New("not supported in a GL compute shader")

// Features describes the GL context that compiles the shader.
type Features struct {
	// SubgroupShuffle is true if GL_KHR_shader_subgroup has shuffles in compute shaders, and subgroups have 32 lanes.
	SubgroupShuffle bool
	// HalfArithmetic names the extension that provides f16vec2, or is empty.
	HalfArithmetic string
	// ExactFloats is true if fma rounds once, isnan works, packHalf2x16 rounds to nearest, and a store keeps an exact code.
	// GL guarantees none of these, and the shader needs fewer instructions with them.
	ExactFloats bool
	// BarrierOrdersSharedMemory is true if barrier() needs no memoryBarrierShared(), as GLSL 4.50 specifies.
	// Mesa 22.3 moves loads of shared memory past a barrier that lacks one.
	BarrierOrdersSharedMemory bool
	// CorruptsLoopResults selects a workaround for Mesa's llvmpipe. In version 22.3, a thread that has left a loop can get
	// the values of an iteration that only other threads executed, unless the loop carries those values between iterations.
	CorruptsLoopResults bool
	// LimitsLoops is true if the driver silently ends all loops of a thread after MaxLoopIterations in total, as llvmpipe 22.3 does.
	// A shader with loops then has a Status binding.
	LimitsLoops bool
	// The limits of one compute shader.
	SharedBytes, MaxThreads, MaxImages, MaxTextures, MaxStorageBuffers int
}

// MaxLoopIterations is the limit of Features.LimitsLoops.
const MaxLoopIterations = 65535

// BindingKind says how a shader accesses a resource.
type BindingKind uint8

// The kinds of binding.
const (
	Texture BindingKind = iota // read with texelFetch
	Sampler                    // filtered bilinearly, clamped to the edge
	Image                      // written with imageStore
	Buffer                     // a shader storage buffer
	Status                     // a storage buffer of no resource, whose first word the shader sets to 1 if the driver cut a loop short
)

// Binding assigns a resource to a binding point.
type Binding struct {
	Kind BindingKind
	// Resource is an index in Pass.Resources.
	Resource int
	// Unit counts from 0 for each kind. Texture and Sampler share the texture units, and Buffer and Status the storage bindings.
	Unit int
}

// Shader is a pass as one compute shader. It fits images of any size, and is immutable.
type Shader struct {
	// Layout.Params are offsets in the uniform block at binding 0, of the kinds Value, Time, Seed, Width and Height.
	// Layout.ArgsBytes is the block's size, a multiple of 16.
	link.Layout
	// Source starts with its #version line. PTX is the linked kernel that it translates.
	Name, Source, PTX string
	Bindings          []Binding
}

// Translate links pass and translates it. If the kernel needs an instruction or a limit that features lacks,
// the error wraps ErrUnsupported.
func Translate(pass link.Pass, features Features) (shader *Shader, err error) {
	pass.Kernel = pass.Kernel.Variant("_gl") // see kernels/cuda/variant.cuh
	linked, err := link.Inline(pass, target{})
	if err != nil {
		return nil, err
	}
	module, err := ir.NewModule(linked.Module)
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %w", linked.Entry.Name, ErrUnsupported, err)
	}
	kernel, err := module.BuildKernel(linked.Entry)
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %w", linked.Entry.Name, ErrUnsupported, err)
	}
	defer func() {
		switch r := recover().(type) {
		case nil:
		case rejection:
			shader, err = nil, r.error
		default:
			panic(r)
		}
	}()
	t := newTranslator(kernel, linked, pass.Resources, features)
	body := t.structureKernel()
	removeDeadCode(body)
	t.placeBarriers(body)
	if features.CorruptsLoopResults {
		t.moveLoopExits(body, findDivergentLoops(body), nil)
	}
	if features.LimitsLoops {
		t.detectTruncatedLoops(body)
	}
	shader = t.assembleShader(body)
	shader.PTX = linked.Module.String()
	return shader, nil
}

// target leaves the backend's intrinsics in the PTX for translateIntrinsic, with the resource's index in place of the slot.
type target struct{}

func (target) Lower(_ *link.Inliner, out *ptx.Block, call link.Intrinsic, resource int) error {
	args := append([]ptx.Operand{{Kind: ptx.Integer, Bits: uint64(resource)}}, call.Args...)
	operands := []ptx.Operand{{Name: ir.IntrinsicPrefix + call.Name}, {Kind: ptx.List, Elems: args}}
	if len(call.Results) > 0 {
		operands = slices.Insert(operands, 0, ptx.Operand{Kind: ptx.List, Elems: call.Results})
	}
	out.Statements = append(out.Statements, &ptx.Instruction{Op: "call", Operands: operands})
	return nil
}
