package main

import (
	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/pipeline/yuv"
	"github.com/glcuda/glcuda/stage"
)

// videoCase takes 1080p frames from host memory through the film chain and back, and waits for each.
// Its floor is the two copies alone, from and to pinned memory.
func videoCase(format yuv.Format, pinned bool) func(*rig) result {
	return func(r *rig) result {
		s := r.scaled(fullHD)
		layout := yuv.Image{Width: s.width, Height: s.height, Format: format, Matrix: yuv.BT709, Range: yuv.Limited}
		var frames, locked [2 * rotation]cudart.Place
		for i, texture := range r.textures("input", fullHD, gltex.RGBA8, len(frames)) {
			noise, memory := download(texture)[:layout.Bytes()], closeAfterCase(r, must(r.ctx.AllocPinned(layout.Bytes())))
			copy(memory.Bytes(), noise)
			if frames[i], locked[i] = cudart.Host(noise), memory.Place(); pinned {
				frames[i] = locked[i]
			}
		}
		source, sink := &yuv.Source{Image: layout.Packed(frames[0])}, &yuv.Sink{Image: layout.Packed(frames[rotation])}
		e := r.engine(append(append([]stage.Stage{source}, filmChain()...), sink)...)
		device := closeAfterCase(r, must(r.ctx.Alloc(layout.Bytes()))).Place()
		return result{
			ours: r.wallTime(func(i int) {
				source.Image, sink.Image = layout.Packed(frames[i%rotation]), layout.Packed(frames[rotation+i%rotation])
				must(e.Run(r.stream, engine.Frame{Seed: uint32(i)}))
				check(r.stream.Synchronize())
			}),
			floor: r.wallTime(func(i int) {
				check(cudart.Copy(r.stream, device, locked[i%rotation], cudart.Dim{}))
				check(cudart.Copy(r.stream, locked[rotation+i%rotation], device, cudart.Dim{}))
				check(r.stream.Synchronize())
			}),
		}
	}
}
