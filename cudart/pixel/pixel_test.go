package pixel_test

import (
	"errors"
	"math"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
)

func TestMatrixTo_MatchesPublishedMatrices(t *testing.T) {
	for _, test := range []struct {
		from, to pixel.Primaries
		expected pixel.Matrix
	}{
		{pixel.BT709, pixel.BT2020, pixel.Matrix{{0.6274, 0.3293, 0.0433}, {0.0691, 0.9195, 0.0114}, {0.0164, 0.0880, 0.8956}}}, // ITU-R BT.2087
		{pixel.P3, pixel.BT709, pixel.Matrix{{1.2249, -0.2249, 0}, {-0.0421, 1.0421, 0}, {-0.0196, -0.0786, 1.0983}}},
		{pixel.AP0, pixel.AP1, pixel.Matrix{{1.4514, -0.2365, -0.2149}, {-0.0766, 1.1762, -0.0997}, {0.0083, -0.0060, 0.9977}}}, // ACES S-2014-004
		{pixel.AP1, pixel.BT709, pixel.Matrix{{1.7051, -0.6218, -0.0833}, {-0.1303, 1.1408, -0.0105}, {-0.0240, -0.1290, 1.1530}}},
	} {
		got, expected := test.from.MatrixTo(test.to).Float32(), test.expected.Float32()
		for i := range got {
			if math.Abs(float64(got[i]-expected[i])) > 1e-4 {
				t.Fatalf("%v to %v is %v, expected %v", test.from, test.to, got, expected)
			}
		}
	}
}

func TestNewPrimaries_SnapsToStandardsAndRejectsDegenerateSets(t *testing.T) {
	for _, standard := range []pixel.Primaries{pixel.BT709, pixel.P3, pixel.BT2020, pixel.AP0, pixel.AP1} {
		red, green, blue, white := standard.Chromaticities()
		red.X += 0.0002
		if got, err := pixel.NewPrimaries(red, green, blue, white); got != standard || err != nil {
			t.Errorf("rounded %v gave %v, %v", standard, got, err)
		}
		red.X += 0.01
		if got, err := pixel.NewPrimaries(red, green, blue, white); got == standard || err != nil {
			t.Errorf("%v with another red gave %v, %v", standard, got, err)
		}
		for _, points := range [][4]pixel.Chromaticity{{}, {red, red, blue, white}, {red, green, blue, red}, {red, green, {X: math.NaN()}, white}} {
			if _, err := pixel.NewPrimaries(points[0], points[1], points[2], points[3]); !errors.Is(err, cudart.ErrInvalid) {
				t.Errorf("%v gave %v, expected ErrInvalid", points, err)
			}
		}
	}
}

func TestCheck_RejectsFieldsOutOfRange(t *testing.T) {
	nan := float32(math.NaN())
	for _, color := range []pixel.Color{
		{Encoding: 99}, {Alpha: 4}, {Encoding: pixel.Gamma}, {Encoding: pixel.Gamma, Gamma: nan}, {Gamma: 2.2}, {Peak: -1}, {Peak: 10001}, {Peak: nan},
	} {
		if err := color.Check(); !errors.Is(err, cudart.ErrInvalid) {
			t.Errorf("%v gave %v, expected ErrInvalid", color, err)
		}
	}
}

func TestResolveFormat_DefaultsToDataForScalarFormats(t *testing.T) {
	for format, expected := range map[cudart.Format]pixel.Encoding{
		cudart.R8: pixel.SRGB, cudart.RG8: pixel.SRGB, cudart.RGBA8: pixel.SRGB, cudart.RGBA16: pixel.SRGB, cudart.RGBA16F: pixel.Linear,
		cudart.R16: pixel.Data, cudart.RG16F: pixel.Data, cudart.R32F: pixel.Data, {Element: cudart.Int8, Channels: 4}: pixel.Data,
	} {
		if got := (pixel.Color{}).ResolveFormat(format).Encoding; got != expected {
			t.Errorf("%v is %v, expected %v", format, got, expected)
		}
	}
}
