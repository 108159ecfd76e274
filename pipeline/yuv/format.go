package yuv

import (
	"fmt"

	"github.com/glcuda/glcuda/cudart"
)

// Sampling is the chroma subsampling of an image. A halved odd dimension rounds up.
type Sampling uint8

// Supported samplings.
const (
	Chroma420 Sampling = iota + 1 // half the width and half the height
	Chroma422                     // half the width
	Chroma444                     // no subsampling
	Gray                          // no chroma
)

// Format is the memory layout of samples. It is a value type.
type Format struct {
	Sampling Sampling
	// Bits is from 8 to 16. Above 8, a sample takes two bytes, little-endian.
	Bits int
	// HighBits stores a sample in the most significant bits of its two bytes.
	HighBits bool
	// Interleaved stores U and V alternately in one plane.
	Interleaved bool
	// Alpha adds [Image.Alpha], a full-range plane of straight alpha with the layout of the Y plane.
	Alpha bool
	// SwapChroma stores V before U, as NV21 and YV12 do.
	SwapChroma bool
	// Packing other than Planar needs 8-bit 4:2:2, and neither Interleaved nor Alpha.
	Packing Packing
}

// Packing tells whether luma and chroma share one plane, in which two pixels take four bytes.
type Packing uint8

// Supported packings.
const (
	Planar      Packing = iota
	LumaFirst           // Y, U, Y, V
	ChromaFirst         // U, Y, V, Y
)

// Common formats.
var (
	I420 = Format{Sampling: Chroma420, Bits: 8}
	NV12 = Format{Sampling: Chroma420, Bits: 8, Interleaved: true}
	NV21 = Format{Sampling: Chroma420, Bits: 8, Interleaved: true, SwapChroma: true}
	YUY2 = Format{Sampling: Chroma422, Bits: 8, Packing: LumaFirst}
	UYVY = Format{Sampling: Chroma422, Bits: 8, Packing: ChromaFirst}
	P010 = Format{Sampling: Chroma420, Bits: 10, HighBits: true, Interleaved: true}
)

func (f Format) validate() error {
	switch {
	case f.Sampling < Chroma420 || f.Sampling > Gray:
		return fmt.Errorf("Format.Sampling (%d) must be Chroma420, Chroma422, Chroma444 or Gray", f.Sampling)
	case f.Bits < 8 || f.Bits > 16:
		return fmt.Errorf("Format.Bits (%d) must be from 8 to 16", f.Bits)
	case f.Packing > ChromaFirst:
		return fmt.Errorf("Format.Packing (%d) must be Planar, LumaFirst or ChromaFirst", f.Packing)
	case f.Packing != Planar && (f.Sampling != Chroma422 || f.Bits != 8 || f.Interleaved || f.Alpha):
		return fmt.Errorf("Format.Packing (%d) needs 8-bit Chroma422 without Interleaved and Alpha, but Format is %+v", f.Packing, f)
	}
	return nil
}

// maxPlaneCount counts Y, U, V and alpha.
const maxPlaneCount = 4

// colorPlaneCount excludes the alpha plane, whose index it therefore is.
func (f Format) colorPlaneCount() int {
	switch {
	case f.Sampling == Gray || f.Packing != Planar:
		return 1
	case f.Interleaved:
		return 2
	}
	return 3
}

func (f Format) planeCount() int {
	if f.Alpha {
		return f.colorPlaneCount() + 1
	}
	return f.colorPlaneCount()
}

func (f Format) isChromaPlane(index int) bool { return index > 0 && index < f.colorPlaneCount() }

func (f Format) planeName(index int) string {
	switch {
	case index == f.colorPlaneCount():
		return "alpha"
	case f.Packing != Planar:
		return "packed"
	case index > 0 && f.Interleaved:
		return "UV"
	}
	return "YUV"[index : index+1]
}

// texelFormat returns the format of the GPU image that holds a plane.
func (f Format) texelFormat(index int) cudart.Format {
	if f.Packing != Planar {
		return cudart.RGBA8
	}
	texel := cudart.R8
	if f.Bits > 8 {
		texel = cudart.R16
	}
	if f.isChromaPlane(index) && f.Interleaved {
		texel.Channels = 2
	}
	return texel
}

// chromaStep returns the horizontal and vertical distance between chroma samples, in luma samples.
func (f Format) chromaStep() [2]int {
	switch f.Sampling {
	case Chroma420:
		return [2]int{2, 2}
	case Chroma422:
		return [2]int{2, 1}
	default:
		return [2]int{1, 1}
	}
}

// storageIndex returns the index of Y (0), U (1) or V (2) in the order of storage.
func (f Format) storageIndex(channel int) int {
	if f.SwapChroma && channel > 0 {
		return 3 - channel
	}
	return channel
}

func (f Format) maxCode() float64 { return float64(int(1)<<f.Bits - 1) }

// texelPerCode returns the normalized texel value of code 1.
func (f Format) texelPerCode() float64 {
	switch {
	case f.Bits == 8:
		return 1.0 / 255
	case f.HighBits:
		return float64(int(1)<<(16-f.Bits)) / 65535
	}
	return 1.0 / 65535
}
