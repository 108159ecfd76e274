package machine

import (
	"fmt"
	"math"
	"slices"

	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/cuda/softgpu/alu"
)

// block is the state of one worker, which runs a launch's blocks one after another.
//
// Divergent threads form groups. The group with the lowest step index runs until it reaches
// the step of another, and the two reconverge.
type block struct {
	*Machine
	start func() // run, bound once so that a launch allocates nothing

	blockIndex    [3]uint32
	registers     []uint64
	stride        int // between rows
	shared, local []byte

	all, alive, active   threadSet
	spans                []span // of active
	ready, blocked       queue
	step                 *step
	in, out              [][]uint64          // the step's rows, sliced to the current span
	offsets              [maxThreads]int     // the memory offset of each thread of a span
	exchanged            [4][warpSize]uint64 // a warp's results, buffered because they may alias its sources
	cost, iterationCount uint64
	err                  *driver.Error
}

const (
	// stepCost is the fixed cost of a step, in thread-steps.
	stepCost = 16
	// iterationsPerTimeSlice is the number of backward branches after which a group yields, so that spin locks make progress.
	iterationsPerTimeSlice = 256
)

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

func fill[T any](s []T, value T) {
	const prefixLength = 16
	for i := range min(len(s), prefixLength) {
		s[i] = value
	}
	for n := prefixLength; n < len(s); n *= 2 {
		copy(s[n:], s[:n])
	}
}

// poisonWord is a large number, in every numeric type.
const poisonWord = 0x7b7b7b7b7b7b7b7b

// Poison fills newly allocated memory with a conspicuous pattern, since its contents are undefined on a GPU.
func Poison(memory []byte) { fill(memory, poisonWord&0xff) }

// prepareLaunch initializes the state that is common to all blocks of a launch.
func (b *block) prepareLaunch() {
	k := b.kernel
	b.stride = b.threads + 8 // so that rows do not compete for the same cache sets
	b.registers = resize(b.registers, k.rows*b.stride)
	b.shared = resize(b.shared, k.sharedBytes+int(b.launch.SharedBytes))
	b.local = resize(b.local, k.localBytes*b.threads)
	b.all, b.err = threadSet{}, nil
	for t := range b.threads {
		b.all[t/warpSize] |= 1 << (t % warpSize)
	}
	for _, p := range k.presets {
		switch row := b.row(p.row); {
		case p.special == nil:
			fill(row, p.bits)
		case p.special.perThreadValue != nil:
			for t := range row {
				row[t] = uint64(p.special.perThreadValue(b, t))
			}
		}
	}
}

func (b *block) row(v alu.Value) []uint64 { return b.registers[int(v)*b.stride:][:b.threads] }

// selectSpan points in and out at a span of the current step's rows.
func (b *block) selectSpan(s span) {
	in, out := b.in[:len(b.step.in)], b.out[:len(b.step.out)]
	for i, v := range b.step.in {
		in[i] = b.registers[int(v)*b.stride+s.start : int(v)*b.stride+s.end]
	}
	for i, v := range b.step.out {
		out[i] = b.registers[int(v)*b.stride+s.start : int(v)*b.stride+s.end]
	}
	b.in, b.out = in, out
}

func (b *block) raiseFault(thread int, result driver.Result, format string, args ...any) {
	if b.err != nil {
		return
	}
	t := splitIndex(uint64(thread), b.launch.Block)
	b.err = &driver.Error{Result: result, Detail: fmt.Sprintf("kernel %s, PTX line %d, block (%d,%d,%d), thread (%d,%d,%d): %s",
		b.kernel.name, b.step.line, b.blockIndex[0], b.blockIndex[1], b.blockIndex[2], t[0], t[1], t[2], fmt.Sprintf(format, args...))}
}

// runBlock runs one block to its end or its first fault.
func (b *block) runBlock(index uint64) {
	b.blockIndex = splitIndex(index, b.launch.Grid)
	for _, p := range b.kernel.presets {
		if p.special != nil && p.special.perBlockValue != nil {
			fill(b.row(p.row), uint64(p.special.perBlockValue(b)))
		}
	}
	Poison(b.shared)
	Poison(b.local)
	b.alive, b.cost, b.iterationCount = b.all, 0, 0
	b.ready, b.blocked = append(b.ready[:0], group{0, b.all}), b.blocked[:0]
	for len(b.ready) > 0 {
		before := b.cost
		for len(b.ready) > 0 {
			if b.runGroup(b.ready.pop()); b.err != nil || b.faulted.Load() < index {
				return
			}
		}
		if b.cost == before {
			b.reportDeadlock()
			return
		}
		b.ready, b.blocked = b.blocked, b.ready
	}
}

func (b *block) reportDeadlock() {
	g := b.blocked.pop()
	missing := b.all
	missing.remove(&g.threads)
	t := splitIndex(uint64(missing.first()), b.launch.Block)
	b.step = &b.kernel.steps[g.next]
	b.raiseFault(g.threads.first(), driver.LaunchFailed,
		"divergent barrier: the thread waits for threads that never arrive; thread (%d,%d,%d) has exited or waits elsewhere", t[0], t[1], t[2])
}

// runGroup runs a group until it exits, diverges, blocks or reaches the step of the next group.
func (b *block) runGroup(g group) {
	b.active = g.threads
	b.spans = b.active.appendSpans(b.spans[:0])
	cost := uint64(stepCost)
	for _, s := range b.spans {
		cost += uint64(s.end - s.start)
	}
	next, stop := g.next, math.MaxInt
	if len(b.ready) > 0 {
		stop = b.ready[len(b.ready)-1].next
	}
	for more := true; next < stop; {
		s := &b.kernel.steps[next]
		b.step = s
		switch next++; s.kind {
		case compute:
			for _, threads := range b.spans {
				b.selectSpan(threads)
				s.compute(b.out[0], b.in)
			}
		case access:
			for _, threads := range b.spans {
				b.selectSpan(threads)
				s.access(b, threads.start)
			}
		case branch:
			next, more = b.runBranch(next)
		case exit:
			b.alive.remove(&b.active)
			more = false
		case collective:
			b.selectSpan(span{0, b.threads})
			waiting := s.gather(b)
			if more = waiting.empty(); !more {
				b.blocked.push(next-1, &waiting)
				if b.active.remove(&waiting); b.active.empty() {
					return
				}
				b.ready.push(next, &b.active)
			}
		}
		if b.cost += cost; !more || b.err != nil {
			return
		}
	}
	b.ready.push(next, &b.active)
}

// runBranch returns the step at which all active threads continue. If they diverge or yield, it queues them instead.
func (b *block) runBranch(following int) (next int, converged bool) {
	s, taken := b.step, b.active
	if len(s.in) > 0 {
		b.filterThreads(&taken, b.row(s.in[0]), s.negated)
	}
	if taken.empty() {
		return following, true
	}
	destination := &b.ready
	if s.target < following {
		if b.cost > b.workLimit {
			b.raiseFault(taken.first(), driver.LaunchTimeout, "endless loop: the block has run over %d thread-steps", b.workLimit)
		}
		if b.iterationCount++; b.iterationCount%iterationsPerTimeSlice == 0 {
			destination = &b.blocked
		}
	}
	if taken == b.active && destination == &b.ready {
		return s.target, true
	}
	destination.push(s.target, &taken)
	if b.active.remove(&taken); !b.active.empty() {
		b.ready.push(following, &b.active)
	}
	return 0, false
}

// filterThreads keeps the threads whose predicate is true, or with negated false.
func (b *block) filterThreads(threads *threadSet, predicate []uint64, negated bool) {
	for warp := 0; warp*warpSize < len(predicate); warp++ {
		if threads[warp] == 0 {
			continue
		}
		var trueLanes uint32
		for _, p := range slices.Backward(predicate[warp*warpSize : min((warp+1)*warpSize, len(predicate))]) {
			trueLanes = trueLanes<<1 | uint32(p&1)
		}
		if negated {
			trueLanes = ^trueLanes
		}
		threads[warp] &= trueLanes
	}
}
