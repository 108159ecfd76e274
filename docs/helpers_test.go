//go:build !gpu

package docs_test

import (
	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cudart/soft"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/gltex/headless"
)

const width, height = 16, 8

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func openBridge() (bridge *gltex.Bridge, closeAll func()) {
	context := must(headless.New(headless.Options{Width: width, Height: height}))
	bridge = must(gltex.Open(gltex.Options{Device: soft.Device()}))
	return bridge, func() {
		check(bridge.Close())
		check(context.Close())
	}
}

// newGrayTexture is a texture of one linear value.
func newGrayTexture(bridge *gltex.Bridge, value float32) *gltex.Texture {
	texture := must(bridge.NewTexture(width, height, gltex.RGBA16F))
	gl.ClearTexImage(texture.Name(), 0, gl.RGBA, gl.FLOAT, gl.Ptr([]float32{value, value, value, 1}))
	return texture
}

// corner is the first texel.
func corner(texture *gltex.Texture) (rgba [4]float32) {
	gl.GetTextureSubImage(texture.Name(), 0, 0, 0, 0, 1, 1, 1, gl.RGBA, gl.FLOAT, 16, gl.Ptr(&rgba[0]))
	return rgba
}
