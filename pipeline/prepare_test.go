package pipeline_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
	"github.com/glcuda/glcuda/internal/testutil/teststage"
	"github.com/glcuda/glcuda/kernels"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/stage"
)

func countPasses(p *pipeline.Pipeline) int { return strings.Count("\n"+p.Explain(), "\npass ") }

// A structure compiles in the background only from its fourth frame, so any earlier compilation would be a stall.
func TestPrepare_CoversTogglesAndParameterRanges(t *testing.T) {
	r := newRig(t)
	blur, exposure, tonemap := &stage.Blur{Sigma: 1}, &stage.Exposure{}, &stage.Tonemap{Disabled: true}
	stages := []stage.Stage{blur, exposure, teststage.Shift(1), tonemap, &stage.Vignette{Strength: 0.3}}
	otherBridge, _ := gltest.Open(t, gltest.Route()) // has a cache of its own
	reference := &rig{t, otherBridge, r.spy, pipeline.BackendCUDA}
	p, fused, input := r.pipeline(stages...), reference.pipeline(stages...), teststage.Noise(12, 7, 1)
	frame, fusedFrame := pipeline.Frame{Color: r.texture(input)}, pipeline.Frame{Color: reference.texture(input)}
	expect.OK(t, p.Prepare(frame))
	r.spy.Reset()

	random, seen := rand.New(rand.NewPCG(1, 1)), map[string]int{}
	for range 24 {
		for _, s := range stages {
			s.Common().Disabled = random.IntN(3) == 0
		}
		blur.Sigma, exposure.Stops, tonemap.Curve = 30*random.Float32()*random.Float32(), 4*random.Float32()-2, stage.Curve(random.IntN(5))
		expected := teststage.Decode(input.Width, input.Height, r.bytes(r.run(fused, fusedFrame)))
		if seen[fused.Explain()]++; seen[fused.Explain()] < 4 {
			r.expectClose(r.run(p, frame), expected, 1e-4)
		}
	}
	r.expectCalls(0, "LoadModule")
}

func TestPrepare_SpecializesInBackgroundOnCUDA(t *testing.T) {
	forEachRoute(t, func(t *testing.T, r *rig) {
		affine, input := teststage.Affine(2, 0), teststage.Noise(5, 3, 1)
		affine.Disabled = true
		p, frame := r.pipeline(affine, &teststage.Sum{}), pipeline.Frame{Color: r.texture(input)}
		expect.OK(t, p.Prepare(frame))
		r.expectImage(r.run(p, frame), input)
		fusedCount, sum := countPasses(p), input

		affine.Disabled = false
		for i := 0; i == 0 || countPasses(p) > fusedCount; i++ {
			sum = sum.Plus(input.Affine(2, 0))
			r.expectImage(r.run(p, frame), sum)
			if i == 0 && countPasses(p) <= fusedCount || i == 5000 || t.Failed() {
				t.Fatalf("frame %d after the change:\n%s", i, p.Explain())
			}
			time.Sleep(5 * time.Millisecond)
		}
	})
}

func TestPrepare_FusesSingleTogglesOnGL(t *testing.T) {
	r, input := newGLRig(t), teststage.Noise(5, 3, 1)
	first, second := teststage.Affine(2, 0), teststage.Masked("depth")
	first.Disabled, second.Disabled = true, true
	p, frame := r.pipeline(first, second, teststage.Shift(1)), pipeline.Frame{Color: r.texture(input), Depth: r.texture(input)}
	expect.OK(t, p.Prepare(frame))
	expectFrames := func(expected teststage.Image, fused bool) {
		t.Helper()
		programCount := gltest.Objects()["program"]
		for range 6 {
			r.expectImage(r.run(p, frame), expected)
		}
		if got := gltest.Objects()["program"]; fused != (countPasses(p) == 1) || got != programCount {
			t.Errorf("%d programs were compiled (expected none, and fused: %v):\n%s", got-programCount, fused, p.Explain())
		}
	}
	first.Disabled = false
	expectFrames(input.Affine(2, 0).Shift(1), true)
	second.Disabled = false
	expectFrames(input.Affine(2, 0).Masked(input).Shift(1), false)
	expect.OK(t, p.Prepare(frame))
	expectFrames(input.Affine(2, 0).Masked(input).Shift(1), true)
}

func TestPrepare_ChoosesBackendForDisabledCallback(t *testing.T) {
	r, callback := newAutoRig(t), stage.Func(doNothing)
	callback.Common().Disabled = true
	p, frame := r.pipeline(teststage.Affine(2, 0), callback), pipeline.Frame{Color: r.newBlank(2, 2, gltex.RGBA8)}
	expect.OK(t, p.Prepare(frame))
	r.run(p, frame)
	r.expectBackend(p, pipeline.BackendCUDA, "as prepared")
}

func TestPipelines_ShareProgramsByContent(t *testing.T) {
	r := newRig(t)
	newChain := func() []stage.Stage {
		shift := teststage.Shift(1)
		shift.Function = expect.Must(expect.Must(kernels.Load(teststage.PTX))(t).Function("shift"))(t)
		return []stage.Stage{shift, shift}
	}
	first := r.pipeline(newChain()...)
	r.run(first, pipeline.Frame{Color: r.newBlank(4, 4, gltex.RGBA8)})
	r.spy.Reset()
	second, frame := r.pipeline(newChain()...), pipeline.Frame{Color: r.newBlank(9, 2, gltex.RGBA8)}
	r.run(second, frame)
	expect.OK(t, first.Close())
	r.run(second, frame)
	r.expectCalls(0, "LoadModule", "UnloadModule")
}
