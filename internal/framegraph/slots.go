package framegraph

import (
	"slices"

	"github.com/glcuda/glcuda/internal/compiler/link"
)

// Slot is the memory of one image or buffer. Resources whose lifetimes do not overlap share a slot.
type Slot struct {
	Resource
	// ID is the first resource in the slot.
	ID ID
	// Pass is the first pass that needs the slot.
	Pass int
	// DecodedByHardware is set if any pass reads the slot through the texture unit's sRGB decoding.
	DecodedByHardware bool
	// Exact is set if a pass sees the memory's size. Other slots may be larger than the images that they hold.
	Exact bool
}

// Fits reports whether the plan can run with these sizes: resources that share an Exact slot must have equal ones.
func (p *Plan) Fits(extents []Extent) bool {
	for id, slot := range p.SlotOf {
		if slot >= 0 && p.Slots[slot].Exact && extents[id] != extents[p.Slots[slot].ID] {
			return false
		}
	}
	return true
}

// AppendSlotShapes appends the smallest shape of each slot that holds all of its resources.
func (p *Plan) AppendSlotShapes(shapes []Shape, extents []Extent) []Shape {
	first := len(shapes)
	for i := range p.Slots {
		shapes = append(shapes, Shape{Format: p.Slots[i].Format, Bytes: p.Slots[i].Bytes})
	}
	for id, slot := range p.SlotOf {
		if slot >= 0 {
			shape := &shapes[first+slot]
			shape.Width, shape.Height = max(shape.Width, extents[id].Width), max(shape.Height, extents[id].Height)
		}
	}
	return shapes
}

// markExactSlots finds the slots that Go code sees, or that PTX of the first header filters without clamping.
func (p *Plan) markExactSlots() {
	for i := range p.Passes {
		pass := &p.Passes[i]
		if pass.Kind == Call || pass.Kind == GLPass {
			for _, id := range pass.IDs {
				p.Slots[p.SlotOf[id]].Exact = true
			}
		}
		for _, port := range slices.Concat(pass.Inputs, pass.Outputs) {
			for _, step := range port.Steps {
				p.markUnclampedInputs(pass, step.Function, step.Inputs)
			}
		}
		if pass.Kind == Kernel {
			var inputs []int
			for _, port := range pass.Inputs {
				inputs = append(inputs, port.Resource)
			}
			p.markUnclampedInputs(pass, pass.Kernel, inputs)
		}
	}
}

func (p *Plan) markUnclampedInputs(pass *Pass, function *link.Function, inputs []int) {
	signature, _ := function.Signature()
	for i, resource := range inputs {
		if signature.SampledUnchecked[i] {
			p.Slots[p.SlotOf[pass.IDs[resource]]].Exact = true
		}
	}
}

// canRunInPlace reports whether a pass maps each pixel of a transient image to the same pixel of an
// image of equal shape, and reads that input nowhere else.
func (p *Plan) canRunInPlace(pass *Pass) bool {
	if pass.Kind != Kernel || pass.Node >= 0 {
		return false
	}
	input, output := pass.Inputs[0], pass.Outputs[0]
	for _, step := range slices.Concat(input.Steps, output.Steps) {
		if slices.Contains(step.Inputs, input.Resource) {
			return false
		}
	}
	source := p.Resources[pass.IDs[input.Resource]]
	return source.Role == Transient && source == p.Resources[pass.IDs[output.Resource]]
}

// assignSlots gives each resource a slot, and reuses a slot after the last pass that touches its resource.
func (p *Plan) assignSlots(extents []Extent) {
	defer p.markExactSlots()
	lastUse := make([]int, len(p.Resources))
	for i := range p.Passes {
		for _, id := range p.Passes[i].IDs {
			lastUse[id] = i
		}
	}
	p.SlotOf = slices.Repeat([]int{-1}, len(p.Resources))
	var busyUntil []int
	assign := func(id ID, pass int) {
		r := p.Resources[id]
		for slot := range p.Slots {
			if (r.Role == Transient || r.Role == Shared) && p.Slots[slot].Resource == r && extents[p.Slots[slot].ID] == extents[id] && busyUntil[slot] < pass {
				p.SlotOf[id], busyUntil[slot] = slot, lastUse[id]
				return
			}
		}
		p.SlotOf[id] = len(p.Slots)
		p.Slots, busyUntil = append(p.Slots, Slot{Resource: r, ID: id, Pass: pass, Exact: r.Role.IsExternal()}), append(busyUntil, lastUse[id])
	}
	for i := range p.Passes {
		pass := &p.Passes[i]
		if p.canRunInPlace(pass) && lastUse[pass.IDs[pass.Inputs[0].Resource]] == i {
			slot, output := p.SlotAt(pass, pass.Inputs[0]), pass.IDs[pass.Outputs[0].Resource]
			p.SlotOf[output], busyUntil[slot] = slot, lastUse[output]
		}
		for index, id := range pass.IDs {
			if p.SlotOf[id] < 0 {
				assign(id, i)
			}
			if pass.Resources[index].SRGB {
				p.Slots[p.SlotOf[id]].DecodedByHardware = true
			}
		}
	}
	// A history needs both of its images even in a frame that does not read Previous, and the two swap.
	for id, r := range p.Resources {
		if p.SlotOf[id] < 0 && (r.Role == Previous || r.Role == Next) {
			assign(ID(id), 0)
		}
	}
}
