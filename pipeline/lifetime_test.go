package pipeline_test

import (
	"maps"
	"testing"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
	"github.com/glcuda/glcuda/internal/testutil/teststage"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/stage"
)

func TestRun_RejectsAliasedOutput(t *testing.T) {
	forEachRoute(t, func(t *testing.T, r *rig) {
		image := teststage.Noise(5, 3, 1)
		p, input, output := r.pipeline(teststage.Masked("depth")), r.texture(image), r.newBlank(5, 3, gltex.RGBA32F)
		own := r.run(p, pipeline.Frame{Color: input, Depth: input})
		r.expectImage(own, image.Masked(image))
		expect.Error(t, expect.ErrorOf(p.Run(pipeline.Frame{Color: own, Depth: input})), cudart.ErrInvalid, "own output")
		expect.Error(t, expect.ErrorOf(p.Run(pipeline.Frame{Color: input, Depth: input, Output: own})), cudart.ErrInvalid, "own output")

		for name, frames := range map[string][]pipeline.Frame{
			"as Color":      {{Color: input, Depth: input, Output: input}},
			"as Depth":      {{Color: input, Depth: output, Output: output}},
			"in two frames": {{Color: input, Depth: input, Output: output}, {Color: input, Depth: input, Output: output}},
		} {
			t.Log("Output", name)
			expect.Error(t, p.RunBatch(frames, nil), cudart.ErrInvalid, "Frame.Output")
		}
		alias := expect.Must(r.bridge.Wrap(input.Name()))(t)
		expect.Error(t, expect.ErrorOf(p.Run(pipeline.Frame{Color: input, Depth: input, Output: alias})), cudart.ErrInvalid, "Frame.Output")
		expect.Error(t, expect.ErrorOf(p.Run(pipeline.Frame{Color: input, Depth: alias})), gltex.ErrMapped)
		r.expectImage(input, image)

		next := r.pipeline(teststage.Affine(1, 1))
		r.expectImage(r.run(next, pipeline.Frame{Color: r.run(p, pipeline.Frame{Color: input, Depth: input})}), image.Masked(image).Affine(1, 1))
	})
}

func TestRun_RejectsInvalidFrames(t *testing.T) {
	r := newRig(t)
	otherBridge, _ := gltest.Open(t, gltest.Route())
	p, good, closed := r.pipeline(&stage.Exposure{}), r.newBlank(2, 2, gltex.RGBA8), r.newBlank(2, 2, gltex.RGBA8)
	expect.OK(t, closed.Close())
	shaped := func(desc gltex.TextureDesc) *gltex.Texture {
		desc.Width, desc.Height = 2, 2
		return expect.Must(r.bridge.NewTextureWith(desc))(t)
	}
	for _, c := range []struct {
		frame pipeline.Frame
		class error
		text  string
	}{
		{pipeline.Frame{}, nil, "stage 1 (exposure)"},
		{pipeline.Frame{Color: good, Width: 4}, cudart.ErrInvalid, "Frame.Width"},
		{pipeline.Frame{Color: closed}, cudart.ErrClosed, "Frame.Color"},
		{pipeline.Frame{Color: new(gltex.Texture)}, cudart.ErrInvalid, "Frame.Color"},
		{pipeline.Frame{Color: expect.Must(otherBridge.NewTexture(2, 2, gltex.RGBA8))(t)}, cudart.ErrInvalid, "another bridge"},
		{pipeline.Frame{Color: shaped(gltex.TextureDesc{Target: gltex.TargetCube, Format: gltex.RGBA8})}, gltex.ErrUnsupported, "not a single 2D image"},
		{pipeline.Frame{Color: good, Output: r.newBlank(2, 2, gltex.Depth32F)}, gltex.ErrReadOnly, "Frame.Output"},
		{pipeline.Frame{Color: good, Format: gltex.Depth32F}, gltex.ErrReadOnly, "DEPTH"},
		{pipeline.Frame{Color: good, Format: 12345}, gltex.ErrUnsupported, "Frame.Format"},
		{pipeline.Frame{Color: good, Encoding: 99}, cudart.ErrInvalid, "encoding 99"},
		{pipeline.Frame{Color: good, After: expect.Must(otherBridge.Context().NewEvent())(t)}, cudart.ErrInvalid, "another context"},
	} {
		expect.Error(t, expect.ErrorOf(p.Run(c.frame)), c.class, c.text)
		r.expectUnmapped()
	}
	outputs := []*gltex.Texture{good, good}
	expect.Error(t, p.RunBatch([]pipeline.Frame{{Color: good}, {}}, outputs), nil, "frame 1")
	expect.Equal(t, outputs, []*gltex.Texture{nil, nil})
	expect.Error(t, p.RunBatch([]pipeline.Frame{{Color: good}}, outputs), cudart.ErrInvalid, "len(outputs) (2)")
	r.spy.Reset()
	expect.Error(t, p.RunBatch(make([]pipeline.Frame, pipeline.MaxBatch+1), nil), cudart.ErrInvalid, "limit of 256")
	r.run(p, pipeline.Frame{Color: good})
}

func TestRun_DetectsRespecifiedTexture(t *testing.T) {
	forEachRoute(t, func(t *testing.T, r *rig) {
		var name uint32
		gl.GenTextures(1, &name)
		specify := func(image teststage.Image) {
			gl.BindTexture(gl.TEXTURE_2D, name)
			gl.TexImage2D(gl.TEXTURE_2D, 0, gl.RGBA32F, int32(image.Width), int32(image.Height), 0, gl.RGBA, gl.FLOAT, gl.Ptr(image.Bytes()))
		}
		specify(teststage.Noise(4, 4, 1))
		p, frame := r.pipeline(teststage.Affine(2, 0)), pipeline.Frame{Color: expect.Must(r.bridge.Wrap(name))(t)}
		r.run(p, frame)
		specify(teststage.Noise(7, 2, 2))
		r.expectImage(r.run(p, frame), teststage.Noise(7, 2, 2).Affine(2, 0))
		gl.DeleteTextures(1, &name)
		expect.Error(t, expect.ErrorOf(p.Run(frame)), gltex.ErrNoObject)
	})
}

func TestRun_RecreatesDeletedOutput(t *testing.T) {
	r := newRig(t)
	image := teststage.Noise(5, 3, 1)
	p, frame := r.pipeline(), pipeline.Frame{Color: r.texture(image)}
	expect.OK(t, r.run(p, frame).Close())
	expect.OK(t, r.run(p, frame).Resize(2, 2))
	r.expectImage(r.run(p, frame), image)
}

func TestClose_FreesOnlyOwnedObjects(t *testing.T) {
	forEachRoute(t, func(t *testing.T, r *rig) {
		adder, before := r.adder(1), r.spy.Live()
		image := teststage.Noise(5, 3, 1)
		p, input := r.pipeline(newChainOfEveryPassKind(adder)...), r.texture(image)
		p.SetTiming(true)
		frame := pipeline.Frame{Color: input, Extras: map[string]*gltex.Texture{"mask": input}}
		name := r.run(p, frame).Name()
		expect.OK(t, p.Close())
		expect.OK(t, p.Close())
		expect.Error(t, expect.ErrorOf(p.Run(frame)), cudart.ErrClosed)
		r.expectImage(input, image)
		expect.OK(t, input.Close())
		if after := r.spy.Live(); !maps.Equal(after, before) || gl.IsTexture(name) {
			t.Errorf("open before: %v; after: %v; the output exists: %v", before, after, gl.IsTexture(name))
		}
	})
}

func TestClose_SucceedsAfterBridgeClose(t *testing.T) {
	gltest.Context(t)
	bridge := expect.Must(gltex.Open(gltex.Options{Device: gltest.Device(t)}))(t)
	p := expect.Must(pipeline.New(bridge, teststage.Pattern(), &teststage.Sum{}))(t)
	frame := pipeline.Frame{Width: 3, Height: 2}
	expect.Must(p.Run(frame))(t)
	expect.OK(t, bridge.Close())
	expect.Error(t, expect.ErrorOf(p.Run(frame)), cudart.ErrClosed)
	expect.OK(t, p.Close())
	expect.Error(t, expect.ErrorOf(pipeline.New(bridge)), cudart.ErrClosed)
}

func TestPipeline_ZeroValueDoesNotPanic(t *testing.T) {
	expect.Error(t, expect.ErrorOf(pipeline.New(nil)), cudart.ErrInvalid)
	expect.Error(t, expect.ErrorOf(pipeline.New(new(gltex.Bridge))), cudart.ErrInvalid)
	for _, p := range []*pipeline.Pipeline{nil, {}} {
		expect.Error(t, expect.ErrorOf(p.Run(pipeline.Frame{})), cudart.ErrInvalid)
		expect.OK(t, p.Close())
	}
	var p pipeline.Pipeline
	expect.Error(t, p.SetStages(), cudart.ErrInvalid)
	p.Reset()
	p.SetDebug(true)
	if p.Timings() != nil || p.Explain() == "" {
		t.Error("a zero Pipeline has timings, or no explanation")
	}
}
