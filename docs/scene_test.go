//go:build !gpu

package docs_test

import (
	"fmt"

	"github.com/go-gl/gl/v4.6-core/gl"
	"github.com/go-gl/mathgl/mgl32"

	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/stage"
)

func Example_scene() {
	bridge, closeAll := openBridge()
	defer closeAll()
	const frames = 2
	draw := func(mgl32.Mat4) {
		gl.ClearBufferfv(gl.COLOR, 0, &[]float32{1, 1, 1, 1}[0])
		gl.Clear(gl.DEPTH_BUFFER_BIT)
	}

	target := must(bridge.NewRenderTarget(gltex.RenderTargetOptions{Width: width, Height: height, Extra: []gltex.Format{gltex.RG16F}}))
	p := must(pipeline.New(bridge, &stage.AO{Radius: 0.8}, &stage.TAA{}, &stage.DOF{Focus: 6}, &stage.Tonemap{}))
	defer p.Close()
	projection := mgl32.Perspective(mgl32.DegToRad(40), float32(width)/height, 0.1, 200)

	for frame := range frames {
		camera := stage.Camera{Projection: projection, Jitter: stage.Jitter(frame)}
		check(target.Bind())
		draw(stage.Jittered(projection, camera.Jitter, width, height)) // color to output 0, motion to output 1

		result := must(p.Run(pipeline.Frame{Color: target.Color(), Depth: target.Depth(), Motion: target.Extra(0), Camera: camera}))
		gl.BindFramebuffer(gl.FRAMEBUFFER, 0)
		check(bridge.Present(result, gltex.View{Width: width, Height: height}))
		fmt.Printf("%.2f\n", corner(result))
	}
	// Output:
	// [0.87 0.87 0.87 1.00]
	// [0.87 0.87 0.87 1.00]
}
