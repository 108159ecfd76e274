package pipeline_test

import (
	"math"
	"testing"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/gl/glshader"
	"github.com/glcuda/glcuda/internal/gl/glstate"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/stagetest"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/stage"
)

// newMultisampled returns 5×2 pixels of 4 samples. In column x, x samples are bright and opaque, and the others transparent black.
// Bright is 64 in row 0 and 0.5 in row 1.
func (r *rig) newMultisampled(format gltex.Format, target gltex.Target) *gltex.Texture {
	texture := expect.Must(r.bridge.NewTextureWith(gltex.TextureDesc{Target: target, Format: format, Width: 5, Height: 2, Samples: 4}))(r.t)
	framebuffer, vertexArray := glstate.Create(gl.CreateFramebuffers), glstate.Create(gl.CreateVertexArrays)
	if target == gltex.TargetMultisample {
		gl.NamedFramebufferTexture(framebuffer, gl.COLOR_ATTACHMENT0, texture.Name(), 0)
	} else {
		gl.NamedFramebufferRenderbuffer(framebuffer, gl.COLOR_ATTACHMENT0, gl.RENDERBUFFER, texture.Name())
	}
	program := expect.Must(glshader.Link(map[uint32]string{
		gl.VERTEX_SHADER:   "void main() { gl_Position = vec4(gl_VertexID % 2 * 4 - 1, gl_VertexID / 2 * 4 - 1, 0, 1); }",
		gl.FRAGMENT_SHADER: "#extension GL_ARB_sample_shading : require\nout vec4 color; void main() { color = gl_SampleID < int(gl_FragCoord.x) ? vec4(vec3(gl_FragCoord.y < 1 ? 64 : 0.5), 1) : vec4(0); }",
	}))(r.t)
	defer gl.DeleteProgram(program)
	defer glstate.Delete(gl.DeleteFramebuffers, framebuffer)
	defer glstate.Delete(gl.DeleteVertexArrays, vertexArray)
	gl.BindFramebuffer(gl.FRAMEBUFFER, framebuffer)
	gl.BindVertexArray(vertexArray)
	gl.UseProgram(program)
	gl.Viewport(0, 0, 5, 2)
	gl.DrawArrays(gl.TRIANGLES, 0, 3)
	gl.UseProgram(0)
	return texture
}

// expectResolved checks the RGBA32F texels of a resolved newMultisampled, whose samples of 64 have a weight.
func expectResolved(t *testing.T, what string, texels []byte, brightWeight float64, hasAlpha bool) {
	t.Helper()
	for i, got := range stagetest.Unpack(texels, 5, 2, cudart.RGBA32F).Pixels {
		count := float64(i % 5)
		expected := [2]float64{64 * count * brightWeight / (count*brightWeight + 4 - count), 0.5 * count / 4}[i/5]
		// R11F_G11F_B10F keeps six bits of red's mantissa.
		if !(math.Abs(got[0]-expected) <= expected/64) || hasAlpha && got[3] != count/4 {
			t.Errorf("%s: pixel (%d, %d) is %v, expected red %v and alpha %v", what, i%5, i/5, got, expected, count/4)
		}
	}
}

func TestRun_ResolvesMultisampledColorWithLuminanceWeights(t *testing.T) {
	forEachBackend(t, func(t *testing.T, r *rig) {
		p := r.pipeline()
		for _, format := range []gltex.Format{gltex.RGBA16F, gltex.RGBA32F, gltex.RGB16F, gltex.R11FG11FB10F} {
			for _, target := range []gltex.Target{gltex.TargetMultisample, gltex.TargetRenderbuffer} {
				color := r.newMultisampled(format, target)
				got := r.bytes(r.run(p, pipeline.Frame{Color: color, Format: gltex.RGBA32F}))
				expectResolved(t, color.String(), got, 1.0/64, format == gltex.RGBA16F || format == gltex.RGBA32F)
			}
		}
	})
}

func TestRun_ResolvesOtherMultisampledImagesPlainly(t *testing.T) {
	forEachBackend(t, func(t *testing.T, r *rig) {
		texture := r.newMultisampled(gltex.RGBA32F, gltex.TargetMultisample)
		r.run(r.pipeline(), pipeline.Frame{Color: texture})
		frame := pipeline.Frame{Color: r.newBlank(5, 2, gltex.RGBA32F), Extras: map[string]*gltex.Texture{"normal": texture}}
		expectResolved(t, "an extra input", r.bytes(r.run(r.pipeline(&stage.Load{From: "normal"}), frame)), 1, true)
		texture.SetColor(pixel.Color{Encoding: pixel.Data})
		expectResolved(t, "data", r.bytes(r.run(r.pipeline(), pipeline.Frame{Color: texture})), 1, true)
	})
}
