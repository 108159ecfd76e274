package pipeline_test

import (
	"errors"
	"runtime"
	"testing"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/teststage"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/stage"
)

func TestFunc_ReceivesLinearFloats(t *testing.T) {
	r := newRig(t)
	var seen [1][4]float32
	look := stage.Func(func(array cudart.Array, stream cudart.Stream) error {
		if array.Format() != cudart.RGBA32F || !array.HasSurface() {
			t.Errorf("the callback got %v", array.Layout())
		}
		return cudart.Copy(stream, cudart.Host(seen[:]), array.Place(), cudart.Dim{})
	})
	input := r.newBlank(1, 1, gltex.RGBA8)
	expect.OK(t, input.UploadBytes([]byte{255, 188, 0, 51}, 0))
	input.SetColor(pixel.Color{Alpha: pixel.Straight})
	encoded := teststage.Affine(1, 0)
	encoded.Space = stage.EncodedStraight
	for _, stages := range [][]stage.Stage{{look}, {encoded, look, encoded}, {stage.Func(doNothing), look, &stage.Dither{}}} {
		output := r.run(r.pipeline(stages...), pipeline.Frame{Color: input})
		for i, expected := range [4]float32{0.2, 0.2 * 0.502886, 0, 0.2} {
			if got := seen[0][i]; got < expected-1e-4 || got > expected+1e-4 {
				t.Errorf("among %d stages the callback saw %v", len(stages), seen)
			}
		}
		expect.Equal(t, r.bytes(output), r.bytes(input))
	}
}

func TestCallback_ArraysExpireAfterFrame(t *testing.T) {
	forEachRoute(t, func(t *testing.T, r *rig) {
		var kept []cudart.Array
		p := r.pipeline(
			stage.Func(func(array cudart.Array, _ cudart.Stream) error {
				kept = append(kept, array)
				return nil
			}),
			&stage.Callback{Inputs: []string{"motion"}, Process: func(call *stage.Call) error {
				kept = append(kept, call.Reads[0].Array, call.Reads[1].Array, call.Writes[0].Array)
				return call.Writes[0].Array.Close() // does nothing: the array is only borrowed
			}},
		)
		frame := pipeline.Frame{Color: r.newBlank(2, 2, gltex.RGBA8), Motion: r.newBlank(2, 2, gltex.RG16F)}
		r.run(p, frame)
		r.run(p, frame)
		for _, array := range kept {
			expect.Error(t, expect.ErrorOf(array.Surface()), cudart.ErrNotMapped)
		}
		if len(kept) != 8 {
			t.Errorf("the callbacks saw %d arrays in two frames", len(kept))
		}
	})
}

func TestRun_RecoversAfterCallbackErrorOrPanic(t *testing.T) {
	forEachRoute(t, func(t *testing.T, r *rig) {
		var behave func() error
		p := r.pipeline(&teststage.Sum{}, stage.Func(func(cudart.Array, cudart.Stream) error { return behave() }))
		image := teststage.Noise(3, 2, 1)
		frame := pipeline.Frame{Color: r.texture(image)}
		recovers := func() {
			t.Helper()
			r.expectUnmapped()
			behave = func() error { return nil }
			r.expectImage(r.run(p, frame), image) // the history starts again
		}
		recovers()

		failure := errors.New("no luck")
		behave = func() error { return failure }
		output, err := p.Run(frame)
		expect.Error(t, err, failure, "stage 2 (func)")
		if named, ok := errors.AsType[*stage.Error](err); !ok || named.Index != 1 || output != nil {
			t.Errorf("got %v and %#v", output, err)
		}
		recovers()

		behave = func() error { panic(failure) }
		func() {
			defer func() {
				if got := recover(); got != any(failure) {
					t.Errorf("recovered %v", got)
				}
			}()
			_, _ = p.Run(frame)
		}()
		recovers()
	})
}

func TestRun_UnmapsOnGoexit(t *testing.T) {
	runOnGoroutines(t, 1, func(t testing.TB, _ int) {
		r, image, exit := newRig(t), teststage.Noise(3, 2, 1), true
		p := r.pipeline(stage.Func(func(cudart.Array, cudart.Stream) error {
			if exit {
				runtime.Goexit()
			}
			return nil
		}))
		frame := pipeline.Frame{Color: r.texture(image)}
		defer func() {
			r.expectUnmapped()
			exit = false
			r.expectImage(r.run(p, frame), image)
		}()
		r.run(p, frame)
		t.Error("Run returned")
	})
}

func TestCallback_RejectsReentrantCalls(t *testing.T) {
	forEachRoute(t, func(t *testing.T, r *rig) {
		image := teststage.Noise(3, 2, 1)
		frame, elsewhere := pipeline.Frame{Color: r.texture(image)}, pipeline.Frame{Color: r.texture(image)}
		p, other := r.pipeline(), r.pipeline(teststage.Affine(2, 0))
		var nested *gltex.Texture
		expect.OK(t, p.SetStages(stage.Func(func(cudart.Array, cudart.Stream) error {
			expect.Error(t, expect.ErrorOf(p.Run(elsewhere)), engine.ErrBusy)
			expect.Error(t, p.SetStages(), engine.ErrBusy)
			expect.Error(t, p.Close(), engine.ErrBusy)
			expect.Error(t, r.bridge.Close(), gltex.ErrMapped)
			expect.Error(t, frame.Color.Close(), gltex.ErrMapped)
			expect.Error(t, frame.Color.Process(doNothing), gltex.ErrMapped)
			expect.Error(t, expect.ErrorOf(other.Run(frame)), gltex.ErrMapped)
			expect.Text(t, p.Explain(), "callback")
			p.Reset()
			p.SetTiming(true)
			nested = r.run(other, elsewhere)
			return nil
		}), teststage.Affine(1, 1)))
		r.expectImage(r.run(p, frame), image.Affine(1, 1))
		r.expectImage(nested, image.Affine(2, 0))
	})
}

func TestCallback_HasSeparateInputsAndOutput(t *testing.T) {
	forEachRoute(t, func(t *testing.T, r *rig) {
		input, mask := r.newBlank(2, 1, gltex.RGBA16F), r.newBlank(3, 1, gltex.R8)
		gl.ClearTexImage(input.Name(), 0, gl.RGBA, gl.FLOAT, gl.Ptr([]float32{0.5, 0, 1, 1}))
		expect.OK(t, mask.UploadBytes([]byte{7, 8, 9}, 0))
		p := r.pipeline(&stage.Callback{
			Inputs: []string{"mask"}, Space: stage.Encoded, Format: cudart.RGBA8, Width: 1,
			Process: func(call *stage.Call) error {
				color, data := make([]byte, 8), make([]byte, 3)
				expect.OK(t, errors.Join(call.Reads[0].Array.Download(call.Stream, color, 0), call.Reads[1].Array.Download(call.Stream, data, 0)))
				return call.Writes[0].Array.Upload(call.Stream, []byte{color[4], data[2], color[6], 255}, 0)
			},
		})
		output := r.run(p, pipeline.Frame{Color: input, Extras: map[string]*gltex.Texture{"mask": mask}, Format: gltex.RGBA8})
		expect.Equal(t, r.bytes(output), []byte{188, 9, 255, 255})
	})
}

// newRotateStage moves each row one pixel to the left, in GL.
func newRotateStage() *pipeline.GLStage {
	return &pipeline.GLStage{Draw: func(input, output *gltex.Texture) error {
		width, height := int32(input.Width()), int32(input.Height())
		gl.CopyImageSubData(input.Name(), gl.TEXTURE_2D, 0, 1, 0, 0, output.Name(), gl.TEXTURE_2D, 0, 0, 0, 0, width-1, height, 1)
		gl.CopyImageSubData(input.Name(), gl.TEXTURE_2D, 0, 0, 0, 0, output.Name(), gl.TEXTURE_2D, 0, width-1, 0, 0, 1, height, 1)
		return nil
	}}
}

func rotateRows(p teststage.Image) teststage.Image {
	return teststage.Generate(p.Width, p.Height, func(x, y int) [4]float32 { return p.At((x+1)%p.Width, y) })
}

func TestGLStage_AddsOneMapOnCUDA(t *testing.T) {
	forEachRoute(t, func(t *testing.T, r *rig) {
		images := []teststage.Image{teststage.Noise(5, 3, 1), teststage.Noise(4, 2, 2)}
		frames := []pipeline.Frame{{Color: r.texture(images[0])}, {Color: r.texture(images[1])}}
		outputs := make([]*gltex.Texture, 2)
		p := r.pipeline(&teststage.Sum{}, teststage.Affine(2, 0), newRotateStage(), stage.Func(r.adder(1).InPlace), newRotateStage())
		expect.OK(t, p.RunBatch(frames, nil))
		r.spy.Reset()
		expect.OK(t, p.RunBatch(frames, outputs))
		if r.bridge.Route() == gltex.Direct {
			r.expectCalls(3, "Map")
		}
		for i, image := range images {
			r.expectImage(outputs[i], rotateRows(rotateRows(image.Plus(image).Affine(2, 1))))
		}
		expect.Text(t, p.Explain(), "glstage", "GL stage")
	})
}

func TestGLStage_RunsInOneViewOfBatch(t *testing.T) {
	forEachRoute(t, func(t *testing.T, r *rig) {
		inGL := newRotateStage()
		p := r.pipeline(&teststage.Custom{Work: func(g *stage.Graph) {
			if g.Seed() == 1 {
				inGL.Declare(g)
			}
		}})
		image, outputs := teststage.Noise(5, 3, 1), make([]*gltex.Texture, 2)
		input := r.texture(image)
		expect.OK(t, p.RunBatch([]pipeline.Frame{{Color: input}, {Color: input, Seed: 1}}, outputs))
		r.expectImage(outputs[0], image)
		r.expectImage(outputs[1], rotateRows(image))
	})
}

func TestGLStage_ErrorsNameStage(t *testing.T) {
	r := newRig(t)
	failure, inGL := errors.New("no shader"), &pipeline.GLStage{Name: "outline"}
	p, frame := r.pipeline(&stage.Exposure{}, inGL), pipeline.Frame{Color: r.newBlank(2, 2, gltex.RGBA8)}
	expect.Error(t, expect.ErrorOf(p.Run(frame)), nil, "stage 2 (outline)", "Draw is nil")
	inGL.Draw = func(_, _ *gltex.Texture) error { return failure }
	expect.Error(t, expect.ErrorOf(p.Run(frame)), failure, "stage 2 (outline)")
	r.expectUnmapped()

	ctx := r.bridge.Context()
	e := expect.Must(engine.New(ctx, &stage.Exposure{}, inGL))(t)
	defer e.Close()
	input := expect.Must(ctx.NewArray(cudart.Layout{Width: 2, Height: 2, Format: cudart.RGBA8}))(t)
	r.spy.Reset()
	expect.Error(t, expect.ErrorOf(e.Run(ctx.DefaultStream(), engine.Frame{Color: engine.Image{Array: input}})), nil, "stage 2 (outline)", "needs a pipeline")
	r.expectCalls(0, "LoadModule", "Launch")
}
