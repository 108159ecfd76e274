package pipeline_test

import (
	"flag"
	"fmt"
	"image"
	"maps"
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
	"github.com/glcuda/glcuda/internal/testutil/teststage"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/stage"
)

var soakFrames = flag.Int("soak", 0, "run TestSoak for so many `frames`, and hold the GPU's and the process's memory flat too")

// memoryUsage is what a process holds. Sizes are in KiB.
type memoryUsage struct {
	objects             map[string]int // CUDA's and GL's
	device, rss, goHeap int
}

func (r *rig) memoryUsage() memoryUsage {
	expect.OK(r.t, r.bridge.Context().Synchronize())
	gl.Finish() // a deleted texture keeps its memory while GL has commands that use it
	objects := r.spy.Live()
	for kind, count := range gltest.Objects() {
		objects["GL "+kind] = count
	}
	free, total, err := r.bridge.Context().MemoryInfo()
	expect.OK(r.t, err)
	debug.FreeOSMemory()
	var heap runtime.MemStats
	runtime.ReadMemStats(&heap)
	var size, resident int
	expect.Must(fmt.Sscan(string(expect.Must(os.ReadFile("/proc/self/statm"))(r.t)), &size, &resident))(r.t)
	return memoryUsage{objects, int((total - free) >> 10), resident * os.Getpagesize() >> 10, int(heap.HeapAlloc >> 10)}
}

func (f memoryUsage) expectSameObjects(t *testing.T, warm memoryUsage) {
	t.Helper()
	if !maps.Equal(f.objects, warm.objects) {
		t.Errorf("the driver's objects went from %v to %v", warm.objects, f.objects)
	}
}

// expectFlatMemory holds the Go heap flat and, in a run that has the GPU to itself, all other memory.
func (f memoryUsage) expectFlatMemory(t *testing.T, warm memoryUsage) {
	t.Helper()
	if f.goHeap > warm.goHeap+256 || *soakFrames > 0 && (f.device > warm.device+4<<10 || f.rss > warm.rss+16<<10) {
		t.Errorf("memory grew from %+v to %+v", warm, f)
	}
}

// TestSoak keeps one pipeline through random resizes, rectangles, and changes of chain and backend. The same frames come before each
// measurement, so that our cache of plans and a driver's cache of freed memory hold the same each time.
func TestSoak(t *testing.T) {
	frames, changeEvery, largest, chainCount := 120, 4, 9, 8
	if *soakFrames > 0 {
		frames, changeEvery, chainCount = *soakFrames, 100, 48
	}
	if testdevice.GPU {
		largest = 1000
	}
	source := new(rand.PCG)
	r, random := newRig(t), rand.New(source)
	adder := r.adder(1)
	constructors := []func() stage.Stage{
		func() stage.Stage { return teststage.Affine(random.Float32(), 0) },
		func() stage.Stage { return &stage.Tonemap{} },
		func() stage.Stage { return &stage.Bloom{Strength: 0.1, Levels: 2} },
		func() stage.Stage { return &stage.AutoExposure{} },
		func() stage.Stage { return &teststage.Sum{} },
		func() stage.Stage { return stage.Func(adder.InPlace) },
	}
	p, input := r.pipeline(), r.newBlank(1, 1, gltex.RGBA16F)
	// Each chain has its own effects and backend, and new stages every time that it is selected.
	selectChain := func(index int) {
		choices, backend := rand.New(rand.NewPCG(2, uint64(index))), pipeline.BackendCUDA
		if index%3 == 0 {
			backend = pipeline.BackendGL
		}
		var stages []stage.Stage
		for _, constructor := range choices.Perm(len(constructors))[:(index+2)%4] {
			if stages = append(stages, constructors[constructor]()); constructor == len(constructors)-1 {
				backend = pipeline.BackendCUDA // the callback
			}
		}
		expect.OK(t, p.SetBackend(backend))
		expect.OK(t, p.SetStages(stages...))
	}
	runFrame := func(index int, usesRect bool) {
		frame := pipeline.Frame{Color: input, Time: float64(index) / 60, Seed: uint32(index)}
		if usesRect {
			frame.SourceRect = image.Rect(random.IntN(input.Width()), random.IntN(input.Height()), input.Width(), input.Height())
		}
		r.run(p, frame)
	}
	runRandomFrames := func(frames int, seed uint64) {
		source.Seed(1, seed)
		selectChain(random.IntN(chainCount))
		usesRect := false
		for i := range frames {
			switch random.IntN(2 * changeEvery) {
			case 2:
				usesRect = !usesRect
			case 0:
				expect.OK(t, input.Resize(1+random.IntN(largest), 1+random.IntN(largest)))
			case 1:
				selectChain(random.IntN(chainCount))
				p.SetTiming(random.IntN(4) == 0)
			}
			runFrame(i, usesRect)
		}
	}
	last := []stage.Stage{&teststage.Sum{}, &teststage.Counter{}}
	soak := func(frames int, seed uint64) memoryUsage {
		runRandomFrames(frames-frames/5, seed)
		runRandomFrames(frames/5, 0)
		// These frames replace every cached plan and timestamp of both backends.
		expect.OK(t, input.Resize(1, 1))
		for _, backend := range []pipeline.Backend{pipeline.BackendGL, pipeline.BackendCUDA} {
			expect.OK(t, p.SetBackend(backend))
			for count := range 40 {
				p.SetTiming(count < 8)
				expect.OK(t, p.SetStages(slices.Repeat([]stage.Stage{teststage.Shift(0)}, 48-count)...))
				r.run(p, pipeline.Frame{Color: input})
				gl.Finish()
			}
		}
		expect.OK(t, p.SetStages(last...))
		for width := range 20 {
			expect.OK(t, input.Resize(1+width, 1))
			expect.OK(t, input.UploadBytes(slices.Repeat([]byte{0, 0x3c}, 4*(1+width)), 0)) // 1 as a half
			output := r.run(p, pipeline.Frame{Color: input, Format: gltex.RGBA32F})
			r.expectImage(output, teststage.Generate(1+width, 1, func(int, int) [4]float32 { return [4]float32{1, 1, 1, 1} }))
		}
		return r.memoryUsage()
	}
	// The backend keeps the copy kernel of an empty chain.
	r.run(p, pipeline.Frame{Color: input})
	// Compiling takes memory, so every program is compiled before the first measurement.
	for index := range 2 * chainCount {
		selectChain(index / 2)
		for i := range 4 {
			expect.OK(t, input.Resize(largest-i/2, largest))
			runFrame(i, (index+i)%2 == 1)
		}
	}
	// The quarters between tell a leak from a step in the driver's pools.
	var quarters [4]memoryUsage
	for i := range quarters {
		quarters[i] = soak(frames/4, uint64(1+i))
		t.Logf("after %d frames: %+v", (i+1)*frames/4, quarters[i])
	}
	quarters[3].expectSameObjects(t, quarters[0])
	if *soakFrames > 0 {
		quarters[3].expectFlatMemory(t, quarters[0])
	}
}

func TestPipeline_LifecyclesDoNotLeak(t *testing.T) {
	r, lifecycles := newRig(t), 20
	if *soakFrames > 0 {
		lifecycles = 1000
	}
	live := func(lifecycles int) memoryUsage {
		for range lifecycles {
			p := expect.Must(pipeline.New(r.bridge, teststage.Pattern(), stage.Func(doNothing)))(t)
			r.run(p, pipeline.Frame{Width: 40, Height: 2})
			r.run(p, pipeline.Frame{Width: 3, Height: 50})
			expect.OK(t, p.Close())
		}
		return r.memoryUsage()
	}
	warm, end := live(lifecycles/10), live(lifecycles)
	t.Logf("after %d lifecycles: %+v; after %d more: %+v", lifecycles/10, warm, lifecycles, end)
	end.expectSameObjects(t, warm)
	end.expectFlatMemory(t, warm)
}

func TestRun_RecoversFromOutOfMemory(t *testing.T) {
	r, pixels := newRig(t), teststage.Noise(5, 3, 1)
	_, total, err := r.bridge.Context().MemoryInfo()
	expect.OK(t, err)
	// Filling the GPU would fail the tests that run beside this one, so by default the first buffer is too large already.
	bytes := int(total) + 1
	if *soakFrames > 0 && testdevice.GPU {
		bytes = int(total) / 8
	}
	allocator := &teststage.Custom{Name: "allocator", Disabled: true, Work: func(g *stage.Graph) {
		for i := range 9 {
			g.Launch(teststage.CountKernel, 1, stage.Pass{Reads: []stage.Resource{g.State(fmt.Sprint(i), bytes)}, Width: 1, Height: 1})
		}
	}}
	p, frame := r.pipeline(&teststage.Sum{}, allocator), pipeline.Frame{Color: r.texture(pixels)}
	r.run(p, frame)
	allocator.Disabled = false
	expect.Error(t, expect.ErrorOf(p.Run(frame)), cudart.ErrOutOfMemory, "stage 2 (allocator)")
	if held := r.spy.Live()["memory"]; held != 0 {
		t.Errorf("%d buffers are still held", held)
	}
	allocator.Disabled = true
	r.expectImage(r.run(p, frame), pixels.Plus(pixels))
}
