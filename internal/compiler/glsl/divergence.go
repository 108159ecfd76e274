package glsl

import "slices"

// findDivergentLoops returns the loops that the threads of a workgroup can leave in different iterations,
// and marks the variables that can differ between them.
func findDivergentLoops(body *block) map[*statement]bool {
	analysis := divergence{loops: map[*statement]bool{}, changed: true}
	for analysis.changed {
		analysis.changed = false
		analysis.markDivergence(body, false, nil)
	}
	return analysis.loops
}

// divergence is the state of findDivergentLoops.
type divergence struct {
	loops   map[*statement]bool
	changed bool
}

func (v value) isDivergent() bool {
	return v.varying || v.accessesMemory || slices.ContainsFunc(v.uses, func(used *variable) bool { return used.divergent })
}

// markDivergence makes one pass over b. conditional is true if only some threads execute b, and loop encloses it.
func (d *divergence) markDivergence(b *block, conditional bool, loop *statement) {
	for _, s := range b.statements {
		switch {
		case s.kind == ifStatement:
			for _, arm := range s.listBlocks() {
				d.markDivergence(arm, conditional || s.value.isDivergent(), loop)
			}
		case s.kind == loopStatement:
			d.markDivergence(s.body, conditional || d.loops[s], s)
		case s.kind == breakStatement && conditional && !d.loops[loop]:
			d.loops[loop], d.changed = true, true
		case s.target != nil && !s.target.divergent && (conditional || s.value.isDivergent()):
			s.target.divergent, d.changed = true, true
		}
	}
}
