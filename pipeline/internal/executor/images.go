package executor

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"slices"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/framegraph"
	"github.com/glcuda/glcuda/pipeline/internal/backend"
)

// isVisible reports whether resources of a role are images of the caller's type or external buffers, rather than the view's own memory.
func isVisible(role framegraph.Role) bool {
	return role == framegraph.Input || role == framegraph.Output || role == framegraph.Shared || role.IsExternal()
}

// stagedRunCount is the number of runs after a change of size in which another is expected.
const stagedRunCount = 8

// bindImages finds or creates the image of each visible slot, and adds it to the batch's uses.
func (f *boundFrame[I]) bindImages(preserveWritten bool) error {
	result := f.recorder.Extents[f.recorder.Result]
	size := cmp.Or(image.Pt(f.colorDesc.Width, f.colorDesc.Height), image.Pt(result.Width, result.Height))
	if f.stagedRuns = max(f.stagedRuns-1, 0); f.size != size && f.size != (image.Point{}) {
		f.stagedRuns = stagedRunCount
	}
	f.size, f.slotImages = size, f.slotImages[:0]

	var none I
	ownedCount := 0
	for i := range f.current.Slots {
		slot := &f.current.Slots[i]
		use := backend.Use[I]{Reads: preserveWritten, Writes: true, Resizing: f.stagedRuns > 0 && !slot.Exact}
		var rect image.Rectangle
		var err error
		switch {
		case slot.Role.IsExternal():
			err = f.bindBuffer(i)
		case slot.Role == framegraph.Input:
			use.Image, use.Reads, use.Writes = f.getInput(slot.Name), true, false
			use.IsColor = slot.Name == framegraph.ColorInput
		case slot.Role == framegraph.Output && slot.Name != "":
			use.Image = f.Outputs[slot.Name]
		case slot.Role == framegraph.Output && f.Output != none:
			use.Image, use.Reads, rect = f.Output, preserveWritten || !f.DestinationRect.Empty(), f.DestinationRect
		case isVisible(slot.Role):
			desc := backend.ImageDesc{Shape: f.shapes[i]}
			if slot.Role == framegraph.Output {
				desc.GLFormat = cmp.Or(f.GLFormat, f.colorDesc.GLFormat)
			}
			use.Image, err = f.acquireImage(ownedCount, desc)
			ownedCount++
		}
		if err == nil && use.Image != none {
			err = f.driver.addUse(use, rect)
		}
		if err != nil {
			return err
		}
		f.slotImages = append(f.slotImages, use.Image)
	}
	return f.closeImages(ownedCount)
}

// acquireImage moves a matching image from f.owned[index:] to index, and creates one if none matches.
func (f *boundFrame[I]) acquireImage(index int, desc backend.ImageDesc) (I, error) {
	images := f.driver.images
	match := index + slices.IndexFunc(f.owned[index:], func(owned I) bool { return images.Matches(owned, desc) })
	if match < index {
		created, err := images.Create(desc)
		if err != nil {
			return created, err
		}
		match, f.owned = len(f.owned), append(f.owned, created)
	}
	f.owned[index], f.owned[match] = f.owned[match], f.owned[index]
	return f.owned[index], nil
}

// closeImages closes the owned images from the index first on.
func (f *boundFrame[I]) closeImages(first int) (err error) {
	for _, owned := range f.owned[first:] {
		err = errors.Join(err, f.driver.images.Close(owned))
	}
	f.owned = slices.Delete(f.owned, first, len(f.owned))
	return err
}

// addUse adds an image to the batch. Several uses of one image must all read it, or all write disjoint rectangles.
func (d *Driver[I]) addUse(use backend.Use[I], rect image.Rectangle) error {
	for i := range d.uses {
		other := &d.uses[i]
		if !d.images.Aliases(use.Image, other.Image) {
			continue
		}
		if disjoint := !rect.Empty() && !d.useRects[i].Empty() && !rect.Overlaps(d.useRects[i]); (use.Writes || other.Writes) && !disjoint {
			return fmt.Errorf("Frame.Output is also an input, or overlaps another output: %w", cudart.ErrInvalid)
		}
		use.Resizing = use.Resizing && other.Resizing
		other.Resizing = use.Resizing
	}
	d.uses, d.useRects = append(d.uses, use), append(d.useRects, rect)
	return nil
}

// resolveImages gives the visible slots their memory, which is valid until the end of the current Access.
func (f *boundFrame[I]) resolveImages() error {
	for i := range f.current.Slots {
		slot := &f.current.Slots[i]
		if slot.Role == framegraph.GLBuffer {
			var err error
			if f.slots[i].Memory, err = f.driver.images.ResolveBuffer(f.current.kind, f.recorder.GetBuffer(slot.ID).GL); err != nil {
				return err
			}
		}
		if !isVisible(slot.Role) || slot.Role.IsExternal() {
			continue
		}
		memory, err := f.driver.images.Resolve(f.current.kind, f.slotImages[i], slot.DecodedByHardware)
		if err != nil {
			return err
		}
		if planned := f.shapes[i]; memory.Shape != planned {
			return fmt.Errorf("an image changed during Run from %d×%d %v to %d×%d %v: %w",
				planned.Width, planned.Height, planned.Format, memory.Width, memory.Height, memory.Format, cudart.ErrInvalid)
		}
		f.slots[i].Memory = memory
	}
	return nil
}

// runGLPass runs the GL stage at which dispatch stopped.
func (f *boundFrame[I]) runGLPass() error {
	plan := f.current
	pass := &plan.Passes[f.nextPass]
	f.nextPass++
	input := f.driver.images.SetColor(f.slotImages[plan.SlotAt(pass, pass.Inputs[0])], pixel.Color{Encoding: pixel.Linear})
	output := f.slotImages[plan.SlotAt(pass, pass.Outputs[0])]
	return f.wrapStageError(plan, pass, f.driver.drawGL(f.recorder.GLStages[f.recorder.Values[pass.Node].Operand], input, output))
}
