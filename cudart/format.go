package cudart

import (
	"fmt"

	"github.com/glcuda/glcuda/internal/cuda/driver"
)

// Element is the type of one channel. Its values are those of CUarray_format.
type Element uint32

// The elements.
const (
	Uint8   = Element(driver.Uint8)
	Uint16  = Element(driver.Uint16)
	Uint32  = Element(driver.Uint32)
	Int8    = Element(driver.Int8)
	Int16   = Element(driver.Int16)
	Int32   = Element(driver.Int32)
	Float16 = Element(driver.Float16)
	Float32 = Element(driver.Float32)
)

// Bytes is the element's size, or 0 for an unknown element.
func (e Element) Bytes() int { return driver.Element(e).Bytes() }

// Format is the type of one texel. It is a plain value.
type Format struct {
	Element  Element
	Channels int // 1, 2 or 4
}

// Common formats.
var (
	R8      = Format{Uint8, 1}
	RG8     = Format{Uint8, 2}
	RGBA8   = Format{Uint8, 4}
	R16     = Format{Uint16, 1}
	RG16    = Format{Uint16, 2}
	RGBA16  = Format{Uint16, 4}
	R16F    = Format{Float16, 1}
	RG16F   = Format{Float16, 2}
	RGBA16F = Format{Float16, 4}
	R32F    = Format{Float32, 1}
	RG32F   = Format{Float32, 2}
	RGBA32F = Format{Float32, 4}
)

// Bytes is the size of a texel.
func (f Format) Bytes() int { return f.Element.Bytes() * f.Channels }

// IsFloat reports whether the channels are half or single floats.
func (f Format) IsFloat() bool { return f.Element == Float16 || f.Element == Float32 }

// IsNormalized reports whether the channels are unsigned 8- or 16-bit integers, which kernels read as fractions from 0 to 1.
func (f Format) IsNormalized() bool { return f.Element == Uint8 || f.Element == Uint16 }

// IsInteger reports whether the channels are signed or 32-bit integers, which kernels read as their values.
func (f Format) IsInteger() bool { return f.Element.Bytes() != 0 && !f.IsNormalized() && !f.IsFloat() }

var elementSuffixes = map[Element]string{
	Uint8: "8", Uint16: "16", Uint32: "32UI", Int8: "8I", Int16: "16I", Int32: "32I", Float16: "16F", Float32: "32F",
}

// String names the format as GL does: "RGBA16F".
func (f Format) String() string {
	if !f.valid() {
		return fmt.Sprintf("(%d channels of element %#x)", f.Channels, uint32(f.Element))
	}
	return "RGBA"[:f.Channels] + elementSuffixes[f.Element]
}

func (f Format) valid() bool {
	return f.Element.Bytes() != 0 && (f.Channels == 1 || f.Channels == 2 || f.Channels == 4)
}

const formatRule = "a format has 1, 2 or 4 channels of a known Element"

// Layout is the shape of an array. It is a plain value.
type Layout struct {
	// The size in texels. Height is 0 for a 1D array, and Depth is 0 for a 1D or 2D one.
	Width, Height, Depth int
	Format               Format
	// Layered makes Depth a count of 1D or 2D layers.
	Layered bool
	// Cubemap makes Depth a count of square faces: 6, or a multiple of 6 if Layered.
	Cubemap bool
	// Gather allows tex2Dgather on a 2D array.
	Gather bool
}

// maxSide is the longest side of an array on any supported device.
const maxSide = 131072

// String gives the size and format: "640×360 RGBA8".
func (l Layout) String() string {
	size := fmt.Sprint(l.Width)
	if l.Height != 0 || l.Depth != 0 {
		size += fmt.Sprintf("×%d", l.Height)
	}
	if l.Depth != 0 {
		size += fmt.Sprintf("×%d", l.Depth)
	}
	return size + " " + l.Format.String()
}

// extent is the size with unused dimensions as 1.
func (l Layout) extent() [3]int { return Dim{l.Width, l.Height, l.Depth}.counts() }

// validate describes what makes the layout invalid, or returns "".
func (l Layout) validate() string {
	const faces = 6
	switch {
	case !l.Format.valid():
		return formatRule
	case l.Width < 1 || l.Height < 0 || l.Depth < 0:
		return "Width must be positive, and Height and Depth must not be negative"
	case max(l.Width, l.Height, l.Depth) > maxSide:
		return fmt.Sprintf("Width, Height and Depth must not exceed %d", maxSide)
	case l.Layered && l.Depth == 0:
		return "a layered array needs a Depth"
	case !l.Layered && l.Height == 0 && l.Depth != 0:
		return "a 3D array needs a Height"
	case l.Cubemap && (l.Width != l.Height || l.Depth%faces != 0 || (!l.Layered && l.Depth != faces)):
		return "Cubemap needs Width equal to Height, and a Depth of 6 for each cube"
	case l.Gather && (l.Height == 0 || l.Depth != 0):
		return "only a 2D array allows Gather"
	}
	return ""
}

// flagIf is flag if set, and otherwise 0.
func flagIf[F ~uint32](set bool, flag F) F {
	if set {
		return flag
	}
	return 0
}

func (l Layout) raw() driver.ArrayDesc {
	return driver.ArrayDesc{
		Width: l.Width, Height: l.Height, Depth: l.Depth,
		Element: driver.Element(l.Format.Element), Channels: l.Format.Channels,
		Flags: driver.ArraySurface | flagIf(l.Layered, driver.ArrayLayered) |
			flagIf(l.Cubemap, driver.ArrayCubemap) | flagIf(l.Gather, driver.ArrayGather),
	}
}

func layoutOf(d driver.ArrayDesc) Layout {
	return Layout{
		Width: d.Width, Height: d.Height, Depth: d.Depth, Format: Format{Element(d.Element), d.Channels},
		Layered: d.Flags&driver.ArrayLayered != 0, Cubemap: d.Flags&driver.ArrayCubemap != 0, Gather: d.Flags&driver.ArrayGather != 0,
	}
}
