package main

import (
	"testing"
	"time"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/stage"
)

// frames are whole frames: GL writes every pixel of an input, something processes it, and GL reads every pixel of the output.
type frames struct {
	*rig
	inputs, ours, peers []*gltex.Texture
	render, display     draw
}

func (r *rig) frames(s size, output gltex.Format, count int) frames {
	return frames{
		r, r.textures("input", s, gltex.RGBA16F, count), r.textures("output", s, output, count), r.textures("peer", s, output, count),
		r.renderer(gltex.RGBA16F, 0), r.shader("display", "", size{1, 1}).bind(nil),
	}
}

// time is that of one frame.
func (f frames) time(outputs []*gltex.Texture, process pass) float64 {
	return f.wallTime(func(i int) {
		i %= len(outputs)
		f.render(f.inputs[i])
		process(f.inputs[i], outputs[i])
		f.display(f.inputs[i], outputs[i])
	})
}

// mapAndUnmap is the driver's map and unmap, and nothing else.
func (r *rig) mapAndUnmap(textures ...*gltex.Texture) {
	resources := make([]cudart.Resource, 0, 16)
	for _, t := range textures {
		resources = append(resources, t.Registration())
	}
	check(cudart.WithMapped(r.stream, resources, func() error { return nil }))
}

func (r *rig) pipeline(backend pipeline.Backend, stages ...stage.Stage) *pipeline.Pipeline {
	p := closeAfterCase(r, must(pipeline.New(r.bridge, stages...)))
	check(p.SetBackend(backend))
	return p
}

func (r *rig) pipelinePass(backend pipeline.Backend, stages ...stage.Stage) pass {
	p := r.pipeline(backend, stages...)
	return func(from, to *gltex.Texture) { must(p.Run(pipeline.Frame{Color: from, Output: to})) }
}

// compare times our frames, a peer's, and those of floor.
func (f frames) compare(ours, peer, floor pass) result {
	measured := result{ours: f.time(f.ours, ours), peer: f.time(f.peers, peer)}
	f.checkAgreement(f.ours[0], f.peers[0])
	measured.floor = f.time(f.ours, floor)
	measured.allocations = f.allocations(func() { ours(f.inputs[0], f.ours[0]) })
	return measured
}

func (r *rig) allocations(frame func()) float64 {
	count := testing.AllocsPerRun(ceilDiv(20, r.shrink), frame)
	r.notef("%g Go allocations a frame", count)
	return count
}

// mapPerStageCase has ds3d's way as its peer: our own kernels, with a map and an unmap around each stage.
func mapPerStageCase(chain func() []stage.Stage, s size, output gltex.Format) func(*rig) result {
	return func(r *rig) result {
		var passes []pass
		for _, st := range chain() {
			passes = append(passes, r.pipelinePass(pipeline.BackendCUDA, st))
		}
		return r.frames(s, output, rotation).compare(r.pipelinePass(pipeline.BackendCUDA, chain()...), r.chained(s, passes),
			func(from, to *gltex.Texture) { r.mapAndUnmap(from, to) })
	}
}

// glFrameCase compares default settings with hand-written compute shaders. Its floor is GL's own writing and reading.
func glFrameCase(chain func() []stage.Stage, s size, style peerStyle) func(*rig) result {
	return func(r *rig) result {
		ours := r.pipelinePass(pipeline.BackendAuto, chain()...)
		return r.frames(s, gltex.RGBA8, rotation).compare(ours, r.glPeer(s, chain(), style), func(_, _ *gltex.Texture) {})
	}
}

// batchCase gives the time for all of eight frames.
func batchCase(r *rig) result {
	const count = 8
	f, batch, p := r.frames(fullHD, gltex.RGBA8, count), make([]pipeline.Frame, count), r.pipeline(pipeline.BackendCUDA, fusedChain()...)
	var all []*gltex.Texture
	for i := range batch {
		batch[i], all = pipeline.Frame{Color: f.inputs[i], Output: f.ours[i]}, append(all, f.inputs[i], f.ours[i])
	}
	together := func(process func()) float64 {
		return r.wallTime(func(int) {
			for _, input := range f.inputs {
				f.render(input)
			}
			process()
			for i, output := range f.ours {
				f.display(f.inputs[i], output)
			}
		})
	}
	measured := result{ours: together(func() { check(p.RunBatch(batch, nil)) }), peer: count * f.time(f.peers, r.pipelinePass(pipeline.BackendCUDA, fusedChain()...))}
	r.checkAgreement(f.ours[0], f.peers[0])
	measured.floor = together(func() { r.mapAndUnmap(all...) })
	return measured
}

// cpuCase times the calls alone, in turns, with rotating textures and a new seed in each frame.
// Each starts with GL's work queued and CUDA's done, so that no full queue holds it up.
func cpuCase(r *rig) result {
	f, p, frame := r.frames(fullHD, gltex.RGBA8, rotation), r.pipeline(pipeline.BackendCUDA, filmChain()...), 0
	run := func() {
		must(p.Run(pipeline.Frame{Color: f.inputs[frame%rotation], Output: f.ours[frame%rotation], Seed: uint32(frame)}))
	}
	timed := func(call func()) time.Duration {
		f.render(f.inputs[frame%rotation])
		start := time.Now()
		call()
		elapsed := time.Since(start)
		f.display(f.inputs[frame%rotation], f.ours[frame%rotation])
		gl.Finish()
		return elapsed
	}
	var ours, bare []time.Duration
	for ; frame < ceilDiv(300, r.shrink); frame++ {
		ours = append(ours, timed(run))
		bare = append(bare, timed(func() { r.mapAndUnmap(f.inputs[frame%rotation], f.ours[frame%rotation]) }))
	}
	return result{median(ours), median(bare), median(bare), r.allocations(func() { frame++; run() })}
}
