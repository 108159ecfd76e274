package softgpu_test

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/glcuda/glcuda/internal/cuda/driver"
)

// This file evaluates the texture formulas of the CUDA programming guide in float64, and shares no code with the device.
// Where the guide is silent it follows NVIDIA's GPUs: weights round to nearest, the fraction of a level of detail is truncated,
// missing channels are 0, and an integer coordinate out of range returns 0.

// referenceLevel is one mipmap level of a textureCase.
type referenceLevel struct {
	textureCase
	size [3]int
	data []byte
}

// computeExpected returns %r4 to %r7 for one thread's words.
func (c textureCase) computeExpected(levels [][]byte, words [4]uint32) (expected [4]uint32) {
	color := c.sampleMipmaps(levels, words)
	if c.halfAlpha {
		color = [4]float64{floatValue["f16"](encodeHalf(color[3]))}
	}
	for i, value := range color {
		if expected[i] = uint32(encodeSingle(value)); c.desc.Flags&driver.ReadAsInteger != 0 {
			expected[i] = uint32(int64(value))
		}
	}
	return expected
}

func (c textureCase) sampleMipmaps(levels [][]byte, words [4]uint32) (color [4]float64) {
	sampleLevel := func(index float64) [4]float64 {
		shift := int(index)
		size := [3]int{max(c.array.Width>>shift, 1), max(c.array.Height>>shift, 1), max(c.array.Depth, 1)}
		return referenceLevel{c, size, levels[shift]}.sample(words)
	}
	lod := c.lod
	if i := strings.IndexByte(c.words, 'l'); i >= 0 {
		lod = float64(math.Float32frombits(words[i]))
	}
	if lod = min(max(lod, 0), float64(len(levels)-1)); c.desc.MipmapFilter == driver.FilterPoint {
		return sampleLevel(math.Round(lod))
	}
	_, weight := math.Modf(math.Floor(lod*256) / 256)
	addScaled(&color, 1-weight, sampleLevel(math.Floor(lod)))
	addScaled(&color, weight, sampleLevel(math.Ceil(lod)))
	return color
}

func addScaled(sum *[4]float64, weight float64, color [4]float64) {
	for i := range sum {
		sum[i] += weight * color[i]
	}
}

// sample decodes a thread's coordinates and filters the level.
func (l referenceLevel) sample(words [4]uint32) [4]float64 {
	var coordinates []float64
	var index [3]int
	for i, kind := range l.words {
		switch kind {
		case 'x', 'y', 'z', 'd':
			coordinates = append(coordinates, float64(math.Float32frombits(words[i])))
		case 'X', 'Y', 'Z':
			index[kind-'X'] = int(int32(words[i]))
		}
	}
	switch {
	case coordinates == nil:
		return l.readTexel(index, [4]float32{})
	case l.array.Flags&driver.ArrayCubemap != 0:
		index[2], coordinates = projectToCubeFace(coordinates[0], coordinates[1], coordinates[2])
	case l.array.Flags&driver.ArrayLayered != 0:
		index[2] = min(index[2], l.size[2]-1)
	}
	return l.filter(index, coordinates)
}

func projectToCubeFace(x, y, z float64) (face int, coordinates []float64) {
	var major float64
	for i, row := range [6]struct{ m, s, t float64 }{{x, -z, -y}, {-x, z, -y}, {y, x, z}, {-y, x, -z}, {z, x, -y}, {-z, -x, -y}} {
		if row.m > major {
			face, major, coordinates = i, row.m, []float64{(row.s/row.m + 1) / 2, (row.t/row.m + 1) / 2}
		}
	}
	return face, coordinates
}

// filterTap is a texel's index along one axis, and its weight.
type filterTap struct {
	index  int
	weight float64
}

// computeTaps applies the address mode and the filter to one coordinate. An index outside the level denotes the border.
func (l referenceLevel) computeTaps(axis int, x float64) []filterTap {
	mode, size := l.desc.Address[axis], l.size[axis]
	if l.desc.Flags&driver.NormalizedCoordinates != 0 {
		switch fraction := x - math.Floor(x); {
		case mode == driver.AddressMirror && int(math.Floor(x))%2 != 0:
			x = 1 - fraction
		case mode == driver.AddressMirror || mode == driver.AddressWrap:
			x = fraction
		}
		x *= float64(size)
	} else if mode != driver.AddressBorder {
		mode = driver.AddressClamp // wrapping and mirroring require normalized coordinates
	}
	taps := []filterTap{{int(math.Floor(x)), 1}}
	if l.desc.Filter == driver.FilterLinear || l.gatherChannel != "" {
		xB := math.Round((x-0.5)*256) / 256 // weights have 8 fractional bits
		i, alpha := int(math.Floor(xB)), xB-math.Floor(xB)
		taps = []filterTap{{i, 1 - alpha}, {i + 1, alpha}}
	}
	for i := range taps {
		switch index := taps[i].index + l.offset[axis]; mode {
		case driver.AddressWrap:
			taps[i].index = (index + size) % size
		case driver.AddressClamp, driver.AddressMirror:
			taps[i].index = min(max(index, 0), size-1)
		case driver.AddressBorder:
			taps[i].index = index
		}
	}
	return taps
}

// filter returns the weighted sum of the texels around coordinates. index supplies the axes that have no coordinate.
func (l referenceLevel) filter(index [3]int, coordinates []float64) (color [4]float64) {
	taps := [3][]filterTap{{{index[0], 1}}, {{index[1], 1}}, {{index[2], 1}}}
	for axis, x := range coordinates {
		taps[axis] = l.computeTaps(axis, x)
	}
	if l.gatherChannel != "" {
		for i, corner := range [4][2]int{{0, 1}, {1, 1}, {1, 0}, {0, 0}} { // counterclockwise from the lower left, with row 0 at the top
			texel := l.readTexel([3]int{taps[0][corner[0]].index, taps[1][corner[1]].index}, l.desc.Border)
			color[i] = texel[strings.Index("rgba", l.gatherChannel)]
		}
		return color
	}
	for _, x := range taps[0] {
		for _, y := range taps[1] {
			for _, z := range taps[2] {
				addScaled(&color, x.weight*y.weight*z.weight, l.readTexel([3]int{x.index, y.index, z.index}, l.desc.Border))
			}
		}
	}
	return color
}

func (l referenceLevel) readTexel(index [3]int, border [4]float32) (color [4]float64) {
	for axis, i := range index {
		if i < 0 || i >= l.size[axis] {
			return [4]float64{float64(border[0]), float64(border[1]), float64(border[2]), float64(border[3])}
		}
	}
	first, elementBytes := ((index[2]*l.size[1]+index[1])*l.size[0]+index[0])*l.array.Channels, l.array.Element.Bytes()
	for channel := range l.array.Channels {
		var element [8]byte
		copy(element[:elementBytes], l.data[(first+channel)*elementBytes:])
		value := l.decodeElement(binary.LittleEndian.Uint64(element[:]))
		switch {
		case l.desc.Flags&driver.SRGB == 0 || channel == 3:
		case value <= 0.04045:
			value /= 12.92
		default:
			value = math.Pow((value+0.055)/1.055, 2.4)
		}
		color[channel] = value
	}
	return color
}

func (l referenceLevel) decodeElement(bits uint64) float64 {
	value, codeCount := float64(bits), math.Ldexp(1, 8*l.array.Element.Bytes())
	maximum := codeCount - 1
	switch l.array.Element {
	case driver.Float16:
		return floatValue["f16"](bits)
	case driver.Float32:
		return floatValue["f32"](bits)
	case driver.Int8, driver.Int16, driver.Int32:
		if maximum = codeCount/2 - 1; value > maximum {
			value -= codeCount
		}
	default:
	}
	if l.desc.Flags&driver.ReadAsInteger != 0 {
		return value
	}
	return max(value/maximum, -1)
}
