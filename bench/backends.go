package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/stage"
	"github.com/glcuda/glcuda/stage/chain"
)

// newFrameRunner returns a function that runs the i-th frame of a rotation, with a room's depth and motion if a stage reads them.
func (r *rig) newFrameRunner(p *pipeline.Pipeline, stages []stage.Stage, s size, inputs, outputs []*gltex.Texture) func(i int) {
	depths, motions, camera := make([]*gltex.Texture, rotation), make([]*gltex.Texture, rotation), stage.Camera{}
	if slices.ContainsFunc(stages, readsScene) {
		depths, motions, camera.Projection = r.newRoom(s)
	}
	return func(frame int) {
		i := frame % rotation
		camera.Jitter = stage.Jitter(frame)
		must(p.Run(pipeline.Frame{Color: inputs[i], Depth: depths[i], Motion: motions[i], Output: outputs[i], Camera: camera, Seed: uint32(frame)}))
	}
}

// placementCases span both sides of the size at which CUDA's faster kernels pay for its map.
func placementCases() (cases []benchmark) {
	parse := func(text string) func() []stage.Stage { return func() []stage.Stage { return must(chain.Parse(text)) } }
	within := target{"within 10% of the faster backend", func(m result) bool { return m.ours <= 1.1*m.peer }}
	for _, c := range []struct {
		name  string
		chain func() []stage.Stage
	}{
		{"film", filmChain}, {"heavy", heavyChain},
		{"scene", parse("ao taa dof(focus=4, fstop=1.4) tonemap")}, {"blur", parse("blur(sigma=7) box(radius=20)")},
	} {
		for _, s := range []size{fullHD, fourK, eightK} {
			cases = append(cases, benchmark{fmt.Sprintf("%s-%v", c.name, s), func(r *rig) result { return r.comparePlacement(c.chain(), s) }, within})
		}
	}
	return cases
}

// comparePlacement times whole frames with automatic placement. Its peer is the faster of the two forced backends.
func (r *rig) comparePlacement(stages []stage.Stage, s size) result {
	f, p := r.frames(s, gltex.RGBA8, rotation), r.pipeline(pipeline.BackendAuto, stages...)
	run := r.newFrameRunner(p, stages, s, f.inputs, f.ours)
	timeOn := func(backend pipeline.Backend) float64 {
		check(p.SetBackend(backend))
		frame := 0
		if backend != pipeline.BackendAuto && s != eightK {
			defer r.notePasses(p.Controls, func() { run(frame) })
		}
		return f.time(f.ours, func(_, _ *gltex.Texture) { run(frame); frame++ })
	}
	onGL, onCUDA, automatic := timeOn(pipeline.BackendGL), timeOn(pipeline.BackendCUDA), timeOn(pipeline.BackendAuto)
	r.notef("GL %.1f µs, CUDA %.1f µs; placed on %v", onGL, onCUDA, p.LastBackend())
	return result{ours: automatic, peer: min(onGL, onCUDA)}
}

func wideGLCases() (cases []benchmark) {
	for _, format := range []gltex.Format{gltex.RGBA8, gltex.RGBA16F} {
		for _, s := range []size{{1921, 1081}, fourK} {
			for _, effect := range wideEffects() {
				cases = append(cases, benchmark{name: fmt.Sprintf("%s-%s-%v", effect.name, formatName(format), s), run: func(r *rig) result {
					return r.compareBackends(effect, s, format)
				}})
			}
		}
	}
	return cases
}

// compareBackends times an effect's compute shaders. Its peer is the same effect's CUDA kernels, without the map.
func (r *rig) compareBackends(effect wideEffect, s size, format gltex.Format) result {
	onCUDA, stages := r.effectTime(effect, s, format), []stage.Stage{effect.stage(r.scaled(s))}
	run := r.newFrameRunner(r.pipeline(pipeline.BackendGL, stages...), stages, s,
		r.textures("input", s, format, rotation), r.textures("output", r.outputSize(stages[0], s), format, rotation))
	return result{ours: r.wallTime(run), peer: onCUDA.ours, floor: onCUDA.floor}
}

func wideGLSummary(results map[string]result) []string {
	var slowest []string
	for _, name := range slices.SortedFunc(maps.Keys(results), func(a, b string) int { return cmp.Compare(results[a].speedup(), results[b].speedup()) }) {
		slowest = append(slowest, fmt.Sprintf("%s %.1f×", name, 1/results[name].speedup()))
	}
	return []string{"slowest on GL relative to CUDA: " + strings.Join(slowest[:min(len(slowest), 12)], ", ")}
}
