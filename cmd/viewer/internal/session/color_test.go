package session_test

import (
	"strings"
	"testing"

	"github.com/glcuda/glcuda/cmd/viewer/internal/colorspace"
	"github.com/glcuda/glcuda/cmd/viewer/internal/imagefile"
	"github.com/glcuda/glcuda/cudart/pixel"
)

func TestDraw_ManagesColorOnBothSidesOfSplit(t *testing.T) {
	f := newFixture(t)
	m := imagefile.New(1, 1, imagefile.Uint8)
	m.Pixels, m.Profile = []byte{103, 40, 13, 255}, colorspace.EncodeProfile(pixel.Color{Encoding: pixel.Gamma, Gamma: 1, Primaries: pixel.BT2020})
	var png strings.Builder
	f.requireNoError(imagefile.PNG.Encode(&png, m))
	const y4m = "YUV4MPEG2 W1 H1 C444p10 XCICP="
	f.ToggleSplit()
	for name, c := range map[string]struct {
		content  string
		expected [3]uint8
	}{
		"profile.png":   {png.String(), [3]uint8{200, 100, 51}},
		"primaries.hdr": {"#?RADIANCE\nPRIMARIES=0.708 0.292 0.17 0.797 0.131 0.046 0.3127 0.329\n\n-Y 1 +X 1\n\xd0\x51\x19\x7f", [3]uint8{200, 100, 50}},
		"bt2020.y4m":    {y4m + "9,14\nFRAME\n\xeb\x01\x90\x01\x71\x02", [3]uint8{200, 100, 50}},
		"hlg.y4m":       {y4m + "9,18\nFRAME\n\xd1\x02\x00\x02\x00\x02", [3]uint8{229, 229, 229}}, // reference white, tone mapped from 1000 cd/m²
	} {
		f.Drop([]string{f.writeFile(name, c.content)})
		for _, x := range []int{400, 500} {
			got := f.readPixel(screen, x, 500)
			for channel, expected := range c.expected {
				if max(got[channel], expected)-min(got[channel], expected) > 2 || f.failures != nil {
					t.Errorf("%s, column %d: got %v and the errors %q, expected %v", name, x, got, f.failures, c.expected)
					break
				}
			}
		}
	}
}
