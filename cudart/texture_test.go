package cudart_test

import (
	"math"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/testutil/expect"
)

func (r *fixture) sample(texture cudart.Texture, x, y, level float32) float32 {
	r.t.Helper()
	out := uploadValues(r, []float32{-1})
	expect.OK(r.t, r.kernel("sample").Launch(r.stream, oneThread, texture, out, x, y, level))
	return downloadValues(r, out)[0]
}

func TestTexture_FollowsItsDescriptor(t *testing.T) {
	r := newFixture(t)
	array := r.array(4, 2, cudart.R32F)
	expect.OK(t, r.kernel("paint").Launch(r.stream, cudart.Grid{Threads: cudart.Dim{X: 4, Y: 2}}, expect.Must(array.Surface())(t)))
	outside := func(mode cudart.AddressMode) cudart.TextureDesc {
		return cudart.TextureDesc{Address: [3]cudart.AddressMode{mode}, NormalizedCoordinates: true, Border: [4]float32{7}}
	}
	for _, c := range []struct {
		desc           cudart.TextureDesc
		x, y, expected float32
	}{
		{cudart.TextureDesc{}, 2.9, 1.1, 102},
		{cudart.TextureDesc{}, 9, -3, 3},
		{cudart.TextureDesc{Filter: cudart.FilterLinear}, 2, 1, 51.5},
		{outside(cudart.AddressClamp), 1.375, 0.75, 103},
		{outside(cudart.AddressWrap), 1.375, 0.75, 101},
		{outside(cudart.AddressMirror), 1.375, 0.75, 102},
		{outside(cudart.AddressBorder), 1.375, 0.75, 7},
	} {
		texture := expect.Must(array.Texture(c.desc))(t)
		if got := r.sample(texture, c.x, c.y, 0); got != c.expected {
			t.Errorf("%+v at %v, %v is %v, expected %v", c.desc, c.x, c.y, got, c.expected)
		}
		if texture.Desc() != c.desc || texture.Resource().Array != array {
			t.Errorf("%+v reads back as %+v", c.desc, texture.Desc())
		}
	}
}

func TestTexture_ReadsBytesAsFloats(t *testing.T) {
	r := newFixture(t)
	array := r.array(1, 1, cudart.RGBA8)
	expect.OK(t, array.Upload(r.stream, []byte{188, 0, 0, 0}, 0))
	plain := r.sample(expect.Must(array.Texture(cudart.TextureDesc{}))(t), 0, 0, 0)
	decoded := r.sample(expect.Must(array.Texture(cudart.TextureDesc{SRGB: true}))(t), 0, 0, 0)
	const halfCodeValue = 0.003 // in linear RGB at code 188
	if math.Abs(float64(plain)-188.0/255) > 1e-6 || math.Abs(float64(decoded)-0.5029) > halfCodeValue {
		t.Errorf("188 reads as %v, and as sRGB %v", plain, decoded)
	}
}

func TestNewTexture_SamplesLinearMemory(t *testing.T) {
	r := newFixture(t)
	buffer, out := uploadValues(r, ramp[float32](256)).Buffer(), uploadValues(r, []float32{-1})

	row := expect.Must(r.NewTexture(cudart.ResourceDesc{Buffer: buffer, Format: cudart.R32F}, cudart.TextureDesc{}, cudart.ViewDesc{}))(t)
	expect.OK(t, r.kernel("fetch").Launch(r.stream, oneThread, row, out, int32(200)))
	expectValues(t, downloadValues(r, out), 200)

	resource := cudart.ResourceDesc{Buffer: buffer, Format: cudart.R32F, Width: 5, Height: 2, Pitch: 512}
	pitched := expect.Must(r.NewTexture(resource, cudart.TextureDesc{}, cudart.ViewDesc{}))(t)
	if got := r.sample(pitched, 3.5, 1.5, 0); got != 131 || pitched.Resource() != resource {
		t.Errorf("got %v from %+v", got, pitched.Resource())
	}

	expect.OK(t, row.Close())
	expect.Error(t, r.kernel("fetch").Launch(r.stream, oneThread, row, out, int32(0)), cudart.ErrClosed, "texture")
	expect.OK(t, buffer.Close())
	expect.Error(t, r.kernel("fetch").Launch(r.stream, oneThread, pitched, out, int32(0)), cudart.ErrClosed, "buffer")
}

func TestNewTexture_SamplesMipmapsAndViews(t *testing.T) {
	r := newFixture(t)
	chain := expect.Must(r.NewMipmappedArray(cudart.Layout{Width: 2, Height: 2, Format: cudart.R32F}, 2))(t)
	for level, texels := range [][]float32{{1, 1, 1, 1}, {9}} {
		expect.OK(t, cudart.Copy(r.stream, expect.Must(chain.Level(level))(t).Place(), cudart.Host(texels), fullSize))
	}
	resource, desc := cudart.ResourceDesc{Mipmapped: chain}, cudart.TextureDesc{NormalizedCoordinates: true, MaxLevel: 1}
	whole := expect.Must(r.NewTexture(resource, desc, cudart.ViewDesc{}))(t)
	view := cudart.ViewDesc{Format: cudart.R32F, Width: 2, Height: 2, FirstLevel: 1, LastLevel: 1}
	tip := expect.Must(r.NewTexture(resource, desc, view))(t)
	expectValues(t, []float32{r.sample(whole, .5, .5, 0), r.sample(whole, .5, .5, 1), r.sample(tip, .5, .5, 0)}, 1, 9, 9)
	if tip.View() != view {
		t.Errorf("the view reads back as %+v", tip.View())
	}
	expect.Error(t, expect.ErrorOf(chain.Level(2)), nil, "mipmapped array 2×2 R32F")

	bits := r.array(1, 1, cudart.Format{Element: cudart.Uint32, Channels: 1})
	expect.OK(t, cudart.Copy(r.stream, bits.Place(), cudart.Host([]uint32{math.Float32bits(2.5)}), fullSize))
	cast := expect.Must(r.NewTexture(cudart.ResourceDesc{Array: bits}, cudart.TextureDesc{}, cudart.ViewDesc{Format: cudart.R32F, Width: 1, Height: 1}))(t)
	expectValues(t, []float32{r.sample(cast, 0, 0, 0)}, 2.5)
}

func TestArrayViews_AreCachedAndFreedWithTheArray(t *testing.T) {
	r := newFixture(t)
	array := r.array(2, 2, cudart.RGBA8)
	texture, surface := expect.Must(array.Texture(cudart.TextureDesc{}))(t), expect.Must(array.Surface())(t)
	expect.OK(t, texture.Close())
	r.spy.Reset()
	if expect.Must(array.Texture(cudart.TextureDesc{}))(t) != texture || expect.Must(array.Surface())(t) != surface || r.spy.Total() != 0 {
		t.Errorf("the second request made %d driver calls", r.spy.Total())
	}
	if texture.Handle() == 0 || surface.Handle() == 0 || surface.Array() != array {
		t.Error("live views have no handles")
	}
	expect.OK(t, array.Close())
	if live := r.spy.Live(); live["texture"]+live["surface"] != 0 || texture.Handle() != 0 || surface.Handle() != 0 {
		t.Errorf("views outlive their array: %v", live)
	}
}

func TestDescriptors_RejectInvalidFields(t *testing.T) {
	r := newFixture(t)
	array, buffer := r.array(2, 2, cudart.RGBA16), expect.Must(r.Alloc(64))(t)
	sampled := func(desc cudart.TextureDesc) error { return expect.ErrorOf(array.Texture(desc)) }
	over := func(resource cudart.ResourceDesc, view cudart.ViewDesc) error {
		return expect.ErrorOf(r.NewTexture(resource, cudart.TextureDesc{}, view))
	}
	shaped := func(l cudart.Layout) error {
		l.Format = cudart.R8
		return expect.ErrorOf(r.NewArray(l))
	}
	none, view := cudart.ViewDesc{}, cudart.ViewDesc{Format: cudart.RGBA16, Width: 2, FirstLevel: 1}
	r.spy.Reset()
	for expected, err := range map[string]error{
		"need NormalizedCoordinates": sampled(cudart.TextureDesc{Address: [3]cudart.AddressMode{cudart.AddressWrap}}),
		"unknown address":            sampled(cudart.TextureDesc{Address: [3]cudart.AddressMode{9}}),
		"cannot be filtered":         sampled(cudart.TextureDesc{ReadAsInteger: true, Filter: cudart.FilterLinear}),
		"SRGB needs 8-bit":           sampled(cudart.TextureDesc{SRGB: true}),
		"NaN":                        sampled(cudart.TextureDesc{MaxLevel: float32(math.NaN())}),
		"exactly one of Array":       over(cudart.ResourceDesc{}, none),
		"Buffer with its Format":     over(cudart.ResourceDesc{Array: array, Buffer: buffer}, none),
		"only arrays have views":     over(cudart.ResourceDesc{Buffer: buffer}, view),
		"first to last":              over(cudart.ResourceDesc{Array: array}, view),
		"does not fit":               over(cudart.ResourceDesc{Buffer: buffer, Format: cudart.R8, Width: 4, Height: 3, Pitch: 32}, none),
		"1, 2 or 4 channels":         expect.ErrorOf(r.NewArray(cudart.Layout{Width: 1, Format: cudart.Format{Element: cudart.Uint8, Channels: 3}})),
		"Width must be positive":     shaped(cudart.Layout{}),
		"must not exceed 131072":     shaped(cudart.Layout{Width: 1 << 40}),
		"needs a Depth":              shaped(cudart.Layout{Width: 1, Layered: true}),
		"needs a Height":             shaped(cudart.Layout{Width: 1, Depth: 2}),
		"Width equal to Height":      shaped(cudart.Layout{Width: 2, Height: 1, Depth: 6, Cubemap: true}),
		"allows Gather":              shaped(cudart.Layout{Width: 2, Gather: true}),
		"1 to 2 levels":              expect.ErrorOf(r.NewMipmappedArray(array.Layout(), 3)),
		"size must be positive":      expect.ErrorOf(r.Alloc(0)),
	} {
		expect.Error(t, err, cudart.ErrInvalid, expected)
	}
	if n := r.spy.Total(); n != 0 {
		t.Errorf("%d calls reached the driver", n)
	}
}
