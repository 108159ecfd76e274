package main

import (
	"testing"

	"github.com/go-gl/gl/v3.3-core/gl"

	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/gltex/headless"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
)

// greenAt reads the window's green at a fraction of the way up its middle column.
func greenAt(size int32, up float32) byte {
	var pixel [4]byte
	gl.ReadPixels(size/2, int32(up*float32(size)), 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, gl.Ptr(&pixel[0]))
	return pixel[1]
}

func TestHost_RendersWithAndWithoutEffects(t *testing.T) {
	gltest.ContextWith(t, headless.Options{Major: 3, Minor: 3, Width: 64, Height: 64})
	if err := gl.Init(); err != nil {
		t.Fatal(err)
	}
	scene := newRenderer()
	post, err := newEffects(gltex.Options{Device: gltest.Device(t)}, scene.texture)
	if err != nil {
		t.Fatal(err)
	}
	for _, size := range []int32{64, 40} {
		const inside, below = 0.5, 0.3 // the triangle's lower edge is at 0.35
		scene.draw(size, size, 0)
		if scene.show(); greenAt(size, inside) != 255 || greenAt(size, below) != 0 {
			t.Errorf("plain GL at %d gives %d inside and %d below", size, greenAt(size, inside), greenAt(size, below))
		}
		if err := post.show(); err != nil {
			t.Fatal(err)
		}
		if curved, glow := greenAt(size, inside), greenAt(size, below); curved < 200 || curved == 255 || glow < 20 || glow >= curved {
			t.Errorf("the effects at %d give %d inside and %d below", size, curved, glow)
		}
	}
	if err := post.Close(); err != nil {
		t.Error(err)
	}
}
