package link

import (
	"strings"

	"github.com/glcuda/glcuda/internal/compiler/ptx"
)

// Intrinsic is a call that glcuda.cuh emits for the linker to replace.
type Intrinsic struct {
	Name          string // without the prefix "glcuda_"
	Results, Args []ptx.Operand
}

// intrinsicArity has the argument and result counts of the intrinsics that take a slot, which is their first argument.
var intrinsicArity = map[string]struct{ args, results int }{
	"size":       {1, 2},
	"fused":      {9, 4},
	"texture":    {1, 1},
	"sampler":    {1, 1},
	"surface":    {1, 1},
	"buffer":     {1, 1},
	"wide_width": {1, 1},
	"fetch4":     {3, 16},
	"put":        {7, 0},
	"put4":       {19, 0},
}

// handleKinds has the intrinsics that return a resource's handle.
var handleKinds = map[string]ParamKind{
	"texture": TextureParam, "sampler": SamplerParam, "surface": SurfaceParam, "buffer": BufferParam,
}

func parseIntrinsic(s ptx.Statement) (call Intrinsic, ok bool) {
	instruction, _ := s.(*ptx.Instruction)
	if instruction == nil || instruction.Op != "call" {
		return Intrinsic{}, false
	}
	operands := instruction.Operands
	if len(operands) > 0 && operands[0].Kind == ptx.List {
		call.Results, operands = operands[0].Elems, operands[1:]
	}
	if len(operands) == 0 {
		return Intrinsic{}, false
	}
	if len(operands) > 1 {
		call.Args = operands[1].Elems
	}
	call.Name, ok = strings.CutPrefix(operands[0].Name, "glcuda_")
	return call, ok
}

// slotIndex returns the slot that the first argument names, or slotCount if that is not a constant.
func (call Intrinsic) slotIndex() uint64 {
	if len(call.Args) == 0 || call.Args[0].Kind != ptx.Integer {
		return slotCount
	}
	return call.Args[0].Bits
}
