package machine

import (
	"fmt"

	"github.com/glcuda/glcuda/internal/compiler/ir"
	"github.com/glcuda/glcuda/internal/compiler/ptx"
	"github.com/glcuda/glcuda/internal/cuda/softgpu/alu"
)

// compiler lowers the IR of one kernel to steps. It records the first error, and emits nothing after it.
type compiler struct {
	*Kernel
	err *ptx.Error

	current   *ir.Instruction
	line      int
	modifiers alu.Modifiers

	valueCount alu.Value
	temporary  alu.Value // the last step's result, while nothing else refers to it
	constants  map[uint64]alu.Value
	specials   map[ir.Special]alu.Value
	addresses  map[*ir.Variable]uint64
	labels     []int // the index of the step at each label
}

// The first values are the carry flag, then the kernel's registers.
const (
	carryFlag alu.Value = iota
	firstRegister
)

// Compile lowers a kernel. globalAddresses holds the address of each of source.Globals. It fails with a *ptx.Error.
func Compile(source *ir.Kernel, globalAddresses map[*ir.Variable]uint64) (*Kernel, error) {
	c := &compiler{
		Kernel: &Kernel{
			name: source.Name, directives: source.Directives,
			argumentBytes: source.ParamBytes, sharedBytes: source.SharedBytes, localBytes: source.LocalBytes,
		},
		valueCount: firstRegister + alu.Value(len(source.Registers)), temporary: -1,
		constants: map[uint64]alu.Value{}, specials: map[ir.Special]alu.Value{}, addresses: map[*ir.Variable]uint64{},
		labels: make([]int, len(source.Blocks)),
	}
	stepCount := len(source.Blocks)
	for _, b := range source.Blocks {
		stepCount += len(b.Instructions)
	}
	c.steps = make([]step, 0, stepCount+stepCount/2) // some instructions take several steps
	c.assignAddresses(source, globalAddresses)
	for _, b := range source.Blocks {
		c.bindLabel(label(b.Index))
		for _, in := range b.Instructions {
			if c.lowerGuarded(in); len(c.steps) > maxSteps {
				c.failAt(source.Line, "%s has more than %d steps with its calls inlined", c.name, maxSteps)
			}
			if c.err != nil {
				return nil, c.err
			}
		}
		c.lowerTerminator(b)
	}
	if c.err == nil {
		c.resolveLabels()
		c.allocateRows()
	}
	if c.rows > maxRows {
		c.failAt(source.Line, "%s has more than %d constants and live registers", c.name, maxRows)
	}
	if c.err != nil {
		return nil, c.err
	}
	return c.Kernel, nil
}

func (c *compiler) failAt(line int, format string, args ...any) {
	if c.err == nil {
		c.err = &ptx.Error{Line: line, Message: fmt.Sprintf(format, args...)}
	}
}

// fail records an error in the current instruction.
func (c *compiler) fail(format string, args ...any) {
	if c.err == nil {
		c.err = c.current.Errorf(format, args...)
	}
}

// require rejects the current instruction unless ok, which it returns.
func (c *compiler) require(ok bool) bool {
	if !ok {
		c.fail("the software device does not support this instruction")
	}
	return ok
}

// lowerGuarded lowers a guard as a branch around its instruction.
func (c *compiler) lowerGuarded(in *ir.Instruction) {
	c.current, c.line, c.modifiers = in, in.Line, alu.NewModifiers(in)
	if in.Guard.Kind == ir.NoOperand {
		c.lowerInstruction(in)
		return
	}
	skip := c.newLabel()
	c.emitBranch(in.Guard.Register, !in.Guard.Negated, skip)
	c.lowerInstruction(in)
	c.bindLabel(skip)
}

// opsWithAddress lists the opcodes that have an operand in square brackets.
var opsWithAddress = map[ir.Op]bool{
	ir.OpLd: true, ir.OpLdu: true, ir.OpSt: true, ir.OpAtom: true, ir.OpRed: true,
	ir.OpTex: true, ir.OpTld4: true, ir.OpSuld: true, ir.OpSust: true,
}

func (c *compiler) lowerInstruction(in *ir.Instruction) {
	if !c.require(opsWithAddress[in.Op] == (in.Address != nil)) {
		return
	}
	switch in.Op {
	case ir.OpCall, ir.OpIntrinsic:
		c.lowerExternalCall(in)
	case ir.OpMembar, ir.OpFence: // a block's threads run in order, and blocks interact only through atomics, which take a lock
		c.takeMemoryOrder()
		c.modifiers.Take("gl", "sc")
	case ir.OpGridDepControl: // launches never overlap on this device
		c.require(c.modifiers.Take("launch_dependents", "wait") != "")
	case ir.OpCvta, ir.OpIsspacep:
		c.lowerAddressSpace(in)
	case ir.OpLd, ir.OpLdu, ir.OpSt:
		c.lowerLoadOrStore(in)
	case ir.OpAtom, ir.OpRed:
		c.lowerAtomic(in)
	case ir.OpTex, ir.OpTld4:
		c.lowerTexture(in)
	case ir.OpSuld, ir.OpSust:
		c.lowerSurface(in)
	case ir.OpBar, ir.OpBarrier:
		c.lowerBarrier(in)
	case ir.OpShfl, ir.OpVote, ir.OpMatch, ir.OpRedux, ir.OpActiveMask:
		c.lowerWarpOperation(in)
	case ir.OpMma:
		c.lowerMatrixMultiply(in)
	default:
		c.lowerArithmetic(in)
		return
	}
	c.require(c.modifiers.Done())
}

func (c *compiler) lowerArithmetic(in *ir.Instruction) {
	if !c.require(len(in.Results) > 0 && len(in.Sources) > 0) {
		return
	}
	if in.Op == ir.OpMov && (in.ResultForm == ir.VectorResult || in.Sources[0].Kind == ir.VectorOperand) {
		c.lowerVectorMove(in)
		return
	}
	first, second, ok := alu.Lower(c, in, c.lowerSources(in.Sources))
	isPair := in.ResultForm == ir.PairResult
	if c.require(ok && in.ResultForm != ir.VectorResult && len(in.Results) <= 2) && isPair {
		c.Move(c.lowerResult(in.Results[len(in.Results)-1]), second)
	}
	c.Move(c.lowerResult(in.Results[0]), first)
}

// lowerVectorMove lowers a mov that packs or unpacks a vector.
func (c *compiler) lowerVectorMove(in *ir.Instruction) {
	t, count := c.modifiers.TakeType(), uint(max(len(in.Results), len(in.Sources[0].Elements)))
	if !c.require(len(in.Sources) == 1 && t.Kind == ir.Bits && c.modifiers.Done() && (count == 1 || count == 2 || count == 4)) {
		return
	}
	if in.ResultForm != ir.VectorResult {
		if c.require(len(in.Sources[0].Elements) > 0) {
			c.Move(c.lowerSingleResult(in), alu.Pack(c, t.Width/count, c.lowerSources(in.Sources[0].Elements)...))
		}
		return
	}
	packed := c.lowerSource(in.Sources[0])
	for i, element := range in.Results {
		c.Move(c.lowerResult(element), alu.Unpack(c, t.Width/count, packed, i))
	}
}

func (c *compiler) emit(s step) {
	if c.err == nil {
		s.line = int32(c.line)
		c.steps, c.temporary = append(c.steps, s), -1
	}
}

func (c *compiler) newValue() alu.Value {
	c.valueCount++
	return c.valueCount - 1
}

// Apply implements alu.Program.
func (c *compiler) Apply(f alu.Func, sources ...alu.Value) alu.Value {
	result := c.newValue()
	c.emitCompute(result, f, sources...)
	c.temporary = result
	return result
}

func (c *compiler) emitCompute(result alu.Value, f alu.Func, sources ...alu.Value) {
	rows := append(append(make([]alu.Value, 0, 1+len(sources)), result), sources...)
	c.emit(step{kind: compute, compute: f, out: rows[:1], in: rows[1:]})
}

// Move implements alu.Program.
func (c *compiler) Move(to, from alu.Value) {
	if from != c.temporary || c.err != nil {
		c.emitCompute(to, alu.Copy, from)
		return
	}
	c.steps[len(c.steps)-1].out[0], c.temporary = to, -1
}

// Constant implements alu.Program.
func (c *compiler) Constant(bits uint64) alu.Value {
	v, found := c.constants[bits]
	if !found {
		v = c.newValue()
		c.constants[bits] = v
		c.presets = append(c.presets, preset{row: v, bits: bits})
	}
	return v
}

// Carry implements alu.Program.
func (c *compiler) Carry() alu.Value { return carryFlag }
