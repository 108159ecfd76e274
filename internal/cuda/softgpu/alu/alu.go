// Package alu lowers PTX's arithmetic instructions to loops over many threads.
//
// A register is a row with one uint64 for each thread. A narrower value occupies the low bits, and the
// bits above it are undefined: each loop truncates what it reads. A predicate is bit 0.
package alu

import "github.com/glcuda/glcuda/internal/compiler/ir"

// Func computes a row from rows of the same length. The result may be one of the sources.
type Func func(out []uint64, in [][]uint64)

// Value identifies a row.
type Value int32

// Program collects the steps of a kernel.
type Program interface {
	// Apply appends a step and returns its result.
	Apply(f Func, sources ...Value) Value
	// Constant returns a row that holds the same bits for every thread.
	Constant(bits uint64) Value
	// Carry returns the row of the carry flag.
	Carry() Value
	// Move appends a step that overwrites a row.
	Move(to, from Value)
}

// lowerer is the state of one call to Lower. Its methods set rejected for an unsupported form.
type lowerer struct {
	Program
	Modifiers
	op       ir.Op
	sources  []Value
	arity    int
	second   func() Value
	rejected bool
}

// Lower appends the steps of one instruction and returns its result, or the two results of "p|q".
// It reports false for an unknown instruction, modifier or number of sources.
func Lower(p Program, in *ir.Instruction, sources []Value) (first, second Value, ok bool) {
	l := &lowerer{Program: p, Modifiers: NewModifiers(in), op: in.Op, sources: sources}
	first = l.lowerInstruction()
	if in.ResultForm == ir.PairResult {
		if l.second == nil {
			return 0, 0, false
		}
		second = l.second()
	}
	return first, second, !l.rejected && l.Done() && l.arity == len(sources)
}

func (l *lowerer) lowerInstruction() Value {
	if l.op == ir.OpCvt && l.Has("pack") {
		return l.lowerConvertAndPack()
	}
	t := l.TakeType()
	switch {
	case t.Kind == ir.None:
		return l.reject()
	case l.op == ir.OpMov:
		return l.takeSource(0)
	case l.op == ir.OpSelp:
		return l.Apply(selectByPredicate, l.takeSources(3)...)
	case l.op == ir.OpCvt:
		return l.lowerConvert(t, l.TakeType())
	case l.op == ir.OpSetp:
		return l.lowerSetp(t)
	case l.op == ir.OpSet:
		return l.lowerSet(t, l.TakeType())
	case t.Kind == ir.Float:
		return l.lowerFloat(t)
	case t.Kind == ir.Bits || t.Kind == ir.Predicate:
		return l.lowerBitwise(t)
	}
	return l.lowerInteger(t)
}

func (l *lowerer) reject() Value {
	l.rejected = true
	return l.Constant(0)
}

func (l *lowerer) takeSource(i int) Value {
	if i >= len(l.sources) {
		return l.reject()
	}
	l.arity = max(l.arity, i+1)
	return l.sources[i]
}

func (l *lowerer) takeSources(n int) []Value {
	values := make([]Value, n)
	for i := range values {
		values[i] = l.takeSource(i)
	}
	return values
}

// applyWithConstant applies f to a row and a constant.
func (l *lowerer) applyWithConstant(f Func, v Value, bits uint64) Value {
	return l.Apply(f, v, l.Constant(bits))
}

// The forEach functions are small enough that the compiler inlines them, and f into their loop.

func forEach1(out []uint64, in [][]uint64, f func(a uint64) uint64) {
	for i, a := range in[0][:len(out)] {
		out[i] = f(a)
	}
}

func forEach2(out []uint64, in [][]uint64, f func(a, b uint64) uint64) {
	b := in[1][:len(out)]
	for i, a := range in[0][:len(out)] {
		out[i] = f(a, b[i])
	}
}

func forEach3(out []uint64, in [][]uint64, f func(a, b, c uint64) uint64) {
	b, c := in[1][:len(out)], in[2][:len(out)]
	for i, a := range in[0][:len(out)] {
		out[i] = f(a, b[i], c[i])
	}
}

// The make functions are more concise, but cost an indirect call for each thread.

func makeUnaryFunc(f func(a uint64) uint64) Func {
	return func(out []uint64, in [][]uint64) { forEach1(out, in, f) }
}

func makeBinaryFunc(f func(a, b uint64) uint64) Func {
	return func(out []uint64, in [][]uint64) { forEach2(out, in, f) }
}

func makeTernaryFunc(f func(a, b, c uint64) uint64) Func {
	return func(out []uint64, in [][]uint64) { forEach3(out, in, f) }
}

func boolToBit(condition bool) uint64 {
	if condition {
		return 1
	}
	return 0
}

// Copy is the Func that returns its source.
func Copy(out []uint64, in [][]uint64) { copy(out, in[0]) }

func selectByPredicate(out []uint64, in [][]uint64) {
	forEach3(out, in, func(a, b, c uint64) uint64 { return b ^ (a^b)&-(c&1) })
}
