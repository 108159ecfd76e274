package main

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/stage"
	"github.com/glcuda/glcuda/stage/chain"
	"github.com/glcuda/glcuda/stage/cube"
)

// wideEffect is an effect with parameters that no kernel was tuned for.
type wideEffect struct {
	name  string
	stage func(image size) stage.Stage
}

func wideEffects() []wideEffect {
	parsed := func(name, text string) wideEffect {
		return wideEffect{name, func(size) stage.Stage { return must(chain.Parse(text))[0] }}
	}
	resize := func(name string, filter stage.Filter, scale float64) wideEffect {
		return wideEffect{name, func(s size) stage.Stage {
			return &stage.Resize{Width: max(1, int(float64(s.width)*scale)), Height: max(1, int(float64(s.height)*scale)), Filter: filter}
		}}
	}
	return []wideEffect{
		parsed("exposure", "exposure(stops=-0.7)"),
		parsed("autoexposure", "autoexposure"),
		parsed("tonemap", "tonemap(curve=aces)"),
		parsed("grade", "grade(temperature=-0.3, saturation=0.4, contrast=0.2)"),
		parsed("curves", "grade(hue=20, shadows=0.3, curve=[0, -0.05, 0, 0.05, 0])"),
		parsed("matrix", "matrix(rows=[0.4, 0.7, 0.2, 0.3, 0.7, 0.2, 0.3, 0.5, 0.1])"),
		{"lut", func(size) stage.Stage { return &stage.LUT{Table: randomTable(33)} }},
		parsed("vignette", "vignette(strength=0.7)"),
		parsed("grain", "grain(amount=0.3)"),
		parsed("dither", "dither"),
		parsed("blur7", "blur(sigma=1)"),
		parsed("blur21", "blur(sigma=3.3)"),
		parsed("blur241", "blur(sigma=40)"),
		parsed("box7", "box(radius=3)"),
		parsed("box61", "box(radius=30)"),
		parsed("sharpen", "sharpen(amount=0.6)"),
		parsed("median3", "median(radius=1)"),
		parsed("median5", "median(radius=2)"),
		parsed("bilateral", "bilateral(sigma=2.5, range=0.2)"),
		parsed("sobel", "sobel(gain=2)"),
		parsed("dilate7", "dilate(radius=3)"),
		parsed("erode23", "erode(radius=11)"),
		resize("enlarge", stage.Cubic, 1.13),
		resize("shrink", stage.Lanczos, 0.61),
		resize("thumbnail", stage.Area, 0.09),
		{"blend", func(size) stage.Stage { return newBlend() }},
		{"cover", func(s size) stage.Stage {
			return &stage.Resize{Width: (s.height + 1) / 2, Height: (s.height + 1) / 2, Fit: stage.Cover}
		}},
		{"crop", func(s size) stage.Stage {
			return &stage.Crop{X: s.width / 7, Y: s.height / 7, Width: max(1, s.width*3/4), Height: max(1, s.height*3/4)}
		}},
		parsed("pad", "pad(left=13, top=7, right=5, bottom=3, border=mirror)"),
		parsed("flip", "flip"),
		parsed("rotate90", "rotate(degrees=90)"),
		parsed("rotate", "rotate(degrees=17, keep_size=true)"),
		parsed("warp", "warp(matrix=[1, 0.1, 0, 0, 0.9, 0, 0, 0.0001, 1])"),
		parsed("remap", "remap(map=motion, relative=true)"),
		{"undistort", func(s size) stage.Stage {
			width, height := float32(s.width), float32(s.height)
			return &stage.Undistort{FX: width, FY: width, CX: width / 2, CY: height / 2, Coefficients: []float32{-0.28, 0.07, 0.001, 0.002}}
		}},
		{"mosaic", func(s size) stage.Stage {
			return &stage.Mosaic{Inputs: []string{"color", "color", "color"}, Width: s.width, Height: s.height}
		}},
		parsed("convolve3", "convolve(weights=[1, 2, 1, 2, 4, 2, 1, 2, 1], normalize=true)"),
		{"convolve7", func(size) stage.Stage {
			return &stage.Convolve{Weights: slices.Repeat([]float32{1}, 49), Normalize: true}
		}},
		{"convolve9", func(size) stage.Stage {
			return &stage.Convolve{Weights: slices.Repeat([]float32{1}, 81), Normalize: true}
		}},
		parsed("threshold", "threshold(level=0.3)"),
		parsed("colormap", "colormap"),
		parsed("statistics", "statistics"),
		parsed("lens", "lens(distortion=0.25, aberration=0.01)"),
		parsed("fxaa", "fxaa"),
		parsed("smaa", "smaa"),
		{"upscale", func(s size) stage.Stage {
			return &stage.Upscale{Width: s.width * 9 / 8, Height: s.height * 9 / 8, Sharpness: 0.7}
		}},
		parsed("deband", "deband(threshold=4, radius=24)"),
		parsed("bloom", "bloom(threshold=0.8, levels=8)"),
		parsed("ao", "ao(radius=0.65, slices=4, steps=5)"),
		parsed("taa", "taa(stationary=0.9, moving=0.7, white=4)"),
		parsed("dof", "dof(focus=3)"),
		parsed("motionblur", "motionblur(shutter=1.5, samples=16)"),
	}
}

func randomTable(side int) *cube.Table {
	random, values := rand.New(rand.NewPCG(1, 2)), make([][3]float32, side*side*side)
	for i := range values {
		values[i] = [3]float32{random.Float32(), random.Float32(), random.Float32()}
	}
	return &cube.Table{Cube: &cube.Lattice{Max: [3]float32{1, 1, 1}, Size: side, Values: values}}
}

func wideCases() (cases []benchmark) {
	for _, format := range []gltex.Format{gltex.RGBA8, gltex.RGBA16F, gltex.RGBA32F} {
		for _, s := range []size{{256, 256}, {1921, 1081}, fourK, eightK} {
			for _, effect := range wideEffects() {
				cases = append(cases, benchmark{name: fmt.Sprintf("%s-%s-%v", effect.name, formatName(format), s), run: func(r *rig) result {
					return r.effectTime(effect, s, format)
				}})
			}
		}
	}
	for _, count := range []int{1, 6, 24, 48, 96, stage.MaxStages} {
		cases = append(cases, benchmark{name: fmt.Sprintf("memory-%d-stages", count), run: func(r *rig) result { return r.memoryOf(count) }})
	}
	return cases
}

func (r *rig) effectTime(effect wideEffect, s size, format gltex.Format) result {
	if r.engines[effect.name] == nil {
		r.engines[effect.name] = must(engine.New(r.ctx))
	}
	e, st := r.engines[effect.name], effect.stage(r.scaled(s))
	check(e.SetStages(st))
	inputs, outputs := r.textures("input", s, format, rotation), r.textures("output", r.outputSize(st, s), format, rotation)
	measured := result{floor: r.copyFloor(inputs[0], outputs[0])}
	if readsScene(st) {
		measured.ours = r.sceneTime(e, s, inputs, outputs)
	} else {
		measured.ours = r.engineTime(e, inputs, outputs)
	}
	return measured
}

func (r *rig) outputSize(st stage.Stage, input size) size {
	switch st := st.(type) {
	case *stage.Resize:
		return size{st.Width * r.shrink, st.Height * r.shrink}
	case *stage.Upscale:
		return size{st.Width * r.shrink, st.Height * r.shrink}
	case *stage.Crop:
		return size{st.Width * r.shrink, st.Height * r.shrink}
	case *stage.Pad:
		return size{input.width + (st.Left+st.Right)*r.shrink, input.height + (st.Top+st.Bottom)*r.shrink}
	case *stage.Rotate:
		if !st.KeepSize { // a quarter turn
			return size{input.height, input.width}
		}
	}
	return input
}

func readsScene(st stage.Stage) bool {
	switch st.(type) {
	case *stage.AO, *stage.TAA, *stage.DOF, *stage.MotionBlur, *stage.Remap:
		return true
	}
	return false
}

// memoryOf logs the GPU memory that so many per-pixel stages take at 4K.
func (r *rig) memoryOf(count int) result {
	var stages []stage.Stage
	for len(stages) < count {
		stages = append(stages, fusedChain()...)
	}
	free := func() float64 {
		bytes, _, err := r.ctx.MemoryInfo()
		check(err)
		return float64(bytes) / (1 << 20)
	}
	inputs, outputs := r.textures("input", fourK, gltex.RGBA16F, rotation), r.textures("output", fourK, gltex.RGBA16F, rotation)
	measured, before := result{floor: r.copyFloor(inputs[0], outputs[0])}, free()
	measured.ours = r.engineTime(r.engine(stages[:count]...), inputs, outputs)
	r.notef("%d per-pixel stages take %.0f MiB of GPU memory", count, before-free())
	return measured
}

// wideSummary names the cases that are furthest from the floor at 4K, and those whose pixels cost more at 8K.
func wideSummary(results map[string]result) []string {
	const spread = 1.03 // between two runs of one case
	gap := func(name string) float64 { return results[name].ours / results[name].floor }
	var gaps, slower []string
	for _, name := range slices.SortedFunc(maps.Keys(results), func(a, b string) int { return cmp.Compare(gap(b), gap(a)) }) {
		effect, ok := strings.CutSuffix(name, "-4k")
		if !ok {
			continue
		}
		gaps = append(gaps, fmt.Sprintf("%s %.1f×", effect, gap(name)))
		if ratio := results[effect+"-8k"].ours / 4 / results[name].ours; ratio > spread {
			slower = append(slower, fmt.Sprintf("%s %.2f×", effect, ratio))
		}
	}
	return []string{
		"furthest from the floor at 4K: " + strings.Join(gaps[:min(len(gaps), 12)], ", "),
		"slower per pixel at 8K than at 4K: " + cmp.Or(strings.Join(slower, ", "), "none"),
	}
}
