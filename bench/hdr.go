package main

import (
	"fmt"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/pipeline/yuv"
)

// hdrCases tone map 4K P010 in device memory to SDR RGBA8. A frame also copies the two planes to arrays.
func hdrCases() []benchmark {
	pq := pixel.Color{Encoding: pixel.PQ, Primaries: pixel.BT2020, Peak: 1000}
	return []benchmark{
		{"pq-kernel", hdrCase(pq, true), nearFloor(2.5)},
		{name: "pq-frame", run: hdrCase(pq, false)},
		{name: "pq-measured-frame", run: hdrCase(pixel.Color{Encoding: pixel.PQ, Primaries: pixel.BT2020}, false)},
		{name: "hlg-frame", run: hdrCase(pixel.Color{Encoding: pixel.HLG, Primaries: pixel.BT2020}, false)},
	}
}

// hdrCase times the whole frame or, with kernelOnly, its one kernel. The floor moves the bytes of the planes and the output.
func hdrCase(color pixel.Color, kernelOnly bool) func(*rig) result {
	return func(r *rig) (measured result) {
		s, outputs := r.scaled(fourK), r.textures("output", fourK, gltex.RGBA8, rotation)
		layout := yuv.Image{Width: s.width, Height: s.height, Format: yuv.P010, Matrix: yuv.BT2020, Range: yuv.Limited, Color: color}
		var frames [rotation]yuv.Image
		for i, noise := range r.textures("input", fourK, gltex.RGBA8, rotation) {
			memory := closeAfterCase(r, must(r.ctx.Alloc(layout.Bytes()))).Place()
			check(cudart.Copy(r.stream, memory, cudart.Host(download(noise)[:layout.Bytes()]), cudart.Dim{}))
			frames[i] = layout.Packed(memory)
		}
		source := &yuv.Source{Image: frames[0]}
		e := r.engine(source)
		e.SetTiming(kernelOnly)
		r.mapped(nil, outputs, func() {
			measured.ours = r.streamTime(func(i int) {
				source.Image = frames[i%rotation]
				must(e.Run(r.stream, engine.Frame{Output: imageOf(outputs[i%rotation])}))
			})
		})
		if kernelOnly {
			check(r.stream.Synchronize())
			if kernelCount := len(e.Programs()); kernelCount != 1 {
				check(fmt.Errorf("the frame has %d kernels, expected 1:\n%s", kernelCount, e.Explain()))
			}
			timings := e.Timings()
			measured.ours = microseconds(timings[len(timings)-1].Duration)
		}
		measured.floor = r.copyFloor(outputs[0], r.textures("luma", fourK, gltex.R16, 1)[0], r.textures("chroma", fourK, gltex.R8, 1)[0])
		return measured
	}
}
