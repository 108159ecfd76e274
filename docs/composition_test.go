//go:build !gpu

package docs_test

import (
	"fmt"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/pipeline/yuv"
	"github.com/glcuda/glcuda/stage"
)

func Example_outputs() {
	bridge, closeAll := openBridge()
	defer closeAll()
	video := yuv.Image{Width: width, Height: height, Format: yuv.NV12, Matrix: yuv.BT709, Range: yuv.Limited}
	planes := make([]byte, video.Bytes())
	video = video.Packed(cudart.Host(planes))
	scene, preview := newGrayTexture(bridge, 0.5), must(bridge.NewTexture(width/2, height/2, gltex.RGBA8))

	p := must(pipeline.New(bridge,
		&stage.Tonemap{}, &stage.Save{As: "display"},
		&yuv.Sink{Image: video},
		&stage.Load{From: "display"}, &stage.Resize{Width: width / 2}, &stage.Output{Name: "preview"},
		&stage.Load{From: "display"},
	))
	defer p.Close()
	result := must(p.Run(pipeline.Frame{Color: scene, Outputs: map[string]*gltex.Texture{"preview": preview}}))

	fmt.Printf("luma %d, preview %.2f, result %.2f\n", planes[0], corner(preview)[0], corner(result)[0])
	// Output: luma 171, preview 0.71, result 0.46
}

type Glow struct {
	stage.Base
	Sigma float32 `range:"0,100" help:"the size of the glow, in pixels"`

	save  stage.Save
	blur  stage.Blur
	blend stage.Blend
}

func (s *Glow) Declare(g *stage.Graph) {
	s.save = stage.Save{As: "sharp"}
	s.blur = stage.Blur{Sigma: s.Sigma}
	s.blend = stage.Blend{With: "sharp", Mode: stage.BlendScreen, Opacity: 1}
	g.Run(&s.save, &s.blur, &s.blend)
}

func Example_childStages() {
	bridge, closeAll := openBridge()
	defer closeAll()
	show(bridge, &stage.Exposure{Stops: -1}, &Glow{Sigma: 1})
	// Output: 16 8 [0.75 0.75 0.75 1]
}
