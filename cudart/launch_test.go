package cudart_test

import (
	"encoding/binary"
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
)

func appendLaunch(r *fixture, log cudart.Elements[uint32], delay, value uint32) cudart.Launch {
	args := binary.NativeEndian.AppendUint64(nil, log.Buffer().Pointer())
	args = binary.NativeEndian.AppendUint32(binary.NativeEndian.AppendUint32(args, delay), value)
	return cudart.Launch{Function: r.kernel("append"), Args: args}
}

func TestLaunch_UsesCArgumentLayout(t *testing.T) {
	r := newFixture(t)
	out := uploadValues(r, make([]uint32, 4))
	pair := struct {
		small uint16
		large uint32
	}{300, 70000}
	expect.OK(t, r.kernel("mixed").Launch(r.stream, oneThread, uint8(7), out, pair, uint16(9)))
	expectValues(t, downloadValues(r, out), 7, 300, 70000, 9)

	for _, size := range []int{26, 32} { // without and with a struct's last padding
		packed := make([]byte, size)
		packed[0], packed[24] = 1, byte(size)
		binary.NativeEndian.PutUint64(packed[8:], out.Buffer().Pointer())
		expect.OK(t, r.kernel("mixed").LaunchPacked(r.stream, oneThread, packed))
		expectValues(t, downloadValues(r, out), 1, 0, 0, uint32(size))
	}
}

func TestLaunch_RejectsInvalidArguments(t *testing.T) {
	r := newFixture(t)
	add, values, one := r.kernel("add"), uploadValues(r, []float32{0}).Buffer(), float32(1)
	launch := func(args ...any) error { return add.Launch(r.stream, oneThread, args...) }
	shape := func(g cudart.Grid) error { return add.Launch(r.stream, g, values, one) }
	other := newFixture(t)
	for expected, err := range map[string]error{
		"2 arguments, not 1":         launch(values),
		"float64 of 8 bytes":         launch(values, 1.0),
		"is a int;":                  launch(values, 1),
		"the kernel takes a float":   launch(values, int32(1)),
		"an integer or a pointer":    launch(1.0, one),
		"is a <nil>":                 launch(nil, one),
		"is a *cudart.Buffer":        launch((*cudart.Buffer)(nil), one),
		"is a []float32":             launch([]float32{1}, one),
		"is a cudart.Array":          launch(r.array(1, 1, cudart.R8), one),
		"argument 1 of kernel":       launch(cudart.Buffer{}, one),
		"bytes: invalid argument":    launch(uploadValues(other, []float32{0}), one),
		"belongs to another context": add.Launch(other.stream, oneThread, values, one),
		"12 bytes of arguments":      add.LaunchPacked(r.stream, oneThread, make([]byte, 8)),
		"of arguments, not 17":       add.LaunchPacked(r.stream, oneThread, make([]byte, 17)),
		"[-1 1 1] blocks":            shape(cudart.Grid{Blocks: cudart.Dim{X: -1}}),
		"[1 65536 1] blocks":         shape(cudart.Grid{Blocks: cudart.Dim{Y: 65536}}),
		"1024 threads, not 1089":     shape(cudart.Grid{Threads: cudart.Dim{X: 33, Y: 33}}),
		"SharedBytes":                shape(cudart.Grid{SharedBytes: -1}),
		`kernels are ["add"`:         expect.ErrorOf(r.module.Function("ad")),
	} {
		expect.Error(t, err, cudart.ErrInvalid, expected)
	}
	if n := r.spy.Calls("Launch"); n != 0 {
		t.Errorf("%d launches reached the driver", n)
	}
}

func TestCover_RoundsUpToWholeBlocks(t *testing.T) {
	if got := cudart.Cover(33, 16); got != (cudart.Grid{Blocks: cudart.Dim{X: 3, Y: 1}, Threads: cudart.Dim{X: 16, Y: 16}}) {
		t.Errorf("got %v", got)
	}
}

func TestGlobal_IsSharedWithKernels(t *testing.T) {
	r := newFixture(t)
	expect.OK(t, r.kernel("count").Launch(r.stream, oneThread))
	counter := expect.Must(r.module.Global("counter"))(t)
	expectValues(t, downloadValues(r, expect.Must(counter.Elements[uint32]())(t)), 42)
	expect.Error(t, expect.ErrorOf(r.module.Global("absent")), nil, "absent", "NOT_FOUND")
	expect.OK(t, r.module.Close())
	expect.Error(t, counter.Check(), cudart.ErrClosed)
}

func TestLaunch_AllowsAllSharedMemory(t *testing.T) {
	r := newFixture(t)
	bytes := 48 << 10
	if r.Device().Info().Major >= 7 {
		bytes = 64 << 10
	}
	out := uploadValues(r, []uint32{0})
	expect.OK(t, r.kernel("share").Launch(r.stream, cudart.Grid{SharedBytes: bytes}, out, uint32(bytes-4)))
	expectValues(t, downloadValues(r, out), uint32(bytes-4))
	expect.Error(t, r.kernel("share").Launch(r.stream, cudart.Grid{SharedBytes: 16 << 20}, out, uint32(0)), nil, `"share"`)
	expect.OK(t, r.Health())
}

func TestLoadModule_ClassifiesErrors(t *testing.T) {
	ctx := testdevice.Context(t)
	load := func(old, replacement string) error {
		return expect.ErrorOf(ctx.LoadModule(strings.Replace(kernelsPTX, old, replacement, 1)))
	}
	expect.Error(t, load("sm_60", "sm_200"), cudart.ErrGPUTooOld, "sm_200", "compute capability")
	expect.Error(t, load(".version 8.0", ".version 99.0"), cudart.ErrDriverTooOld, "99.0", "update the driver")
	expect.Error(t, load("ret;", "ret"), cudart.ErrInvalid, "line")
	expect.Error(t, load("// Small", "\x7fELF\x00"), cudart.ErrInvalid, "cubin")

	err := load("add.u32 %r, %r, 1", "frobnicate.u32 %r, %r, 1")
	expect.Error(t, err, nil, "CUDA_ERROR_INVALID_PTX (218)", "frobnicate", "14")
	if errors.Is(err, cudart.ErrGPUTooOld) || errors.Is(err, cudart.ErrDriverTooOld) {
		t.Errorf("%v is attributed to the driver or GPU", err)
	}
	expect.OK(t, expect.ErrorOf(ctx.LoadModule("\uFEFF"+strings.ReplaceAll(kernelsPTX, "\n", "\r\n")+"\x00")))
}

func TestGraph_UpdatesOnlyChangedLaunches(t *testing.T) {
	r := newFixture(t)
	log := uploadValues(r, make([]uint32, 9))
	launches := []cudart.Launch{appendLaunch(r, log, delayIterations(), 1), appendLaunch(r, log, 0, 2)}
	graph := expect.Must(r.NewGraph(launches))(t)
	expect.OK(t, graph.Launch(r.stream, launches))
	launches[1].Args[12] = 3
	expect.OK(t, graph.Launch(r.stream, launches))
	expect.OK(t, graph.Launch(r.stream, launches))
	if n := r.spy.Calls("UpdateGraph"); n != 1 {
		t.Errorf("%d updates, expected 1", n)
	}

	launches[0].Args[12] = 4
	r.spy.FailCall(1, driver.Unknown)
	expect.Error(t, graph.Launch(r.stream, launches), nil, `"append"`)
	expect.OK(t, graph.Launch(r.stream, launches))
	expectValues(t, downloadValues(r, log), 8, 1, 2, 1, 3, 1, 3, 4, 3)

	expect.Error(t, graph.Launch(r.stream, launches[:1]), cudart.ErrInvalid, "2 launches")
	expect.Error(t, graph.Launch(r.stream, []cudart.Launch{launches[0], {Function: r.kernel("count")}}), cudart.ErrInvalid, "new graph")
	expect.OK(t, r.module.Close())
	expect.Error(t, graph.Launch(r.stream, launches), cudart.ErrClosed, "module")
}

func TestGraph_AppliesGridChanges(t *testing.T) {
	r := newFixture(t)
	values := uploadValues(r, make([]float32, 4))
	args := expect.Must(binary.Append(binary.NativeEndian.AppendUint64(nil, values.Buffer().Pointer()), binary.NativeEndian, float32(1)))(t)
	launches := []cudart.Launch{{Function: r.kernel("add"), Args: args}, {Function: r.kernel("count")}}
	graph := expect.Must(r.NewGraph(launches))(t)
	expect.OK(t, graph.Launch(r.stream, launches))
	launches[0].Grid = cudart.Grid{Blocks: cudart.Dim{X: 2}, Threads: cudart.Dim{X: 2}}
	expect.OK(t, graph.Launch(r.stream, launches))
	expectValues(t, downloadValues(r, values), 2, 1, 1, 1)
}

func TestGraph_QueuedReplaysKeepTheirArguments(t *testing.T) {
	const frames = 10_000
	r := newFixture(t)
	log := uploadValues(r, make([]uint32, frames+1))
	launches := []cudart.Launch{appendLaunch(r, log, delayIterations()/1000, 0)}
	graph := expect.Must(r.NewGraph(launches))(t)
	for frame := range uint32(frames) {
		binary.NativeEndian.PutUint32(launches[0].Args[12:], frame)
		if frame%4 == 0 {
			expect.OK(t, launches[0].Function.LaunchPacked(r.stream, oneThread, launches[0].Args))
		} else {
			expect.OK(t, graph.Launch(r.stream, launches))
		}
	}
	for frame, got := range downloadValues(r, log)[1:] {
		if got != uint32(frame) {
			t.Fatalf("frame %d ran with the arguments of frame %d", frame, got)
		}
	}
}

func TestEvent_OrdersStreams(t *testing.T) {
	r := newFixture(t)
	producer, log := expect.Must(r.NewStream())(t), uploadValues(r, make([]uint32, 3))
	start, end := expect.Must(r.NewTimedEvent())(t), expect.Must(r.NewTimedEvent())(t)
	expect.OK(t, start.Record(producer))
	expect.OK(t, r.kernel("append").Launch(producer, oneThread, log, delayIterations(), uint32(1)))
	expect.OK(t, end.Record(producer))
	expect.OK(t, r.stream.Wait(end))
	expect.OK(t, r.kernel("append").Launch(r.stream, oneThread, log, uint32(0), uint32(2)))
	expectValues(t, downloadValues(r, log), 2, 1, 2)

	if !expect.Must(end.Done())(t) || !expect.Must(producer.Done())(t) {
		t.Error("finished work is not done")
	}
	if elapsed := expect.Must(end.Since(start))(t); elapsed <= 0 {
		t.Errorf("the kernel took %v", elapsed)
	}
	expect.Error(t, expect.ErrorOf(end.Since(expect.Must(r.NewEvent())(t))), cudart.ErrInvalid, "NewTimedEvent")
}

func TestCalls_WorkFromAnyGoroutine(t *testing.T) {
	r := newFixture(t)
	shared := r.array(1, 1, cudart.R32F)
	work := func(amount float32) error {
		stream, streamErr := r.NewStream()
		buffer, bufferErr := r.Alloc(4)
		add, addErr := r.module.Function("add")
		got := make([]float32, 1)
		err := errors.Join(streamErr, bufferErr, addErr, expect.ErrorOf(shared.Texture(cudart.TextureDesc{})), expect.ErrorOf(shared.Surface()),
			buffer.Fill(stream, 0), add.Launch(stream, oneThread, buffer, amount),
			cudart.Copy(stream, cudart.Host(got), buffer.Place(), cudart.Dim{}), buffer.Close(), stream.Close())
		expectValues(t, got, amount)
		return err
	}
	r.fake.allowBusyFree = true
	var group sync.WaitGroup
	for i := range 16 {
		group.Go(func() {
			if err := work(float32(i)); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
}

func TestFrameCalls_DoNotAllocate(t *testing.T) {
	r := newFixture(t)
	image, vertices := expect.Must(r.RegisterImage(1, glTexture2D, cudart.RegisterSurface))(t), expect.Must(r.RegisterBuffer(1, 0))(t)
	owned, pinned, event := r.array(8, 4, cudart.R32F), expect.Must(r.AllocPinned(128))(t), expect.Must(r.NewEvent())(t)
	launches := []cudart.Launch{appendLaunch(r, uploadValues(r, make([]uint32, 64)), 0, 0)}
	graph, paint := expect.Must(r.NewGraph(launches))(t), r.kernel("paint")
	r.fake.skipWork = !testdevice.GPU // the interpreter's allocations are its own

	frame := func() {
		expect.OK(t, cudart.WithMapped(r.stream, []cudart.Resource{image, vertices}, func() error {
			array, err := image.Array(0, 0)
			surface, surfaceErr := array.Surface()
			var args [8]byte
			binary.NativeEndian.PutUint64(args[:], surface.Handle())
			launches[0].Args[12]++
			return errors.Join(err, surfaceErr, expect.ErrorOf(array.Texture(cudart.TextureDesc{})), expect.ErrorOf(vertices.Buffer()),
				paint.LaunchPacked(r.stream, oneThread, args[:]), graph.Launch(r.stream, launches), owned.CopyFrom(r.stream, array),
				cudart.Copy(r.stream, pinned.Place(), owned.Place(), cudart.Dim{}), event.Record(r.stream), r.stream.Wait(event))
		}))
	}
	if n := testing.AllocsPerRun(20, frame); n != 0 {
		t.Errorf("a frame allocates %v times", n)
	}
}
