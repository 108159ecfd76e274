package imagefile_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/glcuda/glcuda/cmd/viewer/internal/imagefile"
)

func newRandomHDRImage(width, height int) *imagefile.Image {
	random := rand.New(rand.NewPCG(1, 2))
	m := imagefile.New(width, height, imagefile.Float32)
	texels := imagefile.Texels[float32](m)
	for i := range texels {
		scale := float32(math.Exp2(random.Float64()*30 - 15))
		texels[i] = [4]float32{random.Float32() * scale, random.Float32() * scale, random.Float32() * scale, 1}
		if i%400 > 200 {
			texels[i] = texels[i-1]
		}
	}
	return m
}

func TestRadiance_RoundTrips(t *testing.T) {
	for _, width := range []int{1, 7, 8, 450} {
		m := newRandomHDRImage(width, 3)
		file := encode(t, imagefile.Radiance, m)
		back := decode(t, file)
		for i, expected := range imagefile.Texels[float32](m) {
			got := imagefile.Texels[float32](back)[i]
			for c := range 3 {
				if max(got[c]-expected[c], expected[c]-got[c]) > max(expected[0], expected[1], expected[2])/255 {
					t.Fatalf("width %d, pixel %d: got %v, expected %v", width, i, got, expected)
				}
			}
		}
		if !bytes.Equal(encode(t, imagefile.Radiance, back), file) {
			t.Errorf("width %d: a second round trip changed the file", width)
		}
	}
}

func TestRadiance_ReadsOrientationsAndLegacyRuns(t *testing.T) {
	const pixels = "\x80\x00\x00\x81\x01\x01\x01\x01" + "\x80\x00\x00\x82\xc0\x00\x00\x82" // 1, 1 then 2, 3
	for size, expected := range map[string][4]float32{                                     // bottom row first
		"-Y 2 +X 2": {2, 3, 1, 1}, "+Y 2 +X 2": {1, 1, 2, 3}, "-Y 2 -X 2": {3, 2, 1, 1},
		"+X 2 -Y 2": {1, 3, 1, 2}, "-X 2 +Y 2": {2, 1, 3, 1},
	} {
		var got [4]float32
		for i, texel := range imagefile.Texels[float32](decode(t, []byte("#?RGBE\r\n# note\r\n\r\n"+size+"\r\n"+pixels))) {
			got[i] = texel[0]
		}
		if got != expected {
			t.Errorf("%s: got %v, expected %v", size, got, expected)
		}
	}
}

func FuzzRadiance(f *testing.F) {
	random := rand.New(rand.NewPCG(3, 4))
	for i := range 200 {
		file := encode(f, imagefile.Radiance, newRandomHDRImage(6+i%5, 3))[2:]
		for range random.IntN(4) {
			file[random.IntN(len(file))] = byte(random.IntN(256) >> random.IntN(8))
		}
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, rest []byte) {
		m, err := imagefile.Decode(t.Context(), strings.NewReader("#?"+string(rest)))
		if err != nil {
			return
		}
		if again := decode(t, encode(t, imagefile.Radiance, m)); again.Width != m.Width || len(again.Pixels) != len(m.Pixels) {
			t.Errorf("%d×%d round-tripped to %d×%d", m.Width, m.Height, again.Width, again.Height)
		}
	})
}

func TestRadiance_DividesByHeaderMultipliers(t *testing.T) {
	for header, expected := range map[string][4]float32{
		"EXPOSURE=4":                       {0.25, 0.25, 0.25, 1},
		"EXPOSURE=  2.0e+00\r\nEXPOSURE=4": {0.125, 0.125, 0.125, 1},
		"COLORCORR=1 2 4\nEXPOSURE=0.5":    {2, 1, 0.5, 1},
		"in.hdr:\n\tEXPOSURE=4\npcomb":     {1, 1, 1, 1},
		"EXPOSURE=0":                       {1, 1, 1, 1},
	} {
		m := decode(t, []byte("#?RADIANCE\n"+header+"\n\n-Y 1 +X 1\n\x80\x80\x80\x81"))
		if got := imagefile.Texels[float32](decode(t, encode(t, imagefile.Radiance, m)))[0]; got != expected {
			t.Errorf("%q: got %v, expected %v", header, got, expected)
		}
	}
}

func TestRadiance_PreservesPixelAspect(t *testing.T) {
	m := decode(t, []byte("#?RADIANCE\nPIXASPECT=0.5\n\n-Y 1 +X 1\n\x80\x80\x80\x81"))
	if saved := encode(t, imagefile.Radiance, m); m.Resolution.PixelAspect() != 2 || !bytes.Contains(saved, []byte("\nPIXASPECT=0.5\n")) {
		t.Errorf("got pixel aspect %v and the file %q, expected 2 and PIXASPECT=0.5", m.Resolution.PixelAspect(), saved)
	}
}
