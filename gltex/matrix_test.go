package gltex_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/go-gl/gl/v4.6-core/gl"
	"github.com/x448/float16"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/gl/globject"
	"github.com/glcuda/glcuda/internal/gl/glstate"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
)

var shapes = []gltex.TextureDesc{
	{Target: gltex.Target2D, Width: 19, Height: 5},
	{Target: gltex.Target2D, Width: 9, Height: 4, Levels: 3},
	{Target: gltex.Target1D, Width: 11, Levels: 2},
	{Target: gltex.TargetRectangle, Width: 7, Height: 3},
	{Target: gltex.Target3D, Width: 5, Height: 4, Depth: 6, Levels: 2},
	{Target: gltex.Target2DArray, Width: 5, Height: 3, Depth: 3, Levels: 2},
	{Target: gltex.TargetCube, Width: 4, Height: 4, Levels: 2},
	{Target: gltex.TargetRenderbuffer, Width: 7, Height: 3},
}

// Every format goes through every target: GL writes, CUDA reads, CUDA writes, GL reads.
func TestMap_RoundTripsEveryFormatAndTarget(t *testing.T) {
	t.Parallel()
	for _, desc := range shapes {
		t.Run(fmt.Sprintf("%v of %d levels", desc.Target, max(desc.Levels, 1)), func(t *testing.T) {
			t.Parallel()
			gltest.EachRoute(t, func(t *testing.T, b *gltex.Bridge) {
				for _, format := range globject.Formats {
					if format.IsDepth() && desc.Target == gltex.Target3D {
						continue // GL has none
					}
					desc.Format = gltex.Format(format.Internal)
					err := roundTrip(b, desc, format)
					optional := desc.Target == gltex.TargetRenderbuffer && (hasThreeChannels(format) || format.Kind == globject.Signed)
					if err != nil && (!optional || !errors.Is(err, gltex.ErrUnsupported)) {
						t.Errorf("%s: %v", format.Name, err)
					}
					if code := gl.GetError(); code != gl.NO_ERROR {
						t.Errorf("%s: GL error %#x", format.Name, code)
					}
				}
			})
		})
	}
}

// A 2D texture of some megabytes is transferred in bands, and any other whole.
func TestUploadBytes_RoundTripsLargeTextures(t *testing.T) {
	t.Parallel()
	b := gltest.Bridge(t)
	move := func(target gltex.Target, depth int, format *globject.Format) {
		desc := gltex.TextureDesc{Target: target, Format: gltex.Format(format.Internal), Width: 1001, Depth: depth}
		desc.Height = 6_500_000 / (desc.Width * depth * format.TexelBytes())
		if err := roundTrip(b, desc, format); err != nil {
			t.Errorf("%v in %s: %v", target, format.Name, err)
		}
	}
	few := []uint32{gl.R8, gl.RGB16F, gl.RGBA32F, gl.RG16_SNORM, gl.DEPTH24_STENCIL8}
	for _, format := range globject.Formats {
		if testdevice.GPU && !testing.Short() || slices.Contains(few, format.Internal) {
			move(gltex.Target2D, 1, format)
		}
	}
	for target, depth := range map[gltex.Target]int{gltex.TargetRectangle: 1, gltex.TargetRenderbuffer: 1, gltex.Target2DArray: 3} {
		move(target, depth, globject.LookUp(gl.RGBA32F))
	}
}

// A texture from glTexImage is never registered itself, so the host can go on resizing it.
func TestWrap_ConvertsMutableImages(t *testing.T) {
	t.Parallel()
	gltest.EachRoute(t, func(t *testing.T, b *gltex.Bridge) {
		for _, desc := range shapes {
			for _, internal := range []uint32{gl.RGBA16F, gl.SRGB8_ALPHA8, gl.RGB8, gl.R32UI, gl.R11F_G11F_B10F} {
				format := globject.LookUp(internal)
				desc.Format = gltex.Format(internal)
				name := newMutableImage(desc, format)
				tex := expect.Must(b.WrapWith(name, gltex.WrapOptions{Renderbuffer: desc.Target == gltex.TargetRenderbuffer}))(t)
				if err := exchangeWithGL(tex, desc, format, true); err != nil || tex.Desc().Levels != max(desc.Levels, 1) {
					t.Errorf("%v of %d levels: %v", tex, tex.Desc().Levels, err)
				}
				if code := gl.GetError(); code != gl.NO_ERROR {
					t.Errorf("%v: GL error %#x", tex, code)
				}
			}
		}
	})
}

// newMutableImage leaves a texture at the default filter, which makes most of them incomplete.
func newMutableImage(desc gltex.TextureDesc, f *globject.Format) uint32 {
	target := uint32(desc.Target)
	if target == gl.RENDERBUFFER {
		name := glstate.Create(gl.CreateRenderbuffers)
		gl.NamedRenderbufferStorage(name, f.Internal, int32(desc.Width), int32(desc.Height))
		return name
	}
	name := createTexture(target)
	gl.BindTexture(target, name)
	shape := globject.Image{Target: target, Width: desc.Width, Height: desc.Height, Depth: desc.Depth}
	format, xtype := f.Transfer()
	for level := range int32(max(desc.Levels, 1)) {
		width, height, depth := shape.Size(int(level))
		w, h, internal := int32(width), int32(height), int32(f.Internal)
		switch target {
		case gl.TEXTURE_1D:
			gl.TexImage1D(target, level, internal, w, 0, format, xtype, nil)
		case gl.TEXTURE_3D, gl.TEXTURE_2D_ARRAY:
			gl.TexImage3D(target, level, internal, w, h, int32(depth), 0, format, xtype, nil)
		case gl.TEXTURE_CUBE_MAP:
			for face := range uint32(6) {
				gl.TexImage2D(gl.TEXTURE_CUBE_MAP_POSITIVE_X+face, level, internal, w, h, 0, format, xtype, nil)
			}
		default:
			gl.TexImage2D(target, level, internal, w, h, 0, format, xtype, nil)
		}
	}
	return name
}

func roundTrip(b *gltex.Bridge, desc gltex.TextureDesc, format *globject.Format) error {
	tex, err := b.NewTextureWith(desc)
	if err != nil {
		return err
	}
	return errors.Join(exchangeWithGL(tex, desc, format, !format.Registrable || desc.Target == gltex.Target1D), tex.Close())
}

func exchangeWithGL(tex *gltex.Texture, desc gltex.TextureDesc, format *globject.Format, staged bool) error {
	expected := tex.Bridge().Route()
	if expected == gltex.Direct && staged {
		expected = gltex.Converted
	}
	if tex.Route() != expected || tex.Format() != desc.Format {
		return fmt.Errorf("%v takes the %v route, expected %v", tex, tex.Route(), expected)
	}
	image, err := globject.Describe(tex.Name(), desc.Target == gltex.TargetRenderbuffer)
	if err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(1, uint64(format.Internal)))
	var before, after [][]byte
	for level := range image.Levels {
		before = append(before, randomTexels(random, format, image.Bytes(level)))
		after = append(after, randomTexels(random, format, image.Bytes(level)))
		if err := transferLevel(tex, &image, level, before[level], true); err != nil {
			return err
		}
	}
	if tex.ReadOnly() {
		after = before
	}
	if err := tex.Process(func(_ cudart.Array, s cudart.Stream) error { return exchange(tex, &image, s, before, after) }); err != nil {
		return err
	}
	for level := range image.Levels {
		got := make([]byte, image.Bytes(level))
		if err := transferLevel(tex, &image, level, got, false); err != nil {
			return err
		}
		if err := compareTexels(format, got, after[level], true); err != nil {
			return fmt.Errorf("GL reads level %d: %w", level, err)
		}
	}
	return nil
}

// exchange checks that each layer and level holds before, and writes after.
func exchange(tex *gltex.Texture, image *globject.Image, s cudart.Stream, before, after [][]byte) error {
	for level := range image.Levels {
		width, height, _ := image.Size(level)
		size := image.Bytes(level) / image.Layers()
		for layer := range image.Layers() {
			array, err := tex.ArrayAt(layer, level)
			if err != nil {
				return err
			}
			if array.Width() != width || array.Height() != height || array.Format() != tex.Format().ArrayFormat() {
				return fmt.Errorf("layer %d, level %d is %v, expected %d×%d %v", layer, level, array.Layout(), width, height, tex.Format().ArrayFormat())
			}
			got := make([]byte, size)
			if err := array.Download(s, got, 0); err != nil {
				return err
			}
			if err := compareTexels(image.Format, got, before[level][layer*size:][:size], false); err != nil {
				return fmt.Errorf("CUDA reads layer %d, level %d: %w", layer, level, err)
			}
			if !tex.ReadOnly() {
				if err := array.Upload(s, after[level][layer*size:][:size], 0); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// transferLevel writes or reads one level through GL.
func transferLevel(tex *gltex.Texture, image *globject.Image, level int, texels []byte, write bool) error {
	switch {
	case level == 0 && write:
		return tex.UploadBytes(texels, 0)
	case level == 0:
		return tex.DownloadBytes(texels, 0)
	}
	buffer := glstate.Create(gl.CreateBuffers)
	defer gl.DeleteBuffers(1, &buffer)
	gl.NamedBufferData(buffer, len(texels), gl.Ptr(texels), gl.STREAM_COPY)
	if write {
		image.Write(level, buffer)
	} else {
		image.Read(level, buffer)
		gl.GetNamedBufferSubData(buffer, 0, len(texels), gl.Ptr(texels))
	}
	return nil
}

func hasThreeChannels(f *globject.Format) bool {
	return slices.Contains([]uint32{
		gl.RGB8, gl.SRGB8, gl.RGB16, gl.RGB16F, gl.RGB32F, gl.R11F_G11F_B10F, gl.RGB8_SNORM, gl.RGB16_SNORM,
	}, f.Internal)
}

// randomTexels makes values that the format holds exactly, as CUDA sees them.
func randomTexels(random *rand.Rand, f *globject.Format, size int) (texels []byte) {
	const period = 10007 // texels; a prime, so that no two rows of a large image are equal
	periodBytes := period * f.TexelBytes()
	for i := range min(size, periodBytes) / f.Element.Bytes() {
		value, alpha := float64(random.IntN(32))/4, i%4 == 3
		switch {
		case f.Kind == globject.Signed && f.Element.Bytes() == 2:
			value = float64(random.IntN(255)-127) / 127
		case f.Kind == globject.Signed:
			value = float64(random.IntN(65535)-32767) / 32767
		case f.IsDepth():
			value = float64(random.IntN(65536)) / 65535
		}
		if alpha && hasThreeChannels(f) {
			value = 1
		}
		bits := random.Uint32()
		switch element := cudart.Element(f.Element); {
		case element == cudart.Float16:
			bits = uint32(float16.Fromfloat32(float32(value)).Bits())
		case element == cudart.Float32:
			bits = math.Float32bits(float32(value))
		case f.Internal == gl.RGB10_A2 && alpha:
			bits = bits % 4 * 0x5555
		case f.Internal == gl.RGB10_A2:
			bits = uint32(math.Round(float64(bits%1024) * 65535 / 1023))
		case alpha && hasThreeChannels(f):
			bits = math.MaxUint32
		}
		texels = append(texels, binary.LittleEndian.AppendUint32(nil, bits)[:f.Element.Bytes()]...)
	}
	return bytes.Repeat(texels, size/periodBytes+1)[:size]
}

// compareTexels requires equal bits. Where GL changes the number format, it allows the rounding of the wider one.
// The padding of three channels is compared only as GL reads it.
func compareTexels(f *globject.Format, got, expected []byte, padding bool) error {
	if bytes.Equal(got, expected) {
		return nil
	}
	size, padded := f.Element.Bytes(), !padding && hasThreeChannels(f)
	toFloat := func(data []byte) float32 { return math.Float32frombits(binary.LittleEndian.Uint32(data)) }
	rounded := f.IsDepth() || f.Kind == globject.Signed || f.Internal == gl.RGB10_A2
	for i := 0; i < len(expected); i += size {
		g, w := got[i:i+size], expected[i:i+size]
		if bytes.Equal(g, w) || padded && i/size%4 == 3 {
			continue
		}
		near := false
		switch cudart.Element(f.Element) {
		case cudart.Float32:
			near = math.Abs(float64(toFloat(g)-toFloat(w))) <= 1.0/(1<<22)
		case cudart.Float16, cudart.Uint16:
			step := int(binary.LittleEndian.Uint16(g)) - int(binary.LittleEndian.Uint16(w))
			near = step == 1 || step == -1
		}
		if !rounded || !near {
			return fmt.Errorf("channel %d of texel %d is % x, expected % x", i/size%f.Channels, i/size/f.Channels, g, w)
		}
	}
	return nil
}

// A multisample image arrives resolved, and cannot be written.
func TestMap_ResolvesMultisampleImages(t *testing.T) {
	gltest.EachRoute(t, func(t *testing.T, b *gltex.Bridge) {
		for _, target := range []gltex.Target{gltex.TargetMultisample, gltex.TargetRenderbuffer} {
			for _, format := range []gltex.Format{gltex.RGBA16F, gltex.R11FG11FB10F, gltex.Depth32F, gltex.Depth24Stencil8} {
				tex := expect.Must(b.NewTextureWith(gltex.TextureDesc{Target: target, Format: format, Width: 6, Height: 2, Samples: 4}))(t)
				image := expect.Must(globject.Describe(tex.Name(), target == gltex.TargetRenderbuffer))(t)
				framebuffer := expect.Must(globject.NewFramebuffer(&image))(t)
				gl.BindFramebuffer(gl.FRAMEBUFFER, framebuffer)
				gl.ClearColor(2, 0.5, 0.25, 1)
				gl.ClearDepth(0.25)
				gl.Clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT)
				gl.DeleteFramebuffers(1, &framebuffer)

				texel := encodeHalves(2, 0.5, 0.25, 1)
				if image.Format.IsDepth() {
					texel = encode(float32(0.25))
				}
				if err := compareTexels(image.Format, readWithCUDA(t, tex), bytes.Repeat(texel, 12), true); err != nil {
					t.Errorf("%v: %v", tex, err)
				}
				expect.Error(t, b.Map([]gltex.Use{{Resource: tex}}, noOpScope), gltex.ErrReadOnly, format.String())
				expect.Error(t, tex.UploadBytes(make([]byte, 12*8), 0), gltex.ErrReadOnly)
			}
		}
	})
}

// Format.Registrable matches the driver, whether NVIDIA's or the test double.
func TestDriver_RejectsConvertedFormats(t *testing.T) {
	gltest.Context(t)
	ctx := testdevice.Open(t, gltest.Driver(t))
	for _, format := range []uint32{gl.RGB16F, gl.RGBA8_SNORM, gl.RGB10_A2, gl.R11F_G11F_B10F, gl.DEPTH_COMPONENT32F, gl.DEPTH24_STENCIL8} {
		name := createTexture(gl.TEXTURE_2D)
		gl.TextureStorage2D(name, 1, format, 4, 4)
		if _, err := ctx.RegisterImage(name, gl.TEXTURE_2D, 0); err == nil {
			t.Errorf("the driver accepts %v", gltex.Format(format))
		}
	}
}

func TestMipmappedArray_CoversAllLevels(t *testing.T) {
	gltest.EachRoute(t, func(t *testing.T, b *gltex.Bridge) {
		cube := expect.Must(b.NewTextureWith(gltex.TextureDesc{Target: gltex.TargetCube, Width: 4, Height: 4, Format: gltex.RGBA8}))(t)
		expect.Error(t, cube.Process(func(cudart.Array, cudart.Stream) error {
			_, err := cube.Registration().MipmappedArray()
			return err
		}), cudart.ErrInvalid, "cube map")

		for _, desc := range []gltex.TextureDesc{{Width: 4, Height: 4}, {Target: gltex.Target2DArray, Width: 4, Height: 4, Depth: 3}} {
			desc.Format, desc.Levels = gltex.RGBA8, 2
			tex := expect.Must(b.NewTextureWith(desc))(t)
			before := randomBytes(64*tex.Desc().Depth, 1)
			after, got := randomBytes(len(before), 2), make([]byte, len(before))
			expect.OK(t, tex.UploadBytes(before, 0))
			err := b.Map([]gltex.Use{{Resource: tex}}, func(s cudart.Stream) error {
				whole := expect.Must(tex.Registration().MipmappedArray())(t)
				if small := expect.Must(whole.Level(1))(t); small.Width() != 2 {
					t.Errorf("%v: level 1 is %v", tex, small.Layout())
				}
				level := expect.Must(whole.Level(0))(t)
				return errors.Join(level.Download(s, got, 0), level.Upload(s, after, 0))
			})
			if err != nil {
				t.Errorf("%v: %v", tex, err)
				continue
			}
			expectBytes(t, tex.String()+" in CUDA", got, before)
			expectBytes(t, tex.String()+" in GL", download(t, tex), after)
		}
	})
}
