package pipeline_test

import (
	"image"
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
	"github.com/glcuda/glcuda/internal/testutil/teststage"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/stage"
)

func crop(source teststage.Image, rect image.Rectangle) teststage.Image {
	return teststage.Generate(rect.Dx(), rect.Dy(), func(x, y int) [4]float32 { return source.At(rect.Min.X+x, rect.Min.Y+y) })
}

func paste(background, source teststage.Image, at image.Point) teststage.Image {
	return teststage.Generate(background.Width, background.Height, func(x, y int) [4]float32 {
		if image.Pt(x, y).Sub(at).In(image.Rect(0, 0, source.Width, source.Height)) {
			return source.At(x-at.X, y-at.Y)
		}
		return background.At(x, y)
	})
}

// The reference is the same chain on a cropped copy, whose filters the hardware clamps.
func TestRects_EqualCroppingAndPasting(t *testing.T) {
	forEachBackend(t, func(_ *testing.T, r *rig) {
		const width, height = 23, 14
		newChain := func() []stage.Stage {
			return []stage.Stage{teststage.Masked("depth"), teststage.Shift(2), &stage.Kernel{Function: teststage.Function("interpolate")}}
		}
		p, reference := r.pipeline(newChain()...), r.pipeline(newChain()...)
		color, depth, expected := teststage.Noise(width, height, 1), teststage.Noise(width, height, 2), teststage.Noise(width+3, height, 3)
		frame := pipeline.Frame{Color: r.texture(color), Depth: r.texture(depth), Output: r.texture(expected)}
		random := rand.New(rand.NewPCG(1, 2))
		for i := range 8 {
			size := image.Pt(width-i*2, 1+random.IntN(height))
			frame.SourceRect = image.Rectangle{Max: size}.Add(image.Pt(random.IntN(width-size.X+1), random.IntN(height-size.Y+1)))
			frame.DestinationRect = image.Rectangle{Max: size}.Add(image.Pt(random.IntN(width-size.X+4), random.IntN(height-size.Y+1)))
			cropped := r.run(reference, pipeline.Frame{Color: r.texture(crop(color, frame.SourceRect)), Depth: r.texture(crop(depth, frame.SourceRect))})
			expected = paste(expected, teststage.Decode(size.X, size.Y, r.bytes(cropped)), frame.DestinationRect.Min)
			r.expectClose(r.run(p, frame), expected, 1e-4)
		}
	})
}

func TestRects_ChangeWithoutPlanningOrAllocating(t *testing.T) {
	forEachBackend(t, func(t *testing.T, r *rig) {
		p := r.pipeline(teststage.Shift(1), &teststage.Sum{}, teststage.Shift(1), &teststage.Counter{})
		frame := pipeline.Frame{Color: r.newBlank(40, 24, gltex.RGBA32F), Output: r.newBlank(40, 24, gltex.RGBA32F)}
		step := 0
		next := func() {
			step++
			frame.SourceRect = image.Rect(step%3, 0, 16+step*7%25, 8+step*5%17)
			frame.DestinationRect = frame.SourceRect
			if _, err := p.Run(frame); err != nil {
				t.Fatal(err)
			}
		}
		next()
		r.spy.Reset()
		before, allocations := gltest.Objects(), testing.AllocsPerRun(30, next)
		r.expectCalls(0, "CreateArray", "Alloc", "LoadModule", "CreateGraph", "RegisterImage")
		// The software device allocates as it interprets.
		if after := gltest.Objects(); r.backend == pipeline.BackendGL && (allocations != 0 || !maps.Equal(after, before)) {
			t.Errorf("a frame allocates %v times, and GL's objects went from %v to %v", allocations, before, after)
		}
	})
}

func TestRects_SplitScreenSharesOneOutput(t *testing.T) {
	forEachBackend(t, func(t *testing.T, r *rig) {
		left, right, background := teststage.Noise(5, 3, 1), teststage.Noise(4, 3, 2), teststage.Noise(10, 4, 3)
		p, output := r.pipeline(&teststage.Sum{}), r.texture(background)
		frames := []pipeline.Frame{
			{Color: r.texture(left), Output: output, DestinationRect: image.Rect(0, 0, 5, 3)},
			{Color: r.texture(right), Output: output, DestinationRect: image.Rect(5, 1, 9, 4)},
		}
		expect.OK(t, p.RunBatch(frames, nil))
		p.ResetView(0)
		expect.OK(t, p.RunBatch(frames, nil))
		r.expectImage(output, paste(paste(background, left, image.Pt(0, 0)), right.Plus(right), image.Pt(5, 1)))

		frames[1].DestinationRect = image.Rect(4, 1, 8, 4)
		expect.Error(t, p.RunBatch(frames, nil), cudart.ErrInvalid, "overlaps")
	})
}

func TestRects_RejectsInvalidOnes(t *testing.T) {
	r := newRig(t)
	p, color, output := r.pipeline(), r.newBlank(4, 4, gltex.RGBA8), r.newBlank(4, 4, gltex.RGBA8)
	for text, frame := range map[string]pipeline.Frame{
		"inside Frame.Color (4×4)":     {Color: color, SourceRect: image.Rect(1, 0, 5, 4)},
		"must be non-empty":            {Color: color, SourceRect: image.Rect(2, 2, 2, 4)},
		"Frame.Color is not":           {Width: 2, Height: 2, SourceRect: image.Rect(0, 0, 2, 2)},
		"Frame.Output is not":          {Color: color, DestinationRect: image.Rect(0, 0, 4, 4)},
		"inside Frame.Output":          {Color: color, Output: output, DestinationRect: image.Rect(-1, 0, 3, 4)},
		"Frame.DestinationRect is 2×2": {Color: color, Output: output, DestinationRect: image.Rect(0, 0, 2, 2)},
	} {
		expect.Error(t, expect.ErrorOf(p.Run(frame)), cudart.ErrInvalid, text)
	}
}

func TestRun_ResizingNeitherRegistersNorWaits(t *testing.T) {
	r := newRig(t)
	if gltest.Route() == gltex.Copied {
		return // every frame waits
	}
	p, input := r.pipeline(teststage.Shift(1), teststage.Shift(1)), r.newBlank(40, 30, gltex.RGBA32F)
	r.run(p, pipeline.Frame{Color: input})
	for i := range 12 {
		pixels := teststage.Noise(39-i, 29-i%3, i)
		expect.OK(t, input.Resize(pixels.Width, pixels.Height))
		expect.OK(t, input.UploadBytes(pixels.Bytes(), 0))
		r.expectImage(r.run(p, pipeline.Frame{Color: input}), pixels.Shift(2))
		if i == 0 {
			r.spy.Reset()
		}
	}
	r.expectCalls(0, "RegisterImage", "CreateArray", "CreateGraph", "Synchronize", "SynchronizeStream")

	// Once the size is constant, the textures are mapped directly, and the intermediate image shrinks to fit.
	for range 70 {
		r.run(p, pipeline.Frame{Color: input})
	}
	r.expectCalls(2, "RegisterImage")
	r.expectCalls(1, "CreateArray")
	if live := r.spy.Live(); live["resource"] != 2 {
		t.Errorf("the driver holds %v, expected the input and the output to be registered", live)
	}
}
