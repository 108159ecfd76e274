package pipeline_test

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
	"github.com/glcuda/glcuda/internal/testutil/teststage"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/stage"
	"github.com/glcuda/glcuda/stage/cube"
)

// lifecycle is a host's whole use of a pipeline, in which one driver call fails.
type lifecycle struct {
	rig
	device cudart.Device
	lost   bool
}

// step runs one action, and again if the driver failed it.
func (l *lifecycle) step(name string, action func() error) {
	l.t.Helper()
	if l.lost {
		return
	}
	before, err := l.spy.Failed(), action()
	failed := l.spy.Failed()
	if err == nil {
		// Open takes the copied route if sharing fails, and an array is asked for its surface twice.
		if failed != before && name != "open" && failed != "CreateSurface" {
			l.t.Errorf("%s hid the failure of %s", name, failed)
		}
		return
	}
	if !strings.Contains(err.Error(), "injected into "+failed) {
		l.t.Fatalf("%s, with a failure of %q: %v", name, failed, err)
	}
	if l.lost = errors.Is(err, cudart.ErrSticky); l.lost {
		return
	}
	l.expectUnmapped()
	if err := action(); err != nil {
		l.t.Fatalf("%s, again after a failure of %s: %v", name, failed, err)
	}
}

func (l *lifecycle) run(route gltex.Route) {
	var p *pipeline.Pipeline
	var input *gltex.Texture
	l.step("open", func() (err error) {
		l.bridge, err = gltex.Open(gltex.Options{Device: l.device, ForceCopy: route == gltex.Copied})
		return err
	})
	bare := l.spy.Live()
	l.step("create", func() (err error) {
		input, err = l.bridge.NewTexture(2, 1, gltex.RGBA32F)
		return err
	})
	identity := &cube.Table{Shaper: &cube.Curve{Max: [3]float32{16, 16, 16}, Values: [][3]float32{{}, {16, 16, 16}}}}
	l.step("new", func() (err error) {
		p, err = pipeline.New(l.bridge, &stage.LUT{Table: identity, Linear: true}, stage.Func(doNothing), &teststage.Sum{}, &teststage.Counter{})
		return err
	})
	frame := func(width int, timed bool) {
		image := teststage.Noise(width, 1, width)
		l.step("resize", func() error { return input.Resize(width, 1) })
		l.step("upload", func() error { return input.UploadBytes(image.Bytes(), 0) })
		l.step("run", func() error {
			p.Reset()
			p.SetTiming(timed)
			output, err := p.Run(pipeline.Frame{Color: input})
			if err == nil {
				l.expectImage(output, image.Red(1))
			}
			return err
		})
	}
	frame(2, false)
	frame(2, false)
	frame(3, true)
	if l.lost && p != nil && input != nil {
		expect.Error(l.t, expect.ErrorOf(p.Run(pipeline.Frame{Color: input})), cudart.ErrSticky)
		expect.Error(l.t, l.bridge.Context().Health(), cudart.ErrSticky)
	}

	l.step("close", func() error { return errors.Join(p.Close(), input.Close()) })
	// What the driver rejected to free stays with the context.
	rejected := strings.HasPrefix(l.spy.Failed(), "Destroy") || l.spy.Failed() == "Free" || l.spy.Failed() == "UnloadModule"
	if open := l.spy.Live(); !l.lost && !rejected && !maps.Equal(open, bare) {
		l.t.Errorf("after a failure of %s the closed pipeline leaves %v, expected %v", l.spy.Failed(), open, bare)
	}
	l.step("close", l.bridge.Close)
	if l.lost {
		expect.OK(l.t, errors.Join(p.Close(), l.bridge.Close()))
	} else if open := l.spy.Live(); len(open) != 0 {
		l.t.Errorf("after a failure of %s the closed bridge leaves %v", l.spy.Failed(), open)
	}
}

func TestPipeline_SurvivesEachDriverFailure(t *testing.T) {
	for _, c := range []struct {
		route  gltex.Route
		result driver.Result
		stride int
	}{
		{gltest.Route(), driver.OutOfMemory, 1},
		{gltex.Copied, driver.InvalidHandle, 3},
		{gltest.Route(), driver.IllegalAddress, 5},
	} {
		t.Run(fmt.Sprintf("%v %s", c.route, c.result.Name()), func(t *testing.T) {
			gltest.Context(t)
			// A lifecycle on the GPU registers and compiles for some 100 ms.
			if testdevice.GPU || testing.Short() {
				c.stride = 10*c.stride + 1
			}
			for call := 1; !t.Failed(); call += c.stride {
				spy := testdevice.Watch(gltest.Driver(t))
				l := lifecycle{t: t, spy: spy, device: expect.Must(cudart.DevicesOf(spy))(t)[0]}
				spy.FailCall(call, c.result)
				if l.run(c.route); spy.Failed() == "" {
					if call < 100 {
						t.Errorf("a whole lifecycle made fewer than %d calls", call)
					}
					return
				}
			}
		})
	}
}

func TestDebug_FaultNamesStage(t *testing.T) {
	if !testdevice.MayFault(t) {
		return
	}
	r := newRig(t)
	p := r.pipeline(&stage.Exposure{}, teststage.Shift(1), teststage.Peek(256), &stage.Tonemap{})
	p.SetDebug(true)
	frame := pipeline.Frame{Color: r.newBlank(4, 4, gltex.RGBA16F)}
	_, err := p.Run(frame)
	expect.Error(t, err, cudart.ErrSticky, "stage 3 (peek)", "ILLEGAL_ADDRESS")
	expect.Error(t, r.bridge.Context().Health(), cudart.ErrSticky)
	expect.Error(t, expect.ErrorOf(p.Run(frame)), cudart.ErrSticky)
	if frame.Color.Registration().Mapped() {
		t.Error("the input is still mapped")
	}
}

func TestRun_FaultIsReportedWithoutDebug(t *testing.T) {
	if !testdevice.MayFault(t) {
		return
	}
	r := newRig(t)
	p, frame := r.pipeline(teststage.Shift(1), teststage.Shift(1), teststage.Peek(256)), pipeline.Frame{Color: r.newBlank(4, 4, gltex.RGBA16F)}
	_, _ = p.Run(frame) // may return before the kernel runs
	expect.Error(t, r.bridge.Context().Synchronize(), cudart.ErrSticky)
	expect.Error(t, expect.ErrorOf(p.Run(frame)), cudart.ErrSticky)
}
