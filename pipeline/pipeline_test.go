package pipeline_test

import (
	"errors"
	"image/color"
	"maps"
	"slices"
	"testing"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/cuda/softgpu"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
	"github.com/glcuda/glcuda/internal/testutil/teststage"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/pipeline/yuv"
	"github.com/glcuda/glcuda/stage"
)

func TestRun_DoesNotModifyInputs(t *testing.T) {
	forEachRoute(t, func(_ *testing.T, r *rig) {
		image, mask := teststage.Noise(13, 5, 1), teststage.Noise(13, 5, 2)
		frame := pipeline.Frame{Color: r.texture(image), Extras: map[string]*gltex.Texture{"mask": r.texture(mask)}}
		r.expectImage(r.run(r.pipeline(newChainOfEveryPassKind(r.adder(3))...), frame), expectedFromEveryPassKind(image, mask, 3))
		r.expectImage(r.run(r.pipeline(stage.Func(r.adder(1).InPlace)), frame), image.Affine(1, 1))
		r.expectImage(frame.Color, image)
		r.expectImage(frame.Extras["mask"], mask)
	})
}

func TestRun_MapsOnceWithoutSynchronizing(t *testing.T) {
	r := newRig(t)
	if gltest.Route() == gltex.Copied {
		return // the driver maps nothing
	}
	image := teststage.Noise(13, 5, 1)
	frame := pipeline.Frame{Color: r.texture(image), Depth: r.texture(image), Extras: map[string]*gltex.Texture{"mask": r.texture(image)}}
	var mapped int
	p := r.pipeline(append(newChainOfEveryPassKind(r.adder(1)), stage.Func(func(cudart.Array, cudart.Stream) error {
		mapped = r.spy.Live()["mapped"]
		return nil
	}))...)
	r.run(p, frame)
	r.spy.Reset()
	r.run(p, frame)
	r.expectCalls(1, "Map", "Unmap")
	r.expectCalls(0, "Synchronize", "SynchronizeStream", "SynchronizeEvent")
	r.expectUnmapped()
	if mapped != 4 {
		t.Errorf("%d textures were mapped, expected the color, the mask, the output, and one for both callbacks", mapped)
	}
}

func TestRun_NewValuesDoNotCompileOrAllocate(t *testing.T) {
	r := newRig(t)
	image := teststage.Noise(13, 5, 1)
	affine, exposure := teststage.Affine(1, 0), &stage.Exposure{}
	p := r.pipeline(affine, teststage.Shift(1), exposure, teststage.Shift(-2), stage.Func(doNothing))
	frame := pipeline.Frame{Color: r.texture(image)}
	r.run(p, frame)
	r.spy.Reset()
	for i := range 4 {
		affine.Args.([]float32)[1], exposure.Stops = float32(i), float32(i)
		r.expectImage(r.run(p, frame), image.Affine(1, float32(i)).Shift(1).Affine(float32(int(1)<<i), 0).Shift(-2))
	}
	r.expectCalls(0, "LoadModule", "CreateGraph", "CreateArray", "Alloc", "RegisterImage")
	r.expectCalls(4, "LaunchGraph")

	// The software device allocates as it runs, so there the test of package engine counts.
	if testdevice.GPU && gltest.Route() == gltex.Direct {
		var err error
		allocations := testing.AllocsPerRun(20, func() {
			exposure.Stops = -exposure.Stops
			_, err = p.Run(frame)
		})
		if allocations != 0 || err != nil {
			t.Errorf("a frame allocates %v times, and gives %v", allocations, err)
		}
	}
}

// On the software device, every map also moves the arrays.
func TestRun_ReusesGraphAcrossTexturesAndHistory(t *testing.T) {
	forEachRoute(t, func(_ *testing.T, r *rig) {
		var images [3]teststage.Image
		var inputs [3]*gltex.Texture
		for i := range inputs {
			images[i] = teststage.Noise(9, 3, i)
			inputs[i] = r.texture(images[i])
		}
		outputs := [2]*gltex.Texture{r.newBlank(9, 3, gltex.RGBA32F), r.newBlank(9, 3, gltex.RGBA32F)}
		p := r.pipeline(teststage.Shift(1), &teststage.Sum{}, &teststage.Counter{})
		sum := teststage.Generate(9, 3, func(int, int) [4]float32 { return [4]float32{} })
		r.spy.Reset()
		for i := range 7 {
			sum = sum.Plus(images[i%3].Shift(1))
			r.run(p, pipeline.Frame{Color: inputs[i%3], Output: outputs[i%2]})
			r.expectImage(outputs[i%2], sum.Red(float32(i+1)))
		}
		r.expectCalls(1, "CreateGraph")
		r.expectCalls(7, "LaunchGraph")
		r.expectCalls(0, "Launch")
	})
}

func TestRun_EmptyChainIsBitExact(t *testing.T) {
	forEachBackend(t, func(t *testing.T, r *rig) {
		p := r.pipeline(&stage.Blur{Disabled: true})
		for _, format := range []gltex.Format{
			gltex.R8, gltex.RG8, gltex.RGB8, gltex.RGBA8, gltex.SRGB8Alpha8, gltex.RGBA16,
			gltex.R16F, gltex.RG16F, gltex.RGBA16F, gltex.R32F, gltex.RGBA32F,
		} {
			input := r.newBlank(37, 19, format)
			expect.OK(t, input.UploadBytes(teststage.RandomBytes(37*19*input.Format().ArrayFormat().Bytes(), 1), 0))
			for alpha := range pixel.PremultipliedEncoded + 1 {
				input.SetColor(pixel.Color{Alpha: alpha})
				output := r.run(p, pipeline.Frame{Color: input})
				if output == input || output.Format() != format {
					t.Fatalf("%v gave %v", input, output)
				}
				expect.Equal(t, r.bytes(output), r.bytes(input))
			}
		}
	})
}

func TestRun_OutputFormatIsIndependentOfStages(t *testing.T) {
	r := newRig(t)
	stages := []stage.Stage{&stage.Tonemap{}, stage.Func(doNothing), &stage.Dither{}}
	p := r.pipeline(stages...)
	srgb, linear := pixel.Color{Encoding: pixel.SRGB}, pixel.Color{Encoding: pixel.Linear}
	straight := pixel.Color{Encoding: pixel.Linear, Alpha: pixel.Straight}
	for _, c := range []struct {
		input         gltex.Format
		color         pixel.Color
		frame         pipeline.Frame
		expected      gltex.Format
		expectedColor pixel.Color
	}{
		{input: gltex.RGBA8, expected: gltex.RGBA8, expectedColor: srgb},
		{input: gltex.RGBA8, color: straight, expected: gltex.RGBA8, expectedColor: straight},
		{input: gltex.RGBA16F, expected: gltex.RGBA16F, expectedColor: linear},
		{input: gltex.RGBA16F, frame: pipeline.Frame{Format: gltex.RGBA8}, expected: gltex.RGBA8, expectedColor: srgb},
		{input: gltex.RGBA16F, frame: pipeline.Frame{Encoding: pixel.SRGB}, expected: gltex.RGBA16F, expectedColor: srgb},
		{input: gltex.R11FG11FB10F, expected: gltex.RGBA16F, expectedColor: linear},
	} {
		c.frame.Color = r.newBlank(4, 2, c.input)
		c.frame.Color.SetColor(c.color)
		for off := range len(stages) + 1 {
			for i, s := range stages {
				s.Common().Disabled = i < off
			}
			if got := r.run(p, c.frame); got.Format() != c.expected || got.Color() != c.expectedColor {
				t.Errorf("%v without %d stages gives %v in %v, expected %v in %v", c.input, off, got, got.Color(), c.expected, c.expectedColor)
			}
		}
	}
}

func TestRun_UsesEncodingOfCallerOutput(t *testing.T) {
	r := newRig(t)
	input := r.texture(teststage.Generate(1, 1, func(int, int) [4]float32 { return [4]float32{0.5, 0.2, 2, 1} }))
	p, output := r.pipeline(), r.newBlank(1, 1, gltex.RGBA8)
	for encoding, expected := range map[pixel.Encoding][]byte{pixel.SRGB: {188, 124, 255, 255}, pixel.Linear: {128, 51, 255, 255}} {
		output.SetColor(pixel.Color{Encoding: encoding})
		if got := r.run(p, pipeline.Frame{Color: input, Output: output}); got != output {
			t.Fatalf("got %v, expected %v", got, output)
		}
		expect.Equal(t, r.bytes(output), expected)
	}
}

func TestRun_AcceptsRenderTarget(t *testing.T) {
	forEachBackend(t, func(t *testing.T, r *rig) {
		target := expect.Must(r.bridge.NewRenderTarget(gltex.RenderTargetOptions{Width: 5, Height: 3}))(t)
		gl.ClearNamedFramebufferfv(target.Framebuffer(), gl.COLOR, 0, &[]float32{2, 1, 0, 0}[0])
		gl.ClearNamedFramebufferfv(target.Framebuffer(), gl.DEPTH, 0, &[]float32{0.25}[0])
		output := r.run(r.pipeline(teststage.Masked("depth")), pipeline.Frame{Color: target.Color(), Depth: target.Depth(), Format: gltex.RGBA8})
		if got, expected := expect.Must(output.Download())(t).At(4, 2), (color.RGBA{188, 137, 0, 255}); got != expected {
			t.Errorf("got %v, expected %v", got, expected)
		}
	})
}

func TestRun_OutputFollowsInputSize(t *testing.T) {
	forEachRoute(t, func(t *testing.T, r *rig) {
		p, input := r.pipeline(teststage.Shift(1), stage.Func(doNothing), &teststage.Sum{}, &teststage.Counter{}), r.newBlank(1, 1, gltex.RGBA32F)
		for i, size := range [][2]int{{1, 1}, {1, 7}, {127, 3}, {1, 7}} {
			image := teststage.Noise(size[0], size[1], i)
			expect.OK(t, input.Resize(size[0], size[1]))
			expect.OK(t, input.UploadBytes(image.Bytes(), 0))
			r.expectImage(r.run(p, pipeline.Frame{Color: input}), image.Shift(1).Red(1))
		}
	})
}

func TestOutputSize_MakesNoDriverCall(t *testing.T) {
	r := newRig(t)
	p, input := r.pipeline(&stage.Resize{Width: 20}), r.newBlank(10, 4, gltex.RGBA8)
	r.spy.Reset()
	if width, height, err := p.OutputSize(pipeline.Frame{Color: input}); width != 20 || height != 8 || err != nil || r.spy.Total() != 0 {
		t.Errorf("got %d×%d and %v, after %d driver calls", width, height, err, r.spy.Total())
	}
	expect.Error(t, expect.ErrorOf(p.Run(pipeline.Frame{Color: input, Output: r.newBlank(10, 4, gltex.RGBA8)})), nil, "10×4", "20×8")
}

func TestRun_SourceNeedsNoInput(t *testing.T) {
	forEachBackend(t, func(t *testing.T, r *rig) {
		p := r.pipeline(teststage.Pattern(), teststage.Affine(2, 1))
		expected := teststage.Generate(11, 3, func(x, y int) [4]float32 { return [4]float32{float32(x), float32(y), 1.5, 7} }).Affine(2, 1)
		r.expectImage(r.run(p, pipeline.Frame{Width: 11, Height: 3, Format: gltex.RGBA32F, Time: 1.5, Seed: 7}), expected)
		r.expectImage(r.run(p, pipeline.Frame{Output: r.newBlank(11, 3, gltex.RGBA32F), Time: 1.5, Seed: 7}), expected)
		if got := r.run(p, pipeline.Frame{Width: 2, Height: 2}); got.Format() != gltex.RGBA16F {
			t.Errorf("the default output is %v", got)
		}
		expect.Error(t, expect.ErrorOf(p.Run(pipeline.Frame{})), nil, "stage 1 (pattern)", "0×0")
	})
}

// From compute capability 9.0 their kernels overlap, and the small ones end first.
func TestRunBatch_CompletesOverlappedFrames(t *testing.T) {
	r, side := newRig(t), 1500
	if !testdevice.GPU {
		side = 40
		r.bridge = expect.Must(gltex.Open(gltex.Options{Context: testdevice.Open(t, softgpu.New(softgpu.Options{Major: 9}))}))(t)
		t.Cleanup(func() { expect.OK(t, r.bridge.Close()) })
	}
	images := []teststage.Image{teststage.Noise(side, side, 1), teststage.Noise(4, 6, 2), teststage.Noise(9, 3, 3)}
	var frames []pipeline.Frame
	for _, image := range images {
		frames = append(frames, pipeline.Frame{Color: r.texture(image)})
	}
	p, outputs := r.pipeline(teststage.Affine(2, 1), &stage.Exposure{Stops: 1}), make([]*gltex.Texture, len(frames))
	expect.OK(t, p.RunBatch(frames, outputs))
	for i, image := range images {
		r.expectImage(outputs[i], image.Affine(4, 2))
	}
	r.expectImage(r.run(p, frames[1]), images[1].Affine(4, 2))
}

func TestRunBatch_RejectsSharedSink(t *testing.T) {
	r, video := newRig(t), yuv.Image{Width: 2, Height: 2, Format: yuv.I420, Matrix: yuv.BT709, Range: yuv.Limited}
	sink := &yuv.Sink{Image: video.Packed(cudart.Host(make([]byte, video.Bytes())))}
	frame := pipeline.Frame{Color: r.newBlank(2, 2, gltex.RGBA8)}
	expect.Error(t, r.pipeline(sink).RunBatch([]pipeline.Frame{frame, frame}, nil), cudart.ErrInvalid, "frame 1", "overwrite")
}

func TestRunBatch_MapsOnce(t *testing.T) {
	forEachRoute(t, func(t *testing.T, r *rig) {
		p := r.pipeline(&teststage.Sum{}, stage.Func(r.adder(1).InPlace))
		images := []teststage.Image{teststage.Noise(9, 3, 1), teststage.Noise(4, 6, 2), teststage.Noise(9, 3, 1)}
		shared := r.texture(images[0])
		frames := []pipeline.Frame{{Color: shared}, {Color: r.texture(images[1]), Output: r.newBlank(4, 6, gltex.RGBA32F)}, {Color: shared}}
		outputs := make([]*gltex.Texture, len(frames))
		r.run(p, frames[0]) // puts the first view's history a frame ahead
		r.spy.Reset()
		expect.OK(t, p.RunBatch(frames, outputs))
		if r.bridge.Route() == gltex.Direct {
			r.expectCalls(1, "Map")
		}
		r.expectCalls(0, "LoadModule")
		r.expectImage(outputs[0], images[0].Plus(images[0]).Affine(1, 1))
		r.expectImage(frames[1].Output, images[1].Affine(1, 1))
		r.expectImage(outputs[2], images[2].Affine(1, 1))

		expect.OK(t, p.RunBatch(frames[:2], nil))
		r.expectImage(frames[1].Output, images[1].Plus(images[1]).Affine(1, 1))
		expect.OK(t, p.RunBatch(nil, nil))
	})
}

func TestRun_PreservesFrameOrder(t *testing.T) {
	r := newRig(t)
	frames, slow := 50, r.adder(0)
	if testdevice.GPU && !testing.Short() {
		frames, slow.Steps = 10_000, 20_000
	}
	// GL numbers each frame and files its result, so nothing waits until the end.
	const columns = 50
	input, results := r.newBlank(1, 1, gltex.RGBA32F), r.newBlank(columns, frames/columns, gltex.RGBA32F)
	affine := teststage.Affine(1, 0)
	p := r.pipeline(stage.Func(slow.InPlace), teststage.Shift(0), affine, teststage.Shift(0))
	for i := range frames {
		gl.ClearTexImage(input.Name(), 0, gl.RGBA, gl.FLOAT, gl.Ptr([]float32{float32(i), 0, 0, 1}))
		affine.Args.([]float32)[1] = float32(2 * i)
		output := r.run(p, pipeline.Frame{Color: input})
		gl.CopyImageSubData(output.Name(), gl.TEXTURE_2D, 0, 0, 0, 0, results.Name(), gl.TEXTURE_2D, 0, int32(i%columns), int32(i/columns), 0, 1, 1, 1)
	}
	r.expectImage(results, teststage.Generate(columns, frames/columns, func(x, y int) [4]float32 {
		i := float32(y*columns + x)
		return [4]float32{3 * i, 2 * i, 2 * i, 1}
	}))
}

func TestRun_WaitsForAfterEvent(t *testing.T) {
	r := newRig(t)
	ctx, image, slow := r.bridge.Context(), teststage.Noise(5, 3, 1), r.adder(1)
	if testdevice.GPU && !testing.Short() {
		slow.Steps = 2_000_000
	}
	producer := expect.Must(ctx.NewStream())(t)
	decoded := expect.Must(ctx.NewArray(cudart.Layout{Width: 5, Height: 3, Format: cudart.RGBA32F}))(t)
	expect.OK(t, decoded.Upload(producer, image.Bytes(), 0))
	var failure error
	p := r.pipeline(&stage.Callback{Source: true, Process: func(call *stage.Call) error {
		expect.OK(t, slow.Add(call.Stream, decoded, call.Writes[0].Array))
		return failure
	}})
	frame := pipeline.Frame{After: expect.Must(ctx.NewEvent())(t), Done: expect.Must(ctx.NewEvent())(t)}
	outputs := []*gltex.Texture{r.newBlank(5, 3, gltex.RGBA32F), r.newBlank(5, 3, gltex.RGBA32F), r.newBlank(5, 3, gltex.RGBA32F)}
	for _, frame.Output = range outputs {
		expect.OK(t, producer.Wait(frame.Done))
		expect.OK(t, slow.InPlace(decoded, producer))
		expect.OK(t, frame.After.Record(producer))
		r.run(p, frame)
	}
	for i, output := range outputs {
		r.expectImage(output, image.Affine(1, float32(i+2)))
	}

	// A failed frame may have queued work that reads the producer's memory.
	failure = errors.New("too late")
	r.spy.Reset()
	expect.Error(t, expect.ErrorOf(p.Run(frame)), failure)
	if r.spy.Calls("WaitEvent") != 1 || r.spy.Calls("RecordEvent") == 0 {
		t.Error("the failed frame left out an event")
	}
}

func TestRunBatch_ReleasesUnusedIndexes(t *testing.T) {
	r := newRig(t)
	image := teststage.Noise(5, 3, 1)
	p, frames := r.pipeline(&teststage.Sum{}), slices.Repeat([]pipeline.Frame{{Color: r.texture(image)}}, 6)
	r.run(p, frames[0])
	r.run(p, frames[0])
	single, singleGL := r.spy.Live(), gltest.Objects()
	expect.OK(t, p.RunBatch(frames, nil))

	// An index that is skipped briefly keeps its history.
	outputs := make([]*gltex.Texture, 2)
	r.run(p, frames[0])
	expect.OK(t, p.RunBatch(frames[:2], outputs))
	r.expectImage(outputs[1], image.Plus(image))

	for range 8 {
		r.run(p, frames[0])
	}
	if live := r.spy.Live(); !maps.Equal(live, single) || gltest.Objects()["texture"] != singleGL["texture"] || outputs[1].Name() != 0 {
		t.Errorf("after the batch there are %v and %v, expected %v and %v", live, gltest.Objects(), single, singleGL)
	}
}
