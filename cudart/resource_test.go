package cudart_test

import (
	"errors"
	"maps"
	"runtime"
	"sync"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/testutil/expect"
)

const glTexture2D = 0x0DE1

func (r *fixture) image() *cudart.ImageResource {
	r.t.Helper()
	return expect.Must(r.RegisterImage(1, glTexture2D, cudart.RegisterSurface))(r.t)
}

func TestWithMapped_MapsImagesAndBuffersInOneCall(t *testing.T) {
	r := newFixture(t)
	image, vertices := r.image(), expect.Must(r.RegisterBuffer(2, cudart.RegisterWriteDiscard))(t)
	expect.Error(t, expect.ErrorOf(image.Array(0, 0)), cudart.ErrNotMapped, "GL image 1")
	var array, level cudart.Array
	var buffer cudart.Buffer
	var surface cudart.Surface
	expect.OK(t, cudart.WithMapped(r.stream, []cudart.Resource{image, vertices}, func() error {
		array, buffer = expect.Must(image.Array(0, 0))(t), expect.Must(vertices.Buffer())(t)
		level, surface = expect.Must(expect.Must(image.MipmappedArray())(t).Level(1))(t), expect.Must(array.Surface())(t)
		if !image.Mapped() || array.Layout().String() != "8×4 R32F" || level.Width() != 4 || expect.Must(buffer.Elements[[4]float32]())(t).Len() != 4 {
			t.Errorf("mapped: %v; array %v, level %v, buffer %d", image.Mapped(), array.Layout(), level.Layout(), buffer.Size())
		}
		return errors.Join(array.Close(), buffer.Close(), array.Check(), buffer.Check())
	}))
	if r.spy.Calls("Map") != 1 || r.spy.Calls("Unmap") != 1 || image.Mapped() || vertices.Mapped() {
		t.Errorf("%d maps and %d unmaps", r.spy.Calls("Map"), r.spy.Calls("Unmap"))
	}

	expect.OK(t, cudart.Map(r.stream, image, vertices)) // a later map does not revive them
	for _, err := range []error{array.Check(), level.Check(), buffer.Fill(r.stream, 0), r.kernel("paint").Launch(r.stream, oneThread, surface)} {
		expect.Error(t, err, cudart.ErrNotMapped, "past its mapped scope")
	}
	if array.Handle() != 0 || buffer.Pointer() != 0 || surface.Handle() != 0 {
		t.Error("stale values return handles")
	}
	if expect.Must(expect.Must(image.Array(0, 0))(t).Surface())(t).Handle() == 0 || r.spy.Calls("CreateSurface") != 1 {
		t.Errorf("%d surfaces for one handle", r.spy.Calls("CreateSurface"))
	}
}

func TestWithMapped_AlwaysUnmaps(t *testing.T) {
	failed := errors.New("failed")
	for name, body := range map[string]func(*fixture, cudart.Resource) error{
		"error":        func(*fixture, cudart.Resource) error { return failed },
		"panic":        func(*fixture, cudart.Resource) error { panic(failed) },
		"Goexit":       func(*fixture, cudart.Resource) error { runtime.Goexit(); return nil },
		"close":        func(_ *fixture, first cudart.Resource) error { return first.Close() },
		"unmap":        func(r *fixture, first cudart.Resource) error { return cudart.Unmap(r.stream, first) },
		"close stream": func(r *fixture, _ cudart.Resource) error { return r.stream.Close() },
		"close context": func(r *fixture, _ cudart.Resource) error {
			expect.Error(r.t, r.Close(), cudart.ErrInvalid, "callback")
			return nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newFixture(t)
			resources := []cudart.Resource{r.image(), r.image()}
			var err error
			var recovered any
			var group sync.WaitGroup
			group.Go(func() {
				defer func() { recovered = recover() }()
				err = cudart.WithMapped(r.stream, resources, func() error { return body(r, resources[0]) })
			})
			group.Wait()
			if errors.Is(err, failed) != (name == "error") || (err != nil) != (name == "error") || (recovered != nil) != (name == "panic") {
				t.Errorf("error %v, panic %v", err, recovered)
			}
			if r.spy.Live()["mapped"] != 0 || resources[1].Mapped() || r.spy.Calls("Push") != r.spy.Calls("Pop") {
				t.Errorf("left behind: %v", r.spy.Live())
			}
		})
	}
}

func TestResource_RejectsInvalidUse(t *testing.T) {
	r := newFixture(t)
	image, mapped := r.image(), r.image()
	expect.OK(t, cudart.Map(r.stream, mapped))
	for expected, err := range map[string]error{
		"twice":              cudart.Map(r.stream, image, image),
		"already mapped":     cudart.Map(r.stream, image, mapped),
		"another context":    cudart.Map(r.stream, image, newFixture(t).image()),
		"zero value":         cudart.Map(r.stream, nil, image),
		"layer -1, level 0":  expect.ErrorOf(mapped.Array(-1, 0)),
		"MapFlags":           image.SetMapFlags(cudart.MapReadOnly | cudart.MapWriteDiscard),
		"flags 0x4":          expect.ErrorOf(r.RegisterBuffer(1, cudart.RegisterSurface)),
		"mutually exclusive": expect.ErrorOf(r.RegisterImage(1, glTexture2D, cudart.RegisterReadOnly|cudart.RegisterWriteDiscard)),
	} {
		expect.Error(t, err, cudart.ErrInvalid, expected)
	}
	expect.Error(t, cudart.Unmap(r.stream, mapped, image), cudart.ErrNotMapped)
	expect.Error(t, expect.ErrorOf(r.RegisterImage(0, glTexture2D, 0)), nil, "register GL image 0", "CUDA_ERROR_INVALID_VALUE (1)")
	if image.Mapped() || !mapped.Mapped() {
		t.Error("a rejected call changed what is mapped")
	}
	expect.OK(t, image.SetMapFlags(cudart.MapReadOnly))
	if flags := r.fake.context.resources[driver.Resource(image.Handle())].flags; flags != driver.MapReadOnly {
		t.Errorf("the driver has the flags %v", flags)
	}
}

func TestAdoptedResource_TracksTheHostsMap(t *testing.T) {
	r := newFixture(t)
	host := r.fake.context
	handles := []driver.Resource{expect.Must(host.RegisterImage(1, glTexture2D, 0))(t), expect.Must(host.RegisterBuffer(1, 0))(t)}
	image, vertices := expect.Must(r.AdoptImage(uintptr(handles[0])))(t), expect.Must(r.AdoptBuffer(uintptr(handles[1])))(t)
	if image.Mapped() || vertices.Mapped() {
		t.Error("mapped before the host's map")
	}

	expect.OK(t, host.Map(handles, 0))
	array, buffer := expect.Must(image.Array(0, 0))(t), expect.Must(vertices.Buffer())(t)
	expect.OK(t, expect.ErrorOf(array.Surface()))
	if !image.Mapped() || !vertices.Mapped() {
		t.Error("the host's map was not detected")
	}
	expect.OK(t, host.Unmap(handles, 0))
	expect.Error(t, array.Check(), cudart.ErrNotMapped)
	expect.Error(t, buffer.Check(), cudart.ErrNotMapped)

	expect.OK(t, host.Map(handles[:1], 0))
	expect.OK(t, cudart.Map(r.stream, vertices))
	expect.OK(t, errors.Join(image.Close(), vertices.Close()))
	if len(host.resources) != 2 || !host.resources[handles[0]].mapped || host.resources[handles[1]].mapped || r.spy.Live()["surface"] != 0 {
		t.Error("Close must undo our map and views, and leave the host's map and registration")
	}
	expect.OK(t, errors.Join(host.Unmap(handles[:1], 0), host.Unregister(handles[0]), host.Unregister(handles[1])))
}

func TestSurface_FollowsChangingArrayHandles(t *testing.T) {
	r := newFixture(t)
	r.fake.changeHandles = true
	image := r.image()
	frame := func() {
		expect.OK(t, cudart.WithMapped(r.stream, []cudart.Resource{image}, func() error {
			array, got := expect.Must(image.Array(0, 0))(t), make([]float32, 2)
			expect.OK(t, array.Upload(r.stream, make([]byte, 128), 0))
			expect.OK(t, r.kernel("paint").Launch(r.stream, cudart.Grid{Threads: cudart.Dim{X: 2}}, expect.Must(array.Surface())(t)))
			expect.OK(t, cudart.Copy(r.stream, cudart.Host(got), array.Place(), cudart.Dim{X: 2}))
			expectValues(t, got, 0, 1)
			return nil
		}))
	}
	r.fake.holdEvents = true
	for range 5 {
		frame()
	}
	if n := r.spy.Live()["surface"]; n != 5 {
		t.Errorf("%d surfaces are left while the GPU may use all 5", n)
	}
	r.fake.holdEvents, r.fake.allowBusyFree = false, true
	for range 20 {
		frame()
	}
	if live := r.spy.Live(); live["surface"] > 2 || live["event"] > 1 || r.spy.Calls("Synchronize") != 0 {
		t.Errorf("after %d waits there are %v", r.spy.Calls("Synchronize"), live)
	}
}

func TestUnmap_IsRetriedAfterFailure(t *testing.T) {
	r := newFixture(t)
	resources, nothing := []cudart.Resource{r.image(), r.image()}, func() error { return nil }
	before := r.spy.Live()
	r.spy.FailMethod("Unmap", driver.Unknown)
	expect.Error(t, cudart.WithMapped(r.stream, resources, nothing), nil, "unmap GL image 1", "and 1 more", "(999)")
	r.spy.Reset()
	expect.OK(t, cudart.WithMapped(r.stream, resources, nothing))
	if live := r.spy.Live(); !maps.Equal(live, before) {
		t.Errorf("got %v, expected %v", live, before)
	}
}
