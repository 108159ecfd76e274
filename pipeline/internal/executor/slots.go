package executor

import (
	"errors"
	"math"
	"slices"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/framegraph"
	"github.com/glcuda/glcuda/pipeline/internal/backend"
)

const (
	// maxWaste is how many times the area of its image a slot may have.
	maxWaste = 4
	// runsBeforeShrinking is how long the sizes must be constant before slots shrink to fit.
	runsBeforeShrinking = 64
	// maxSpareSlots is the number of unused slots that a prepared view keeps.
	maxSpareSlots = 64
)

// slotTable is a view's memory. A slot may be larger than its images, so most changes of size allocate nothing.
type slotTable struct {
	slots    []slotMemory // follows slotPlan.Slots
	slotPlan *cachedPlan
	spare    []slotMemory // most recently used first
	// shapes is what each slot must hold in this frame.
	shapes, previousShapes []framegraph.Shape
	stableRuns             int
	headroom               headroom
	pool, assigned         []slotMemory // reused by assignSlots
	tableValues            []float32    // reused by updateTable
}

// headroom is the growth that a frame with rectangles reserves memory for.
type headroom struct {
	scale [2]float64 // zero without rectangles
	limit [2]int
}

type slotMemory struct {
	backend.Memory // with the storage's size
	resource       framegraph.Resource
	kind           backend.Kind
	owned, exact   bool
	tableKey       framegraph.TableKey // of a table's contents
}

// allocateSlots gives the current plan its memory.
func (v *view) allocateSlots() error {
	plan := v.current
	v.shapes, v.previousShapes = plan.AppendSlotShapes(v.previousShapes[:0], v.recorder.Extents), v.shapes
	if v.stableRuns++; !slices.Equal(v.shapes, v.previousShapes) {
		v.stableRuns = 0
	}
	fits := v.slotPlan == plan
	for i := 0; fits && i < len(v.slots); i++ {
		fits = isVisible(plan.Slots[i].Role) || v.canHold(&v.slots[i], i) || v.holdsData(&v.slots[i], i)
	}
	if !fits {
		if err := v.assignSlots(); err != nil {
			return err
		}
	}
	if len(v.recorder.Valid) > 0 {
		v.recorder.Valid = slices.DeleteFunc(v.recorder.Valid, func(p framegraph.Persistent) bool {
			slot := v.findSlot(p.Resource)
			return slot < 0 || v.getPersistent(slot) != p
		})
	}
	return v.updateTables()
}

func (v *view) getPersistent(slot int) framegraph.Persistent {
	s := &v.current.Slots[slot]
	return framegraph.Persistent{Resource: s.Resource, Extent: v.recorder.Extents[s.ID]}
}

// holdsData reports whether memory has a slot's table, or its valid history.
func (v *view) holdsData(memory *slotMemory, slot int) bool {
	s := &v.current.Slots[slot]
	return s.Role >= framegraph.Previous && memory.resource == s.Resource &&
		(s.Role == framegraph.Table && memory.kind == v.current.kind || slices.Contains(v.recorder.Valid, v.getPersistent(slot)))
}

// canHold reports whether memory is of a suitable size for a slot.
func (v *view) canHold(memory *slotMemory, slot int) bool {
	needed, s := v.shapes[slot], &v.current.Slots[slot]
	switch {
	case !memory.owned || memory.kind != v.current.kind || s.Role == framegraph.Table || memory.resource.Role == framegraph.Table:
		return false
	case memory.Shape == needed:
		return true
	// Go code or data may have left NaN in the memory, which a filter would spread from outside a smaller image.
	case s.Exact || memory.exact || memory.resource.Unclamped && !s.Unclamped:
		return false
	case !needed.IsImage() || memory.Format != needed.Format || memory.Width < needed.Width || memory.Height < needed.Height:
		return false
	}
	return v.chain.prepared || v.headroom != headroom{} || v.stableRuns < runsBeforeShrinking && getArea(memory.Shape) <= maxWaste*getArea(needed)
}

func getArea(shape framegraph.Shape) int { return shape.Width * shape.Height }

// assignSlots reuses the memory that fits. It frees the rest only after every
// allocation has succeeded, so that a failure leaves the previous size usable.
func (v *view) assignSlots() error {
	plan := v.current
	v.pool = append(append(v.pool[:0], v.slots...), v.spare...)
	v.assigned = slices.Grow(v.assigned[:0], len(plan.Slots))[:len(plan.Slots)]
	clear(v.assigned)
	take := func(slot, index int) { v.assigned[slot], v.pool[index] = v.pool[index], slotMemory{} }
	for slot := range plan.Slots {
		for index := range v.pool {
			if v.pool[index].owned && v.holdsData(&v.pool[index], slot) {
				take(slot, index)
				break
			}
		}
		if v.slotPlan == plan && !v.assigned[slot].owned && v.canHold(&v.pool[slot], slot) {
			take(slot, slot)
		}
	}
	var allocated []slotMemory
	for slot := range plan.Slots {
		s, memory := &plan.Slots[slot], &v.assigned[slot]
		isUsable := memory.owned && memory.kind == plan.kind && (!s.Exact || memory.Shape == v.shapes[slot])
		if !isVisible(s.Role) && s.Role != framegraph.Table && !isUsable {
			if index := v.findBestFit(slot); index >= 0 && !memory.owned {
				take(slot, index)
			} else if err := v.replaceSlot(slot, &allocated); err != nil {
				return errors.Join(v.wrapStageError(plan, &plan.Passes[s.Pass], err), v.freeSlots(allocated))
			}
		}
		memory.resource, memory.kind, memory.exact = s.Resource, plan.kind, memory.exact || s.Exact
	}
	samePlan := v.slotPlan == plan
	v.slots, v.assigned, v.slotPlan, v.spare = v.assigned, v.slots, plan, v.spare[:0]
	if !v.chain.prepared {
		return v.freeSlots(v.pool)
	}
	// A prepared view keeps what another plan may need again, but not what this plan has outgrown.
	var err error
	for i, memory := range v.pool {
		if memory.owned && (samePlan && i < len(v.slots) || len(v.spare) == maxSpareSlots) {
			err = errors.Join(err, v.freeSlots(v.pool[i:i+1]))
		} else if memory.owned {
			v.spare = append(v.spare, memory)
		}
	}
	return err
}

func (v *view) findBestFit(slot int) int {
	best := -1
	for i := range v.pool {
		if v.canHold(&v.pool[i], slot) && (best < 0 || getArea(v.pool[i].Shape) < getArea(v.pool[best].Shape)) {
			best = i
		}
	}
	return best
}

// replaceSlot allocates v.assigned[slot]. If that holds history, it copies it, also from another backend, through host memory.
func (v *view) replaceSlot(slot int, allocated *[]slotMemory) error {
	target, previous, needed := v.chain.getBackend(v.current.kind), v.assigned[slot], v.shapes[slot]
	memory, err := target.Allocate(v.chooseCapacity(slot))
	if err != nil {
		return err
	}
	v.assigned[slot] = slotMemory{Memory: memory, kind: v.current.kind, owned: true}
	*allocated = append(*allocated, v.assigned[slot])
	// A filter gives the texel beyond an image's edge the weight 0, which would not cancel a NaN.
	if memory.Shape != needed {
		err = target.Clear(memory)
	}
	if err != nil || !previous.owned {
		return err
	}
	v.pool = append(v.pool, previous)
	staging := cudart.Host(make([]byte, needed.Bytes+getArea(needed)*needed.Format.Bytes()))
	previous.Shape, memory.Shape = needed, needed
	if err := v.chain.getBackend(previous.kind).Download(staging, previous.Memory); err != nil {
		return err
	}
	return target.Upload(memory, staging)
}

// chooseCapacity adds headroom to the size of a slot that is likely to grow.
func (v *view) chooseCapacity(slot int) framegraph.Shape {
	shape := v.shapes[slot]
	if !shape.IsImage() || v.current.Slots[slot].Exact {
		return shape
	}
	if v.slotPlan == v.current {
		if old := &v.slots[slot]; old.Width < shape.Width || old.Height < shape.Height {
			shape.Width, shape.Height = backend.Grow(old.Width, shape.Width), backend.Grow(old.Height, shape.Height)
		}
	}
	for axis, length := range [...]*int{&shape.Width, &shape.Height} {
		*length = max(*length, min(int(math.Ceil(float64(*length)*v.headroom.scale[axis])), v.headroom.limit[axis]))
	}
	return shape
}

func (v *view) findSlot(r framegraph.Resource) int {
	for i := range v.slots {
		if v.slots[i].resource.Role == r.Role && v.slots[i].resource == r {
			return i
		}
	}
	return -1
}

func (v *view) freeSlots(slots []slotMemory) (err error) {
	for i := range slots {
		if slots[i].owned {
			err = errors.Join(err, v.chain.getBackend(slots[i].kind).Free(slots[i].Memory))
		}
	}
	return err
}
