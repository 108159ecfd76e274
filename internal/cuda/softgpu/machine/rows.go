package machine

import "github.com/glcuda/glcuda/internal/cuda/softgpu/alu"

// lifetime is the range of steps over which a value must keep its row.
type lifetime struct {
	first, last int
	used        bool
	defined     bool // the first step only writes it
}

// allocateRows assigns each value a row. Values whose lifetimes are disjoint share one,
// so that a kernel with thousands of registers uses a few dozen rows, which stay in the cache.
func (c *compiler) allocateRows() {
	lifetimes := c.computeLifetimes()
	rows := make([]alu.Value, c.valueCount)
	for i := range c.presets {
		p := &c.presets[i]
		lifetimes[p.row].used = false
		rows[p.row], p.row = alu.Value(i), alu.Value(i)
	}
	c.rows = len(c.presets)
	c.assignSharedRows(lifetimes, rows)
	for _, s := range c.steps {
		for _, values := range [][]alu.Value{s.in, s.out} {
			for i, v := range values {
				values[i] = rows[v]
			}
		}
	}
}

func (c *compiler) assignSharedRows(lifetimes []lifetime, rows []alu.Value) {
	// The values that start and end at each step, as linked lists. Values count from 1 in them.
	starting, ending := make([]alu.Value, len(c.steps)), make([]alu.Value, len(c.steps))
	nextStarting, nextEnding := make([]alu.Value, len(rows)), make([]alu.Value, len(rows))
	for v, interval := range lifetimes {
		if interval.used {
			nextStarting[v], starting[interval.first] = starting[interval.first], alu.Value(v+1)
			nextEnding[v], ending[interval.last] = ending[interval.last], alu.Value(v+1)
		}
	}
	var free []alu.Value
	for i := range c.steps {
		for v := starting[i]; v != 0; v = nextStarting[v-1] {
			if len(free) == 0 {
				free = append(free, alu.Value(c.rows))
				c.rows++
			}
			rows[v-1], free = free[len(free)-1], free[:len(free)-1]
		}
		for v := ending[i]; v != 0; v = nextEnding[v-1] {
			free = append(free, rows[v-1])
		}
	}
}

func (c *compiler) computeLifetimes() []lifetime {
	lifetimes := make([]lifetime, c.valueCount)
	recordUse := func(values []alu.Value, stepIndex int, written bool) {
		for _, v := range values {
			if !lifetimes[v].used {
				lifetimes[v] = lifetime{first: stepIndex, used: true, defined: written}
			}
			lifetimes[v].last = stepIndex
		}
	}
	joins := make([]int, len(c.steps)) // the number of branch targets at or before each step
	loopStart, loopEnd := make([]int, len(c.steps)), make([]int, len(c.steps))
	for i, s := range c.steps {
		recordUse(s.in, i, false)
		recordUse(s.out, i, true)
		if loopEnd[i] = i; s.kind == branch {
			joins[s.target] = 1
			loopEnd[s.target] = max(loopEnd[s.target], i)
		}
	}
	// Loops that overlap count as one.
	for i := 1; i < len(joins); i++ {
		joins[i] += joins[i-1]
		if loopStart[i] = i; loopEnd[i-1] >= i {
			loopStart[i], loopEnd[i] = loopStart[i-1], max(loopEnd[i], loopEnd[i-1])
		}
	}
	for i := len(joins) - 2; i >= 0; i-- {
		if loopStart[i] == loopStart[i+1] {
			loopEnd[i] = loopEnd[i+1]
		}
	}
	// A value may be live across loop iterations unless every path to its uses passes through its first write.
	for v, interval := range lifetimes {
		if !interval.defined || joins[interval.first] != joins[interval.last] {
			lifetimes[v].first, lifetimes[v].last = loopStart[interval.first], loopEnd[interval.last]
		}
	}
	return lifetimes
}
