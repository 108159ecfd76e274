// Package engine runs a chain of stages on CUDA arrays. It uses no GL, and works on any goroutine.
//
// It fuses the stages into as few kernels as it can, compiles those on first use, and replays them as a
// CUDA graph. Package pipeline does the same for GL textures.
package engine

import (
	"image"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/pipeline/internal/backend/cuda"
	"github.com/glcuda/glcuda/pipeline/internal/executor"
	"github.com/glcuda/glcuda/stage"
)

// Engine runs one chain, one batch at a time. It may move between goroutines.
type Engine struct {
	*Controls
	driver *executor.Driver[cuda.Image]
}

// Image is a 2D array and the meaning of its channels.
type Image struct {
	Array cudart.Array
	Color pixel.Color
}

// Frame is the images and parameters of one run.
type Frame struct {
	// Color is the input image. Without one, the chain starts with a source stage, whose size is Width and Height or that of Output.
	Color         Image
	Width, Height int
	// Depth, Motion and Extras are data that stages read by name; the first two as "depth" and "motion".
	Depth, Motion cudart.Array
	Extras        map[string]cudart.Array
	Camera        stage.Camera

	// Output receives the result, if it has an array. If its alpha is ignored, it takes the input's alpha mode.
	Output Image
	// Outputs receive further results, which stages write by name.
	Outputs map[string]Image
	// SourceRect is the part of Color to process, and of the other inputs that have its size. DestinationRect is the part
	// of Output to write; the other pixels stay. The zero rectangle is the whole image, and the origin is the bottom left.
	SourceRect, DestinationRect image.Rectangle
	// Format and OutputColor are those of the engine's own output. Encoding, if set, replaces OutputColor.Encoding.
	// If all three are zero, the result has the format and color of Color, or RGBA16F without one.
	Format      cudart.Format
	OutputColor pixel.Color
	Encoding    pixel.Encoding

	// Time is in seconds, and Seed varies noise.
	Time float64
	Seed uint32
}

// New validates a chain, and creates an engine for it. The context must outlive the engine.
func New(ctx *cudart.Context, stages ...stage.Stage) (*Engine, error) {
	backend, err := cuda.New(ctx)
	if err != nil {
		return nil, err
	}
	driver, err := executor.New(executor.Backends{CUDA: backend}, cuda.Arrays{Backend: backend}, nil, stages)
	if err != nil {
		return nil, err
	}
	return &Engine{NewControls(driver.Chain), driver}, nil
}

// Run queues one frame on a stream, and does not wait for it. It never modifies its inputs.
//
// The result is Frame.Output, or else the engine's own image, which is valid until the next Run.
// It is the zero Image if the last stage is a sink.
func (e *Engine) Run(stream cudart.Stream, frame Frame) (Image, error) {
	var outputs [1]Image
	err := e.RunBatch(stream, []Frame{frame}, outputs[:])
	return outputs[0], err
}

// RunBatch is Run for several frames, each with its own size, history and output, as in a pipeline.
// The results go to outputs, which is nil or as long as frames.
func (e *Engine) RunBatch(stream cudart.Stream, frames []Frame, outputs []Image) error {
	clear(outputs)
	if e == nil {
		e = new(Engine)
	}
	if err := e.getChain().Lock(); err != nil {
		return err
	}
	defer e.driver.Unlock()
	if err := executor.CheckBatch(len(frames), outputs); err != nil || len(frames) == 0 {
		return err
	}
	for i := range frames {
		frames[i].convert(e.driver.Frame(i))
	}
	if err := e.driver.Run(stream, len(frames)); err != nil {
		return err
	}
	for i := range outputs {
		result, color := e.driver.Result(i)
		if result.Array != frames[i].Output.Array {
			result.Array = result.Array.Borrow() // so that the caller cannot close it
		}
		outputs[i] = Image{result.Array, color}
	}
	return nil
}

// Prepare is that of a pipeline: after it, switching stages and changing their parameters never waits for a compilation.
func (e *Engine) Prepare(stream cudart.Stream, frame Frame) error {
	if e == nil {
		e = new(Engine)
	}
	if err := e.getChain().Lock(); err != nil {
		return err
	}
	defer e.driver.Unlock()
	frame.convert(e.driver.Frame(0))
	return e.driver.Prepare(stream)
}

// convert reuses the maps of to.
func (f *Frame) convert(to *executor.Frame[cuda.Image]) {
	if to.Extras == nil {
		to.Extras, to.Outputs = map[string]cuda.Image{}, map[string]cuda.Image{}
	}
	clear(to.Extras)
	for name, array := range f.Extras {
		to.Extras[name] = cuda.Image{Array: array}
	}
	clear(to.Outputs)
	for name, output := range f.Outputs {
		to.Outputs[name] = output.convert()
	}
	*to = executor.Frame[cuda.Image]{
		Color: f.Color.convert(), Output: f.Output.convert(), Depth: cuda.Image{Array: f.Depth}, Motion: cuda.Image{Array: f.Motion}, Extras: to.Extras,
		Outputs: to.Outputs, SourceRect: f.SourceRect, DestinationRect: f.DestinationRect,
		Width: f.Width, Height: f.Height, Camera: f.Camera, Format: f.Format, OutputColor: f.OutputColor, Encoding: f.Encoding, Time: f.Time, Seed: f.Seed,
	}
}

func (i Image) convert() cuda.Image {
	if i.Array == (cudart.Array{}) {
		return cuda.Image{}
	}
	return cuda.Image(i)
}

// Close waits for queued work, and frees the engine's kernels and images. It is idempotent.
func (e *Engine) Close() error {
	if e == nil {
		return nil
	}
	return e.driver.Close()
}
