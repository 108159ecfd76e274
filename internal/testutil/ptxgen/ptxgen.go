// Package ptxgen generates random kernels for differential tests of the backends.
//
// A kernel is valid for kernels.Load, terminates, and has no data race. It reads no input, and writes each pixel of output 0
// as four integers below 2^16, so the output's format must be RGBA32F. Red and green hash the integer and predicate results,
// and blue and alpha the float results. Every float operation is exact and avoids subnormals, infinities and NaN,
// so a correct backend matches the software device bit for bit.
package ptxgen

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// Name is the name of every generated kernel.
const Name = "random_kernel"

// Args is the argument struct of every generated kernel. Any values are valid.
type Args struct{ Words [4]uint32 }

// A block has one thread for each pixel of a tile.
const (
	TileWidth  = 16
	TileHeight = 4
)

// Options configures Generate. The zero value is ready to use.
type Options struct {
	// StatementCount is the approximate size of the kernel: 60 by default.
	StatementCount int
	// Exclude omits each operation whose PTX contains one of these substrings, such as "shfl" or "mul.wide".
	Exclude []string
}

// maxNestingDepth bounds the nesting of branches and loops. A loop has at most 4 iterations.
const maxNestingDepth = 4

type generator struct {
	random *rand.Rand
	strings.Builder
	operations, collectives []string
	remainingStatements     int
	labelCount              int
}

// scope is the position of a statement in the control flow.
type scope struct {
	depth int
	// divergent is false only if all threads of a block execute the statement together.
	divergent bool
	// exits are the labels that the statement may branch to: the ends of enclosing constructs, and the latches of enclosing loops.
	// In a divergent scope they exclude the uniform constructs, so that no thread can skip a barrier.
	exits []string
}

// Generate returns the PTX of the kernel for a seed.
func Generate(seed uint64, options Options) string {
	filter := func(templates []string) []string {
		return slices.DeleteFunc(slices.Clone(templates), func(template string) bool {
			return slices.ContainsFunc(options.Exclude, func(text string) bool { return strings.Contains(template, text) })
		})
	}
	g := &generator{
		random: rand.New(rand.NewPCG(seed, 0)), operations: filter(operationTemplates), collectives: filter(collectiveTemplates),
		remainingStatements: cmp.Or(options.StatementCount, 60),
	}
	g.emitPrologue()
	for g.remainingStatements > 0 {
		g.emitStatement(scope{})
	}
	g.emitEpilogue()
	return g.String()
}

// emit appends instructions that are separated by semicolons, one to a line.
func (g *generator) emit(format string, args ...any) {
	for instruction := range strings.SplitSeq(fmt.Sprintf(format, args...), ";") {
		fmt.Fprintf(g, "\t%s;\n", strings.TrimSpace(instruction))
	}
}

func (g *generator) newLabel() string {
	g.labelCount++
	return fmt.Sprint("L", g.labelCount)
}

func (g *generator) emitLabel(label string) { g.WriteString(label + ":\n") }

func (g *generator) emitPrologue() {
	fmt.Fprintf(g, ".version 8.0\n.target sm_60\n.address_size 64\n.const .align 4 .b32 table[4] = {%d, %d, %d, %d};\n"+
		".visible .entry %s(.param .align 4 .b8 args[16])\n.maxntid %d, 1, 1\n{\n",
		g.random.Uint32(), g.random.Uint32(), g.random.Uint32(), g.random.Uint32(), Name, TileWidth*TileHeight)
	// %r, %f and %p hold the random state. %t, %g, %h, %d and %c are temporaries. %u, %n and %q are uniform within a block.
	g.emit(`.reg .b32 %%r<%[1]d>, %%t<3>, %%u<3>, %%n<%[2]d>, %%i<%[2]d>, %%x, %%y, %%thread, %%integer_hash, %%float_hash;
		.reg .f32 %%f<%[1]d>, %%g<4>; .reg .pred %%p<%[1]d>, %%c<2>, %%q; .reg .b16 %%h<2>; .reg .b64 %%d<2>;
		.shared .align 4 .b32 tile[%[3]d]; call glcuda_shape, (%[4]d, %[5]d, %[4]d, %[5]d);
		mov.u32 %%t0, %%tid.x; mov.u32 %%t1, %%tid.y; mad.lo.u32 %%thread, %%t1, %[4]d, %%t0;
		mov.u32 %%u1, %%ctaid.x; mov.u32 %%u2, %%ctaid.y; mad.lo.u32 %%x, %%u1, %[4]d, %%t0; mad.lo.u32 %%y, %%u2, %[5]d, %%t1;
		ld.param.u32 %%u0, [args]; mad.lo.u32 %%u0, %%u1, 0x9e3779b1, %%u0; mad.lo.u32 %%u0, %%u2, 0x85ebca6b, %%u0;
		mov.b32 %%integer_hash, 0; mov.b32 %%float_hash, 0`,
		registerCount, maxNestingDepth, TileWidth*TileHeight, TileWidth, TileHeight)
	for i := range registerCount {
		g.emit(`ld.param.u32 %%t0, [args+%[2]d]; mad.lo.u32 %%t0, %%x, %[3]d, %%t0; mad.lo.u32 %%r%[1]d, %%y, %[4]d, %%t0;
			shr.s32 %%t0, %%r%[1]d, 21; cvt.rn.f32.s32 %%g0, %%t0; mul.f32 %%f%[1]d, %%g0, 0.0625; setp.lt.s32 %%p%[1]d, %%t0, 0`,
			i, i%len(Args{}.Words)*4, g.random.Uint32(), g.random.Uint32())
	}
}

func (g *generator) emitEpilogue() {
	for i, hash := range []string{"%integer_hash", "%float_hash"} {
		g.emit("and.b32 %%t0, %[1]s, 0xffff; cvt.rn.f32.u32 %%g%[2]d, %%t0; shr.u32 %%t0, %[1]s, 16; cvt.rn.f32.u32 %%g%[3]d, %%t0", hash, 2*i, 2*i+1)
	}
	// This is glcuda::store, whose slot 8 is output 0.
	g.emit(`call (%%t0, %%t1), glcuda_size, (8); setp.ge.u32 %%c0, %%x, %%t0; setp.ge.or.u32 %%c0, %%y, %%t1, %%c0; @%%c0 ret;
		call (%%g0, %%g1, %%g2, %%g3), glcuda_fused, (8, %%g0, %%g1, %%g2, %%g3, %%x, %%y, %%t0, %%t1);
		call glcuda_put, (8, %%x, %%y, %%g0, %%g1, %%g2, %%g3); ret`)
	g.WriteString("}\n")
}

func (g *generator) emitStatements(s scope) {
	for count := 1 + g.random.IntN(6); count > 0 && g.remainingStatements > 0; count-- {
		g.emitStatement(s)
	}
}

func (g *generator) emitStatement(s scope) {
	g.remainingStatements--
	switch choice := g.random.IntN(100); {
	case choice < 12 && s.depth < maxNestingDepth:
		g.emitIfElse(g.nestScope(s))
	case choice < 20 && s.depth < maxNestingDepth:
		g.emitLoop(g.nestScope(s))
	case choice < 30 && len(s.exits) > 0:
		g.emitBranch(s, pickOne(g.random, s.exits))
	case choice < 42 && !s.divergent && len(g.collectives) > 0:
		g.emitOperation(pickOne(g.random, g.collectives), false)
	case len(g.operations) > 0:
		g.emitOperation(pickOne(g.random, g.operations), g.random.IntN(4) == 0)
	}
}

// nestScope returns the scope of a construct inside s. Half the constructs in a uniform scope are divergent.
func (g *generator) nestScope(s scope) scope {
	if !s.divergent && g.random.IntN(2) == 0 {
		return scope{depth: s.depth + 1, divergent: true}
	}
	return scope{depth: s.depth + 1, divergent: s.divergent, exits: slices.Clone(s.exits)}
}

// emitBranch emits a conditional branch, whose condition is uniform unless the scope is divergent.
func (g *generator) emitBranch(s scope, target string) {
	if s.divergent {
		g.emit("%s bra %s", g.expandTemplate("and.b32 %t0, $r, $(1,6,0x80); setp.$(eq,ne).u32 %c0, %t0, 0; @$(,!)%c0"), target)
	} else {
		g.emit("%s bra.uni %s", g.expandTemplate(advanceUniformState+"setp.$(lt,ge).u32 %q, %u0, 0x80000000; @$(,!)%q"), target)
	}
}

// advanceUniformState steps the linear congruential generator that decides uniform control flow.
const advanceUniformState = "mad.lo.u32 %u0, %u0, 1664525, 1013904223; "

func (g *generator) emitIfElse(s scope) {
	elseLabel, end := g.newLabel(), g.newLabel()
	s.exits = append(s.exits, end)
	g.emitBranch(s, elseLabel)
	g.emitStatements(s)
	g.emit("bra %s", end)
	if g.emitLabel(elseLabel); g.random.IntN(2) == 0 {
		g.emitStatements(s)
	}
	g.emitLabel(end)
}

// emitLoop emits a loop that tests its counter at the end, or one that tests it at the start and may run no iteration.
func (g *generator) emitLoop(s scope) {
	header, latch, end := g.newLabel(), g.newLabel(), g.newLabel()
	s.exits = append(s.exits, latch, end)
	counter, predicate := fmt.Sprint("%n", s.depth-1), "%q"
	if s.divergent {
		counter, predicate = fmt.Sprint("%i", s.depth-1), "%c0"
		g.emit("and.b32 %s, %s, 3", counter, g.expandTemplate("$r"))
	} else {
		g.emit("%sshr.u32 %s, %%u0, 30", advanceUniformState, counter)
	}
	const decrementAndBranch = "sub.s32 %[1]s, %[1]s, 1; setp.%[3]s.s32 %[2]s, %[1]s, 0; @%[2]s bra %[4]s"
	testsAtStart := g.random.IntN(2) == 0
	if g.emitLabel(header); testsAtStart {
		g.emit(decrementAndBranch, counter, predicate, "lt", end)
	}
	g.emitStatements(s)
	if g.emitLabel(latch); testsAtStart {
		g.emit("bra %s", header)
	} else {
		g.emit(decrementAndBranch, counter, predicate, "ge", header)
	}
	g.emitLabel(end)
}
