//go:build !gpu

package docs_test

import (
	"fmt"
	"strings"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/soft"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/stage"
)

func Example_renderLoop() {
	bridge, closeAll := openBridge()
	defer closeAll()
	name, seconds, frame := newGrayTexture(bridge, 4).Name(), 0.0, 0

	scene := must(bridge.Wrap(name)) // your framebuffer's color texture
	p := must(pipeline.New(bridge, &stage.Blur{Sigma: 2}, &stage.Tonemap{Curve: stage.AgX}, &stage.Dither{}))
	defer p.Close()

	// In each frame, after drawing:
	result := must(p.Run(pipeline.Frame{Color: scene, Format: gltex.RGBA8, Time: seconds, Seed: uint32(frame)}))
	gl.BindFramebuffer(gl.DRAW_FRAMEBUFFER, 0)
	check(bridge.Present(result, gltex.View{Width: width, Height: height}))

	firstPass, _, _ := strings.Cut(p.Explain(), "\n")
	fmt.Println(firstPass)
	// Output: pass 1: blur + tonemap + dither
}

func Example_batch() {
	bridge, closeAll := openBridge()
	defer closeAll()
	p := must(pipeline.New(bridge, &stage.Exposure{Stops: 1}))
	defer p.Close()
	left, right := newGrayTexture(bridge, 1), newGrayTexture(bridge, 2)

	var eyes [2]*gltex.Texture
	check(p.RunBatch([]pipeline.Frame{{Color: left}, {Color: right}}, eyes[:]))

	fmt.Println(corner(eyes[0]), corner(eyes[1]))
	// Output: [2 2 2 1] [4 4 4 1]
}

func Example_engine() {
	ctx := must(soft.Device().Open())
	defer ctx.Close()
	stream := ctx.DefaultStream()
	array := must(ctx.NewArray(cudart.Layout{Width: width, Height: height, Format: cudart.RGBA16F}))

	e := must(engine.New(ctx, &stage.Tonemap{Curve: stage.AgX}))
	defer e.Close()
	output := must(e.Run(stream, engine.Frame{Color: engine.Image{Array: array}, Format: cudart.RGBA8}))

	fmt.Println(output.Array.Layout(), output.Color.Encoding)
	// Output: 16×8 RGBA8 sRGB
}
