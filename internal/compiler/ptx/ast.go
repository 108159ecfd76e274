// Package ptx parses and prints PTX, for kernel fusion, argument checks and package ir.
//
// It implements only the grammar. Package ir resolves names.
// A tree is plain data: any number of goroutines may read it.
package ptx

// Module is one PTX file, without its comments and debug information.
type Module struct {
	Version   int    // 10·major + minor: 80 for ".version 8.0"
	Target    int    // 60 for ".target sm_60"
	Suffix    string // the target's suffix: "a" for sm_90a
	Variables []*Variable
	Functions []*Function
}

// Function is an .entry or a .func.
type Function struct {
	Linkage    string // "visible", "extern", "weak" or none
	Entry      bool
	Name       string
	Results    []*Variable
	Params     []*Variable
	Directives []Directive
	Body       *Block // nil for a declaration
	Line       int
}

// Directive is a performance-tuning directive of a function, such as ".maxntid 256, 1, 1".
type Directive struct {
	Name   string // without the dot
	Values []int
}

// Statement is a *Variable, *Instruction, *Label, *Pragma, *Targets or *Block.
type Statement interface{ statement() }

// Block is a scope in braces. Its variables and labels shadow those of enclosing scopes.
type Block struct {
	Statements []Statement
}

// Variable declares one name, or with Count a numbered range of registers.
type Variable struct {
	Linkage string
	Space   string // "reg", "param", "local", "shared", "global" or "const"
	Align   int    // 0 if not stated
	Vector  int    // 2 or 4 for .v2 and .v4, else 0
	Type    string // "f32", "b8", "pred"
	Name    string
	Count   int       // N in %r<N>
	Dims    []int     // array bounds; 0 for []
	Init    []Operand // flattened initializer
	Line    int
}

// Label marks a branch target.
type Label struct {
	Name string
}

// Pragma is a hint to the compiler, such as "nounroll".
type Pragma struct {
	Text string
}

// Targets lists the possible targets of an indirect branch or call.
type Targets struct {
	Name      string
	Kind      string    // "branchtargets", "calltargets" or "callprototype"
	Names     []string  // the labels or functions
	Prototype *Function // for "callprototype"
}

// Instruction is one operation: "@!%p1 ld.global.f32 %f1, [%rd1+4];".
type Instruction struct {
	Guard     string // the predicate register, or none
	Negated   bool
	Op        string   // "ld"
	Modifiers []string // "global", "f32"
	Operands  []Operand
	Line      int
	Comment   string // printed after it, and never parsed
}

// OperandKind selects the fields of an Operand that are set.
type OperandKind uint8

// The kinds of operand.
const (
	Symbol  OperandKind = iota // Name+Offset: a register, %tid.x, variable, label, function or _; Negated for !%p
	Integer                    // Bits, in two's complement
	Single                     // Bits of a float32, as in 0f3F800000
	Double                     // Bits of a float64, as in 0d3FF0000000000000 or 1.0
	Address                    // [Name+Offset], with no Name if absolute; Elems follow it for textures and surfaces
	Vector                     // {Elems}
	List                       // (Elems), in a call
	Pair                       // Elems[0]|Elems[1]
	Generic                    // generic(Name)+Offset, in an initializer
)

// Operand is an argument or result of an instruction.
type Operand struct {
	Kind    OperandKind
	Negated bool
	Name    string
	Offset  int64
	Bits    uint64
	Elems   []Operand
}

func (*Block) statement()       {}
func (*Variable) statement()    {}
func (*Label) statement()       {}
func (*Pragma) statement()      {}
func (*Targets) statement()     {}
func (*Instruction) statement() {}
