package alu

import "github.com/glcuda/glcuda/internal/compiler/ir"

// relation is the set of orderings for which a comparison is true.
type relation uint64

const (
	less relation = 1 << iota
	equal
	greater
	unordered
)

var relations = map[string]relation{
	"eq": equal, "ne": less | greater, "lt": less, "le": less | equal, "gt": greater, "ge": greater | equal,
	"lo": less, "ls": less | equal, "hi": greater, "hs": greater | equal,
	"equ": unordered | equal, "neu": unordered | less | greater, "ltu": unordered | less, "leu": unordered | less | equal,
	"gtu": unordered | greater, "geu": unordered | greater | equal, "num": less | equal | greater, "nan": unordered,
}

func (l *lowerer) takeRelation() relation {
	r := takeTableEntry(&l.Modifiers, relations)
	if r == 0 {
		l.reject()
	}
	return r
}

func evaluateRelation[T integer](r relation, a, b T) uint64 {
	return uint64(r) >> ((boolToBit(a >= b) + boolToBit(a > b)) & 3) & 1
}

//go:noinline
func compareIntegers[T integer](r relation) Func {
	return func(out []uint64, in [][]uint64) {
		forEach2(out, in, func(a, b uint64) uint64 { return evaluateRelation(r, T(a), T(b)) })
	}
}

func (l *lowerer) compareFloats(t ir.Type, r relation, a, b Value) Value {
	// Indexed by (a <= b) + 2·(a >= b).
	table := boolToBit(r&unordered != 0) | boolToBit(r&less != 0)<<1 | boolToBit(r&greater != 0)<<2 | boolToBit(r&equal != 0)<<3
	if t == ir.F32 {
		return l.Apply(func(out []uint64, in [][]uint64) {
			forEach2(out, in, func(a, b uint64) uint64 {
				return table >> ((boolToBit(f32(a) <= f32(b)) + 2*boolToBit(f32(a) >= f32(b))) & 3) & 1
			})
		}, a, b)
	}
	return l.Apply(func(out []uint64, in [][]uint64) {
		forEach2(out, in, func(a, b uint64) uint64 {
			return table >> ((boolToBit(f64(a) <= f64(b)) + 2*boolToBit(f64(a) >= f64(b))) & 3) & 1
		})
	}, l.widen(t, a), l.widen(t, b))
}

// lowerComparison returns a predicate, or for packed halves one in each half.
func (l *lowerer) lowerComparison(t ir.Type) Value {
	r := l.takeRelation()
	if t.Kind == ir.Float {
		flush := l.Has("ftz")
		return l.mapHalves(t, 2, func(t ir.Type, v []Value) Value {
			return l.compareFloats(t, r, l.flushSubnormals(t, flush, v[0]), l.flushSubnormals(t, flush, v[1]))
		})
	}
	if t.Kind == ir.Bits {
		t.Kind = ir.Unsigned
	}
	funcs, found := funcsByType[t]
	if !found {
		return l.reject()
	}
	return l.Apply(funcs.compare(r), l.takeSources(2)...)
}

// takeCombiner takes the optional .and, .or or .xor with a third source.
func (l *lowerer) takeCombiner() func(Value) Value {
	f := takeTableEntry(&l.Modifiers, logicFuncs)
	return func(v Value) Value {
		if f == nil {
			return v
		}
		return l.Apply(f, v, l.takeSource(2))
	}
}

func (l *lowerer) lowerSetp(t ir.Type) Value {
	result, combine := l.lowerComparison(t), l.takeCombiner()
	l.second = func() Value {
		if t.Packed {
			return combine(Unpack(l, 16, result, 1))
		}
		return combine(l.Apply(Not, result))
	}
	return combine(result)
}

func (l *lowerer) lowerSet(to, from ir.Type) Value {
	result, combine := l.lowerComparison(from), l.takeCombiner()
	trueBits := ^uint64(0)
	if to.Kind == ir.Float {
		trueBits = oneBits(to)
	}
	half := func(index int) Value {
		return l.Apply(selectByPredicate, l.Constant(trueBits), l.Constant(0), combine(Unpack(l, 16, result, index)))
	}
	if from.Packed {
		return Pack(l, 16, half(0), half(1))
	}
	return half(0)
}
