package cudart_test

import (
	"errors"
	"io"
	"maps"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
)

// createAllObjects creates and uses every kind of object. One whose creation failed is a zero value.
func createAllObjects(ctx *cudart.Context) (objects []io.Closer, failures error) {
	record := func(err error) { failures = errors.Join(failures, err) }
	keep := func(object io.Closer, err error) io.Closer {
		record(err)
		objects = append(objects, object)
		return object
	}
	layout := cudart.Layout{Width: 8, Height: 4, Format: cudart.R32F}
	stream := keep(ctx.NewStream()).(cudart.Stream)
	event := keep(ctx.NewEvent()).(*cudart.Event)
	module := keep(ctx.LoadModule(kernelsPTX)).(*cudart.Module)
	array := keep(ctx.NewArray(layout)).(cudart.Array)
	buffer := keep(ctx.Alloc(128)).(cudart.Buffer)
	pinned := keep(ctx.AllocPinned(128)).(*cudart.Pinned)
	chain := keep(ctx.NewMipmappedArray(layout, 2)).(cudart.MipmappedArray)
	image := keep(ctx.RegisterImage(1, glTexture2D, cudart.RegisterSurface)).(*cudart.ImageResource)
	vertices := keep(ctx.RegisterBuffer(1, 0)).(*cudart.BufferResource)
	keep(ctx.NewTexture(cudart.ResourceDesc{Buffer: buffer, Format: cudart.R8}, cudart.TextureDesc{}, cudart.ViewDesc{}))
	count, err := module.Function("count")
	record(err)
	launches := []cudart.Launch{{Function: count}}
	graph := keep(ctx.NewGraph(launches)).(*cudart.Graph)

	record(cudart.WithMapped(stream, []cudart.Resource{image, vertices}, func() error {
		mapped, err := image.Array(0, 0)
		return errors.Join(err, expect.ErrorOf(mapped.Surface()), expect.ErrorOf(vertices.Buffer()), array.CopyFrom(stream, mapped))
	}))
	level, err := chain.Level(1)
	return objects, errors.Join(failures, err, expect.ErrorOf(level.Surface()), expect.ErrorOf(array.Texture(cudart.TextureDesc{})),
		cudart.Map(stream, image), cudart.Copy(stream, pinned.Place(), array.Place(), fullSize),
		graph.Launch(stream, launches), event.Record(stream), count.Launch(stream, oneThread))
}

func TestClose_IsIdempotentInAnyOrder(t *testing.T) {
	for seed := range uint64(30) {
		r := newFixture(t)
		objects := append(expect.Must(createAllObjects(r.Context))(t), r.Context)
		objects = append(objects, objects...)
		rand.New(rand.NewPCG(seed, 0)).Shuffle(len(objects), reflect.Swapper(objects))
		for _, object := range objects {
			if err := object.Close(); err != nil {
				t.Errorf("seed %d: %T: %v", seed, object, err)
			}
		}
		if live := r.spy.Live(); len(live) != 0 {
			t.Errorf("seed %d leaves %v", seed, live)
		}
	}
}

func TestClose_WaitsForQueuedWork(t *testing.T) {
	r := newFixture(t)
	before := r.spy.Live()
	for _, object := range expect.Must(createAllObjects(r.Context))(t) {
		expect.OK(t, r.kernel("count").Launch(r.stream, oneThread)) // the fake driver fails the test if this is not waited for
		expect.OK(t, object.Close())
	}
	if live := r.spy.Live(); !maps.Equal(live, before) {
		t.Errorf("got %v, expected %v", live, before)
	}
}

func TestDriverFailure_LeaksNothing(t *testing.T) {
	for n := 1; ; n++ {
		r := newFixture(t)
		r.fake.allowBusyFree = true // the wait itself may be what fails
		r.spy.FailCall(n, driver.Unknown)
		objects, err := createAllObjects(r.Context)
		for _, object := range objects {
			err = errors.Join(err, object.Close())
		}
		err = errors.Join(err, r.Close())
		if r.spy.Failed() == "" {
			expect.OK(t, err)
			r.spy.Reset()
			return
		}
		expect.Error(t, err, nil, "CUDA_ERROR_UNKNOWN (999)", r.spy.Failed())
		expect.OK(t, r.Close())
		if live := r.spy.Live(); len(live) != 0 {
			t.Errorf("failing call %d, %s, leaves %v", n, r.spy.Failed(), live)
		}
	}
}

// callAllMethods calls each method of value with zero arguments, and returns the errors by method.
func callAllMethods(value any) map[string]error {
	errs := map[string]error{}
	for method, call := range reflect.ValueOf(value).Methods() {
		var args []reflect.Value
		for in := range call.Type().Ins() {
			args = append(args, reflect.Zero(in))
		}
		invoke := call.Call
		if call.Type().IsVariadic() {
			invoke = call.CallSlice
		}
		for _, result := range invoke(args) {
			if result.Type() == reflect.TypeFor[error]() {
				errs[method.Name], _ = result.Interface().(error)
			}
		}
	}
	return errs
}

func TestMethods_RejectZeroAndClosedValues(t *testing.T) {
	r := newFixture(t)
	values := []any{
		r.Context, r.stream, r.kernel("count"), cudart.Device{}, cudart.Stream{}, &cudart.Array{}, cudart.Buffer{}, cudart.Elements[struct{}]{},
		cudart.MipmappedArray{}, cudart.Texture{}, cudart.Surface{},
		(*cudart.Context)(nil), (*cudart.Event)(nil), (*cudart.Module)(nil), (*cudart.Function)(nil), (*cudart.Graph)(nil),
		(*cudart.Pinned)(nil), (*cudart.ImageResource)(nil), (*cudart.BufferResource)(nil),
		&cudart.Context{}, &cudart.Event{}, &cudart.Module{}, &cudart.Function{}, &cudart.Graph{},
		&cudart.Pinned{}, &cudart.ImageResource{}, &cudart.BufferResource{},
	}
	for _, object := range expect.Must(createAllObjects(r.Context))(t) {
		values = append(values, object)
	}
	expect.OK(t, r.Close())
	r.spy.Reset()
	for _, value := range values {
		for method, err := range callAllMethods(value) {
			if rejected := errors.Is(err, cudart.ErrInvalid) || errors.Is(err, cudart.ErrClosed); rejected == (method == "Close") {
				t.Errorf("%T.%s gives %v", value, method, err)
			}
		}
	}
	if n := r.spy.Total(); n != 0 {
		t.Errorf("%d calls reached the driver", n)
	}
}

func TestReallocate_ReplacesOrKeepsTheArray(t *testing.T) {
	r := newFixture(t)
	array := r.array(1, 1, cudart.R8)
	first, before := array, r.spy.Live()
	for i := range 1000 {
		expect.OK(t, array.Reallocate(cudart.Layout{Width: 2 + i%7, Height: 1, Format: cudart.R8}))
		expect.OK(t, expect.ErrorOf(array.Surface()))
	}
	expect.Error(t, first.Check(), cudart.ErrClosed)
	if before["surface"]++; !maps.Equal(r.spy.Live(), before) {
		t.Errorf("got %v, expected %v", r.spy.Live(), before)
	}

	last := array
	r.spy.FailMethod("CreateArray", driver.OutOfMemory)
	expect.Error(t, array.Reallocate(cudart.Layout{Width: 64, Height: 32, Format: cudart.RGBA16F}), cudart.ErrOutOfMemory, "64×32 RGBA16F")
	if array != last || array.Check() != nil {
		t.Errorf("a failed Reallocate left %v: %v", array.Layout(), array.Check())
	}
}

func TestRevoke_InvalidatesBorrowedAliases(t *testing.T) {
	r := newFixture(t)
	array, buffer := r.array(1, 1, cudart.R8), expect.Must(r.Alloc(1))(t)
	borrowedArray, borrowedBuffer := array.Borrow(), buffer.Borrow()
	expect.OK(t, errors.Join(borrowedArray.Close(), borrowedBuffer.Close(), borrowedArray.Check(), borrowedBuffer.Check()))
	array.Revoke()
	buffer.Revoke()
	expect.Error(t, borrowedArray.Borrow().Check(), cudart.ErrNotMapped)
	expect.Error(t, borrowedBuffer.Check(), cudart.ErrNotMapped)
	expect.OK(t, errors.Join(array.Check(), buffer.Check(), array.Borrow().Check()))
}

func TestAlloc_OutOfMemoryIsNotSticky(t *testing.T) {
	ctx := testdevice.Context(t)
	_, err := ctx.Alloc(1 << 46)
	expect.Error(t, err, cudart.ErrOutOfMemory)
	if e, found := errors.AsType[*cudart.Error](err); !found || e.Op != "allocate" || e.Code != 2 || e.Object != "buffer of 70368744177664 bytes" {
		t.Errorf("got %#v", err)
	}
	expect.OK(t, errors.Join(ctx.Health(), expect.ErrorOf(ctx.Alloc(1))))
}
