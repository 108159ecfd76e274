package stage_test

import (
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/testutil/reference"
	"github.com/glcuda/glcuda/internal/testutil/stagetest"
	"github.com/glcuda/glcuda/stage"
)

// A step from black to white is the worst case for interpolation, and most of these sigmas are the smallest for their grid step.
func TestBlur_MatchesReferenceOnCoarseGrid(t *testing.T) {
	rig := stagetest.New(t)
	sigmas := []float32{7.5, 10, 12, 15, 16, 29.9, 32, 60}
	if testing.Short() {
		sigmas = sigmas[:1]
	}
	for _, sigma := range sigmas {
		long := int(10 * sigma)
		for _, s := range []size{{long, 3}, {3, long}} {
			step := reference.Generate(s.width, s.height, func(x, y int) reference.Pixel { return reference.Gray(float64(2 * max(x, y) / (long + 1))) })
			for _, format := range []cudart.Format{cudart.RGBA8, cudart.RGBA16, cudart.RGBA16F, cudart.RGBA32F} {
				image, blur := stagetest.NewImage(step, format), &stage.Blur{Sigma: sigma}
				if err := stagetest.Compare(rig.Apply(image, blur), image.Reference(blur), stagetest.RoundingOf(format, blur)); err != nil {
					t.Errorf("sigma %g, %v: %v", sigma, s, err)
				}
			}
		}
	}
}
