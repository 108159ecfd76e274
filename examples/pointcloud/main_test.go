package main

import (
	"testing"

	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
)

func TestRender_ShowsBallBelowWall(t *testing.T) {
	result := expect.Must(render(gltest.Bridge(t), 64, 48))(t)
	var counts, rowSums [2]int // of the ball and of the wall
	for y := range result.Bounds().Dy() {
		for x := range result.Bounds().Dx() {
			red, _, blue, _ := result.At(x, y).RGBA()
			for i, matches := range []bool{red > 2*blue, blue > 2*red} {
				if matches {
					counts[i], rowSums[i] = counts[i]+1, rowSums[i]+y
				}
			}
		}
	}
	if counts[0] < 200 || counts[1] < 1000 || rowSums[0]/counts[0] <= rowSums[1]/counts[1] {
		t.Errorf("the ball and the wall have %v pixels, whose rows sum to %v", counts, rowSums)
	}
}
