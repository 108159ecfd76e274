package main

import (
	"fmt"

	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/stage"
)

// modernCases times antialiasing, upscaling, motion blur, debanding and lookup tables.
func modernCases() []benchmark {
	upscale := func(s size) stage.Stage { return &stage.Upscale{Width: s.width, Height: s.height, Sharpness: 0.5} }
	taa := func(s size) stage.Stage { return &stage.TAA{Width: s.width, Height: s.height} }
	fixed := func(st stage.Stage) func(size) stage.Stage { return func(size) stage.Stage { return st } }
	var cases []benchmark
	for _, c := range []struct {
		name          string
		newStage      func(output size) stage.Stage
		input, output size
		format        gltex.Format
		target        target
	}{
		{"smaa", fixed(&stage.SMAA{CornerRounding: 0.25}), fullHD, fullHD, gltex.RGBA8, under(60)},
		{"fxaa", fixed(&stage.FXAA{Subpixel: 0.75}), fullHD, fullHD, gltex.RGBA8, target{}},
		{"upscale", upscale, fullHD, fourK, gltex.RGBA16F, under(100)},
		{"sharpen", upscale, fourK, fourK, gltex.RGBA16F, target{}},
		{"taa", taa, fullHD, fourK, gltex.RGBA16F, under(250)},
		{"motionblur", fixed(&stage.MotionBlur{Shutter: 2}), fullHD, fullHD, gltex.RGBA16F, under(100)},
		{"deband", fixed(&stage.Deband{}), fourK, fourK, gltex.RGBA16F, nearFloor(2)},
		{"deband", fixed(&stage.Deband{}), fourK, fourK, gltex.RGBA8, nearFloor(2)},
	} {
		cases = append(cases, benchmark{fmt.Sprintf("%s-%s-%v", c.name, formatName(c.format), c.output), func(r *rig) result {
			return r.contentTime("shapes", c.newStage(r.scaled(c.output)), c.input, c.output, c.format)
		}, c.target})
	}
	// The wide group times these two on noise, which is their worst case.
	for _, content := range []string{"shapes", "photo"} {
		for _, st := range []stage.Stage{&stage.LUT{Table: randomTable(33)}, &stage.FXAA{Subpixel: 0.75}} {
			cases = append(cases, benchmark{name: fmt.Sprintf("%s-%s-rgba8-4k", stage.NameOf(st), content), run: func(r *rig) result {
				return r.contentTime(content, st, fourK, fourK, gltex.RGBA8)
			}})
		}
	}
	return cases
}

// contentTime times a stage on the images of the shader named content, since the cost of antialiasing depends on the number of edges. It logs each pass.
func (r *rig) contentTime(content string, st stage.Stage, input, output size, format gltex.Format) result {
	inputs, outputs := r.textures(content, input, format, rotation), r.textures("output", output, format, rotation)
	for i, t := range inputs {
		r.shader(content, "", size{1, 1}).bind(uniforms{"seed": {float32(i)}})(t)
	}
	e, measured := r.engine(st), result{floor: r.copyFloor(inputs[0], outputs[0])}
	run := func() float64 {
		if readsScene(st) {
			return r.sceneTime(e, input, inputs, outputs)
		}
		return r.engineTime(e, inputs, outputs)
	}
	measured.ours = run()
	e.SetTiming(true)
	run()
	for _, pass := range e.Timings() {
		r.notef("pass %s: %.1f µs", pass.Name, microseconds(pass.Duration))
	}
	return measured
}
