// Package executor is the frame driver under packages pipeline and engine.
//
// [Driver.Run] takes a batch through four steps: plan (declare, fuse, place), compile, allocate and dispatch.
package executor

import (
	"errors"
	"fmt"
	"image"
	"slices"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/framegraph"
	"github.com/glcuda/glcuda/pipeline/internal/backend"
	"github.com/glcuda/glcuda/stage"
)

// maxIdleRuns is the number of consecutive runs that may omit a batch index before its memory is released.
const maxIdleRuns = 8

// Driver runs one chain on images of type I. Call its methods between [Chain.Lock] and [Chain.Unlock], except Close.
type Driver[I comparable] struct {
	*Chain
	images backend.Images[I]
	drawGL func(s stage.Stage, input, output I) error

	frames   []*boundFrame[I] // one for each of Chain.views
	batch    []*boundFrame[I] // the frames of the current run
	uses     []backend.Use[I]
	useRects []image.Rectangle // the part of each use that is written; zero for all of it
	dispatch func() error      // dispatchBatch, bound once so that a frame allocates nothing
}

// New validates a chain, and allocates nothing on the device. drawGL runs a GL stage, and is nil without GL.
func New[I comparable](backends Backends, images backend.Images[I], drawGL func(s stage.Stage, input, output I) error, stages []stage.Stage) (*Driver[I], error) {
	d := &Driver[I]{Chain: newChain(backends), images: images, drawGL: drawGL}
	d.dispatch = d.dispatchBatch
	return d, d.SetStages(stages)
}

// Frame is the description of one index of the next batch, for the caller to fill.
func (d *Driver[I]) Frame(index int) *Frame[I] {
	for len(d.frames) <= index {
		v := &view{chain: d.Chain}
		d.views, d.frames = append(d.views, v), append(d.frames, &boundFrame[I]{view: v, driver: d})
	}
	return &d.frames[index].Frame
}

// Run queues the first frameCount frames. Any CUDA work goes to stream.
func (d *Driver[I]) Run(stream cudart.Stream, frameCount int) error {
	if err := d.readbacks.deliver(maxPendingReadbacks); err != nil {
		return err
	}
	if err := d.plan(frameCount); err != nil {
		return err
	}
	if err := d.compile(); err != nil {
		return err
	}
	if err := d.allocate(stream); err != nil {
		return err
	}
	if err := d.timer.beginFrame(d.Chain); err != nil {
		return err
	}
	// The first round runs up to each frame's first GL stage, and another follows each GL stage.
	for pending := true; pending; {
		if err := d.images.Access(d.kind, d.uses, d.dispatch); err != nil {
			return err
		}
		pending = false
		for _, f := range d.batch {
			if !f.done {
				pending = true
				if err := f.runGLPass(); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// plan records and plans each frame, and selects the batch's backend.
func (d *Driver[I]) plan(frameCount int) error {
	d.batch = d.frames[:frameCount]
	if err := d.images.Check(); err != nil {
		return err
	}
	first, err := d.getFirstCandidate()
	if err != nil {
		return err
	}
	d.kind = first
	for i, f := range d.batch {
		if err := f.describe(i, frameCount); err != nil {
			return d.wrapFrameError(i, err)
		}
		if err := f.plan(first, true); err != nil {
			return d.wrapFrameError(i, err)
		}
	}
	return d.place()
}

// place moves a batch that is planned for GL to CUDA, if it must or should run there.
func (d *Driver[I]) place() error {
	if d.kind == backend.CUDA {
		return nil
	}
	if move, err := d.choosePlacement(d.views[:len(d.batch)]); !move {
		return err
	}
	d.kind = backend.CUDA
	for i, f := range d.batch {
		if err := f.plan(backend.CUDA, f.recorder.ReadCaps); err != nil {
			return d.wrapFrameError(i, err)
		}
	}
	return nil
}

func (d *Driver[I]) compile() error {
	for i, f := range d.batch {
		err := f.compile()
		if errors.Is(err, backend.ErrNeedsCUDA) {
			f.planned.needsCUDA = err
			if err := d.place(); err != nil {
				return err
			}
			return d.compile()
		}
		if err != nil {
			return d.wrapFrameError(i, err)
		}
	}
	return nil
}

func (d *Driver[I]) allocate(stream cudart.Stream) error {
	if d.backends.CUDA != nil {
		if err := d.backends.CUDA.SetStream(stream); err != nil {
			return err
		}
	}
	if err := errors.Join(d.releaseIdleViews(), d.releaseBatchBuffers(maxIdleRuns)); err != nil {
		return err
	}
	d.images.ClearBuffers()
	// What a frame writes before a GL stage must survive the next Access.
	hasGLPass := slices.ContainsFunc(d.batch, func(f *boundFrame[I]) bool { return f.current.Has(framegraph.GLPass) })
	d.uses, d.useRects = d.uses[:0], d.useRects[:0]
	for i, f := range d.batch {
		if err := f.allocateSlots(); err != nil {
			return d.wrapFrameError(i, err)
		}
		if err := f.bindImages(hasGLPass); err != nil {
			return d.wrapFrameError(i, err)
		}
	}
	return nil
}

// dispatchBatch queues each frame up to its next GL stage. The frames wait for each other at every batch pass.
func (d *Driver[I]) dispatchBatch() error {
	for resolved := false; ; resolved = true {
		for _, f := range d.batch {
			if f.done {
				continue
			}
			if !resolved {
				if err := f.resolveImages(); err != nil {
					return err
				}
			}
			if err := f.dispatch(); err != nil {
				return err
			}
		}
		if ran, err := d.dispatchBatchPass(d.views[:len(d.batch)]); !ran || err != nil {
			return err
		}
	}
}

func (d *Driver[I]) wrapFrameError(index int, err error) error {
	if len(d.batch) > 1 {
		return fmt.Errorf("frame %d: %w", index, err)
	}
	return err
}

// Result is the output of one frame of the last successful Run. It is the zero I if a sink consumed the image.
func (d *Driver[I]) Result(index int) (result I, color pixel.Color) {
	f := d.frames[index]
	slot := f.current.SlotOf[f.recorder.Result]
	if slot < 0 {
		return result, color
	}
	if color = f.recorder.ResultColor; f.Output == result {
		return d.images.SetColor(f.slotImages[slot], color), color
	}
	return f.Output, color
}

// OutputSize plans the first frame without running it. The size is 0×0 if a sink consumes the image.
func (d *Driver[I]) OutputSize() (width, height int, err error) {
	if err := d.plan(1); err != nil {
		return 0, 0, err
	}
	recording := &d.frames[0].recorder.Recording
	if rect := recording.DestinationRect; !rect.Empty() {
		return rect.Dx(), rect.Dy(), nil
	}
	result := &recording.Extents[recording.Result]
	return result.Width, result.Height, nil
}

func (d *Driver[I]) releaseIdleViews() error {
	keptCount := len(d.batch)
	for i, f := range d.frames {
		if f.idleRuns++; i < len(d.batch) {
			f.idleRuns = 0
		} else if f.idleRuns < maxIdleRuns {
			keptCount = i + 1
		}
	}
	return d.closeViews(keptCount)
}

// closeViews frees the views from the index first on.
func (d *Driver[I]) closeViews(first int) (err error) {
	for _, f := range d.frames[first:] {
		err = errors.Join(err, f.close(), f.closeImages(0))
	}
	d.frames, d.views = slices.Delete(d.frames, first, len(d.frames)), slices.Delete(d.views, first, len(d.views))
	return err
}

// Close frees everything, and is idempotent. During a frame or on the wrong thread it changes nothing.
func (d *Driver[I]) Close() error {
	if d == nil {
		return nil
	}
	if err := d.Lock(); errors.Is(err, cudart.ErrClosed) {
		return nil
	} else if err != nil {
		return err
	}
	defer d.Unlock()
	if err := d.images.Check(); err != nil && !errors.Is(err, cudart.ErrClosed) {
		return err
	}
	return errors.Join(d.closeViews(0), d.close(), d.images.Release())
}
