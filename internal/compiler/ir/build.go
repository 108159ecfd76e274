package ir

import (
	"fmt"
	"slices"

	"github.com/glcuda/glcuda/internal/compiler/ptx"
)

// Limits of BuildKernel, which count inlined calls.
const (
	maxStatements = 1 << 21
	maxCallDepth  = 64
)

// builder builds one Kernel. It records the first error, and stops at the next statement.
type builder struct {
	kernel *Kernel
	module *Module
	err    *ptx.Error

	scope          *scope
	callStack      []callFrame
	localTop       int // bytes of local memory that the open scopes use
	statementCount int
	syntax         *ptx.Instruction // the current statement
	block          *Block           // receives the next instruction

	sharedVariables map[*ptx.Variable]*Variable
	usedGlobals     map[*Variable]bool

	instructions arena[Instruction]
	operands     arena[Operand]
	registers    arena[Register]
	types        arena[Type]
}

// callFrame is a function that is being inlined.
type callFrame struct {
	function     *ptx.Function
	returnTarget *Block
}

// BuildKernel builds the IR of one of the module's Entries. It fails with a *ptx.Error,
// including for recursion, for calls more than 64 deep and for more than 2^21 statements after inlining.
func (m *Module) BuildKernel(entry *ptx.Function) (*Kernel, error) {
	k := &Kernel{Name: entry.Name, Line: entry.Line, Directives: entry.Directives}
	b := &builder{
		kernel: k, module: m, scope: &scope{}, syntax: &ptx.Instruction{Line: entry.Line},
		sharedVariables: map[*ptx.Variable]*Variable{}, usedGlobals: map[*Variable]bool{},
	}
	var offsets []int
	offsets, k.ParamBytes = entry.ParamLayout()
	for i, p := range entry.Params {
		k.Params = append(k.Params, newVariable(p, Param, offsets[i]))
		b.define(p.Name, p.Line, symbol{variable: k.Params[i]})
	}
	b.startBlock(&Block{})
	b.buildFunction(entry)
	b.terminate(Exit, Operand{})
	if b.err != nil {
		return nil, b.err
	}
	k.analyzeControlFlow()
	return k, nil
}

func (b *builder) setError(err *ptx.Error) {
	if b.err == nil {
		b.err = err
	}
}

// fail records an error in the current instruction.
func (b *builder) fail(format string, args ...any) {
	if b.err == nil {
		b.err = newInstructionError(b.syntax, format, args...)
	}
}

// checkSyntax records an error in the current instruction unless valid, which it returns.
func (b *builder) checkSyntax(valid bool) bool {
	if !valid {
		b.fail("invalid operands or modifiers")
	}
	return valid
}

// countStatement enforces maxStatements.
func (b *builder) countStatement() {
	if b.statementCount++; b.statementCount > maxStatements && b.err == nil {
		b.err = &ptx.Error{Line: b.kernel.Line, Message: fmt.Sprintf("%s has more than %d statements with its calls inlined", b.kernel.Name, maxStatements)}
	}
}

func (b *builder) buildFunction(f *ptx.Function) {
	returnTarget := &Block{}
	b.callStack = append(b.callStack, callFrame{f, returnTarget})
	b.buildScope(f.Body)
	b.callStack = b.callStack[:len(b.callStack)-1]
	b.fallThrough(returnTarget)
}

func (b *builder) buildScope(body *ptx.Block) {
	defer b.enterScope(b.scope)()
	// Labels are visible in their whole scope, and variables only after their declaration.
	for _, s := range body.Statements {
		switch s := s.(type) {
		case *ptx.Label:
			b.define(s.Name, b.syntax.Line, symbol{label: &Block{}})
		case *ptx.Targets:
			b.define(s.Name, b.syntax.Line, symbol{targets: s})
		}
	}
	for _, s := range body.Statements {
		if b.countStatement(); b.err != nil {
			return
		}
		switch s := s.(type) {
		case *ptx.Block:
			b.buildScope(s)
		case *ptx.Variable:
			b.declareVariable(s)
		case *ptx.Label:
			b.fallThrough(b.scope.symbols[s.Name].label)
		case *ptx.Instruction:
			b.buildStatement(s)
		}
	}
}

func (b *builder) buildStatement(s *ptx.Instruction) {
	b.syntax = s
	var guard Operand
	if s.Guard != "" {
		guard = b.resolveRegister(s.Guard)
		guard.Negated = s.Negated
	}
	switch s.Op {
	case "bra":
		if b.checkControlSyntax(1) {
			b.branchTo(guard, b.resolveLabel(s.Operands[0].Name))
		}
	case "ret":
		b.checkControlSyntax(0)
		b.branchTo(guard, b.callStack[len(b.callStack)-1].returnTarget)
	case "exit":
		b.checkControlSyntax(0)
		b.buildGuarded(guard, func() { b.endThread(Exit) })
	case "trap":
		b.checkControlSyntax(0)
		b.buildGuarded(guard, func() { b.endThread(Trap) })
	case "brx":
		if b.checkControlSyntax(2, "idx") {
			b.buildGuarded(guard, func() { b.buildIndexedBranch(s.Operands[0], s.Operands[1].Name) })
		}
	case "call":
		b.checkControlSyntax(len(s.Operands))
		b.buildCall(guard, s.Operands)
	default:
		in := b.decodeInstruction(s)
		in.Guard = guard
		b.emit(in)
	}
}

// checkControlSyntax checks the operand count, and that the modifiers other than .uni are the expected ones.
func (b *builder) checkControlSyntax(operandCount int, expected ...string) bool {
	modifiers := slices.DeleteFunc(slices.Clone(b.syntax.Modifiers), func(name string) bool { return name == "uni" })
	return b.checkSyntax(len(b.syntax.Operands) == operandCount && slices.Equal(modifiers, expected))
}

// emit appends an instruction that comes from the current statement.
func (b *builder) emit(in *Instruction) {
	in.Syntax, in.Line, in.Comment = b.syntax, b.syntax.Line, b.syntax.Comment
	b.block.Instructions = append(b.block.Instructions, in)
}

func (b *builder) startBlock(block *Block) {
	block.Index = len(b.kernel.Blocks)
	b.block, b.kernel.Blocks = block, append(b.kernel.Blocks, block)
}

func (b *builder) terminate(kind TerminatorKind, condition Operand, successors ...*Block) {
	b.block.Terminator, b.block.Successors = Terminator{Kind: kind, Condition: condition, Line: b.syntax.Line}, successors
}

// fallThrough ends the current block with a jump to next, and continues there.
func (b *builder) fallThrough(next *Block) {
	b.terminate(Jump, Operand{}, next)
	b.startBlock(next)
}

// branchTo ends the current block with a branch to target, which is unconditional if condition has Kind NoOperand.
func (b *builder) branchTo(condition Operand, target *Block) {
	next := &Block{}
	if condition.Kind == NoOperand {
		b.terminate(Jump, condition, target)
	} else {
		b.terminate(Branch, condition, target, next)
	}
	b.startBlock(next)
}

// endThread ends the current block with a terminator that has no successor.
func (b *builder) endThread(kind TerminatorKind) {
	b.terminate(kind, Operand{})
	b.startBlock(&Block{})
}

// buildGuarded calls build, inside a branch that skips its code where guard is false.
func (b *builder) buildGuarded(guard Operand, build func()) {
	if guard.Kind == NoOperand {
		build()
		return
	}
	end := &Block{}
	guard.Negated = !guard.Negated
	b.branchTo(guard, end)
	build()
	b.fallThrough(end)
}

// emitEquality returns a predicate that is true where value equals the constant bits.
func (b *builder) emitEquality(t Type, value Operand, bits uint64) Operand {
	b.countStatement()
	predicate := b.newRegister("%matches", Pred)
	b.emit(&Instruction{
		Op: OpSetp, Modifiers: []string{"eq"}, Types: []Type{t},
		Results: []Operand{predicate}, Sources: []Operand{value, {Kind: ImmediateOperand, Bits: bits}},
	})
	return predicate
}

func (b *builder) buildIndexedBranch(index ptx.Operand, targetsName string) {
	value := b.resolveSource(index, U32)
	for i, label := range b.resolveTargets(targetsName).Names {
		b.branchTo(b.emitEquality(U32, value, uint64(i)), b.resolveLabel(label))
	}
	b.endThread(InvalidTarget)
}
