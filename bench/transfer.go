package main

import (
	"image"
	"strings"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/gltex"
)

// transferCases are the ways in and out of a 1080p texture.
func transferCases() []benchmark {
	cases := []benchmark{
		{"copied-rgba16f", copiedCase, under(2500)},
		{name: "linear-view-rgba16f", run: func(r *rig) result {
			return r.roundTrip(r.bridge, gltex.RGBA16F, func(t *gltex.Texture) error {
				return t.ProcessLinear(gltex.ReadWrite, func(gltex.Linear, cudart.Stream) error { return nil })
			})
		}},
	}
	for _, format := range []gltex.Format{gltex.R11FG11FB10F, gltex.RGB10A2, gltex.RGB16F, gltex.Depth24Stencil8} {
		cases = append(cases, benchmark{name: "converted-" + formatName(format), run: func(r *rig) result { return r.roundTrip(r.bridge, format, mapOnly) }})
	}
	for _, format := range []gltex.Format{gltex.RGBA8, gltex.RGBA16F} {
		for _, name := range []string{"upload-bytes", "upload-image", "download-bytes", "download-image"} {
			cases = append(cases, benchmark{name: name + "-" + formatName(format), run: func(r *rig) result { return r.hostTransfer(name, format) }})
		}
	}
	return cases
}

func formatName(format gltex.Format) string { return strings.ToLower(format.String()) }

func mapOnly(t *gltex.Texture) error {
	return t.Process(func(cudart.Array, cudart.Stream) error { return nil })
}

func copiedCase(r *rig) result {
	return r.roundTrip(closeAfterCase(r, must(gltex.Open(gltex.Options{Context: r.ctx, ForceCopy: true}))), gltex.RGBA16F, mapOnly)
}

// roundTrip is a frame that takes a texture to CUDA and back, and then has GL read it. Its floor is the bare map.
func (r *rig) roundTrip(bridge *gltex.Bridge, format gltex.Format, process func(*gltex.Texture) error) result {
	direct, display := r.textures("input", fullHD, gltex.RGBA8, rotation), r.shader("display", "", size{1, 1}).bind(nil)
	s, noise := sizeOf(direct[0]), download(direct[0])
	layout, element := uint32(gl.RGBA), uint32(gl.UNSIGNED_BYTE)
	if format == gltex.Depth24Stencil8 {
		layout, element = gl.DEPTH_STENCIL, gl.UNSIGNED_INT_24_8
	}
	var textures [rotation]*gltex.Texture
	for i := range textures {
		textures[i] = closeAfterCase(r, must(bridge.NewTexture(s.width, s.height, format)))
		gl.TextureSubImage2D(textures[i].Name(), 0, 0, 0, int32(s.width), int32(s.height), layout, element, gl.Ptr(noise))
	}
	return result{
		ours: r.wallTime(func(i int) {
			check(process(textures[i%rotation]))
			display(direct[0], textures[i%rotation])
		}),
		floor: r.wallTime(func(i int) {
			r.mapAndUnmap(direct[i%rotation])
			display(direct[0], direct[i%rotation])
		}),
	}
}

// hostTransfer has plain GL as its peer, which moves the texture's bytes and converts nothing.
func (r *rig) hostTransfer(name string, format gltex.Format) result {
	textures, source := r.textures("output", fullHD, format, rotation), r.textures("input", fullHD, gltex.RGBA8, rotation)[0]
	s, pixels := sizeOf(source), download(textures[0])
	hostImage := &image.NRGBA{Pix: download(source), Stride: 4 * s.width, Rect: image.Rect(0, 0, s.width, s.height)}
	downloaded := must(textures[0].Download())
	element := map[gltex.Format]uint32{gltex.RGBA8: gl.UNSIGNED_BYTE, gltex.RGBA16F: gl.HALF_FLOAT}[format]
	ours := map[string]func(*gltex.Texture){
		"upload-bytes":   func(t *gltex.Texture) { check(t.UploadBytes(pixels, 0)) },
		"upload-image":   func(t *gltex.Texture) { check(t.Upload(hostImage)) },
		"download-bytes": func(t *gltex.Texture) { check(t.DownloadBytes(pixels, 0)) },
		"download-image": func(t *gltex.Texture) { check(t.DownloadTo(downloaded)) },
	}[name]
	return result{
		ours: r.wallTime(func(i int) { ours(textures[i%rotation]) }),
		peer: r.wallTime(func(i int) {
			if texture := textures[i%rotation].Name(); strings.HasPrefix(name, "upload") {
				gl.TextureSubImage2D(texture, 0, 0, 0, int32(s.width), int32(s.height), gl.RGBA, element, gl.Ptr(pixels))
			} else {
				gl.GetTextureImage(texture, 0, gl.RGBA, element, int32(len(pixels)), gl.Ptr(pixels))
			}
		}),
	}
}
