package pipeline

import (
	"fmt"
	"image"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/compiler/link"
	"github.com/glcuda/glcuda/pipeline/internal/executor"
	"github.com/glcuda/glcuda/stage"
)

// Frame is the textures and parameters of one run.
type Frame struct {
	// Color is the input image. Without one, the chain starts with a source stage, whose size is Width and Height or that of Output.
	Color         *gltex.Texture
	Width, Height int
	// Depth, Motion and Extras are data that stages read by name; the first two as "depth" and "motion".
	// Only those that a stage reads are used.
	Depth, Motion *gltex.Texture
	Extras        map[string]*gltex.Texture
	Camera        stage.Camera

	// Output receives the result, if it is set. If its alpha is ignored, it takes the input's alpha mode.
	Output *gltex.Texture
	// Outputs receive further results, which stages write by name.
	Outputs map[string]*gltex.Texture
	// SourceRect is the part of Color to process, and of the other inputs that have its size. DestinationRect is the part
	// of Output to write; the other pixels stay. The zero rectangle is the whole image, and the origin is the bottom left.
	SourceRect, DestinationRect image.Rectangle
	// Format and OutputColor are those of the pipeline's own output. Encoding, if set, replaces OutputColor.Encoding.
	// If all three are zero, the result has the format and color of Color.
	// The default format is RGBA16F if Color is nil or R11FG11FB10F.
	Format      gltex.Format
	OutputColor pixel.Color
	Encoding    pixel.Encoding

	// Time is in seconds, and Seed varies noise.
	Time float64
	Seed uint32

	// After, if set, is an event that the frame's work waits for, such as a decoder's.
	After *cudart.Event
	// Done, if set, is recorded after the frame's work, even if a stage fails. The device memory
	// that its stages read can then be reused. GL needs no event: its later commands are ordered after the frame.
	Done *cudart.Event
}

func (f *Frame) convert(to *executor.Frame[*gltex.Texture]) error {
	*to = executor.Frame[*gltex.Texture]{
		Color: f.Color, Depth: f.Depth, Motion: f.Motion, Output: f.Output, Extras: f.Extras, Width: f.Width, Height: f.Height,
		Outputs: f.Outputs, SourceRect: f.SourceRect, DestinationRect: f.DestinationRect,
		Camera: f.Camera, OutputColor: f.OutputColor, Encoding: f.Encoding, Time: f.Time, Seed: f.Seed, After: f.After, Done: f.Done,
	}
	if f.Format == 0 || f.Output != nil {
		return nil
	}
	to.Format, to.GLFormat, to.OutputColor = f.Format.ArrayFormat(), uint32(f.Format), f.Format.ResolveColor(f.OutputColor)
	if err := link.CheckFormat(to.Format); err != nil {
		return fmt.Errorf("Frame.Format (%v) is %w: %w", f.Format, gltex.ErrUnsupported, err)
	}
	return nil
}
