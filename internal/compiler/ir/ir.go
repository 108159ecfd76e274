// Package ir is the typed intermediate representation between the PTX parser and its consumers,
// the GLSL emitter and the software device.
//
// [Module.BuildKernel] resolves every name, lays out the variables, inlines all calls and builds the control-flow graph.
// It does not validate an instruction's modifiers or operand count: each consumer rejects the forms that it cannot lower.
// Registers are not in SSA form. A Module and its Kernels are immutable, so goroutines may share them.
package ir

import (
	"fmt"

	"github.com/glcuda/glcuda/internal/compiler/ptx"
)

// Kernel is an entry function with all its calls inlined.
type Kernel struct {
	Name       string
	Line       int
	Directives []ptx.Directive

	// Registers is indexed by Register.Index. It omits the unused members of a range such as %r<9>.
	Registers []*Register
	// Params are the entry's parameters, in order.
	Params []*Variable
	// Shared and Local are the variables in those state spaces. Local includes the .param variables of inlined calls.
	// Local variables of disjoint scopes may overlap.
	Shared, Local []*Variable
	// Globals are the members of Module.Variables that an instruction refers to.
	Globals []*Variable
	// The sizes of the argument block, of static shared memory and of each thread's local memory.
	ParamBytes, SharedBytes, LocalBytes int

	// Blocks are the reachable basic blocks in source order, indexed by Block.Index. The first is the entry,
	// which has no predecessors.
	Blocks []*Block
	// ReversePostorder has the same blocks, indexed by Block.Order. It follows source order where it can.
	ReversePostorder []*Block
}

// Register is a virtual register. Each scope and each inlined call has its own.
type Register struct {
	Index int
	Name  string // as declared, so not unique
	Type  Type
}

// Variable is a named range of memory.
type Variable struct {
	Name  string // as declared, so not unique
	Space Space
	Type  Type // of one element
	Line  int
	// Offset is relative to the kernel's argument block, shared memory or local memory. It is 0 in Global and Const.
	Offset          int
	Size, Alignment int // in bytes
	// Extern is set for dynamic shared memory, whose size each launch sets.
	Extern bool
	// Data is the little-endian initializer of a Global or Const variable. The bytes from len(Data) to Size are zero.
	Data []byte
	// Relocations are the elements of Data that hold an address.
	Relocations []Relocation
}

// Relocation stores the address of Target plus Addend in the element at byte Offset of an initializer.
type Relocation struct {
	Offset int
	Target *Variable
	Addend int64
}

// Block is a basic block.
type Block struct {
	Index, Order int // in Kernel.Blocks and in Kernel.ReversePostorder
	Instructions []*Instruction
	Terminator   Terminator
	// Successors has one block for Jump, and two distinct blocks for Branch.
	Successors, Predecessors []*Block
	// Dominator is the immediate dominator, or nil for the entry.
	Dominator *Block
	// Dominated are the block's children in the dominator tree, in reverse postorder.
	Dominated []*Block
	// PostDominator is the immediate post-dominator. It is nil if no block lies on all the paths from this one
	// to the end of the thread, or if there is no such path.
	PostDominator *Block
}

// TerminatorKind is the way that control leaves a block.
type TerminatorKind uint8

// The kinds of terminator. An entry's ret is a Jump or Branch to one final block, which ends in Exit.
// brx.idx and indirect calls become a chain of comparisons that ends in InvalidTarget.
const (
	Jump          TerminatorKind = iota // to Successors[0]
	Branch                              // to Successors[0] if Condition is true, else to Successors[1]
	Exit                                // ends the thread
	Trap                                // aborts the launch
	InvalidTarget                       // aborts the launch: an indirect branch or call matched no target
)

// Terminator ends a block.
type Terminator struct {
	Kind      TerminatorKind
	Condition Operand // of a Branch: a predicate register, possibly Negated
	Line      int
}

// Instruction is an operation that does not transfer control.
//
//	@!%p1 ld.global.nc.v2.f32 {%f1, %f2}, [%rd1+8];
//
// has a Guard, Op OpLd, Space Global, Types [F32], Modifiers [nc v2], two Results, an Address and no Sources.
type Instruction struct {
	Op Op
	// Guard is a predicate register, possibly Negated, or has Kind NoOperand.
	Guard Operand
	// Space is the state space. An access to a .param variable of an inlined call has Local.
	Space Space
	// Types are the type modifiers in order: for cvt, the result's and then the source's.
	Types []Type
	// Modifiers are the remaining modifiers in order, without their dots.
	Modifiers []string
	// Results are registers or sinks: one, the members of a vector, or the two of "d|p".
	Results []Operand
	// ResultForm is the syntax that Results had.
	ResultForm ResultForm
	// Address is the operand in square brackets, or nil.
	Address *Address
	// Sources are the other operands, in order. For OpIntrinsic and OpCall they are the arguments.
	Sources []Operand
	// Callee is the full name of the function of an OpIntrinsic or OpCall, such as "glcuda_put".
	Callee string

	// Line and Comment are those of Syntax.
	Line    int
	Comment string
	// Syntax is the statement that the instruction comes from, for error messages.
	Syntax *ptx.Instruction
}

// Errorf returns an error that cites the instruction's line and text.
func (in *Instruction) Errorf(format string, args ...any) *ptx.Error {
	return newInstructionError(in.Syntax, format, args...)
}

func newInstructionError(in *ptx.Instruction, format string, args ...any) *ptx.Error {
	return &ptx.Error{Line: in.Line, Message: fmt.Sprintf("%.200s: %s", in, fmt.Sprintf(format, args...))}
}

// ResultForm is the syntax of an instruction's destination.
type ResultForm uint8

// The forms of destination.
const (
	ScalarResult ResultForm = iota // also for no result, and for the result list of a call
	VectorResult                   // {a, b}
	PairResult                     // d|p
)

// Address is "[Base+Offset]", or "[Base, {Coordinates}]" for a texture or surface.
type Address struct {
	// Base is a register, a variable (with Offset 0), or the immediate 0 for an absolute address.
	Base        Operand
	Offset      int64
	Coordinates []Operand
}

// OperandKind selects the fields of an Operand that are set.
type OperandKind uint8

// The kinds of operand.
const (
	NoOperand        OperandKind = iota
	RegisterOperand              // Register; Negated for !%p
	ImmediateOperand             // Bits. A float literal has the instruction's last type. A function's address is a small positive integer
	VariableOperand              // the address of Variable, plus Offset. Among a call's arguments and results, the variable itself
	SpecialOperand               // Special
	VectorOperand                // Elements
	SinkOperand                  // the discarded result "_"
)

// Operand is a source or result.
type Operand struct {
	Kind     OperandKind
	Negated  bool
	Special  Special
	Register *Register
	Variable *Variable
	Offset   int64
	Bits     uint64
	Elements []Operand
}

// Flatten returns the elements of a vector, or else the operand alone.
func (o Operand) Flatten() []Operand {
	if o.Kind == VectorOperand {
		return o.Elements
	}
	return []Operand{o}
}
