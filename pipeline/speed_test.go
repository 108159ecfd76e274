package pipeline_test

import (
	"testing"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/stage/chain"
)

// BenchmarkFilm compares llvmpipe with the software device, unless the tag gpu is set.
func BenchmarkFilm(b *testing.B) {
	const film = "bloom(strength=0.1) exposure(stops=0.5) grade(saturation=0.15, contrast=0.1) tonemap(curve=agx) vignette grain dither"
	for _, backend := range []pipeline.Backend{pipeline.BackendGL, pipeline.BackendCUDA} {
		b.Run(backend.String(), func(b *testing.B) {
			r := newRig(b)
			r.backend = backend
			p, frame := r.pipeline(expect.Must(chain.Parse(film))(b)...), pipeline.Frame{Color: r.newBlank(1280, 720, gltex.RGBA16F), Format: gltex.RGBA8}
			r.run(p, frame) // compiles
			for b.Loop() {
				r.run(p, frame)
				gl.Finish()
			}
		})
	}
}
