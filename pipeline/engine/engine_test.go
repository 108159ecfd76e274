package engine_test

import (
	"errors"
	"maps"
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
	"github.com/glcuda/glcuda/internal/testutil/teststage"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/stage"
)

func TestRun_SteadyFrameDoesNotAllocate(t *testing.T) {
	d := testdevice.Driver(t)
	if !testdevice.GPU {
		d = testdevice.IdleDriver{Driver: d}
	}
	bloom, affine := &stage.Bloom{Strength: 0.1, Levels: 2}, teststage.Affine(1, 0)
	r := newRigOn(t, d, bloom, affine, teststage.Masked("mask"), &stage.AutoExposure{}, teststage.Shift(1), &teststage.Sum{},
		stage.Func(func(cudart.Array, cudart.Stream) error { return nil }),
		&stage.Callback{Inputs: []string{"mask"}, Process: func(*stage.Call) error { return nil }},
		&stage.Grade{}, &stage.Tonemap{}, &stage.Vignette{}, &stage.Grain{}, &stage.Dither{})
	inputs := [2]cudart.Array{r.newBlank(9, 5, cudart.RGBA16F), r.newBlank(9, 5, cudart.RGBA16F)}
	frame := engine.Frame{Extras: map[string]cudart.Array{"mask": r.newBlank(9, 5, cudart.R8)}, Format: cudart.RGBA8}
	next := func() {
		frame.Seed++
		frame.Time, frame.Color.Array = float64(frame.Seed), inputs[frame.Seed%2]
		bloom.Strength, affine.Args.([]float32)[0] = 1/float32(frame.Seed), float32(frame.Seed)
		if _, err := r.Run(r.stream, frame); err != nil {
			t.Fatal(err)
		}
	}
	for _, timed := range []bool{false, true} {
		r.SetTiming(timed)
		for range 8 {
			next()
			expect.OK(t, r.stream.Synchronize())
		}
		r.spy.Reset()
		if allocations := testing.AllocsPerRun(20, next); allocations != 0 {
			t.Errorf("a frame allocates %v times (timed: %v)", allocations, timed)
		}
		r.expectCalls(0, "LoadModule", "CreateGraph", "CreateArray", "Alloc", "CreateTexture", "CreateSurface", "CreateEvent",
			"Synchronize", "SynchronizeStream", "SynchronizeEvent")
	}
}

func TestRun_CompilesEachStructureOnce(t *testing.T) {
	affine := teststage.Affine(2, 0)
	r := newRig(t, teststage.Shift(1), teststage.Shift(1), affine)
	small, large := teststage.Noise(3, 2, 1), teststage.Noise(17, 4, 2)
	toggle := func(image teststage.Image) {
		affine.Disabled = true
		r.expectImage(r.run(r.frame(image)), image.Shift(2))
		affine.Disabled = false
		r.expectImage(r.run(r.frame(image)), image.Shift(2).Affine(2, 0))
	}
	toggle(small)
	r.spy.Reset()
	toggle(small)
	r.expectCalls(0, "CreateGraph")
	toggle(large)
	r.expectCalls(0, "LoadModule")
}

func TestRun_PerPixelStagesNeedNoImages(t *testing.T) {
	r, image := newRig(t), teststage.Noise(5, 3, 1)
	frame := r.frame(image)
	// Past some length a run is split, and its parts share one image.
	for _, c := range []struct{ stages, images int }{{1, 0}, {12, 0}, {30, 0}, {70, 1}, {stage.MaxStages, 1}} {
		expect.OK(t, r.SetStages(slices.Repeat([]stage.Stage{teststage.Affine(1, 1)}, c.stages)...))
		r.expectImage(r.run(frame), image.Affine(1, float32(c.stages)))
		if images := r.spy.Live()["array"] - 2; images != c.images || c.images == 0 && r.passes() != 1 {
			t.Errorf("%d stages take %d images in %d passes, expected %d images", c.stages, images, r.passes(), c.images)
		}
	}
}

func TestFusion_IncludesUserFunctions(t *testing.T) {
	r := newRig(t, teststage.Affine(2, 1), &stage.Exposure{Stops: 1}, teststage.Shift(2), teststage.Masked("depth"), &stage.Exposure{Stops: -1})
	image, depth := teststage.Noise(9, 3, 1), teststage.Noise(9, 3, 2)
	frame := r.frame(image)
	frame.Depth = r.array(depth)
	for fusion, passes := range map[bool]int{true: 1, false: 5} {
		r.SetFusion(fusion)
		r.expectImage(r.run(frame), image.Affine(2, 1).Shift(2).Masked(depth))
		if r.passes() != passes {
			t.Errorf("expected %d passes:\n%s", passes, r.Explain())
		}
	}
}

func TestRun_SanitizesUserFunctionResults(t *testing.T) {
	r, image := newRig(t, teststage.Affine(float32(math.NaN()), 0), teststage.Affine(1, 1)), teststage.Noise(5, 3, 1)
	r.expectImage(r.run(r.frame(image)), image.Affine(0, 1))
}

func TestRun_ReturnsCallerOrOwnedOutput(t *testing.T) {
	r, image := newRig(t, teststage.Affine(2, 0)), teststage.Noise(5, 3, 1)
	frame := r.frame(image)
	own := r.run(frame)
	expect.OK(t, own.Close()) // does nothing
	r.expectImage(r.run(frame), image.Affine(2, 0))
	expect.Error(t, r.fail(frameOf(own)), cudart.ErrInvalid, "own output")

	frame.Output.Array = r.newBlank(5, 3, cudart.RGBA32F)
	if got := r.run(frame); got != frame.Output.Array {
		t.Error("the result is not the caller's array")
	}
	r.expectImage(frame.Output.Array, image.Affine(2, 0))
	expect.Error(t, own.Check(), cudart.ErrClosed)

	frame.Output, frame.Format, frame.Color.Color.Alpha = engine.Image{}, cudart.RGBA8, pixel.Straight
	got := expect.Must(r.Run(r.stream, frame))(t)
	if expected := (pixel.Color{Encoding: pixel.SRGB, Alpha: pixel.Straight}); got.Array.Format() != cudart.RGBA8 || got.Color != expected {
		t.Errorf("the result is %v in %v", got.Array.Layout(), got.Color)
	}
}

func TestRun_SinkConsumesImage(t *testing.T) {
	var got [][4]float32
	r := newRig(t, teststage.Affine(2, 0), custom(func(g *stage.Graph) {
		color := g.Store(g.Deliver(pixel.Color{Encoding: pixel.Linear}, 0), cudart.RGBA32F)
		g.Call(runner(func(call *stage.Call) error {
			got = make([][4]float32, color.Width*color.Height)
			return cudart.Copy(call.Stream, cudart.Host(got), call.Reads[0].Array.Place(), cudart.Dim{})
		}), stage.Pass{Reads: list(color)})
	}))
	image := teststage.Noise(5, 3, 1)
	if output := r.run(r.frame(image)); output != (cudart.Array{}) {
		t.Errorf("there is an output, %v", output.Layout())
	}
	expect.Equal(t, got, image.Affine(2, 0).Pixels)
}

func TestRun_OrdersFramesAcrossStreams(t *testing.T) {
	r, image := newRig(t), teststage.Noise(5, 3, 1)
	slow := teststage.NewAdder(t, r.ctx, 0)
	if testdevice.GPU && !testing.Short() {
		slow.Steps = 1_000_000
	}
	expect.OK(t, r.SetStages(stage.Func(slow.InPlace), &teststage.Sum{}))
	frame, first := r.frame(image), r.stream
	var output engine.Image
	for i := range 4 {
		if i == 3 {
			expect.OK(t, r.stream.Close())
		}
		r.stream = expect.Must(r.ctx.NewStream())(t)
		var group sync.WaitGroup
		var err error
		group.Go(func() { output, err = r.Run(r.stream, frame) })
		group.Wait()
		expect.OK(t, err)
		slow.Steps /= 4
	}
	twice := image.Plus(image)
	r.expectImage(output.Array, twice.Plus(twice))
	r.spy.Reset()
	expect.Must(r.Run(first, frame))(t)
	r.expectCalls(1, "WaitEvent")
}

func TestRun_ReturnsErrBusyToSecondGoroutine(t *testing.T) {
	r := newRig(t)
	frame := r.frame(teststage.Noise(2, 2, 1))
	var second error
	expect.OK(t, r.SetStages(stage.Func(func(cudart.Array, cudart.Stream) error {
		var group sync.WaitGroup
		group.Go(func() { second = r.fail(frame) })
		group.Wait()
		return nil
	})))
	r.run(frame)
	expect.Error(t, second, engine.ErrBusy)
}

func TestCallback_RunsInContextAndJoinsStreams(t *testing.T) {
	r, image := newRig(t), teststage.Noise(5, 3, 1)
	slow, side, event := teststage.NewAdder(t, r.ctx, 1), expect.Must(r.ctx.NewStream())(t), expect.Must(r.ctx.NewEvent())(t)
	if testdevice.GPU && !testing.Short() {
		slow.Steps = 1_000_000
	}
	expect.OK(t, r.SetStages(stage.Func(func(array cudart.Array, stream cudart.Stream) error {
		r.expectCalls(1, "Push")
		r.expectCalls(0, "Pop")
		return errors.Join(event.Record(stream), side.Wait(event), slow.InPlace(array, side), event.Record(side), stream.Wait(event))
	}), teststage.Shift(1)))
	r.expectImage(r.run(r.frame(image)), image.Affine(1, 1).Shift(1))
	r.expectCalls(1, "Pop")
}

func TestCallback_MemoryExpiresOnReturn(t *testing.T) {
	var kept stage.Call
	r := newRig(t, custom(func(g *stage.Graph) {
		g.Call(runner(func(call *stage.Call) error {
			kept.Reads = slices.Clone(call.Reads)
			return nil
		}), stage.Pass{Reads: list(g.Color(stage.Linear), g.State("state", 4))})
	}))
	r.run(r.frame(teststage.Noise(2, 2, 1)))
	expect.Error(t, kept.Reads[0].Array.Check(), cudart.ErrNotMapped)
	expect.Error(t, kept.Reads[1].Buffer.Check(), cudart.ErrNotMapped)
}

func TestRun_OutOfMemoryKeepsPreviousSize(t *testing.T) {
	// The test asks for more than any device has, and so holds none for long.
	bytes := 4
	r := newRig(t, &teststage.Sum{}, custom(func(g *stage.Graph) {
		g.Call(runner(func(*stage.Call) error { return nil }), stage.Pass{Reads: list(g.State("allocator", bytes))})
	}))
	small := teststage.Noise(5, 3, 1)
	frame, larger := r.frame(small), r.frame(teststage.Noise(9, 9, 1))
	r.run(frame)
	before := r.spy.Live()
	bytes = 1 << 42
	expect.Error(t, r.fail(larger), cudart.ErrOutOfMemory, "stage 2 (custom)")
	if after := r.spy.Live(); !maps.Equal(after, before) {
		t.Errorf("open before: %v; after: %v", before, after)
	}
	bytes = 4
	expect.OK(t, r.ctx.Health())
	r.expectImage(r.run(frame), small.Plus(small))
}

func TestTimings_NameEachPass(t *testing.T) {
	r := newRig(t)
	affine, shift := teststage.Affine(1, 0), teststage.Shift(1)
	callback := stage.Func(teststage.NewAdder(t, r.ctx, 1).InPlace)
	expect.OK(t, r.SetStages(affine, shift, callback, &stage.Exposure{Name: "brighter"}))
	frame := r.frame(teststage.Noise(5, 3, 1))
	r.run(frame)
	if timings := r.Timings(); timings != nil {
		t.Errorf("before SetTiming there is %v", timings)
	}
	r.SetTiming(true)
	r.run(frame)
	expect.OK(t, r.stream.Synchronize())
	r.spy.Reset()
	timings := r.Timings()
	r.expectCalls(0, "Synchronize", "SynchronizeStream", "SynchronizeEvent")
	var names []string
	for _, timing := range timings {
		if names = append(names, timing.Name); timing.Duration <= 0 {
			t.Errorf("%s took %v", timing.Name, timing.Duration)
		}
	}
	expect.Equal(t, names, []string{"affine + shift", "func", "brighter"})
	expect.Equal(t, timings[0].Stages, []stage.Stage{affine, shift})

	expect.OK(t, r.SetStages(shift))
	r.run(frame)
	expect.OK(t, r.stream.Synchronize())
	if timings := r.Timings(); len(timings) != 1 || timings[0].Name != "shift" {
		t.Errorf("after a new chain there is %v", timings)
	}
}

// laggingDriver is a GPU that never gets to an event.
type laggingDriver struct{ driver.Driver }

type laggingContext struct{ driver.Context }

func (d laggingDriver) OpenContext(ordinal int) (driver.Context, error) {
	ctx, err := d.Driver.OpenContext(ordinal)
	return laggingContext{ctx}, err
}

func (laggingContext) EventDone(driver.Event) (bool, error) { return false, nil }

func TestTimings_NeverSynchronize(t *testing.T) {
	r := newRigOn(t, laggingDriver{testdevice.Driver(t)}, teststage.Shift(1))
	frame := r.frame(teststage.Noise(5, 3, 1))
	r.SetTiming(true)
	r.spy.Reset()
	for range 20 {
		r.run(frame)
	}
	if timings, events := r.Timings(), r.spy.Live()["event"]; timings != nil || events > 8 {
		t.Errorf("got %v, from %d events", timings, events)
	}
	r.expectCalls(0, "Synchronize", "SynchronizeStream", "SynchronizeEvent")
}

func TestPrograms_ReturnsLinkedPTX(t *testing.T) {
	r := newRig(t, teststage.Shift(1), stage.Func(func(cudart.Array, cudart.Stream) error { return nil }), &stage.Exposure{})
	r.run(r.frame(teststage.Noise(5, 3, 1)))
	programs := r.Programs()
	if len(programs) != 2 || programs[1].Pass != 3 || programs[1].Name != "exposure" {
		t.Fatalf("got %d programs for\n%s", len(programs), r.Explain())
	}
	module := expect.Must(r.ctx.LoadModule(programs[0].PTX))(t)
	expect.Must(module.Function("shift"))(t)
}

func TestDebug_SynchronizesEachStage(t *testing.T) {
	r, image := newRig(t, teststage.Affine(2, 0), teststage.Shift(1), teststage.Affine(1, 1)), teststage.Noise(5, 3, 1)
	frame := r.frame(image)
	r.SetDebug(true)
	r.spy.Reset()
	output := r.run(frame)
	r.expectCalls(3, "Launch", "SynchronizeStream")
	r.expectImage(output, image.Affine(2, 0).Shift(1).Affine(1, 1))
}
