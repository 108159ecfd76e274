//go:build gpu

package stage_test

import (
	"testing"

	"github.com/glcuda/glcuda/internal/testutil/stagetest"
	"github.com/glcuda/glcuda/stage"
)

func TestEffects_MatchReferenceOnLargeImages(t *testing.T) {
	large := size{963, 541}
	if testing.Short() {
		large = size{193, 109}
	}
	turn := 0
	for _, e := range effectsWithReferences {
		for _, settings := range e.large {
			turn++
			format := commonFormats[turn%2]
			t.Run(e.name+"("+settings+")", func(t *testing.T) {
				t.Parallel()
				expectCases(t, stagetest.New(t), e.cases(t, settings, format, large))
			})
		}
	}
	for i, resize := range []*stage.Resize{
		{Width: 2 * large.width, Filter: stage.Lanczos}, {Width: 4 * large.width / 3, Filter: stage.Cubic},
		{Width: large.width / 3, Filter: stage.Area}, {Width: 64, Filter: stage.Lanczos}, {Height: 2 * large.height / 3, Filter: stage.Nearest},
	} {
		t.Run("resize", func(t *testing.T) {
			t.Parallel()
			expectReference(t, stagetest.New(t), stagetest.Noise(large.width, large.height, commonFormats[i%2]), stagetest.Tolerance{}, resize)
		})
	}
}
