package gltex_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/go-gl/gl/v4.6-core/gl"
	"github.com/x448/float16"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/gl/globject"
	"github.com/glcuda/glcuda/internal/gl/glshader"
	"github.com/glcuda/glcuda/internal/gl/glstate"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
)

// shaderCopier copies textures with texelFetch and imageStore, and issues no memory barrier.
type shaderCopier struct{ program, sampler uint32 }

func newShaderCopier(tb testing.TB) shaderCopier {
	const source = `layout(local_size_x = 1) in;
		uniform sampler2D source;
		writeonly uniform image2D target;
		void main() { imageStore(target, ivec2(gl_WorkGroupID), texelFetch(source, ivec2(gl_WorkGroupID), 0)); }`
	sampler := glstate.Create(gl.CreateSamplers)
	gl.SamplerParameteri(sampler, gl.TEXTURE_MIN_FILTER, gl.NEAREST)
	return shaderCopier{expect.Must(glshader.Link(map[uint32]string{gl.COMPUTE_SHADER: source}))(tb), sampler}
}

func (c shaderCopier) copyTexture(dst, dstFormat, src uint32, width, height int) {
	state := glstate.Save()
	defer state.Restore()
	state.Program(c.program)
	state.Texture(src, c.sampler)
	state.Image(dst, dstFormat)
	gl.DispatchCompute(uint32(width), uint32(height), 1)
}

// copyInScope copies the shader image that getImage selects from src into dst.
func (c shaderCopier) copyInScope(dst, src *gltex.Texture, srcAccess gltex.Access, getImage func(*gltex.Texture) (uint32, error)) error {
	return src.Bridge().WithShaderAccess([]gltex.Use{{src, srcAccess}, {dst, gltex.WriteOnly}}, func() error {
		from, srcErr := getImage(src)
		to, dstErr := dst.ShaderImage()
		c.copyTexture(to, globject.LookUp(uint32(dst.Format())).Canonical().Internal, from, src.Width(), src.Height())
		return errors.Join(srcErr, dstErr)
	})
}

func openWithoutCUDA(tb testing.TB) *gltex.Bridge {
	gltest.Context(tb)
	b := expect.Must(gltex.Open(gltex.Options{DisableCUDA: true}))(tb)
	tb.Cleanup(func() { expect.OK(tb, b.Close()) })
	return b
}

// newFlatTexture creates a texture as the bridge does, or a mutable one with parameters that a shader must not see.
func newFlatTexture(b *gltex.Bridge, desc gltex.TextureDesc, mutable bool) (tex *gltex.Texture, err error) {
	isRenderbuffer := desc.Target == gltex.TargetRenderbuffer
	if mutable {
		tex, err = b.WrapWith(newMutableImage(desc, globject.LookUp(uint32(desc.Format))), gltex.WrapOptions{Renderbuffer: isRenderbuffer})
	} else {
		tex, err = b.NewTextureWith(desc)
	}
	if err == nil && !isRenderbuffer {
		gl.TextureParameteri(tex.Name(), gl.TEXTURE_SWIZZLE_R, gl.ONE)
		gl.TextureParameteri(tex.Name(), gl.TEXTURE_COMPARE_MODE, gl.COMPARE_REF_TO_TEXTURE)
		if desc.Target == gltex.Target2D {
			gl.TextureParameteri(tex.Name(), gl.TEXTURE_BASE_LEVEL, 1)
		}
	}
	return tex, err
}

func TestShaderImage_HoldsTheTexelsThatCUDASees(t *testing.T) {
	t.Parallel()
	b := openWithoutCUDA(t)
	copier, random := newShaderCopier(t), rand.New(rand.NewPCG(1, 2))
	check := func(desc gltex.TextureDesc, format *globject.Format, mutable bool) error {
		tex, err := newFlatTexture(b, desc, mutable)
		if err != nil {
			return err
		}
		defer tex.Close()
		plain := expect.Must(b.NewTexture(tex.Width(), tex.Height(), gltex.Format(format.Canonical().Internal)))(t)
		defer plain.Close()
		for _, access := range []gltex.Access{gltex.ReadOnly, gltex.ReadWrite} {
			if tex.ReadOnly() && access != gltex.ReadOnly {
				return nil
			}
			texels := randomTexels(random, format, sizeOf(tex))
			if err := errors.Join(tex.UploadBytes(texels, 0), copier.copyInScope(plain, tex, access, (*gltex.Texture).ShaderImage)); err != nil {
				return err
			}
			if err := compareTexels(format, download(t, plain), texels, true); err != nil {
				return fmt.Errorf("read with access %d: %w", access, err)
			}
		}
		texels := randomTexels(random, format, sizeOf(tex))
		if err := errors.Join(plain.UploadBytes(texels, 0), copier.copyInScope(tex, plain, gltex.ReadOnly, (*gltex.Texture).ShaderImage)); err != nil {
			return err
		}
		return compareTexels(format, download(t, tex), texels, true)
	}
	for _, desc := range shapes {
		if desc.Depth > 1 || desc.Target == gltex.TargetCube {
			continue
		}
		for _, format := range globject.Formats {
			if format.Kind == globject.Integer || desc.Target == gltex.TargetRenderbuffer && (hasThreeChannels(format) || format.Kind == globject.Signed) {
				continue // the copier reads floats, and GL need not render to the others
			}
			for _, mutable := range []bool{false, true} {
				desc.Format = gltex.Format(format.Internal)
				if err := check(desc, format, mutable); err != nil {
					t.Errorf("%+v, mutable %v: %v", desc, mutable, err)
				}
				if code := gl.GetError(); code != gl.NO_ERROR {
					t.Errorf("%+v, mutable %v: GL error %#x", desc, mutable, code)
				}
			}
		}
	}
}

func TestShaderImageSRGB_DecodesSRGB(t *testing.T) {
	b := openWithoutCUDA(t)
	copier, linear := newShaderCopier(t), expect.Must(b.NewTexture(1, 1, gltex.RGBA32F))(t)
	for _, format := range []gltex.Format{gltex.RGBA8, gltex.RGB8, gltex.SRGB8, gltex.SRGB8Alpha8} {
		for _, mutable := range []bool{false, true} {
			tex := expect.Must(newFlatTexture(b, gltex.TextureDesc{Target: gltex.Target2D, Format: format, Width: 1, Height: 1}, mutable))(t)
			for access, code := range map[gltex.Access]byte{gltex.ReadOnly: 128, gltex.ReadWrite: 200} {
				expect.OK(t, tex.UploadBytes([]byte{code, 0, 0, 255}, 0))
				expect.OK(t, copier.copyInScope(linear, tex, access, (*gltex.Texture).ShaderImageSRGB))
				actual, expected := decodeFloats(download(t, linear))[0], math.Pow((float64(code)/255+0.055)/1.055, 2.4)
				if math.Abs(float64(actual)-expected) > 0.003 {
					t.Errorf("%v, mutable %v, access %d: red is %v, expected %v", tex, mutable, access, actual, expected)
				}
			}
		}
	}
	halfFloat := expect.Must(b.NewTexture(1, 1, gltex.RGBA16F))(t)
	expect.Error(t, copier.copyInScope(linear, halfFloat, gltex.ReadOnly, (*gltex.Texture).ShaderImageSRGB), gltex.ErrUnsupported, "RGBA16F")
}

func TestWithShaderAccess_ResolvesSamplesAndFollowsResize(t *testing.T) {
	b := openWithoutCUDA(t)
	copier, result := newShaderCopier(t), expect.Must(b.NewTexture(1, 1, gltex.R16F))(t)
	target := expect.Must(b.NewRenderTarget(gltex.RenderTargetOptions{Width: 1, Height: 1, Samples: 4, Color: gltex.SRGB8Alpha8}))(t)
	for width := 1; width <= 3; width++ {
		expect.OK(t, errors.Join(target.Resize(width, 1), target.Bind()))
		gl.ClearColor(0.2*float32(width), 0, 0, 1)
		gl.ClearDepth(0.2 * float64(width))
		gl.Clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT)
		for _, tex := range []*gltex.Texture{target.Color(), target.Depth()} {
			expect.OK(t, copier.copyInScope(result, tex, gltex.ReadOnly, (*gltex.Texture).ShaderImage))
			data := download(t, result)
			if actual := float16.Frombits(uint16(data[0]) | uint16(data[1])<<8).Float32(); math.Abs(float64(actual)-0.2*float64(width)) > 0.001 {
				t.Errorf("%v reads as %v, expected %v", tex, actual, 0.2*float64(width))
			}
		}
	}
}

func TestWithShaderAccess_LocksResourcesAndRestoresParameters(t *testing.T) {
	b := gltest.Bridge(t)
	tex := expect.Must(newFlatTexture(b, gltex.TextureDesc{Target: gltex.Target2D, Format: gltex.RGBA16F, Width: 2, Height: 2}, true))(t)
	before, failure := queryHostState(tex.Name()), errors.New("the callback failed")
	expect.Error(t, b.WithShaderAccess([]gltex.Use{{Resource: tex}}, func() error {
		for _, err := range []error{tex.Close(), tex.Process(noOpCallback), tex.CopyFrom(gltex.Linear{}), b.Close(), expect.ErrorOf(tex.Download())} {
			expect.Error(t, err, gltex.ErrMapped)
		}
		expect.Error(t, expect.ErrorOf(tex.Array()), cudart.ErrNotMapped)
		return failure
	}), failure)
	for name, actual := range queryHostState(tex.Name()) {
		if actual != before[name] {
			t.Errorf("%s is %v, expected %v", name, actual, before[name])
		}
	}
	expect.Error(t, expect.ErrorOf(tex.ShaderImage()), cudart.ErrNotMapped)
	expect.Error(t, tex.Process(func(cudart.Array, cudart.Stream) error { return expect.ErrorOf(tex.ShaderImage()) }), cudart.ErrNotMapped)
	expect.Error(t, b.WithShaderAccess(nil, nil), cudart.ErrInvalid)
	cube := expect.Must(b.NewTextureWith(gltex.TextureDesc{Target: gltex.TargetCube, Width: 1, Format: gltex.RGBA8}))(t)
	expect.Error(t, b.WithShaderAccess([]gltex.Use{{Resource: cube}}, func() error { return nil }), gltex.ErrUnsupported, "cube map")
	expect.OK(t, cube.Close())
}

func TestWithShaderAccess_AllocatesNothingAndCallsNoCUDA(t *testing.T) {
	b, spy := gltest.SpiedBridge(t)
	objects := gltest.Objects()
	uses := []gltex.Use{{Resource: expect.Must(b.NewBuffer(4))(t)}}
	for _, format := range []gltex.Format{gltex.SRGB8Alpha8, gltex.RGBA16F, gltex.RGB8} {
		uses = append(uses, gltex.Use{Resource: expect.Must(b.NewTexture(2, 2, format))(t)})
	}
	tex := uses[1].Resource.(*gltex.Texture)
	frame := func() {
		expect.OK(t, b.WithShaderAccess(uses, func() error { return expect.ErrorOf(tex.ShaderImageSRGB()) }))
	}
	if count := testing.AllocsPerRun(10, frame); count != 0 || spy.Total() != 0 {
		t.Errorf("a frame makes %v allocations, and the test %d CUDA calls; expected none", count, spy.Total())
	}
	for _, use := range uses {
		expect.OK(t, use.Resource.Close())
	}
	if actual := gltest.Objects(); actual["texture"] != objects["texture"] || actual["buffer"] != objects["buffer"] {
		t.Errorf("GL objects after Close: %v, expected %v", actual, objects)
	}
}
