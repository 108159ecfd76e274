package stage_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/testutil/reference"
	"github.com/glcuda/glcuda/internal/testutil/stagetest"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/stage"
)

// From 8 bits to 8 bits a polynomial decodes sRGB. Gains move each code's error into the output's range.
func TestConvert_DecodesEveryByteWithinFiftiethOfCode(t *testing.T) {
	in := stagetest.NewImage(reference.Generate(256, 1, func(x, _ int) reference.Pixel { return reference.Gray(float64(x) / 255) }), cudart.RGBA8)
	rig := stagetest.New(t)
	for stops := float32(-2); stops <= 8; stops += 0.5 {
		got := rig.Apply(in, &stage.Exposure{Stops: stops})
		for code, p := range got.Pixels {
			expected := 255 * reference.EncodeSRGB(min(reference.DecodeSRGB(float64(code)/255)*math.Exp2(float64(stops)), 1))
			if math.Abs(255*p[0]-expected) > 0.52 {
				t.Errorf("code %d at %v stops gives %v, expected %.3f", code, stops, 255*p[0], expected)
			}
		}
	}
}

// The linker omits the mirrored curve before an 8-bit store only where dither cannot make a negative value visible.
func TestDither_AgreesWithoutFusionOnNegativeValues(t *testing.T) {
	in := stagetest.NewImage(reference.Generate(32, 8, func(x, _ int) reference.Pixel { return reference.Gray(-0.002 * float64(x)) }), cudart.RGBA32F)
	for _, bits := range []int{1, 3, 4} {
		rig := stagetest.New(t, &stage.Dither{Bits: bits})
		frame := engine.Frame{Color: rig.Upload(in), Format: cudart.RGBA8, Seed: 7}
		fused := rig.Frame(frame)
		rig.SetFusion(false)
		expectImage(t, fmt.Sprint("bits=", bits), fused, rig.Frame(frame).Image, stagetest.Tolerance{Absolute: 1.01 / 255})
	}
}
