package main

import (
	"slices"

	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/stage"
	"github.com/glcuda/glcuda/stage/chain"
)

// sceneCase times effects that read depth and motion, at 1080p RGBA16F.
func sceneCase(text string) func(*rig) result {
	return func(r *rig) result {
		inputs, outputs := r.textures("input", fullHD, gltex.RGBA16F, rotation), r.textures("output", fullHD, gltex.RGBA16F, rotation)
		e := r.engine(must(chain.Parse(text))...)
		return result{ours: r.sceneTime(e, fullHD, inputs, outputs), floor: r.copyFloor(inputs[0], outputs[0])}
	}
}

// sceneTime is engineTime with the depth and motion of a room, seen by a camera that jitters.
func (r *rig) sceneTime(e *engine.Engine, s size, inputs, outputs []*gltex.Texture) (us float64) {
	depths, motions, projection := r.newRoom(s)
	r.mapped(slices.Concat(inputs, depths, motions), outputs, func() {
		us = r.streamTime(func(frame int) {
			i := frame % rotation
			must(e.Run(r.stream, engine.Frame{
				Color: imageOf(inputs[i]), Depth: must(depths[i].Array()), Motion: must(motions[i].Array()), Output: imageOf(outputs[i]),
				Camera: stage.Camera{Projection: projection, Jitter: stage.Jitter(frame)}, Seed: uint32(frame),
			}))
		})
	})
	return us
}

// newRoom returns the depth and motion textures of a room, and the camera's projection.
func (r *rig) newRoom(s size) (depths, motions []*gltex.Texture, projection [16]float32) {
	const near = 0.1
	depths, motions = r.textures("depth", s, gltex.R32F, rotation), r.textures("motion", s, gltex.RG16F, rotation)
	for motion, textures := range [][]*gltex.Texture{depths, motions} {
		fill := r.shader("geometry", "", size{1, 1}).bind(uniforms{"near": {near}, "motion": {float32(motion)}})
		for _, t := range textures {
			fill(t)
		}
	}
	// The field of view is 53° high, and the far plane is at infinity.
	return depths, motions, [16]float32{0: 2 * float32(s.height) / float32(s.width), 5: 2, 10: -1, 11: -1, 14: -2 * near}
}
