package stagetest

import (
	"fmt"
	"math"
	"slices"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/testutil/reference"
	"github.com/glcuda/glcuda/stage"
)

// Tolerance is the allowed error of a channel: Absolute, plus Relative times its expected magnitude.
type Tolerance struct {
	Absolute, Relative float64
}

// Rounding is the allowed error of one effect, from its exact, unrounded result.
func Rounding(format cudart.Format) Tolerance {
	switch format.Element {
	case cudart.Uint8: // half a code, and a tenth for the half floats between passes
		return Tolerance{Absolute: 0.6 / 255}
	case cudart.Uint16: // the sRGB curve magnifies a float's error 13 times near black
		return Tolerance{Absolute: 2.0 / 65535}
	case cudart.Float16: // four roundings to 11 bits
		return Tolerance{Absolute: 1e-4, Relative: 1.0 / 512}
	}
	return Tolerance{Absolute: 1e-5, Relative: 2e-5}
}

// RoundingOf is [Rounding] for a chain. The texture unit decodes sRGB for a stage that averages or samples
// an RGBA8 image, with an error of up to 0.4 code.
func RoundingOf(format cudart.Format, stages ...stage.Stage) Tolerance {
	if format == cudart.RGBA8 && slices.ContainsFunc(stages, usesTextureDecoding) {
		return Rounding(format).Plus(Tolerance{Absolute: 0.4 / 255})
	}
	return Rounding(format)
}

func usesTextureDecoding(s stage.Stage) bool {
	switch s := s.(type) {
	case *stage.Blur, *stage.Box, *stage.Bloom, *stage.Lens:
		return true
	case *stage.Resize:
		return s.Filter == stage.Bilinear || s.Filter == stage.Area
	}
	return false
}

// Plus is the sum of two tolerances.
func (t Tolerance) Plus(more Tolerance) Tolerance {
	return Tolerance{t.Absolute + more.Absolute, t.Relative + more.Relative}
}

// Compare describes the worst channel that is out of tolerance, or returns nil. It clamps expected to the format's range.
// A NaN in expected matches any finite value, and at most 1% of the channels, plus one pixel, may be NaN.
func Compare(got Image, expected reference.Image, tolerance Tolerance) error {
	if got.Width != expected.Width || got.Height != expected.Height {
		return fmt.Errorf("the image is %d×%d, expected %d×%d", got.Width, got.Height, expected.Width, expected.Height)
	}
	var wrongCount, skippedCount, worstIndex, worstChannel int
	worst := 0.0
	for i, c := range got.Pixels {
		for j, v := range c[:got.Format.Channels] {
			exact := clampToFormat(expected.Pixels[i][j], got.Format)
			excess := math.Abs(v-exact) - tolerance.Absolute - tolerance.Relative*math.Abs(exact)
			if math.IsNaN(v) || math.IsInf(v, 0) {
				excess = math.Inf(1)
			} else if math.IsNaN(exact) {
				skippedCount++
			}
			if excess > 0 {
				wrongCount++
			}
			if excess > worst {
				worst, worstIndex, worstChannel = excess, i, j
			}
		}
	}
	total := len(got.Pixels) * got.Format.Channels
	switch v, exact := got.Pixels[worstIndex][worstChannel], expected.Pixels[worstIndex][worstChannel]; {
	case wrongCount > 0:
		return fmt.Errorf("%d×%d %v: %d of %d channels differ by more than %.2g + %.2g of the value; %c at (%d, %d) is %.7g, expected %.7g (error %.2g)",
			got.Width, got.Height, got.Format, wrongCount, total, tolerance.Absolute, tolerance.Relative,
			"RGBA"[worstChannel], worstIndex%got.Width, worstIndex/got.Width, v, exact, math.Abs(v-exact))
	case skippedCount > total/100+got.Format.Channels:
		return fmt.Errorf("the reference leaves %d of %d channels unspecified", skippedCount, total)
	}
	return nil
}

func clampToFormat(v float64, format cudart.Format) float64 {
	switch format.Element {
	case cudart.Float16:
		return min(max(v, -65504), 65504)
	case cudart.Float32:
		return min(max(v, -math.MaxFloat32), math.MaxFloat32)
	}
	return min(max(v, 0), 1)
}
