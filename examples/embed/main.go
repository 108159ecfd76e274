// Command embed adds bloom and tone mapping to a render loop.
package main

import (
	"fmt"
	"log"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/gltex/headless"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/stage"
)

const width, height = 160, 90

func main() {
	window := must(headless.New(headless.Options{Width: width, Height: height})) // or your own GL context
	defer window.Close()

	bridge := must(gltex.Open(gltex.Options{OptionalCUDA: true})) // runs on any GPU, with or without CUDA
	defer bridge.Close()

	scene := must(bridge.NewRenderTarget(gltex.RenderTargetOptions{Width: width, Height: height}))
	exposure := &stage.Exposure{}
	effects := must(pipeline.New(bridge, &stage.Bloom{Strength: 0.05}, exposure, &stage.Tonemap{Curve: stage.Reinhard}))
	defer effects.Close()

	for frame := range 3 {
		check(scene.Bind())
		gl.ClearColor(1, 0.125, 0, 1) // draw your scene here, in linear RGB
		gl.Clear(gl.COLOR_BUFFER_BIT)

		exposure.Stops = float32(frame) // a new value rebuilds nothing
		result := must(effects.Run(pipeline.Frame{Color: scene.Color()}))

		gl.BindFramebuffer(gl.FRAMEBUFFER, 0)
		check(bridge.Present(result, gltex.View{Width: width, Height: height}))
	}

	var rgba [4]byte
	gl.ReadPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, gl.Ptr(&rgba[0]))
	fmt.Println("on screen:", rgba)
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
