package input_test

import (
	"image"
	"math"
	"testing"

	"github.com/glcuda/glcuda/cmd/viewer/internal/input"
	"github.com/glcuda/glcuda/stage/chain"
)

func TestResultPixelAspect_FollowsGeometry(t *testing.T) {
	for text, c := range map[string]struct {
		resultSize image.Point
		expected   float64
	}{
		"rotate(degrees=-90)":                                 {image.Pt(40, 60), 0.5},
		"rotate(degrees=180) crop(x=30)":                      {image.Pt(30, 40), 2},
		"resize(width=50, height=50, fit=contain)":            {image.Pt(50, 50), 2},
		"resize(width=120, height=40) pad(top=10)":            {image.Pt(120, 50), 1},
		"crop(x=30) resize(width=60, height=40)":              {image.Pt(60, 40), 1},
		"rotate resize(width=20) resize(width=20, height=60)": {image.Pt(20, 60), 1},
	} {
		stages, err := chain.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		if got := (&input.Chain{Stages: stages}).ResultPixelAspect(2, image.Pt(60, 40), c.resultSize); math.Abs(got-c.expected) > 1e-9 {
			t.Errorf("%s: got %v, expected %v", text, got, c.expected)
		}
	}
}
