package softgpu_test

import (
	"testing"

	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/glcuda/glcuda/internal/cuda/driver"
)

func makeRamp(n int) (values []float32) {
	for i := range n {
		values = append(values, float32(i))
	}
	return values
}

func makeScalarArrayDesc(width, height, depth int, flags driver.ArrayFlags) driver.ArrayDesc {
	return driver.ArrayDesc{Width: width, Height: height, Depth: depth, Element: driver.Float32, Channels: 1, Flags: flags}
}

// sampleTexture returns what one tex or tld4 reads, with its operands after the texture written out.
func (r testContext) sampleTexture(texture driver.Texture, instruction, operands string) []float32 {
	r.tb.Helper()
	return decodeFloats(r.runImageKernel(instruction+texels+"[%b, "+operands, texture, [4]uint32{}))
}

func TestTexture_SamplesKnownValues(t *testing.T) {
	const tex2D = "tex.2d.v4.f32.f32"
	mode := func(m driver.AddressMode, flags driver.TextureFlags) driver.TextureDesc {
		return driver.TextureDesc{Address: [3]driver.AddressMode{m, m, m}, Flags: flags, Border: [4]float32{99}}
	}
	point, linear := driver.TextureDesc{}, driver.TextureDesc{Filter: driver.FilterLinear}
	array2D, r := makeScalarArrayDesc(4, 6, 0, 0), openSoft(t)
	for _, c := range []struct {
		array                 driver.ArrayDesc
		desc                  driver.TextureDesc
		instruction, operands string
		expected              [4]float32
	}{
		{array2D, point, tex2D, "{1.9, 2.0}]", [4]float32{9}},
		{array2D, point, tex2D, "{5.0, -1.0}]", [4]float32{3}}, // wrapping needs normalized coordinates
		{array2D, point, tex2D, "{1.0, 1.0}], {1, -1}", [4]float32{2}},
		{array2D, mode(driver.AddressWrap, driver.NormalizedCoordinates), tex2D, "{-0.1, 1.0}]", [4]float32{3}},
		{array2D, mode(driver.AddressMirror, driver.NormalizedCoordinates), tex2D, "{1.3, -0.1}]", [4]float32{2}},
		{array2D, mode(driver.AddressBorder, 0), tex2D, "{4.0, 0.0}]", [4]float32{99}},
		{array2D, linear, tex2D, "{1.0, 0.75}]", [4]float32{1.5}},
		{array2D, linear, tex2D, "{0.6, 0.5}]", [4]float32{26.0 / 256}},
		{array2D, linear, "tex.2d.v4.f32.s32", "{3, 1}]", [4]float32{7}},
		{array2D, point, "tex.2d.v4.f32.s32", "{4, 1}]", [4]float32{}},
		{array2D, point, "tld4.r.2d.v4.f32.f32", "{2.0, 1.0}]", [4]float32{5, 6, 2, 1}},
		{makeScalarArrayDesc(2, 3, 4, 0), linear, "tex.3d.v4.f32.f32", "{1.0, 1.0, 1.0, 0.0}]", [4]float32{4.5}},
		{makeScalarArrayDesc(2, 3, 4, driver.ArrayLayered), point, "tex.a2d.v4.f32.f32", "{9, 1.0, 0.0, 0.0}]", [4]float32{19}},
		{makeScalarArrayDesc(2, 2, 6, driver.ArrayCubemap), point, "tex.cube.v4.f32.f32", "{0.5, -1.0, 0.5, 0.0}]", [4]float32{13}},
	} {
		actual := r.sampleTexture(r.createTexture(r.createArray(c.array, makeRamp(24)), c.desc), c.instruction, c.operands)
		if [4]float32(actual) != c.expected {
			t.Errorf("%s %s with %+v returned %v, expected %v", c.instruction, c.operands, c.desc, actual, c.expected)
		}
	}
}

func TestTexture_DecodesSRGBBeforeFiltering(t *testing.T) {
	r := openSoft(t)
	a := r.createArray(driver.ArrayDesc{Width: 2, Element: driver.Uint8, Channels: 4}, []byte{0, 128, 10, 128, 255, 128, 10, 128})
	actual := r.sampleTexture(r.createTexture(a, driver.TextureDesc{Filter: driver.FilterLinear, Flags: driver.SRGB}), "tex.1d.v4.f32.f32", "{1.0}]")
	assertEqual(t, actual, []float32{0.5, 0.2158605, 0.0030353, 0.5019608}, cmpopts.EquateApprox(0, 1e-7))
}

func TestCreateTexture_AppliesResourcesAndViews(t *testing.T) {
	r := openSoft(t)
	create := func(resource driver.ResourceDesc, desc driver.TextureDesc, view driver.ViewDesc) driver.Texture {
		texture, err := r.CreateTexture(resource, desc, view)
		r.mustSucceed(err)
		return texture
	}
	memory := driver.ResourceDesc{Kind: driver.ResourceLinear, Pointer: r.upload(makeRamp(256)) + 512, Element: driver.Float32, Channels: 2, Bytes: 64, Width: 3, Height: 2, Pitch: 32}
	assertEqual(t, r.sampleTexture(create(memory, driver.TextureDesc{}, driver.ViewDesc{}), "tex.1d.v4.f32.s32", "{7}]"), []float32{142, 143, 0, 0})
	memory.Kind = driver.ResourcePitched
	assertEqual(t, r.sampleTexture(create(memory, driver.TextureDesc{}, driver.ViewDesc{}), "tex.2d.v4.f32.f32", "{9.0, 1.0}]"), []float32{140, 141, 0, 0})
	memory.Height = 17
	_, err := r.CreateTexture(memory, driver.TextureDesc{}, driver.ViewDesc{})
	expectError(t, err, driver.InvalidValue, "not inside an allocation")

	layers := driver.ResourceDesc{Array: r.createArray(makeScalarArrayDesc(1, 1, 3, driver.ArrayLayered), makeRamp(3))}
	view := driver.ViewDesc{Element: driver.Float16, Channels: 2, Width: 1, Height: 1, Depth: 3, FirstLayer: 1, LastLayer: 2}
	assertEqual(t, r.sampleTexture(create(layers, driver.TextureDesc{}, view), "tex.a2d.v4.f32.s32", "{1, 0, 0, 0}]"), []float32{0, 2, 0, 0})
	view.Channels = 4
	_, err = r.CreateTexture(layers, driver.TextureDesc{}, view)
	expectError(t, err, driver.InvalidValue, "size of a texel")

	levels, err := r.CreateMipmappedArray(makeScalarArrayDesc(4, 1, 0, 0), 9)
	r.mustSucceed(err)
	for i, value := range []float32{10, 20, 40} {
		level, err := r.MipmapLevel(levels, i)
		r.mustSucceed(err)
		r.mustSucceed(r.Copy(r.makeArrayUpload(level, packValues([]float32{value, value, value, value})), 0))
	}
	_, err = r.MipmapLevel(levels, 3)
	expectError(t, err, driver.InvalidValue, "level 3 is out of range")
	blended := create(driver.ResourceDesc{Kind: driver.ResourceMipmapped, Mipmapped: levels}, driver.TextureDesc{MipmapFilter: driver.FilterLinear, MaxLevel: 2}, driver.ViewDesc{})
	assertEqual(t, r.sampleTexture(blended, "tex.level.2d.v4.f32.f32", "{0.5, 0.5}], 1.25")[0], float32(25))
	assertEqual(t, r.sampleTexture(blended, "tex.grad.2d.v4.f32.f32", "{0.5, 0.5}], {0.5, 0.0}, {0.0, 0.1}")[0], float32(20))
}
