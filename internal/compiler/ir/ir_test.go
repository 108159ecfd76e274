package ir_test

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/glcuda/glcuda/internal/compiler/ir"
	"github.com/glcuda/glcuda/internal/compiler/ptx"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/kernels/cuda"
)

// bodyLine is the line on which formatModule puts the body.
const bodyLine = 6

func formatModule(declarations, body string) string {
	return ".version 8.0\n.target sm_60\n.address_size 64\n" + declarations +
		"\n.entry k(.param .u8 a, .param .u64 b) { .reg .pred %p<4>; .reg .b32 %r<8>; .reg .f32 %f<8>; .reg .b64 %d<4>;\n" + body + "\n}"
}

func buildKernels(source string) (kernels []*ir.Kernel, err error) {
	tree, err := ptx.Parse(source)
	if err != nil {
		return nil, err
	}
	module, err := ir.NewModule(tree)
	if err != nil {
		return nil, err
	}
	for _, entry := range module.Entries {
		kernel, err := module.BuildKernel(entry)
		if err != nil {
			return nil, err
		}
		kernels = append(kernels, kernel)
	}
	return kernels, nil
}

func mustBuild(t *testing.T, declarations, body string) *ir.Kernel {
	t.Helper()
	kernels, err := buildKernels(formatModule(declarations, body))
	if err != nil {
		t.Fatal(err)
	}
	return kernels[0]
}

func assertEqual[T any](t *testing.T, name string, actual, expected T) {
	t.Helper()
	if !reflect.DeepEqual(actual, expected) {
		t.Errorf("%s = %+v, expected %+v", name, actual, expected)
	}
}

func TestBuildKernel_DecodesInstructions(t *testing.T) {
	k := mustBuild(t, "", `@!%p1 ld.global.nc.v2.f32 {%f1, _}, [%d1+8];
		cvt.rn.f32.f64 %f1, 0f3FC00000; add.f32 %f1, 1.5, %f1; setp.lt.u32 %p0|%p1, %tid.y, 3;
		sust.b.2d.v2.b32.trap [%d1, {%r1, 4}], {%r2, %r3}; wmma.load {%undeclared};`)
	in := k.Blocks[0].Instructions
	load := in[0]
	assertEqual(t, "ld", []any{load.Op, load.Space, load.Types, load.Modifiers, load.ResultForm, load.Line, len(load.Sources)},
		[]any{ir.OpLd, ir.Global, []ir.Type{ir.F32}, []string{"nc", "v2"}, ir.VectorResult, bodyLine, 0})
	assertEqual(t, "guard", []any{load.Guard.Negated, load.Guard.Register.Name, load.Guard.Register.Type}, []any{true, "%p1", ir.Pred})
	assertEqual(t, "address", []any{load.Address.Base.Register.Type, load.Address.Offset}, []any{ir.B64, int64(8)})
	assertEqual(t, "second result", load.Results[1].Kind, ir.SinkOperand)
	assertEqual(t, "cvt types", in[1].Types, []ir.Type{ir.F32, ir.F64})
	assertEqual(t, "f64 literal", in[1].Sources[0].Bits, math.Float64bits(1.5))
	assertEqual(t, "f32 literal", in[2].Sources[0].Bits, 0x3fc00000)
	assertEqual(t, "setp", []any{in[3].ResultForm, len(in[3].Results), in[3].Sources[0].Special}, []any{ir.PairResult, 2, ir.TidY})
	assertEqual(t, "sust", []int{len(in[4].Results), len(in[4].Address.Coordinates), len(in[4].Sources[0].Flatten())}, []int{0, 2, 2})
	assertEqual(t, "wmma", in[5].Op, ir.OpUnknown)
}

func TestBuildKernel_ResolvesNestedScopes(t *testing.T) {
	k := mustBuild(t, "", "mov.b32 %r1, 0; { mov.b32 %r1, 1; .reg .f32 %r1; mov.f32 %r1, %r2; } mov.b32 %r1, %r2;")
	var indices []int
	for _, in := range k.Blocks[0].Instructions {
		indices = append(indices, in.Results[0].Register.Index)
	}
	assertEqual(t, "result registers", indices, []int{0, 0, 1, 0})
	assertEqual(t, "registers", k.Registers, []*ir.Register{{0, "%r1", ir.B32}, {1, "%r1", ir.F32}, {2, "%r2", ir.B32}})
}

func TestBuildKernel_LaysOutVariables(t *testing.T) {
	k := mustBuild(t, ".shared .b8 unused[64]; .shared .align 16 .b8 tile[20]; .extern .shared .b32 dynamic[]; .func f() { .shared .b16 once; }",
		".shared .b8 flag; mov.u32 %r0, tile; mov.u32 %r0, dynamic; call f; call f; .local .b8 l[3]; { .local .b64 x; } { .local .b32 y; }")
	var layout []string
	for _, v := range slices.Concat(k.Params, k.Shared, k.Local) {
		layout = append(layout, fmt.Sprint(v.Space, " ", v.Name, " ", v.Offset, v.Size, v.Extern))
	}
	assertEqual(t, "layout", layout, []string{
		"param a 0 1 false", "param b 8 8 false",
		"shared flag 0 1 false", "shared tile 16 20 false", "shared dynamic 0 0 true", "shared once 36 2 false",
		"local l 0 3 false", "local x 8 8 false", "local y 4 4 false",
	})
	assertEqual(t, "sizes", []int{k.ParamBytes, k.SharedBytes, k.LocalBytes}, []int{16, 38, 16})
}

func TestNewModule_EncodesInitializers(t *testing.T) {
	k := mustBuild(t, ".global .u64 p[2] = {f, generic(c)+4}; .const .f32 c[3] = {1.0, -2.0}; .global .u8 unused; .func f() { ret; }",
		"ld.const.f32 %f0, [c]; ld.global.u64 %d0, [p]; ld.const.f32 %f0, [c+4];")
	assertEqual(t, "len(Globals)", len(k.Globals), 2)
	c, p := k.Globals[0], k.Globals[1]
	assertEqual(t, "c", []any{c.Space, c.Size, c.Data}, []any{ir.Const, 12, []byte{0, 0, 0x80, 0x3f, 0, 0, 0, 0xc0}})
	assertEqual(t, "p.Data", p.Data, append([]byte{1}, make([]byte, 15)...))
	assertEqual(t, "p.Relocations", p.Relocations, []ir.Relocation{{Offset: 8, Target: c, Addend: 4}})
}

func TestBuildKernel_InlinesCallsAndKeepsIntrinsics(t *testing.T) {
	k := mustBuild(t, ".func (.reg .f32 %y) f(.reg .f32 %x, .param .b32 p) { ld.param.f32 %y, [p]; add.f32 %y, %y, %x; ret; }",
		`{ .param .b32 argument; st.param.f32 [argument], %f1; call (%f0), f, (2.0, argument); }
		@%p0 call (%r0, %r1), glcuda_size, (3); call vprintf;`)
	assertEqual(t, "len(Blocks)", len(k.Blocks), 1)
	in := k.Blocks[0].Instructions
	var ops []ir.Op
	for _, instruction := range in {
		ops = append(ops, instruction.Op)
	}
	assertEqual(t, "opcodes", ops, []ir.Op{ir.OpSt, ir.OpMov, ir.OpLd, ir.OpAdd, ir.OpMov, ir.OpIntrinsic, ir.OpCall})
	assertEqual(t, "spaces", []ir.Space{in[0].Space, in[2].Space}, []ir.Space{ir.Local, ir.Local})
	assertEqual(t, "formal parameter", in[2].Address.Base.Variable.Name, "argument")
	assertEqual(t, "register argument", in[1].Sources[0].Bits, 0x40000000)
	assertEqual(t, "lines", []int{in[3].Line, in[4].Line}, []int{4, bodyLine})
	assertEqual(t, "intrinsic", []any{in[5].Callee, in[5].Guard.Kind, len(in[5].Results), in[5].Sources[0].Bits},
		[]any{"glcuda_size", ir.RegisterOperand, 2, uint64(3)})
}

func TestBuildKernel_BuildsControlFlowGraph(t *testing.T) {
	for body, expected := range map[string]string{
		"a: b: mov.b32 %r0, 0; ret; mov.b32 %r0, 1;":                   "exit",
		"loop: @%p0 bra loop;":                                         "jump 1; branch 1 2; exit",
		"@%p0 bra else; mov.b32 %r0, 0; bra end; else: @%p1 ret; end:": "branch 2 1; jump 4; branch 5 3; jump 4; jump 5; exit",
		"@%p0 exit; @%p1 trap;":                                        "branch 2 1; exit; branch 4 3; trap; exit",
		"T: .branchtargets x, y; brx.idx %r0, T; x: exit; y:":          "branch 3 1; branch 4 2; invalid; exit; exit",
		"{ x: @%p0 bra x; } { bra x; trap; x: }":                       "jump 1; branch 1 2; exit",
	} {
		var blocks []string
		for _, b := range mustBuild(t, "", body).Blocks {
			text := [...]string{ir.Jump: "jump", ir.Branch: "branch", ir.Exit: "exit", ir.Trap: "trap", ir.InvalidTarget: "invalid"}[b.Terminator.Kind]
			for _, successor := range b.Successors {
				text += fmt.Sprint(" ", successor.Index)
			}
			blocks = append(blocks, text)
		}
		assertEqual(t, body, strings.Join(blocks, "; "), expected)
	}
}

// canReach reports whether a path from start that avoids the block excluded ends at a block for which isTarget is true.
func canReach(start, excluded *ir.Block, isTarget func(*ir.Block) bool) bool {
	visited := map[*ir.Block]bool{excluded: true}
	var search func(b *ir.Block) bool
	search = func(b *ir.Block) bool {
		if visited[b] {
			return false
		}
		visited[b] = true
		return isTarget(b) || slices.ContainsFunc(b.Successors, search)
	}
	return search(start)
}

// The random graphs include irreducible loops, infinite loops and several exits.
func TestBuildKernel_DominatorsMatchTheirDefinition(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	isExit := func(b *ir.Block) bool { return len(b.Successors) == 0 }
	for range 300 {
		var body strings.Builder
		for label := range 8 {
			fmt.Fprintf(&body, "L%d: %s L%d; %s", label, []string{"@%p0 bra", "@%p0 bra", "bra"}[random.IntN(3)], random.IntN(8),
				[]string{"", "", "", "@%p1 exit; ", "ret; "}[random.IntN(5)])
		}
		k := mustBuild(t, "", body.String())
		for _, b := range k.Blocks {
			postDominators := map[*ir.Block]bool{}
			for p := b; p != nil; p = p.PostDominator {
				postDominators[p] = true
			}
			for _, a := range k.Blocks {
				assertEqual(t, "Dominates", a.Dominates(b), !canReach(k.Blocks[0], a, func(c *ir.Block) bool { return c == b }))
				assertEqual(t, "post-dominance", postDominators[a], a == b || canReach(b, nil, isExit) && !canReach(b, a, isExit))
				assertEqual(t, "Dominated", slices.Contains(a.Dominated, b), b.Dominator == a)
				assertEqual(t, "Predecessors", slices.Contains(b.Predecessors, a), slices.Contains(a.Successors, b))
				if slices.Contains(a.Successors, b) && b.Order <= a.Order {
					assertEqual(t, "retreating edge is on a cycle", canReach(b, nil, func(c *ir.Block) bool { return c == a }), true)
				}
			}
			assertEqual(t, "ReversePostorder", k.ReversePostorder[b.Order].Index, b.Index)
		}
		if t.Failed() {
			t.Fatal(body.String())
		}
	}
}

func TestBuildKernel_RejectsInvalidInput(t *testing.T) {
	for body, expected := range map[string]string{
		"mov.u32 %r8, 0;":                  `"%r8" is not a declared register`,
		"{ .reg .b32 %x; } mov.u32 %x, 0;": `"%x" is not a declared register`,
		"mov.u32 %r0, %clock;":             `"%clock" is not declared`,
		"{ inner: } bra inner;":            `"inner" is not a declared label`,
		"brx.idx 0, T;":                    `"T" is not a declared list of targets`,
		".reg .b32 %x, %x;":                "%x is defined twice",
		".reg .v2 .b32 %v;":                "unsupported declaration of %v",
		"st.u32 %r0, [%d0];":               "invalid operands",
		"bra.far x; x:":                    "invalid operands or modifiers",
		"call f, (%r0);":                   `"%r0" is not a declared variable`,
		"call f;":                          "f has 0 results and 1 parameters, got 0 and 0",
		"call k;":                          "k is a kernel",
	} {
		_, err := buildKernels(formatModule(".func f(.param .b32 p) { ret; }", body))
		if found, ok := errors.AsType[*ptx.Error](err); !ok || found.Line != bodyLine {
			t.Errorf("%s: got %v, expected an error on line %d", body, err, bodyLine)
		} else {
			expect.Text(t, found.Message, expected)
		}
	}
}

func TestBuildKernel_AcceptsBuiltinKernels(t *testing.T) {
	names, err := fs.Glob(cuda.PTX, "*.ptx")
	if err != nil || len(names) == 0 {
		t.Fatalf("Glob = %v, %v; expected PTX files", names, err)
	}
	for _, name := range names {
		source, err := cuda.PTX.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		kernels, err := buildKernels(string(source))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		for _, k := range kernels {
			for _, b := range k.Blocks {
				for _, in := range b.Instructions {
					if in.Op == ir.OpUnknown || in.Op == ir.OpCall {
						t.Fatal(in.Errorf("%s: Op = %v", name, in.Op))
					}
				}
			}
		}
	}
}
