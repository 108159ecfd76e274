package engine_test

import (
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/teststage"
	"github.com/glcuda/glcuda/stage"
)

func TestHistory_Invalidation(t *testing.T) {
	sum, counter, other := &teststage.Sum{}, &teststage.Counter{}, teststage.Affine(1, 0)
	r, image := newRig(t), teststage.Noise(5, 3, 1)
	frame, smaller := r.frame(image), r.frame(teststage.Noise(2, 2, 1))
	for name, c := range map[string]struct {
		between func()
		kept    bool
	}{
		"nothing":          {func() {}, true},
		"a longer chain":   {func() { expect.OK(t, r.SetStages(other, sum, other, counter)) }, true},
		"debugging":        {func() { r.SetDebug(true) }, true},
		"a rejected frame": {func() { expect.Error(t, r.fail(frameOf(cudart.Array{})), nil) }, true},
		"Reset":            {r.Reset, false},
		"a resize":         {func() { r.run(smaller) }, false},
		"new stages":       {func() { expect.OK(t, r.SetStages(&teststage.Sum{}, &teststage.Counter{})) }, false},
		"a frame without the stages": {func() {
			sum.Disabled, counter.Disabled = true, true
			r.run(frame)
			sum.Disabled, counter.Disabled = false, false
		}, false},
	} {
		t.Log(name)
		expect.OK(t, r.SetStages(sum, counter))
		r.SetDebug(false)
		r.Reset()
		r.run(frame)
		c.between()
		if c.kept {
			r.expectImage(r.run(frame), image.Plus(image).Red(2))
		} else {
			r.expectImage(r.run(frame), image.Red(1))
		}
	}
}

func TestHistory_IsSeparateForEachOccurrence(t *testing.T) {
	sum, counter := &teststage.Sum{}, &teststage.Counter{}
	r, image := newRig(t, sum, counter, sum, counter), teststage.Noise(5, 3, 1)
	frame := r.frame(image)
	r.run(frame)
	r.expectImage(r.run(frame), image.Plus(image).Plus(image).Red(2))
}

func TestElapsed_FollowsFrameTime(t *testing.T) {
	var elapsed []float64
	r := newRig(t, custom(func(g *stage.Graph) { elapsed = append(elapsed, g.Elapsed()) }))
	frame := r.frame(teststage.Noise(1, 1, 1))
	for _, frame.Time = range []float64{100, 100.5, 100.5, 7, 9, 200} {
		if frame.Time == 200 {
			r.Reset()
		}
		r.run(frame)
	}
	const first = 1.0 / 60
	expect.Equal(t, elapsed, []float64{first, 0.5, 0, first, 2, first})

	// A host that never sets Time still advances.
	elapsed = nil
	r = newRig(t, custom(func(g *stage.Graph) { elapsed = append(elapsed, g.Elapsed()) }))
	frame = r.frame(teststage.Noise(1, 1, 1))
	r.run(frame)
	r.run(frame)
	expect.Equal(t, elapsed, []float64{first, first})
}
