package main

import (
	_ "embed"
	"math"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/gltex"
)

//go:generate go run ../internal/cmd/kernelgen

//go:embed floor.ptx
var floorPTX string

// copyFloor is the time of a plain surface copy, in its best block shape, that moves as many bytes as the textures hold together.
func (r *rig) copyFloor(textures ...*gltex.Texture) float64 {
	bytes, height := 0, 0
	for _, t := range textures {
		bytes, height = bytes+bytesOf(t), max(height, t.Height())
	}
	shape := size{ceilDiv(bytes, 2*16*height), height} // in chunks of 16 bytes
	if us, ok := r.floors[shape]; ok {
		return us
	}
	kernel := must(closeAfterCase(r, must(r.ctx.LoadModule(floorPTX))).Function("copy"))
	both := r.textures("floor", size{4 * shape.width * r.shrink, height * r.shrink}, gltex.RGBA8, 2*rotation)
	us := math.Inf(1)
	r.mapped(both[:rotation], both[rotation:], func() {
		var arguments [][]any
		for i := range rotation {
			from, to := must(must(both[i].Array()).Surface()), must(must(both[rotation+i].Array()).Surface())
			arguments = append(arguments, []any{from, to, int32(16 * shape.width), int32(height)})
		}
		for _, threads := range []cudart.Dim{{X: 2, Y: 64}, {X: 4, Y: 64}} {
			grid := cudart.Grid{Blocks: cudart.Dim{X: ceilDiv(shape.width, threads.X), Y: ceilDiv(height, threads.Y)}, Threads: threads}
			us = min(us, r.streamTime(func(i int) { check(kernel.Launch(r.stream, grid, arguments[i%rotation]...)) }))
		}
	})
	r.floors[shape] = us
	return us
}
