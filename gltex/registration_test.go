package gltex_test

import (
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/gltex/headless"
	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/gl/globject"
	"github.com/glcuda/glcuda/internal/gl/glstate"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
)

func TestOpen_WithoutCUDA(t *testing.T) {
	gltest.ContextWith(t, headless.Options{Width: 1, Height: 1})
	objects, spy := gltest.Objects(), testdevice.Watch(gltest.Driver(t))
	spy.FailMethod("RegisterImage", driver.OperatingSystem)
	device := expect.Must(cudart.DevicesOf(spy))(t)[0]
	cases := []gltex.Options{{DisableCUDA: true}, {OptionalCUDA: true, ForbidCopy: true, Device: device}}
	if _, err := cudart.Devices(); err != nil {
		cases = append(cases, gltex.Options{OptionalCUDA: true})
	}
	for _, options := range cases {
		b := expect.Must(gltex.Open(options))(t)
		if b.Context() != nil || b.Route() != 0 || b.Diagnosis().String() == "" || len(spy.Live()) != 0 {
			t.Errorf("%+v: context %v, route %v, diagnosis %q, driver objects %v", options, b.Context(), b.Route(), b.Diagnosis(), spy.Live())
		}
		expect.OK(t, b.Check())
		pixels := []byte{10, 20, 30, 255}
		tex, buffer := expect.Must(b.Wrap(newMutableTexture(gl.RGBA8, 1, 1, pixels)))(t), expect.Must(b.NewBuffer(4))(t)
		target := expect.Must(b.NewRenderTarget(gltex.RenderTargetOptions{Width: 2, Height: 2, Color: gltex.RGBA8}))(t)
		expect.OK(t, errors.Join(target.Resize(1, 1), b.Present(tex, gltex.View{Width: 1, Height: 1}), b.Capture(target.Color())))
		expect.Equal(t, download(t, target.Color()), pixels)
		for _, err := range []error{
			b.Diagnosis().Err, b.Map(nil, noOpScope), tex.Process(noOpCallback), tex.CopyFrom(gltex.Linear{}),
			buffer.Process(func(cudart.Buffer, cudart.Stream) error { return nil }), expect.ErrorOf(b.Hold(b.Stream(), nil)),
			expect.ErrorOf(b.WrapWith(tex.Name(), gltex.WrapOptions{Registered: 1})),
		} {
			expect.Error(t, err, cudart.ErrUnavailable)
		}
		if tex.Registration() != nil || buffer.Registration() != nil {
			t.Error("Registration is not nil")
		}
		name := tex.Name()
		expect.OK(t, b.Close())
		expect.Error(t, b.Check(), cudart.ErrClosed)
		glstate.Delete(gl.DeleteTextures, name)
		expectCounts(t, "GL objects", gltest.Objects(), objects)
	}
	expect.Error(t, expect.ErrorOf(gltex.Open(gltex.Options{DisableCUDA: true, Device: device})), cudart.ErrInvalid, "DisableCUDA")
}

func TestRegistration_HappensOnceAtFirstUse(t *testing.T) {
	b, spy := gltest.SpiedBridge(t)
	tex, buffer := expect.Must(b.NewTexture(1, 1, gltex.RGBA8))(t), expect.Must(b.NewBuffer(4))(t)
	expect.OK(t, errors.Join(tex.Resize(2, 2), tex.Refresh(), buffer.Refresh(), expect.ErrorOf(tex.Download())))
	expect.Error(t, expect.ErrorOf(tex.Array()), cudart.ErrNotMapped)
	expect.Error(t, expect.ErrorOf(buffer.Memory()), cudart.ErrNotMapped)
	if spy.Total() != 0 {
		t.Errorf("%d driver calls before the first map, expected 0", spy.Total())
	}
	expect.OK(t, tex.Process(noOpCallback))
	first := tex.Registration()
	expect.OK(t, tex.Process(noOpCallback))
	if first == nil || tex.Registration() != first || buffer.Registration() == nil {
		t.Errorf("the registrations are %v, then %v, and %v", first, tex.Registration(), buffer.Registration())
	}
	invalidFlags := gltex.WrapOptions{Flags: cudart.RegisterReadOnly | cudart.RegisterWriteDiscard}
	expect.Error(t, expect.ErrorOf(b.WrapWith(tex.Name(), invalidFlags)), cudart.ErrInvalid)
}

// strictDriver registers only the formats that NVIDIA documents.
type strictDriver struct{ driver.Driver }

type strictContext struct{ driver.Context }

func (d strictDriver) OpenContext(ordinal int) (driver.Context, error) {
	inner, err := d.Driver.OpenContext(ordinal)
	return strictContext{inner}, err
}

func (c strictContext) RegisterImage(name, target uint32, flags driver.RegisterFlags) (driver.Resource, error) {
	if im, err := globject.Describe(name, target == gl.RENDERBUFFER); err != nil || im.Format != im.Format.Canonical() {
		return 0, &driver.Error{Result: driver.InvalidValue}
	}
	return c.Context.RegisterImage(name, target, flags)
}

func TestMap_ConvertsFormatsThatTheDriverRejects(t *testing.T) {
	gltest.Context(t)
	d := gltest.Driver(t)
	if gltest.Route() == gltex.Copied {
		d = gltest.Sharing(d)
	}
	b := expect.Must(gltex.Open(gltex.Options{Context: testdevice.Open(t, strictDriver{d}), ForbidCopy: true}))(t)
	defer b.Close()
	random := rand.New(rand.NewPCG(1, 2))
	for _, format := range []gltex.Format{gltex.SRGB8Alpha8, gltex.SRGB8, gltex.RGB8, gltex.RGB32F} {
		for _, mutable := range []bool{false, true} {
			tex := expect.Must(newFlatTexture(b, gltex.TextureDesc{Target: gltex.Target2D, Format: format, Width: 5, Height: 3}, mutable))(t)
			info := globject.LookUp(uint32(format))
			before, after := randomTexels(random, info, sizeOf(tex)), randomTexels(random, info, sizeOf(tex))
			expect.OK(t, tex.UploadBytes(before, 0))
			expect.Equal(t, readWithCUDA(t, tex), before)
			expect.OK(t, tex.Process(func(a cudart.Array, s cudart.Stream) error { return a.Upload(s, after, 0) }))
			expect.Equal(t, download(t, tex), after)
			if tex.Route() != gltex.Converted {
				t.Errorf("%v takes the %v route, expected converted", tex, tex.Route())
			}
		}
	}
}

// The host issues no barrier between its imageStore and the map.
func TestMap_SeesTheHostsImageStore(t *testing.T) {
	gltest.EachRoute(t, func(t *testing.T, b *gltex.Bridge) {
		const size = 128
		copier, source := newShaderCopier(t), expect.Must(b.NewTexture(size, size, gltex.RGBA8))(t)
		name := newMutableTexture(gl.RGBA8, size, size, randomBytes(4*size*size, 0))
		gl.TextureParameteri(name, gl.TEXTURE_MIN_FILTER, gl.NEAREST)
		tex := expect.Must(b.Wrap(name))(t)
		for frame := range byte(4) {
			pixels := randomBytes(sizeOf(tex), frame+1)
			expect.OK(t, source.UploadBytes(pixels, 0))
			copier.copyTexture(name, gl.RGBA8, source.Name(), size, size)
			expect.Equal(t, readWithCUDA(t, tex), pixels)
		}
	})
}
