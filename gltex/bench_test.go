package gltex_test

import (
	"image"
	"testing"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
)

// measure times a frame on a 1080p texture, until the GPU has finished. prepare runs once.
func measure(b *testing.B, name string, route gltex.Route, format gltex.Format, prepare func(*testing.B, *gltex.Texture) func() error) {
	b.Run(name, func(b *testing.B) {
		gltest.Context(b)
		bridge, spy := gltest.Open(b, route)
		tex := expect.Must(bridge.NewTexture(1920, 1080, format))(b)
		staged := spy.Calls("AllocPinned")
		expect.OK(b, tex.UploadBytes(randomBytes(sizeOf(tex), 1), 0))
		frame := prepare(b, tex)
		expect.OK(b, frame())
		gl.Finish()
		b.ReportAllocs()
		b.ResetTimer()
		for range b.N {
			expect.OK(b, frame())
		}
		gl.Finish()
		b.StopTimer()
		if route == gltex.Copied {
			b.ReportMetric(float64(staged), "staging-copies")
		}
	})
}

// roundTripFrame has GL write a texel before each map, so that the GPU switches contexts.
func roundTripFrame(b *testing.B, tex *gltex.Texture) func() error {
	other := expect.Must(tex.Bridge().NewTexture(1, 1, gltex.RGBA8))(b)
	return func() error {
		gl.ClearTexImage(other.Name(), 0, gl.RGBA, gl.UNSIGNED_BYTE, nil)
		return tex.Process(noOpCallback)
	}
}

func BenchmarkRoundTrip(b *testing.B) {
	for _, route := range gltest.Routes() {
		measure(b, route.String()+"/RGBA16F", route, gltex.RGBA16F, roundTripFrame)
	}
	for _, format := range []gltex.Format{gltex.R11FG11FB10F, gltex.RGB10A2, gltex.RGB16F, gltex.Depth24Stencil8, gltex.Depth32F} {
		measure(b, "converted/"+format.String(), gltest.Route(), format, roundTripFrame)
	}
}

// BenchmarkResizable is the round trip of a texture that the host made with glTexImage2D.
func BenchmarkResizable(b *testing.B) {
	for name, format := range map[string]int32{"RGBA16F": gl.RGBA16F, "RGB8": gl.RGB8, "unsized RGBA": gl.RGBA, "unsized RGB": gl.RGB} {
		measure(b, name, gltest.Route(), gltex.R8, func(b *testing.B, like *gltex.Texture) func() error {
			name := newMutableTexture(format, int32(like.Width()), int32(like.Height()), randomBytes(4*sizeOf(like), 1))
			return roundTripFrame(b, expect.Must(like.Bridge().Wrap(name))(b))
		})
	}
}

// BenchmarkMap compares the bridge's checks with the driver's map and unmap alone.
func BenchmarkMap(b *testing.B) {
	measure(b, "bare", gltest.Route(), gltex.RGBA16F, func(_ *testing.B, tex *gltex.Texture) func() error {
		stream, resources := tex.Bridge().Stream(), []cudart.Resource{tex.Registration()}
		return func() error { return cudart.WithMapped(stream, resources, func() error { return nil }) }
	})
	measure(b, "bridge", gltest.Route(), gltex.RGBA16F, func(_ *testing.B, tex *gltex.Texture) func() error {
		return func() error { return tex.Bridge().Map([]gltex.Use{{Resource: tex}}, noOpScope) }
	})
	measure(b, "refresh", gltest.Route(), gltex.RGBA16F, func(b *testing.B, tex *gltex.Texture) func() error {
		return expect.Must(tex.Bridge().Wrap(tex.Name()))(b).Refresh
	})
}

func BenchmarkLinearView(b *testing.B) {
	measure(b, "RGBA16F", gltest.Route(), gltex.RGBA16F, func(_ *testing.B, tex *gltex.Texture) func() error {
		return func() error {
			return tex.ProcessLinear(gltex.ReadWrite, func(gltex.Linear, cudart.Stream) error { return nil })
		}
	})
}

func BenchmarkTransfer(b *testing.B) {
	img := &image.NRGBA{Pix: randomBytes(1920*1080*4, 1), Stride: 1920 * 4, Rect: image.Rect(0, 0, 1920, 1080)}
	pixels := make([]byte, 1920*1080*8)
	for name, frame := range map[string]func(*gltex.Texture) error{
		"Upload":        func(tex *gltex.Texture) error { return tex.Upload(img) },
		"Download":      func(tex *gltex.Texture) error { return expect.ErrorOf(tex.Download()) },
		"UploadBytes":   func(tex *gltex.Texture) error { return tex.UploadBytes(pixels, 0) },
		"DownloadBytes": func(tex *gltex.Texture) error { return tex.DownloadBytes(pixels, 0) },
	} {
		for _, format := range []gltex.Format{gltex.RGBA8, gltex.RGBA16F} {
			measure(b, name+"/"+format.String(), gltest.Route(), format, func(_ *testing.B, tex *gltex.Texture) func() error {
				return func() error { return frame(tex) }
			})
		}
	}
}
