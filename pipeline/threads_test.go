package pipeline_test

import (
	"slices"
	"sync"
	"testing"

	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
	"github.com/glcuda/glcuda/internal/testutil/teststage"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/stage"
)

// goroutineTB is a test whose cleanups run on another goroutine than the test's own.
type goroutineTB struct {
	testing.TB
	cleanups []func()
}

func (v *goroutineTB) Cleanup(f func()) { v.cleanups = append(v.cleanups, f) }

// runOnGoroutines runs n copies of a test at once, and waits for them. They may call Goexit.
func runOnGoroutines(t *testing.T, n int, test func(t testing.TB, index int)) {
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() {
			v := &goroutineTB{TB: t}
			defer func() {
				for _, cleanup := range slices.Backward(v.cleanups) {
					cleanup()
				}
			}()
			test(v, i)
		})
	}
	group.Wait()
}

func TestPipelines_RunConcurrently(t *testing.T) {
	frames := 5
	if testdevice.GPU && !testing.Short() {
		frames = 200
	}
	shared := []stage.Stage{teststage.Shift(1), &teststage.Counter{}, teststage.Affine(2, 1)}
	runOnGoroutines(t, 4, func(t testing.TB, index int) {
		r := newRig(t)
		p := r.pipeline(append(slices.Clip(shared), stage.Func(r.adder(float32(index)).InPlace))...)
		input := r.newBlank(7+index, 3, gltex.RGBA32F)
		for i := range frames {
			image := teststage.Noise(7+index, 3, i)
			expect.OK(t, input.UploadBytes(image.Bytes(), 0))
			r.expectImage(r.run(p, pipeline.Frame{Color: input}), image.Shift(1).Red(float32(i+1)).Affine(2, float32(1+index)))
		}
	})
}

func TestPipeline_RejectsWrongThread(t *testing.T) {
	r := newRig(t)
	p, image := r.pipeline(teststage.Affine(2, 0)), teststage.Noise(3, 2, 1)
	source, frame := r.pipeline(teststage.Pattern()), pipeline.Frame{Color: r.texture(image)}
	output := r.run(p, frame)
	runOnGoroutines(t, 1, func(t testing.TB, _ int) {
		expect.Error(t, expect.ErrorOf(p.Run(frame)), gltex.ErrWrongContext)
		expect.Error(t, expect.ErrorOf(source.Run(pipeline.Frame{Width: 2, Height: 2})), gltex.ErrWrongContext)
	})
	r.expectImage(r.run(p, frame), image.Affine(2, 0))

	runOnGoroutines(t, 1, func(t testing.TB, _ int) { expect.Error(t, p.Close(), gltex.ErrWrongContext) })
	r.expectImage(r.run(p, frame), image.Affine(2, 0)) // the failed Close changed nothing
	expect.OK(t, p.Close())
	if output.Name() != 0 {
		t.Error("a second Close, on the right thread, left the output open")
	}
}
