package executor

import (
	"errors"
	"image"
	"slices"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/framegraph"
	"github.com/glcuda/glcuda/pipeline/internal/backend"
	"github.com/glcuda/glcuda/stage"
)

// Prepare compiles the first frame's plan, and the generic programs of every variant of the chain, and reserves their
// memory. From then on a plan runs generically while it compiles, and cost does not move the chain to another backend.
func (d *Driver[I]) Prepare(stream cudart.Stream) error {
	d.prepared = false
	if err := d.plan(1); err != nil {
		return err
	}
	if err := d.compile(); err != nil {
		return err
	}
	d.prepared, d.preparedKind = true, d.kind
	err := d.prepareVariants(stream)
	if errors.Is(err, backend.ErrNeedsCUDA) { // a disabled stage does
		d.preparedKind, d.prepared, d.kind = backend.CUDA, false, backend.CUDA
		if err = d.frames[0].plan(backend.CUDA, true); err == nil {
			err = d.compile()
		}
		if d.prepared = true; err == nil {
			err = d.prepareVariants(stream)
		}
	}
	d.prepared = err == nil
	return err
}

func (d *Driver[I]) prepareVariants(stream cudart.Stream) error {
	f := d.frames[0]
	if err := d.allocate(stream); err != nil {
		return err
	}
	var visible []backend.ImageDesc
	for i := range f.current.Slots {
		if isVisible(f.current.Slots[i].Role) && !f.current.Slots[i].Exact {
			visible = append(visible, backend.ImageDesc{Shape: f.shapes[i]})
		}
	}
	if err := d.images.Reserve(d.kind, visible); err != nil {
		return err
	}

	p := preparation{view: &view{chain: d.Chain, stages: d.stages, headroom: f.headroom, spare: f.spare}, kind: d.kind, keys: map[string]bool{}}
	f.spare = nil
	p.recorder.Caps, p.recorder.Unfused = f.recorder.Caps, f.recorder.Unfused
	for _, extent := range f.recorder.Extents {
		p.maxArea = max(p.maxArea, extent.Width*extent.Height)
	}
	var err error
	for stages := range listVariants(d.stages) {
		// A variant may resize the image, and the host then gives it another output.
		p.recorder.Request = f.recorder.Request
		if p.recorder.Record(stages, f.camera) != nil {
			p.recorder.Output.Width, p.recorder.Output.Height, p.recorder.DestinationRect = 0, 0, image.Rectangle{}
			if p.recorder.Record(stages, f.camera) != nil {
				continue
			}
		}
		if err = p.addRecording(); err != nil {
			break
		}
	}
	cache, target := d.getCache(d.kind), d.getBackend(d.kind)
	if !target.CompilesInBackground() && err == nil {
		p.recorder.Request = f.recorder.Request
		p.addFusedToggles(d.stages, f.camera)
	}
	if _, failure := cache.wait(p.programs); err == nil && (d.canMoveToCUDA() || !errors.Is(failure, backend.ErrNeedsCUDA)) {
		err = failure
	}
	// The variants' images become the view's spare memory.
	for _, memory := range slices.Concat(p.slots, p.spare) {
		if memory.owned && memory.IsImage() && len(f.spare) < maxSpareSlots {
			memory.resource = framegraph.Resource{}
			f.spare = append(f.spare, memory)
		} else {
			err = errors.Join(err, p.freeSlots([]slotMemory{memory}))
		}
	}
	err = errors.Join(err, cache.release(target, d.preparedPrograms[d.kind]))
	d.preparedPrograms[d.kind] = p.programs
	return err
}

// preparation is a view that plans and allocates each variant of a chain, and runs none.
type preparation struct {
	*view
	kind     backend.Kind
	maxArea  int // of the actual frame's images
	keys     map[string]bool
	programs []*cachedProgram
	previous framegraph.Recording // only its structure
}

func (p *preparation) addPrograms(plan *cachedPlan) {
	for i := range plan.Passes {
		if pass := &plan.Passes[i]; pass.Kind == framegraph.Kernel {
			if key := getProgramKey(&pass.Pass, false); !p.keys[key] {
				p.keys[key], p.programs = true, append(p.programs, p.chain.getCache(p.kind).acquire(p.chain.getBackend(p.kind), &pass.Pass, false, true))
			}
		}
	}
}

// addFusedToggles adds the fused programs of the chain with any one stage switched, for a backend that cannot specialize later.
func (p *preparation) addFusedToggles(stages []stage.Stage, camera stage.Camera) {
	for i, s := range stages[:min(len(stages), maxFullyToggled)] {
		toggled := slices.Clone(stages)
		if toggled[i] = cloneEnabled(s); !s.Common().Disabled {
			toggled = slices.Delete(toggled, i, i+1)
		}
		if p.recorder.Record(toggled, camera) != nil {
			continue
		}
		if plan, err := p.newPlan(p.kind, framegraph.Fused); err == nil && plan.needsCUDA == nil {
			p.addPrograms(plan)
		}
	}
}

func (p *preparation) addRecording() error {
	recording := &p.recorder.Recording
	if slices.Equal(recording.Nodes, p.previous.Nodes) && slices.Equal(recording.Resources, p.previous.Resources) {
		return nil
	}
	p.previous.Nodes, p.previous.Resources = slices.Clone(recording.Nodes), slices.Clone(recording.Resources)
	plan, err := p.newPlan(p.kind, framegraph.Generic)
	if err != nil || plan.needsCUDA != nil && !p.chain.canMoveToCUDA() {
		return nil //nolint:nilerr // Run reports it, if this variant is ever used
	} else if plan.needsCUDA != nil {
		return plan.needsCUDA
	}
	p.addPrograms(plan)
	target := p.chain.getBackend(p.kind)
	for i := range recording.Nodes {
		if node := &recording.Nodes[i]; node.Kind == framegraph.Copy && recording.Resources[node.Reads[0]].Format == recording.Resources[node.Writes[0]].Format {
			if err := target.PrepareCopy(recording.Resources[node.Reads[0]].Format); err != nil {
				return err
			}
		}
	}
	// A size parameter at its maximum must not reserve memory.
	if slices.ContainsFunc(recording.Extents, func(e framegraph.Extent) bool { return e.Width*e.Height > 2*p.maxArea }) {
		return nil
	}
	p.current, p.shapes = plan, plan.AppendSlotShapes(nil, recording.Extents)
	return p.assignSlots()
}
