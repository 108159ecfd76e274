package pipeline_test

import (
	"encoding/binary"
	"math"
	"testing"

	"github.com/go-gl/gl/v4.6-core/gl"
	"github.com/go-gl/mathgl/mgl32"

	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/stage"
)

// A white room has a corner down its middle, 5 away. Each depth format gives the image that exact depth does.
func TestSceneEffects_AcceptEveryDepthFormat(t *testing.T) {
	const side = 65
	bridge, projection := gltest.Bridge(t), mgl32.Perspective(1, 1, 0.5, 60)
	depths, white := make([]float32, side*side), [4]float32{1, 1, 1, 1}
	for i := range depths {
		aside := math.Abs(2*(float64(i%side)+0.5)/side-1) * math.Tan(0.5)
		depths[i] = (mgl32.TransformCoordinate(mgl32.Vec3{0, 0, float32(-5 / (1 + aside))}, projection).Z() + 1) / 2
	}
	texture := func(format gltex.Format) *gltex.Texture { return expect.Must(bridge.NewTexture(side, side, format))(t) }
	frame := pipeline.Frame{Color: texture(gltex.RGBA16F), Motion: texture(gltex.RG16F), Format: gltex.R32F, Camera: stage.Camera{Projection: projection}}
	gl.ClearTexImage(frame.Color.Name(), 0, gl.RGBA, gl.FLOAT, gl.Ptr(&white[0]))
	gl.ClearTexImage(frame.Motion.Name(), 0, gl.RG, gl.FLOAT, nil)
	p := expect.Must(pipeline.New(bridge, &stage.AO{Radius: 1}, &stage.TAA{}, &stage.DOF{Focus: 5}))(t)
	defer p.Close()

	run := func(format gltex.Format, channels uint32) []float32 {
		frame.Depth = texture(format)
		gl.TextureSubImage2D(frame.Depth.Name(), 0, 0, 0, side, side, channels, gl.FLOAT, gl.Ptr(depths))
		p.Reset()
		texels, light := make([]byte, 4*side*side), make([]float32, side*side)
		expect.OK(t, expect.Must(p.Run(frame))(t).DownloadBytes(texels, 0))
		expect.Must(binary.Decode(texels, binary.LittleEndian, light))(t)
		return light
	}
	expected := run(gltex.R32F, gl.RED)
	if corner, wall := expected[side*side/2], expected[side*(side/2)]; corner > 0.8 || wall < 0.99 {
		t.Fatalf("the corner is %v and the wall %v: expected only the corner dark", corner, wall)
	}
	for _, format := range []gltex.Format{gltex.Depth16, gltex.Depth24, gltex.Depth32F, gltex.Depth24Stencil8, gltex.Depth32FStencil8} {
		for i, got := range run(format, gl.DEPTH_COMPONENT) {
			if !(math.Abs(float64(got-expected[i])) < 0.02) {
				t.Fatalf("%v: (%d, %d) is %v, expected %v", format, i%side, i/side, got, expected[i])
			}
		}
	}
}
