package machine

import (
	"math"
	"math/bits"

	"github.com/glcuda/glcuda/internal/compiler/ir"
	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/cuda/softgpu/alu"
)

// exchange computes the results of some lanes of the warp that starts at the thread base, into b.exchanged.
// Members are all the lanes that participate.
type exchange func(b *block, base int, lanes, members uint32)

// makeLaneExchange makes an exchange from the function that returns one lane's result and predicate.
func makeLaneExchange(f func(b *block, base, lane int, members uint32) (uint64, bool)) exchange {
	return func(b *block, base int, lanes, members uint32) {
		for ; lanes != 0; lanes &= lanes - 1 {
			lane := bits.TrailingZeros32(lanes)
			result, predicate := f(b, base, lane, members)
			b.exchanged[0][lane], b.exchanged[1][lane] = result, boolToBit(predicate)
		}
	}
}

func (c *compiler) lowerWarpOperation(in *ir.Instruction) {
	sync, t := c.modifiers.Has("sync"), c.modifiers.TakeType()
	var f exchange
	arity := 1
	switch in.Op {
	case ir.OpShfl:
		f, arity = makeShuffle(c.modifiers.Take("up", "down", "bfly", "idx")), 3
	case ir.OpVote:
		f = makeVote(c.modifiers.Take("all", "any", "uni", "ballot"))
	case ir.OpMatch:
		f = makeMatch(c.modifiers.Take("any", "all"), t)
	case ir.OpRedux:
		combine, _ := c.takeAtomicOperation(t, ir.Generic)
		f = makeReduction(combine)
	default:
		f, arity = makeLaneExchange(func(_ *block, _, _ int, members uint32) (uint64, bool) { return uint64(members), false }), 0
	}
	if c.require(f != nil && len(in.Sources) == arity+int(boolToBit(sync)) && len(in.Results) >= 1 && len(in.Results) <= 2) {
		c.emitWarpCollective(f, sync, c.lowerResults(in.Results), c.lowerSources(in.Sources))
	}
}

// emitWarpCollective emits an exchange. With sync, the last source is the mask of the lanes to wait for.
func (c *compiler) emitWarpCollective(f exchange, sync bool, out, in []alu.Value) {
	c.emit(step{kind: collective, out: out, in: in, gather: func(b *block) (waiting threadSet) {
		for warp, active := range b.active[:(b.threads+warpSize-1)/warpSize] {
			waiting[warp] = b.exchangeInWarp(f, sync, warp*warpSize, active)
		}
		return waiting
	}})
}

// exchangeInWarp runs an exchange for the active lanes whose members have all arrived, and returns the others.
func (b *block) exchangeInWarp(f exchange, sync bool, base int, active uint32) (waiting uint32) {
	for rest := active; rest != 0; {
		lanes, members := rest, active
		if sync {
			masks := b.in[len(b.in)-1][base:]
			mask := masks[bits.TrailingZeros32(rest)]
			lanes, members = findMatchingLanes(masks, rest, mask, math.MaxUint32), uint32(mask)&b.alive[base/warpSize]
		}
		switch rest &^= lanes; {
		case lanes&^members != 0:
			b.raiseFault(base+bits.TrailingZeros32(lanes&^members), driver.IllegalInstruction, "the thread is not in its own member mask %#x", members)
		case members&^active != 0:
			waiting |= lanes
		default:
			f(b, base, lanes, members)
		}
	}
	for k, row := range b.out {
		if active&^waiting == math.MaxUint32 {
			copy(row[base:], b.exchanged[k][:])
			continue
		}
		for lanes := active &^ waiting; lanes != 0; lanes &= lanes - 1 {
			row[base+bits.TrailingZeros32(lanes)] = b.exchanged[k][bits.TrailingZeros32(lanes)]
		}
	}
	return waiting
}

func makeShuffle(mode string) exchange {
	if mode == "" {
		return nil
	}
	up, down, butterfly := mode == "up", mode == "down", mode == "bfly"
	return func(b *block, base int, lanes, members uint32) {
		values, distances, controls := b.in[0][base:], b.in[1][base:], b.in[2][base:]
		for lane := range min(warpSize, len(values)) {
			if lanes>>lane&1 == 0 {
				continue
			}
			distance, segmentMask := int(distances[lane]%warpSize), int(controls[lane]>>8%warpSize)
			from, limit := lane&segmentMask|distance&^segmentMask, lane&segmentMask|int(controls[lane]%warpSize)&^segmentMask
			switch {
			case up:
				from = lane - distance
			case down:
				from = lane + distance
			case butterfly:
				from = lane ^ distance
			}
			inRange := from == limit || (from > limit) == up
			if !inRange {
				from = lane
			}
			b.exchanged[0][lane], b.exchanged[1][lane] = poisonWord, boolToBit(inRange) // PTX leaves an inactive lane's value undefined
			if members>>(from&31)&1 != 0 {
				b.exchanged[0][lane] = values[from]
			}
		}
	}
}

// findMatchingLanes returns the members whose entry in a warp's row equals a value, in the bits of a mask.
func findMatchingLanes(row []uint64, members uint32, value, mask uint64) uint32 {
	for lane, entry := range row[:min(warpSize, len(row))] {
		if (entry^value)&mask != 0 {
			members &^= 1 << lane
		}
	}
	return members
}

func makeVote(mode string) exchange {
	if mode == "" {
		return nil
	}
	return makeLaneExchange(func(b *block, base, _ int, members uint32) (uint64, bool) {
		ballot := findMatchingLanes(b.in[0][base:], members, 1, 1)
		switch mode {
		case "all":
			return boolToBit(ballot == members), false
		case "any":
			return boolToBit(ballot != 0), false
		case "uni":
			return boolToBit(ballot == 0 || ballot == members), false
		}
		return uint64(ballot), false
	})
}

func makeMatch(mode string, t ir.Type) exchange {
	if mode == "" {
		return nil
	}
	return makeLaneExchange(func(b *block, base, lane int, members uint32) (uint64, bool) {
		same := findMatchingLanes(b.in[0][base:], members, b.in[0][base+lane], 1<<t.Width-1)
		if mode == "all" && same != members {
			return 0, false
		}
		return uint64(same), true
	})
}

func makeReduction(combine atomicOperation) exchange {
	return makeLaneExchange(func(b *block, base, lane int, members uint32) (uint64, bool) {
		total := b.in[0][base+lane]
		for others := members &^ (1 << lane); others != 0; others &= others - 1 {
			total = combine(total, b.in[0][base+bits.TrailingZeros32(others)], 0)
		}
		return total, false
	})
}

func (c *compiler) lowerBarrier(in *ir.Instruction) {
	c.modifiers.Has("cta")
	c.modifiers.Has("aligned")
	switch {
	case c.modifiers.Has("warp"):
		if c.require(c.modifiers.Has("sync") && len(in.Sources) == 1) {
			c.emitWarpCollective(func(*block, int, uint32, uint32) {}, true, nil, c.lowerSources(in.Sources))
		}
	case c.modifiers.Has("sync"):
		c.require(len(in.Sources) == 1)
		c.emitBlockBarrier(func(*block) {}, nil, nil)
	case c.require(c.modifiers.Has("red") && len(in.Sources) == 2):
		mode := c.modifiers.Take("popc", "and", "or")
		c.require(mode != "" && c.modifiers.TakeType().Kind != ir.None)
		c.emitBlockBarrier(func(b *block) {
			var count uint64
			for _, predicate := range b.in[0] {
				count += predicate & 1
			}
			switch mode {
			case "and":
				count = boolToBit(count == uint64(b.threads))
			case "or":
				count = boolToBit(count > 0)
			}
			fill(b.out[0], count)
		}, []alu.Value{c.lowerSingleResult(in)}, c.lowerSources(in.Sources[1:]))
	}
}

// emitBlockBarrier emits a step that runs once every thread of the block has reached it.
func (c *compiler) emitBlockBarrier(f func(*block), out, in []alu.Value) {
	c.emit(step{kind: collective, out: out, in: in, gather: func(b *block) threadSet {
		if b.active != b.all {
			return b.active
		}
		f(b)
		return threadSet{}
	}})
}
