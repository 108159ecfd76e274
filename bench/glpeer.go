package main

import (
	"fmt"
	"maps"
	"math"

	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/stage"
)

// pass fills one texture from another.
type pass func(from, to *gltex.Texture)

// chained runs passes one after another, through two RGBA16F textures in turn.
func (r *rig) chained(s size, passes []pass) pass {
	between := r.textures("between", s, gltex.RGBA16F, 2)
	return func(from, to *gltex.Texture) {
		for i, p := range passes[:len(passes)-1] {
			p(from, between[i%2])
			from = between[i%2]
		}
		passes[len(passes)-1](from, to)
	}
}

// peerStyle is how the GL peer runs per-pixel effects.
type peerStyle int

const (
	passPerEffect peerStyle = iota
	mergedByHand            // consecutive per-pixel effects share one shader, as in a good engine
)

// pixelEffect is a function of shaders/pixel.comp, with its uniforms.
type pixelEffect struct {
	function string
	values   uniforms
	glow     *gltex.Texture // bloom's
}

// glPeer is a chain as GL compute shaders. The chain ends with its dither.
func (r *rig) glPeer(s size, stages []stage.Stage, style peerStyle) pass {
	if r.glRows[style] == 0 {
		r.tuneGLRows(s, style)
	}
	var passes []pass
	var pending []pixelEffect
	var prepare pass // bloom's pyramid, which reads the input of the pending effects
	flush := func() {
		if pending != nil {
			passes, pending, prepare = append(passes, r.glPixelPass(pending, prepare, r.glRows[style])), nil, nil
		}
	}
	for _, st := range stages {
		effect, isPerPixel := pixelEffectOf(st)
		if !isPerPixel || style == passPerEffect {
			flush()
		}
		if bloom, ok := st.(*stage.Bloom); ok {
			prepare, effect = r.glBloom(s, bloom)
		} else if !isPerPixel {
			passes = append(passes, r.glFilterPasses(st)...)
			continue
		}
		pending = append(pending, effect)
	}
	flush()
	return r.chained(s, passes)
}

// tuneGLRows finds how many pixels a thread of a per-pixel shader should process on this GPU.
func (r *rig) tuneGLRows(s size, style peerStyle) {
	best, fastest := 0, math.Inf(1)
	inputs, outputs := r.textures("input", s, gltex.RGBA16F, rotation), r.textures("peer", s, gltex.RGBA8, rotation)
	for _, rows := range []int{1, 2, 4} {
		r.glRows[style] = rows
		chain := r.glPeer(s, fusedChain(), style)
		us := r.wallTime(func(i int) { chain(inputs[i%rotation], outputs[i%rotation]) })
		r.notef("GL's per-pixel passes with %d pixels a thread: %.1f µs", rows, us)
		if us < fastest {
			best, fastest = rows, us
		}
	}
	r.glRows[style] = best
}

// glPixelPass runs per-pixel effects in one shader, after prepare if that is set.
func (r *rig) glPixelPass(effects []pixelEffect, prepare pass, rows int) pass {
	expression, values := "c", uniforms{}
	for _, effect := range effects {
		expression = effect.function + "(" + expression + ", at)"
		maps.Copy(values, effect.values)
	}
	draw := r.shader("pixel", fmt.Sprintf("#define EFFECT(c, at) %s\n#define ROWS %d\n", expression, rows), size{1, rows}).bind(values)
	if prepare == nil {
		return passesOf(draw)[0]
	}
	return func(from, to *gltex.Texture) {
		prepare(from, nil)
		draw(to, from, effects[0].glow)
	}
}

func pixelEffectOf(st stage.Stage) (effect pixelEffect, ok bool) {
	switch st := st.(type) {
	case *stage.Exposure:
		return pixelEffect{function: "exposure", values: uniforms{"exposure_gain": {float32(math.Exp2(float64(st.Stops)))}}}, true
	case *stage.Grade:
		return pixelEffect{function: "grade", values: gradeUniforms(st)}, true
	case *stage.Tonemap:
		return pixelEffect{function: "agx"}, true
	case *stage.Vignette:
		return pixelEffect{function: "vignette", values: uniforms{"vignette_strength": {st.Strength}, "radius": {st.Radius}}}, true
	case *stage.Grain:
		return pixelEffect{function: "grain", values: uniforms{"grain_amount": {st.Amount}}}, true
	case *stage.Dither:
		return pixelEffect{function: "dither"}, true
	}
	return effect, false
}

func (r *rig) glFilter(effect string, values uniforms) draw {
	return r.shader("filter", fmt.Sprintf("#define EFFECT %s\n#define TAPS %d\n", effect, max(1, len(values["weights"]))), size{1, 1}).bind(values)
}

func passesOf(draws ...draw) (passes []pass) {
	for _, d := range draws {
		passes = append(passes, func(from, to *gltex.Texture) { d(to, from) })
	}
	return passes
}

// glFilterPasses covers the stages and parameters that the benchmarks' chains use. Comparing the images catches any other.
func (r *rig) glFilterPasses(st stage.Stage) []pass {
	switch st := st.(type) {
	case *stage.Median:
		return passesOf(r.glFilter("median", nil))
	case *stage.Sharpen:
		return passesOf(r.glFilter("sharpen", uniforms{"amount": {st.Amount}}))
	case *stage.Blur:
		return passesOf(r.glFilter("blur", blurUniforms(st, 1, 0)), r.glFilter("blur", blurUniforms(st, 0, 1)))
	case *stage.Bilateral:
		return passesOf(r.shader("bilateral", fmt.Sprintf("#define RADIUS %d\n", st.Radius), size{1, 1}).bind(uniforms{
			"space": {-math.Log2E / (2 * st.Sigma * st.Sigma)}, "range": {-math.Log2E / (2 * st.Range * st.Range)},
		}))
	}
	panic("there is no GL peer of " + stage.NameOf(st))
}

// glBloom returns the passes that build the glow, and the effect that mixes it in.
func (r *rig) glBloom(s size, b *stage.Bloom) (pass, pixelEffect) {
	var levels [][]*gltex.Texture // each has the halved image, and its glow
	var down, up []draw
	extent := []float32{float32(r.scaled(s).width), float32(r.scaled(s).height)}
	for range b.Levels {
		s, extent = size{ceilDiv(s.width, 2), ceilDiv(s.height, 2)}, []float32{extent[0] / 2, extent[1] / 2}
		levels = append(levels, r.textures("bloom", s, gltex.RGBA16F, 2))
		down = append(down, r.glFilter("down", uniforms{"extent": extent}))
		up = append(up, r.glFilter("up", uniforms{"amount": {b.Scatter}, "extent": extent}))
	}
	first := r.glFilter("first_down", uniforms{"amount": {1 / b.Firefly}})
	return func(from, _ *gltex.Texture) {
		first(levels[0][0], from)
		for i := 1; i < len(levels); i++ {
			down[i-1](levels[i][0], levels[i-1][0])
		}
		glow := levels[len(levels)-1][0]
		for i := len(levels) - 2; i >= 0; i-- {
			up[i](levels[i][1], levels[i][0], glow)
			glow = levels[i][1]
		}
	}, pixelEffect{"bloom", uniforms{"bloom_strength": {b.Strength}}, levels[0][1]}
}

// blurUniforms merges neighboring taps into bilinear samples.
func blurUniforms(b *stage.Blur, x, y float32) uniforms {
	values, taps := uniforms{"direction": {x, y}}, append(gaussian(float64(b.Sigma), b.Radius), 0)
	for i := 0; i < len(taps); i += 2 {
		weight := taps[i] + taps[i+1]
		values["weights"] = append(values["weights"], weight)
		values["offsets"] = append(values["offsets"], float32(i-b.Radius)+taps[i+1]/weight)
	}
	return values
}

// gradeUniforms folds a grade into a matrix, a power and a gain, as a shader's author would.
func gradeUniforms(g *stage.Grade) uniforms {
	luminance, balance, gray := [3]float32{0.2126, 0.7152, 0.0722}, [3]float32{g.Temperature, -g.Tint, -g.Temperature}, float32(0)
	for i := range balance {
		balance[i] = float32(math.Exp2(float64(balance[i]) / 2))
		gray += balance[i] * luminance[i]
	}
	rows, power, gain := make([]float32, 12), make([]float32, 3), make([]float32, 3)
	for out := range 3 {
		rows[5*out] = 1 + g.Saturation
		for in := range 3 {
			rows[4*out+in] = (rows[4*out+in] - g.Saturation*luminance[in]) * balance[in] / gray * (1 - g.Lift[out]) * (1 + g.Gain[out])
		}
		rows[4*out+3] = g.Lift[out] * (1 + g.Gain[out])
		power[out] = (1 + g.Contrast) / (1 + g.Gamma[out])
		gain[out] = float32(math.Pow(0.18, float64(-g.Contrast/(1+g.Gamma[out]))))
	}
	return uniforms{"rows": rows, "power": power, "gain": gain}
}
