package softgpu_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/glcuda/glcuda/internal/cuda/driver"
)

const textureSampleCount = 512

// formatImageKernel returns a kernel that loads %r0 to %r3 from a, runs an instruction on the object b, and stores %r4 to %r7 at a.
func formatImageKernel(instruction string) string {
	return formatKernel("mad.wide.u32 %a, %t, 16, %a; ld.global.v4.b32 {%r0, %r1, %r2, %r3}, [%a];\n" +
		"mov.b32 %r4, 0; mov.b32 %r5, 0; mov.b32 %r6, 0; mov.b32 %r7, 0;\n" + instruction + ";\nst.global.v4.b32 [%a], {%r4, %r5, %r6, %r7};")
}

// runImageKernel runs the kernel of formatImageKernel, with one thread for every four words.
func (r testContext) runImageKernel(instruction string, object any, words any) []uint32 {
	r.tb.Helper()
	threads, p := len(packValues(words))/16, r.upload(words)
	r.runLaunch(r.makeLaunch(r.loadModule(formatImageKernel(instruction)), "k", 1, threads, p, object))
	return download[uint32](r, p, 4*threads)
}

const texels = " {%r4, %r5, %r6, %r7}, "

// textureCase is a texture of random texels, and an instruction that samples it at random coordinates.
type textureCase struct {
	name        string
	instruction string
	// For each of %r0 to %r3: x, y or z for a coordinate, upper case for an integer coordinate, d for a direction and l for a level.
	words         string
	array         driver.ArrayDesc
	levels        int
	desc          driver.TextureDesc
	tolerance     float64 // for a GPU, on values of about 0 to 1
	offset        [3]int  // the instruction's texel offset
	gatherChannel string  // of a tld4: "r" or "a"
	lod           float64 // the level of detail that the instruction's gradients imply
	halfAlpha     bool    // the instruction returns only alpha, rounded to f16
}

// Bounds on the error of a GPU's texture unit.
const (
	roundingError = 1e-6
	weightError   = 1.0 / 128 // it also rounds the products of the weights
	srgbError     = 1.0 / 200 // it decodes sRGB with a low-resolution table
)

func makeTextureCases() (cases []textureCase) {
	const tex2D = "tex.2d.v4.f32.f32" + texels + "[%b, {%r0, %r1}]"
	floats := func(width, height, depth int, flags driver.ArrayFlags) driver.ArrayDesc {
		return driver.ArrayDesc{Width: width, Height: height, Depth: depth, Element: driver.Float32, Channels: 4, Flags: flags}
	}
	add := func(name, instruction, words string, array driver.ArrayDesc, desc driver.TextureDesc) *textureCase {
		tolerance := []float64{roundingError, weightError}[max(desc.Filter, desc.MipmapFilter)]
		cases = append(cases, textureCase{name: name, instruction: instruction, words: words, array: array, desc: desc, tolerance: tolerance})
		return &cases[len(cases)-1]
	}
	all := func(mode driver.AddressMode) [3]driver.AddressMode { return [3]driver.AddressMode{mode, mode, mode} }
	array2D := floats(7, 5, 0, driver.ArrayGather)
	for filter := range driver.FilterLinear + 1 {
		for mode := range driver.AddressBorder + 1 {
			for _, flags := range []driver.TextureFlags{0, driver.NormalizedCoordinates} {
				desc := driver.TextureDesc{Address: all(mode), Filter: filter, Flags: flags, Border: [4]float32{0.25, 0.5, 0.75, 1}}
				add("2d", tex2D, "xy", array2D, desc)
				add("integer", "tex.2d.v4.f32.s32"+texels+"[%b, {%r0, %r1}]", "XY", array2D, desc).tolerance = 0
			}
		}
		desc := driver.TextureDesc{Address: all(driver.AddressClamp), Filter: filter}
		add("1d", "tex.1d.v4.f32.f32"+texels+"[%b, {%r0}]", "x", floats(9, 0, 0, 0), desc).tolerance = roundingError
		add("3d", "tex.3d.v4.f32.f32"+texels+"[%b, {%r0, %r1, %r2, %r2}]", "xyz", floats(4, 5, 3, 0), desc)
		add("3d integer", "tex.3d.v4.f32.s32"+texels+"[%b, {%r0, %r1, %r2, %r2}]", "XYZ", floats(4, 5, 3, 0), desc)
		add("a1d", "tex.a1d.v4.f32.f32"+texels+"[%b, {%r1, %r0}]", "xZ", floats(9, 0, 3, driver.ArrayLayered), desc)
		add("a2d", "tex.a2d.v4.f32.f32"+texels+"[%b, {%r2, %r0, %r1, %r1}]", "xyZ", floats(4, 5, 3, driver.ArrayLayered), desc)
		add("offset", tex2D+", {-2, 3}", "xy", array2D, desc).offset = [3]int{-2, 3}
		half := add("half", "tex.2d.v2.f16x2.f32 {%r0, %r1}, [%b, {%r0, %r1}]; mov.b32 {%h0, %h1}, %r1; cvt.f32.f16 %r4, %h1", "xy", array2D, desc)
		half.tolerance, half.halfAlpha = half.tolerance+0x1p-11, true
		for _, channel := range []string{"r", "a"} {
			gather := add("gather "+channel, "tld4."+channel+".2d.v4.f32.f32"+texels+"[%b, {%r0, %r1}]", "xy", array2D, desc)
			gather.tolerance, gather.gatherChannel = 0, channel
		}
		for _, e := range []driver.Element{driver.Uint8, driver.Int8, driver.Uint16, driver.Int16, driver.Float16, driver.Float32} {
			for _, channels := range []int{1, 2, 4} {
				c := add("format", tex2D, "xy", driver.ArrayDesc{Width: 7, Height: 5, Element: e, Channels: channels}, desc)
				if e == driver.Int8 || e == driver.Int16 {
					c.tolerance *= 2 // their range is -1 to 1
				}
			}
		}
		desc.Flags = driver.SRGB
		add("srgb", tex2D, "xy", driver.ArrayDesc{Width: 7, Height: 5, Element: driver.Uint8, Channels: 4}, desc).tolerance += srgbError
		desc.Flags, desc.MipmapFilter, desc.MaxLevel = driver.NormalizedCoordinates, filter, 8
		add("cube", "tex.cube.v4.f32.f32"+texels+"[%b, {%r0, %r1, %r2, %r2}]", "ddd", floats(4, 4, 6, driver.ArrayCubemap), desc)
		add("level", "tex.level.2d.v4.f32.f32"+texels+"[%b, {%r0, %r1}], %r2", "xyl", floats(8, 8, 0, 0), desc).levels = 4
		gradient := add("gradient", "tex.grad.2d.v4.f32.f32"+texels+"[%b, {%r0, %r1}], {0f3E800000, %r3}, {%r3, 0f3E000000}", "xy", floats(8, 8, 0, 0), desc)
		gradient.levels, gradient.lod = 4, math.Log2(0.25*8) // the longer gradient, in texels
	}
	for _, e := range []driver.Element{driver.Uint8, driver.Int8, driver.Uint16, driver.Int16, driver.Uint32, driver.Int32} {
		add("as integer", "tex.2d.v4.s32.f32"+texels+"[%b, {%r0, %r1}]", "xy", driver.ArrayDesc{Width: 7, Height: 5, Element: e, Channels: 2},
			driver.TextureDesc{Address: all(driver.AddressClamp), Flags: driver.ReadAsInteger}).tolerance = 0
	}
	return cases
}

func makeRandomTexels(random *rand.Rand, d driver.ArrayDesc) (data []byte) {
	for range d.Width * max(d.Height, 1) * max(d.Depth, 1) * d.Channels {
		bits := random.Uint64()
		if encode := map[driver.Element]func(float64) uint64{driver.Float16: encodeHalf, driver.Float32: encodeSingle}[d.Element]; encode != nil {
			bits = encode(random.Float64())
		}
		data = append(data, packValues(bits)[:d.Element.Bytes()]...)
	}
	return data
}

// makeInputs returns the texels of each level, and four words for each thread.
func (c textureCase) makeInputs() (levels [][]byte, words []uint32) {
	random := rand.New(rand.NewPCG(3, 4))
	for range max(c.levels, 1) {
		levels = append(levels, makeRandomTexels(random, c.array))
	}
	words = make([]uint32, 4*textureSampleCount)
	for i := range words {
		if i%4 < len(c.words) {
			words[i] = c.makeRandomWord(random, c.words[i%4])
		}
	}
	return levels, words
}

func (c textureCase) runOn(r testContext, levels [][]byte, words []uint32) []uint32 {
	var resource driver.ResourceDesc
	var err error
	if c.levels == 0 {
		resource.Array = r.createArray(c.array, levels[0])
	} else {
		resource.Kind = driver.ResourceMipmapped
		resource.Mipmapped, err = r.CreateMipmappedArray(c.array, c.levels)
		r.mustSucceed(err)
	}
	for i := range c.levels {
		level, err := r.MipmapLevel(resource.Mipmapped, i)
		r.mustSucceed(err)
		r.mustSucceed(r.Copy(r.makeArrayUpload(level, levels[i]), 0))
	}
	object, err := r.CreateTexture(resource, c.desc, driver.ViewDesc{})
	r.mustSucceed(err)
	return r.runImageKernel(c.instruction, object, words)
}

func (c textureCase) makeRandomWord(random *rand.Rand, kind byte) uint32 {
	size := map[byte]int{'x': c.array.Width, 'y': c.array.Height, 'z': c.array.Depth, 'd': 1, 'l': c.levels}[kind|0x20]
	if kind < 'a' {
		return uint32(random.IntN(size+2) - map[byte]int{'X': 1, 'Y': 1}[kind]) // a layer is never negative
	}
	// The range extends one size beyond each edge, and excludes the coordinates at which rounding a weight is a tie.
	x := (float64(random.IntN(3*size*512)-size*512) + 0.5) / 512
	if kind == 'd' {
		x = random.NormFloat64()
	} else if kind != 'l' && c.desc.Flags&driver.NormalizedCoordinates != 0 {
		x /= float64(size)
	}
	return uint32(encodeSingle(x))
}

func decodeFloats(words []uint32) (floats []float32) {
	for _, w := range words {
		floats = append(floats, math.Float32frombits(w))
	}
	return floats
}

func TestTextures_MatchReferenceFormulas(t *testing.T) {
	forEachDevice(t, func(t *testing.T, r testContext, isGPU bool) {
		for _, c := range makeTextureCases() {
			tolerance := min(c.tolerance, roundingError)
			if isGPU {
				tolerance = c.tolerance
			}
			levels, words := c.makeInputs()
			results := c.runOn(r, levels, words)
			for i := 0; i < len(words); i += 4 {
				actual, expected := [4]uint32(results[i:]), c.computeExpected(levels, [4]uint32(words[i:]))
				if !isWithinTolerance(actual, expected, tolerance) {
					t.Errorf("%s, element %#x×%d, address mode %d, filter %d, flags %#x, at %x %v: got %x %v, expected %x %v within %g",
						c.name, c.array.Element, c.array.Channels, c.desc.Address[0], c.desc.Filter, c.desc.Flags,
						words[i:][:len(c.words)], decodeFloats(words[i:][:len(c.words)]),
						actual, decodeFloats(actual[:]), expected, decodeFloats(expected[:]), tolerance)
					break
				}
			}
		}
	})
}

// isWithinTolerance compares two texels as floats. With a tolerance of 0 it compares their bits.
func isWithinTolerance(actual, expected [4]uint32, tolerance float64) bool {
	for i := range actual {
		difference := math.Float32frombits(actual[i]) - math.Float32frombits(expected[i])
		if actual[i] != expected[i] && !(math.Abs(float64(difference)) < tolerance) {
			return false
		}
	}
	return true
}
