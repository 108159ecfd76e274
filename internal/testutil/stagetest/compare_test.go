package stagetest

import (
	"math"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/testutil/reference"
)

func TestCompare_RejectsTruncationTo8Bits(t *testing.T) {
	ramp := reference.Generate(50, 1, func(x, _ int) reference.Pixel { return reference.Gray(float64(x) / 50) })
	if err := Compare(NewImage(ramp, cudart.RGBA8), ramp, Rounding(cudart.RGBA8)); err != nil {
		t.Errorf("rounding is rejected: %v", err)
	}
	truncated := ramp.Map(func(c reference.Pixel) reference.Pixel { return c.Scale(255).RGB(math.Floor).Scale(1.0 / 255) })
	if Compare(NewImage(truncated, cudart.RGBA8), ramp, Rounding(cudart.RGBA8)) == nil {
		t.Error("truncation is accepted")
	}
}

func TestCompare_RejectsMostlyUnspecifiedReference(t *testing.T) {
	got, expected := Noise(10, 10, cudart.R8), Noise(10, 10, cudart.R8)
	for x := range 3 {
		expected.Set(x, 0, reference.Gray(math.NaN()))
	}
	if Compare(got, expected.Image, Tolerance{}) == nil {
		t.Error("a reference with 3% NaN is accepted")
	}
}
