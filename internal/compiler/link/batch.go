package link

import (
	"github.com/glcuda/glcuda/internal/compiler/ptx"
)

// BatchStride is the distance between the argument blocks of a kernel from [CUDABatch].
func (l *Layout) BatchStride() int {
	return (l.ArgsBytes + batchAlignment - 1) / batchAlignment * batchAlignment
}

const batchAlignment = 16

// CUDABatch is [LinkCUDA] for one launch of several frames. The kernel's parameter has MaxPassBytes
// bytes, and its blocks with the z index i use the argument block at i times [Layout.BatchStride].
func CUDABatch(pass Pass, capability int) (*Linked, error) {
	kernel, err := Inline(pass, cudaTarget{&pass, capability})
	if err != nil {
		return nil, err
	}
	entry := kernel.Entry
	offsets, size := entry.ParamLayout()
	linked := &Linked{Name: entry.Name, Threads: kernel.Threads, Tile: kernel.Tile, ArgsBytes: size}

	integer := func(value int) ptx.Operand { return ptx.Operand{Kind: ptx.Integer, Bits: uint64(value)} }
	instruction := func(op string, modifiers []string, operands ...ptx.Operand) ptx.Statement {
		return &ptx.Instruction{Op: op, Modifiers: modifiers, Operands: operands}
	}
	blocks, base, index := ptx.Operand{Name: "argument_blocks"}, ptx.Operand{Name: "%argument_base"}, ptx.Operand{Name: "%argument_index"}
	prologue := &ptx.Block{}
	appendTo(prologue,
		&ptx.Variable{Space: "reg", Type: "b64", Name: base.Name}, &ptx.Variable{Space: "reg", Type: "b32", Name: index.Name},
		instruction("mov", []string{"b64"}, base, blocks), instruction("mov", []string{"u32"}, index, ptx.Operand{Name: "%ctaid.z"}),
		instruction("mad", []string{"wide", "u32"}, base, index, integer(linked.BatchStride()), base))
	// A register with each parameter's address takes the parameter's name.
	registers := map[string]string{}
	for i, param := range entry.Params {
		linked.Params = append(linked.Params, Param{kernel.Params[i], offsets[i], param.Size()})
		register := ptx.Operand{Name: "%" + param.Name}
		registers[param.Name] = register.Name
		appendTo(prologue, &ptx.Variable{Space: "reg", Type: "b64", Name: register.Name}, instruction("add", []string{"s64"}, register, base, integer(offsets[i])))
	}
	visitStatements(entry.Body, func(s ptx.Statement) {
		if in, ok := s.(*ptx.Instruction); ok {
			for i := range in.Operands {
				if register, isParam := registers[in.Operands[i].Name]; isParam {
					in.Operands[i].Name = register
				}
			}
		}
	})
	appendTo(prologue, entry.Body.Statements...)
	entry.Body = prologue
	entry.Params = []*ptx.Variable{{Space: "param", Align: batchAlignment, Type: "b8", Name: blocks.Name, Dims: []int{MaxPassBytes}}}
	linked.PTX = kernel.Module.String()
	return linked, nil
}
