package glsl

import (
	"slices"

	"github.com/glcuda/glcuda/internal/compiler/ir"
)

// provenance describes the addresses that a register or a region's memory can hold. GLSL has no pointers,
// so each access must resolve to a known set of regions.
type provenance struct {
	regions []*region
	// uncertain is set if the value can also be something else, such as a device pointer that the host passed.
	uncertain bool
}

// pointerAnalysis is a points-to analysis that is flow-sensitive only within a basic block.
type pointerAnalysis struct {
	*translator
	pointers []provenance // of all definitions of a register, by Register.Index
	// latest has the provenance of the registers that the current block has defined so far.
	latest map[*ir.Register]provenance
	// findsUncertainty selects the second phase, which needs the final sets of regions to tell pointers from offsets.
	findsUncertainty bool
	changed          bool
}

func (t *translator) analyzePointers() {
	t.addresses = map[*ir.Instruction]provenance{}
	a := pointerAnalysis{translator: t, pointers: make([]provenance, len(t.registers))}
	for _, a.findsUncertainty = range []bool{false, true} {
		for a.changed = true; a.changed; {
			a.changed = false
			for _, b := range t.kernel.ReversePostorder {
				a.latest = map[*ir.Register]provenance{}
				for _, in := range b.Instructions {
					a.propagate(in)
				}
			}
		}
	}
	for in := range t.allInstructions {
		if in.Address == nil || len(in.Types) == 0 {
			continue
		}
		for _, r := range t.findRegions(in) {
			r.written = r.written || in.Op == ir.OpSt || in.Op == ir.OpAtom || in.Op == ir.OpRed
			r.volatile = r.volatile || slices.ContainsFunc(in.Modifiers, func(m string) bool { return slices.Contains(volatileModifiers, m) })
			r.elementBytes = min(r.elementBytes, max(countAccessBytes(in), wordBytes))
		}
	}
}

func (a *pointerAnalysis) findProvenance(o ir.Operand) provenance {
	switch o.Kind {
	case ir.RegisterOperand:
		if p, isDefined := a.latest[o.Register]; isDefined {
			return p
		}
		return a.pointers[o.Register.Index]
	case ir.VariableOperand:
		if r := a.regionOf[o.Variable]; r != nil {
			return provenance{regions: []*region{r}}
		}
	}
	return provenance{uncertain: o.Kind != ir.ImmediateOperand} // a constant can only be null
}

// findRegions returns the regions in the state space of in that its address can refer to.
func (t *translator) findRegions(in *ir.Instruction) []*region {
	return slices.DeleteFunc(slices.Clone(t.addresses[in].regions), func(r *region) bool {
		return in.Space != ir.Generic && in.Space != r.space
	})
}

func unite(p, q provenance) provenance {
	for _, r := range q.regions {
		if !slices.Contains(p.regions, r) {
			p.regions = append(slices.Clip(p.regions), r)
		}
	}
	p.uncertain = p.uncertain || q.uncertain
	return p
}

// merge adds from to a state of the fixed-point iteration.
func (a *pointerAnalysis) merge(into *provenance, from provenance) {
	from.uncertain = from.uncertain && a.findsUncertainty
	united := unite(*into, from)
	a.changed = a.changed || len(united.regions) != len(into.regions) || united.uncertain != into.uncertain
	*into = united
}

func (a *pointerAnalysis) propagate(in *ir.Instruction) {
	if in.Address != nil {
		a.addresses[in] = a.findProvenance(in.Address.Base)
	}
	computed := a.computeProvenance(in)
	for _, result := range in.Results {
		if result.Kind != ir.RegisterOperand || result.Register.Type == ir.Pred {
			continue
		}
		a.merge(&a.pointers[result.Register.Index], computed)
		if in.Guard.Kind == ir.NoOperand {
			a.latest[result.Register] = computed
		} else {
			a.latest[result.Register] = unite(a.findProvenance(result), computed)
		}
	}
}

// computeProvenance returns the provenance of the results of in. For a store, it updates the regions' contents.
func (a *pointerAnalysis) computeProvenance(in *ir.Instruction) (result provenance) {
	sourceRange := func(first, end int) []ir.Operand {
		return in.Sources[min(first, len(in.Sources)):min(end, len(in.Sources))]
	}
	uniteSources := func(count int) (united provenance) {
		for _, source := range sourceRange(0, count) {
			for _, element := range source.Flatten() {
				united = unite(united, a.findProvenance(element))
			}
		}
		return united
	}
	// Only a 64-bit access can load or store a generic address.
	accessesPointers := in.Address != nil && len(in.Types) > 0 && in.Types[0].Width == 64
	switch in.Op {
	case ir.OpLd, ir.OpSt:
		if !accessesPointers {
			break
		}
		for _, r := range a.findRegions(in) {
			a.merge(&r.contents, uniteSources(1))
			result = unite(result, r.contents)
		}
		return result
	case ir.OpSelp, ir.OpMin, ir.OpMax:
		return uniteSources(2)
	case ir.OpMov, ir.OpCvta, ir.OpCvt:
		return uniteSources(1)
	case ir.OpAdd, ir.OpAnd, ir.OpOr:
		return a.offsetProvenance(in.Sources)
	case ir.OpSub:
		return a.offsetProvenance(sourceRange(0, 1))
	case ir.OpMad:
		return a.offsetProvenance(sourceRange(2, 3))
	}
	return provenance{uncertain: true}
}

// offsetProvenance returns the provenance of an address that is one of operands plus an offset.
func (a *pointerAnalysis) offsetProvenance(operands []ir.Operand) provenance {
	result := provenance{uncertain: true}
	for _, operand := range operands {
		p := a.findProvenance(operand)
		result.regions = unite(result, p).regions
		result.uncertain = result.uncertain && (p.uncertain || len(p.regions) == 0)
	}
	return result
}

// emitForEachRegion calls generate for each region that the current instruction's address can refer to.
// If there are several, the shader selects among them at run time. It returns the words that generate returned.
func (t *translator) emitForEachRegion(generate func(*region) []value) []value {
	in := t.instruction
	t.require(in.Address != nil)
	regions := t.findRegions(in)
	if len(regions) == 0 || t.addresses[in].uncertain {
		t.reject("the address does not come from a variable, or from a buffer or image of glcuda.cuh")
	}
	if len(regions) == 1 {
		return generate(regions[0])
	}
	address := append(slices.Clone(t.readWords(in.Address.Base)), uintLiteral(0))
	low, high := add(address[0].as(uintType), uintLiteral(uint32(in.Address.Offset))), address[1].as(uintType)
	var results []*variable
	for _, r := range regions {
		// Rounding removes the borrow of a base that lies before the region, which the offset then brings into it.
		isMatch := expr(boolType, "%s + (%s >> 31) == %s", high, address[0].as(uintType), uintLiteral(r.tag))
		if r.variable != nil {
			isMatch = and(isMatch, expr(boolType, "%s - %s < %s", low, uintLiteral(r.base), uintLiteral(uint32(r.variable.Size))))
		}
		if in.Space == ir.Shared { // the address may have only 32 bits
			isMatch = expr(boolType, "%s - %s < %s", low, uintLiteral(r.base), uintLiteral(uint32(r.variable.Size)))
		}
		t.emitIf(isMatch, func() {
			for i, word := range generate(r) {
				if i == len(results) {
					results = append(results, t.newMutable(uintType))
				}
				t.emit(newAssignment(results[i], word.as(uintType)))
			}
		})
	}
	words := make([]value, len(results))
	for i, result := range results {
		words[i] = result.value()
	}
	return words
}
