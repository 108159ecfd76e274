package pipeline_test

import (
	"maps"
	"testing"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
	"github.com/glcuda/glcuda/internal/testutil/teststage"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/stage"
)

// hardwareDriver reports the software device as a GPU, so that placement is automatic on it.
type hardwareDriver struct{ driver.Driver }

func (d hardwareDriver) Devices() ([]driver.DeviceInfo, error) {
	devices, err := d.Driver.Devices()
	for i := range devices {
		devices[i].Software = false
	}
	return devices, err
}

func newAutoRig(t *testing.T) *rig {
	gltest.Context(t)
	spy := testdevice.Watch(hardwareDriver{gltest.Driver(t)})
	bridge := expect.Must(gltex.Open(gltex.Options{Context: testdevice.Open(t, spy)}))(t)
	t.Cleanup(func() { expect.OK(t, bridge.Close()) })
	spy.Reset()
	return &rig{t, bridge, spy, pipeline.BackendAuto}
}

func (r *rig) expectBackend(p *pipeline.Pipeline, expected pipeline.Backend, explanation string) {
	r.t.Helper()
	if got := p.LastBackend(); got != expected {
		r.t.Errorf("the frame ran on %v, expected %v", got, expected)
	}
	expect.Text(r.t, p.Explain(), explanation)
}

// newPointerStage reads a gain through a device pointer, which GLSL cannot.
func (r *rig) newPointerStage(gain float32) *stage.Kernel {
	buffer := expect.Must(r.bridge.Context().Alloc(4))(r.t)
	expect.OK(r.t, cudart.Copy(r.bridge.Stream(), buffer.Place(), cudart.Host([]float32{gain}), cudart.Dim{}))
	return teststage.Peek(buffer.Pointer())
}

func TestBackendAuto_UsesCUDAOnlyWhereNeeded(t *testing.T) {
	r, input := newAutoRig(t), teststage.Noise(5, 3, 1)
	callback, pointer := stage.Func(r.adder(1).InPlace), r.newPointerStage(3)
	callback.Common().Disabled, pointer.Disabled = true, true
	p, frame := r.pipeline(teststage.Affine(2, 0), newRotateStage(), callback, pointer), pipeline.Frame{Color: r.texture(input)}
	expected := rotateRows(input.Affine(2, 0))
	r.spy.Reset()
	r.expectImage(r.run(p, frame), expected)
	r.expectBackend(p, pipeline.BackendGL, "backend: GL")
	r.expectCalls(0, "Map", "RegisterImage", "LoadModule")

	callback.Common().Disabled = false
	r.expectImage(r.run(p, frame), expected.Affine(1, 1))
	r.expectBackend(p, pipeline.BackendCUDA, "callback")

	callback.Common().Disabled, pointer.Disabled = true, false
	for range 2 {
		r.expectImage(r.run(p, frame), expected.Affine(3, 0))
		r.expectBackend(p, pipeline.BackendCUDA, "line ")
	}

	pointer.Disabled, frame.Done = true, expect.Must(r.bridge.Context().NewEvent())(t)
	r.expectImage(r.run(p, frame), expected)
	r.expectBackend(p, pipeline.BackendCUDA, "Frame.Done")

	frame.Done = nil
	r.expectImage(r.run(p, frame), expected)
	r.expectBackend(p, pipeline.BackendGL, "backend: GL")
}

func TestBackendAuto_InterpretsOnSoftwareDevice(t *testing.T) {
	r := newRig(t)
	r.backend = pipeline.BackendAuto
	p := r.pipeline(teststage.Affine(2, 0))
	r.run(p, pipeline.Frame{Color: r.texture(teststage.Noise(2, 2, 1))})
	if onCUDA := p.LastBackend() == pipeline.BackendCUDA; onCUDA == testdevice.GPU {
		t.Errorf("the frame ran on %v:\n%s", p.LastBackend(), p.Explain())
	}
}

func TestBackendGL_RejectsWorkThatNeedsCUDA(t *testing.T) {
	r := newGLRig(t)
	frame := pipeline.Frame{Color: r.texture(teststage.Noise(2, 2, 1))}
	expect.Error(t, expect.ErrorOf(r.pipeline(&stage.Exposure{}, stage.Func(doNothing)).Run(frame)), pipeline.ErrNeedsCUDA, "stage 2 (func)")
	expect.Error(t, expect.ErrorOf(r.pipeline(r.newPointerStage(1)).Run(frame)), pipeline.ErrNeedsCUDA, "stage 1 (peek)", "ld.", "line ")
	expect.Error(t, r.pipeline().SetBackend(7), cudart.ErrInvalid)
}

func TestPipeline_RunsWithoutCUDA(t *testing.T) {
	gltest.Context(t)
	before := gltest.Objects()
	r := &rig{t: t, bridge: expect.Must(gltex.Open(gltex.Options{DisableCUDA: true}))(t)}
	input := teststage.Noise(5, 3, 1)
	p := expect.Must(pipeline.New(r.bridge, teststage.Shift(1), &teststage.Sum{}, &teststage.Counter{}))(t)
	p.SetTiming(true)
	frame := pipeline.Frame{Color: r.texture(input)}
	r.run(p, frame)
	r.expectImage(r.run(p, frame), input.Plus(input).Shift(1).Red(2))
	gl.Finish()
	if timings := p.Timings(); len(timings) != len(p.Programs()) || timings[0].Name != "shift" {
		t.Errorf("the timings are %v for\n%s", timings, p.Explain())
	}
	expect.Text(t, p.Programs()[0].GLSL, "imageStore")
	expect.Error(t, p.SetBackend(pipeline.BackendCUDA), cudart.ErrUnavailable)
	expect.OK(t, p.SetStages(stage.Func(doNothing)))
	expect.Error(t, expect.ErrorOf(p.Run(frame)), cudart.ErrUnavailable, "stage 1 (func)")

	expect.OK(t, r.bridge.Close())
	expect.OK(t, p.Close())
	if after := gltest.Objects(); !maps.Equal(after, before) {
		t.Errorf("GL's objects went from %v to %v", before, after)
	}
}

func TestSetBackend_KeepsHistory(t *testing.T) {
	r, input := newRig(t), teststage.Noise(7, 3, 1)
	p, frame, sum := r.pipeline(&teststage.Sum{}, &teststage.Counter{}), pipeline.Frame{Color: r.texture(input)}, input
	for i, backend := range []pipeline.Backend{pipeline.BackendCUDA, pipeline.BackendGL, pipeline.BackendGL, pipeline.BackendCUDA, pipeline.BackendGL} {
		expect.OK(t, p.SetBackend(backend))
		r.expectImage(r.run(p, frame), sum.Red(float32(i+1)))
		sum = sum.Plus(input)
	}
}

// An sRGB input has views on GL, and a registration on CUDA.
func TestSetBackend_SharesOneSRGBTexture(t *testing.T) {
	r := newRig(t)
	p, frame := r.pipeline(&stage.Box{Radius: 1}), pipeline.Frame{Color: r.newBlank(4, 4, gltex.SRGB8Alpha8)}
	for i, backend := range []pipeline.Backend{pipeline.BackendGL, pipeline.BackendCUDA, pipeline.BackendGL} {
		code := byte(60 * (i + 1))
		gl.ClearTexImage(frame.Color.Name(), 0, gl.RGBA, gl.UNSIGNED_BYTE, gl.Ptr([]byte{code, code, code, 255}))
		expect.OK(t, p.SetBackend(backend))
		expect.Equal(t, r.bytes(r.run(p, frame))[:4], []byte{code, code, code, 255})
	}
}

func TestBackendGL_RestoresHostState(t *testing.T) {
	r := newGLRig(t)
	input, other := r.texture(teststage.Noise(5, 3, 1)), r.newBlank(1, 1, gltex.RGBA8)
	var buffer, sampler uint32
	gl.CreateBuffers(1, &buffer)
	gl.NamedBufferData(buffer, 1024, nil, gl.STATIC_DRAW)
	gl.CreateSamplers(1, &sampler)
	for unit := range uint32(4) {
		gl.BindTextureUnit(unit, other.Name())
		gl.BindSampler(unit, sampler)
		gl.BindImageTexture(unit, other.Name(), 0, false, 0, gl.READ_ONLY, gl.RGBA8)
		gl.BindBufferRange(gl.SHADER_STORAGE_BUFFER, unit, buffer, 256, 16)
		gl.BindBufferRange(gl.UNIFORM_BUFFER, unit, buffer, 512, 32)
	}
	gl.ActiveTexture(gl.TEXTURE2)
	queryState := func() (values []int32) {
		var value int32
		for _, name := range []uint32{gl.CURRENT_PROGRAM, gl.ACTIVE_TEXTURE, gl.UNIFORM_BUFFER_BINDING, gl.SHADER_STORAGE_BUFFER_BINDING, gl.DEBUG_GROUP_STACK_DEPTH} {
			gl.GetIntegerv(name, &value)
			values = append(values, value)
		}
		for unit := range uint32(4) {
			for _, name := range []uint32{
				gl.IMAGE_BINDING_NAME, gl.IMAGE_BINDING_ACCESS, gl.SHADER_STORAGE_BUFFER_BINDING, gl.SHADER_STORAGE_BUFFER_START, gl.UNIFORM_BUFFER_BINDING, gl.UNIFORM_BUFFER_SIZE,
			} {
				gl.GetIntegeri_v(name, unit, &value)
				values = append(values, value)
			}
			gl.ActiveTexture(gl.TEXTURE0 + unit)
			for _, name := range []uint32{gl.TEXTURE_BINDING_2D, gl.SAMPLER_BINDING} {
				gl.GetIntegerv(name, &value)
				values = append(values, value)
			}
		}
		gl.ActiveTexture(uint32(values[1]))
		return values
	}
	before := queryState()
	r.run(r.pipeline(teststage.Masked("depth"), &teststage.Sum{}, &teststage.Counter{}), pipeline.Frame{Color: input, Depth: input})
	expect.Equal(t, queryState(), before)
}

func TestBackendGL_SteadyFrameDoesNotAllocate(t *testing.T) {
	r := newGLRig(t)
	exposure := &stage.Exposure{Stops: 1}
	p, frame := r.pipeline(exposure, &teststage.Sum{}, &teststage.Counter{}), pipeline.Frame{Color: r.texture(teststage.Noise(5, 3, 1))}
	for _, timed := range []bool{false, true} {
		p.SetTiming(timed)
		next := func() {
			exposure.Stops = -exposure.Stops
			if _, err := p.Run(frame); err != nil {
				t.Fatal(err)
			}
			gl.Finish()
		}
		for range 8 {
			next()
		}
		if allocations := testing.AllocsPerRun(10, next); allocations != 0 {
			t.Errorf("a frame allocates %v times (timed: %v)", allocations, timed)
		}
	}
}

// countReceiver collects the first float of each buffer, and its frame's seed.
type countReceiver struct{ counts, seeds []uint32 }

func (c *countReceiver) Receive(data []byte, _ float64, seed uint32, _ int) {
	c.counts, c.seeds = append(c.counts, uint32(teststage.Decode(1, 1, data).Pixels[0][0])), append(c.seeds, seed)
}

func TestReadBack_DeliversEveryFrameInOrder(t *testing.T) {
	forEachBackend(t, func(t *testing.T, r *rig) {
		var received countReceiver
		p := r.pipeline(&teststage.Custom{Work: func(g *stage.Graph) {
			count := g.State("count", 16)
			g.Launch(teststage.CountKernel, 2, stage.Pass{Reads: []stage.Resource{count}, Width: 1, Height: 1})
			g.ReadBack(count, &received)
		}})
		frame := pipeline.Frame{Color: r.newBlank(1, 1, gltex.RGBA8)}
		for frame.Seed = range 3 {
			r.run(p, frame)
		}
		r.expectCalls(0, "SynchronizeEvent")
		expect.OK(t, p.Flush())
		expect.Equal(t, received.counts, []uint32{2, 4, 6})
		expect.Equal(t, received.seeds, []uint32{0, 1, 2})
	})
}
