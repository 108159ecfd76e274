package gltex_test

import (
	"errors"
	"image"
	"strings"
	"testing"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
)

func TestOpen_DefaultOptions(t *testing.T) {
	gltest.Context(t)
	objects := gltest.Objects()
	b, err := gltex.Open(gltex.Options{})
	if _, missing := cudart.Devices(); missing != nil {
		if expect.Error(t, err, cudart.ErrUnavailable); strings.Contains(err.Error(), "\n") {
			t.Errorf("%q is not one line", err)
		}
	} else {
		expect.OK(t, err)
		t.Logf("%s, %v route, %v", b.Renderer(), b.Route(), b.Diagnosis())
		if testdevice.GPU && b.Route() != gltest.Route() {
			t.Errorf("the route is %v: %v", b.Route(), b.Diagnosis().Err)
		}
		expect.OK(t, b.Close())
	}
	expectCounts(t, "GL's objects", gltest.Objects(), objects)
}

func TestOpen_FallsBackToCopyingWithoutInterop(t *testing.T) {
	for _, method := range []string{"RegisterImage", "Map"} {
		t.Run(method, func(t *testing.T) {
			gltest.Context(t)
			objects, spy := gltest.Objects(), testdevice.Watch(gltest.Driver(t))
			options := gltex.Options{Device: expect.Must(cudart.DevicesOf(spy))(t)[0]}
			spy.FailMethod(method, driver.OperatingSystem)

			b := expect.Must(gltex.Open(options))(t)
			diagnosis := b.Diagnosis()
			if _, typed := errors.AsType[*cudart.Error](diagnosis.Err); b.Route() != gltex.Copied || !typed || diagnosis.Remedy == "" {
				t.Errorf("the route is %v, because %+v", b.Route(), diagnosis)
			}
			expect.OK(t, expect.Must(b.NewTexture(1, 1, gltex.RGBA8))(t).Process(noOpCallback))
			expect.OK(t, b.Close())

			options.ForbidCopy = true
			_, err := gltex.Open(options)
			expect.Error(t, err, gltex.ErrNoInterop, b.Renderer(), diagnosis.Cause, diagnosis.Remedy, "CUDA_ERROR_")
			expect.Error(t, err, cudart.ErrUnavailable)
			expectCounts(t, "GL's objects", gltest.Objects(), objects)
			expectCounts(t, "the driver's objects", spy.Live(), map[string]int{})
		})
	}
}

func TestOpen_UsesTheHostsStream(t *testing.T) {
	gltest.Context(t)
	ctx := testdevice.Open(t, gltest.Driver(t))
	stream := expect.Must(ctx.NewStream())(t)
	expect.Error(t, expect.ErrorOf(gltex.Open(gltex.Options{Context: testdevice.Context(t), Stream: stream})), cudart.ErrInvalid, "another context")
	b := expect.Must(gltex.Open(gltex.Options{Stream: stream}))(t)
	expect.OK(t, expect.Must(b.NewTexture(1, 1, gltex.RGBA8))(t).Process(func(a cudart.Array, s cudart.Stream) error {
		if s != stream || a.Context() != ctx {
			t.Error("the callback did not get the host's stream and context")
		}
		return nil
	}))
	expect.OK(t, b.Close())
	expect.OK(t, stream.Synchronize())
}

func TestWrapAndNewTexture_ErrorsNameTheCause(t *testing.T) {
	b := gltest.Bridge(t)
	expect.Error(t, expect.ErrorOf(b.Wrap(0)), cudart.ErrInvalid, "0")
	expect.Error(t, expect.ErrorOf(b.Wrap(9999)), gltex.ErrNoObject, "9999")
	expect.Error(t, expect.ErrorOf(b.WrapWith(9999, gltex.WrapOptions{Renderbuffer: true})), gltex.ErrNoObject, "renderbuffer 9999")
	expect.Error(t, expect.ErrorOf(b.Wrap(createTexture(gl.TEXTURE_2D))), gltex.ErrNoStorage)
	expect.Error(t, expect.ErrorOf(b.Wrap(createTexture(gl.TEXTURE_CUBE_MAP_ARRAY))), gltex.ErrUnsupported, "cube map array")
	expect.Error(t, expect.ErrorOf(b.Wrap(createTexture(gl.TEXTURE_BUFFER))), gltex.ErrUnsupported, "buffer texture")
	compressed := createTexture(gl.TEXTURE_2D)
	gl.TextureStorage2D(compressed, 1, gl.COMPRESSED_RGBA_BPTC_UNORM_ARB, 4, 4)
	expect.Error(t, expect.ErrorOf(b.Wrap(compressed)), gltex.ErrUnsupported, "BPTC")
	cube := createTexture(gl.TEXTURE_CUBE_MAP)
	gl.BindTexture(gl.TEXTURE_CUBE_MAP, cube)
	gl.TexImage2D(gl.TEXTURE_CUBE_MAP_POSITIVE_X, 0, gl.RGBA8, 2, 2, 0, gl.RGBA, gl.UNSIGNED_BYTE, nil)
	expect.Error(t, expect.ErrorOf(b.Wrap(cube)), gltex.ErrNoStorage, "face 1")

	expect.Error(t, expect.ErrorOf(b.NewTexture(1, 1, gl.RGB565)), gltex.ErrUnsupported, "RGB565")
	expect.Error(t, expect.ErrorOf(b.NewTexture(1, 0, gltex.RGBA8)), cudart.ErrInvalid)
	for _, desc := range []gltex.TextureDesc{
		{}, {Width: -1}, {Width: 1 << 20}, {Width: 2, Depth: 2}, {Width: 2, Levels: 3}, {Width: 2, Samples: 4}, {Width: 16384, Height: 16384},
		{Target: gltex.TargetCube, Width: 2, Height: 3}, {Target: gltex.TargetMultisample, Width: 2, Samples: 1000}, {Target: 7, Width: 1},
	} {
		desc.Format = gltex.RGBA32F
		expect.Error(t, expect.ErrorOf(b.NewTextureWith(desc)), cudart.ErrInvalid, "RGBA32F")
	}
	tex := expect.Must(b.NewTexture(1, 1, gltex.RGBA8))(t)
	expect.OK(t, tex.Process(func(cudart.Array, cudart.Stream) error {
		expect.Error(t, expect.ErrorOf(tex.ArrayAt(0, 1)), cudart.ErrInvalid, "level 1")
		return nil
	}))
}

func TestMethods_RejectNilAndZeroValues(t *testing.T) {
	open := gltest.Bridge(t)
	good := expect.Must(open.NewTexture(1, 1, gltex.RGBA8))(t)
	errs := []error{
		open.Map(nil, nil), open.Map([]gltex.Use{{}}, noOpScope), open.Map([]gltex.Use{{good, 9}}, noOpScope),
		good.Process(nil), good.ProcessOn(cudart.Stream{}, noOpCallback), good.ProcessLinear(0, nil), good.CopyFrom(gltex.Linear{}),
		good.Upload(nil), good.Upload((*image.RGBA)(nil)), good.Upload(&image.RGBA{}), good.Upload(image.White),
		good.Upload(&image.RGBA{Rect: image.Rect(0, 0, 2, 2)}), good.Upload(&image.Gray{Rect: image.Rect(0, 0, 2, 2)}),
		good.UploadBytes(nil, 0), good.DownloadBytes(make([]byte, 4), -1),
		expect.ErrorOf(gltex.Open(gltex.Options{ForbidCopy: true, ForceCopy: true})), expect.ErrorOf(gltex.Open(gltex.Options{Context: new(cudart.Context)})),
	}
	for _, b := range []*gltex.Bridge{nil, {}} {
		errs = append(errs, b.Map(nil, noOpScope), expect.ErrorOf(b.Hold(b.Stream(), nil)), expect.ErrorOf(b.NewTexture(1, 1, gltex.RGBA8)), expect.ErrorOf(b.Wrap(1)),
			expect.ErrorOf(b.NewBuffer(1)), expect.ErrorOf(b.WrapBuffer(1)), expect.ErrorOf(b.NewRenderTarget(gltex.RenderTargetOptions{})), b.Present(good, gltex.View{}))
		expect.OK(t, b.Close())
	}
	for _, tex := range []*gltex.Texture{nil, {}} {
		tex.SetColor(pixel.Color{})
		errs = append(errs, tex.Process(noOpCallback), tex.Refresh(), tex.Invalidate(), tex.Resize(1, 1), expect.ErrorOf(tex.Array()), expect.ErrorOf(tex.Download()),
			tex.UploadBytes(nil, 0), tex.CopyFrom(gltex.Linear{}), open.Capture(tex), open.Map([]gltex.Use{{Resource: tex}}, noOpScope))
		if expect.OK(t, tex.Close()); tex.Name() != 0 || tex.Desc() != (gltex.TextureDesc{}) || tex.Route() != 0 || tex.ReadOnly() {
			t.Errorf("no texture is %+v", tex.Desc())
		}
	}
	for _, buffer := range []*gltex.Buffer{nil, {}} {
		errs = append(errs, buffer.Process(func(cudart.Buffer, cudart.Stream) error { return nil }), buffer.Refresh(), expect.ErrorOf(buffer.Memory()))
		expect.OK(t, buffer.Close())
	}
	for i, err := range errs {
		if !errors.Is(err, cudart.ErrInvalid) {
			t.Errorf("call %d returns %v", i, err)
		}
	}
	var target *gltex.RenderTarget
	expect.Error(t, target.Resize(1, 1), cudart.ErrClosed)
	expect.OK(t, errors.Join(target.Close(), target.Color().Close(), (*gltex.Mapping)(nil).Unmap(), new(gltex.Mapping).Unmap()))
}

func TestColor_DefaultsByFormat(t *testing.T) {
	b := gltest.Bridge(t)
	for format, expected := range map[gltex.Format]pixel.Encoding{
		gltex.RGBA8: pixel.SRGB, gltex.SRGB8: pixel.SRGB, gltex.RGB10A2: pixel.SRGB, gltex.RGBA16: pixel.SRGB,
		gltex.RGBA16F: pixel.Linear, gltex.R11FG11FB10F: pixel.Linear, gltex.RGBA8SNorm: pixel.Linear,
		gltex.Depth24: pixel.Data, gltex.RG16SNorm: pixel.Data, gltex.R16: pixel.Data, gltex.RGBA8UI: pixel.Integer,
	} {
		if got := expect.Must(b.NewTexture(1, 1, format))(t).Color(); got != (pixel.Color{Encoding: expected}) {
			t.Errorf("%v is %v, expected %v", format, got, expected)
		}
	}
}

// noOpMapDriver's maps do nothing, so that only the library's own cost remains.
type noOpMapDriver struct{ driver.Driver }

type noOpMapContext struct {
	driver.Context
	array driver.Array
}

func (d noOpMapDriver) OpenContext(ordinal int) (driver.Context, error) {
	inner, err := d.Driver.OpenContext(ordinal)
	if err != nil {
		return nil, err
	}
	array, err := inner.CreateArray(driver.ArrayDesc{Width: 2, Height: 2, Element: driver.Uint8, Channels: 4, Flags: driver.ArraySurface})
	return noOpMapContext{inner, array}, err
}

func (noOpMapContext) Map([]driver.Resource, driver.Stream) error   { return nil }
func (noOpMapContext) Unmap([]driver.Resource, driver.Stream) error { return nil }
func (c noOpMapContext) MappedArray(driver.Resource, int, int) (driver.Array, error) {
	return c.array, nil
}

func TestMap_DoesNotAllocate(t *testing.T) {
	gltest.Context(t)
	d := gltest.Driver(t)
	if gltest.Route() == gltex.Copied {
		d = gltest.Sharing(d)
	}
	if !testdevice.GPU || gltest.Route() == gltex.Copied {
		d = noOpMapDriver{d}
	}
	b := expect.Must(gltex.Open(gltex.Options{Context: testdevice.Open(t, d), ForbidCopy: true}))(t)
	defer b.Close()
	wrapped, owned := expect.Must(b.Wrap(newMutableTexture(gl.RGBA8, 2, 2, randomBytes(16, 1))))(t), expect.Must(b.NewTexture(2, 2, gltex.RGBA8))(t)
	depth, packed := expect.Must(b.NewTexture(2, 2, gltex.Depth24Stencil8))(t), expect.Must(b.NewTexture(2, 2, gltex.R11FG11FB10F))(t)
	buffer := expect.Must(b.NewBuffer(4))(t)
	for name, frame := range map[string]func() error{
		"Process": func() error { return wrapped.Process(useSurface) },
		"Refresh": wrapped.Refresh,
		"Map": func() error {
			return b.Map([]gltex.Use{{wrapped, gltex.ReadOnly}, {Resource: owned}, {Resource: buffer}}, noOpScope)
		},
		"converted": func() error {
			return b.Map([]gltex.Use{{depth, gltex.ReadOnly}, {Resource: packed}}, noOpScope)
		},
	} {
		if count := testing.AllocsPerRun(20, func() { expect.OK(t, frame()) }); count != 0 {
			t.Errorf("%s allocates %v times", name, count)
		}
	}
}
