package main

import (
	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/stage"
)

func (r *rig) engine(stages ...stage.Stage) *engine.Engine {
	return closeAfterCase(r, must(engine.New(r.ctx, stages...)))
}

// fusedCase sets the fused chain, from 4K RGBA16F, against a kernel for each stage.
func fusedCase(output gltex.Format) func(*rig) result {
	return func(r *rig) result {
		inputs := r.textures("input", fourK, gltex.RGBA16F, rotation)
		ours, peers := r.textures("output", fourK, output, rotation), r.textures("peer", fourK, output, rotation)
		fused, unfused := r.engine(fusedChain()...), r.engine(fusedChain()...)
		unfused.SetFusion(false)
		measured := result{ours: r.engineTime(fused, inputs, ours), peer: r.engineTime(unfused, inputs, peers), floor: r.copyFloor(inputs[0], ours[0])}
		r.checkAgreement(ours[0], peers[0])
		return measured
	}
}

// glComputeCase sets the film chain's kernels against GL compute shaders, with no map.
func glComputeCase(r *rig) result {
	inputs := r.textures("input", fourK, gltex.RGBA16F, rotation)
	ours, peers := r.textures("output", fourK, gltex.RGBA8, rotation), r.textures("peer", fourK, gltex.RGBA8, rotation)
	e, peer := r.engine(filmChain()...), r.glPeer(fourK, filmChain(), passPerEffect)
	measured := result{
		ours:  r.engineTime(e, inputs, ours),
		peer:  r.wallTime(func(i int) { peer(inputs[i%rotation], peers[i%rotation]) }),
		floor: r.copyFloor(inputs[0], ours[0]),
	}
	r.checkAgreement(ours[0], peers[0])
	r.notePasses(e.Controls, func() { r.runEngine(e, inputs[1], ours[1]) })
	return measured
}

// notePasses logs the time of each pass of a frame.
func (r *rig) notePasses(e *engine.Controls, frame func()) {
	e.SetTiming(true)
	defer e.SetTiming(false)
	for range rotation {
		frame()
	}
	check(r.stream.Synchronize())
	gl.Finish()
	for _, pass := range e.Timings() {
		r.notef("pass %s: %.1f µs", pass.Name, microseconds(pass.Duration))
	}
}
