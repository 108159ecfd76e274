// Package imagefile reads and writes image files, as pixels laid out for GL.
package imagefile

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"github.com/glcuda/glcuda/cudart/pixel"
)

// The size limits of an image or a video frame. A larger one is rejected before its pixels are read.
const (
	MaxSide   = 16384
	MaxPixels = 1 << 27
)

// ErrInvalidSize is wrapped by the errors of [CheckSize].
var ErrInvalidSize = errors.New("invalid size")

// CheckSize rejects a size that is empty or exceeds the limits.
func CheckSize(width, height int) error {
	if width < 1 || height < 1 {
		return fmt.Errorf("%w: %d×%d has no pixels", ErrInvalidSize, width, height)
	}
	if width > MaxSide || height > MaxSide || width*height > MaxPixels {
		return fmt.Errorf("%w: %d×%d is too large (the limits are %d pixels per side and %d megapixels)", ErrInvalidSize, width, height, MaxSide, MaxPixels/1_000_000)
	}
	return nil
}

// Depth is the type of a channel; its value is the channel's size in bytes.
type Depth int

// Without color tags, integer channels are sRGB-encoded. Float channels are linear.
const (
	Uint8   Depth = 1
	Uint16  Depth = 2
	Float32 Depth = 4
)

// Image is an upright RGBA image. It is safe for concurrent reads.
type Image struct {
	Width, Height int
	Depth         Depth
	Alpha         pixel.Alpha // Ignored for an opaque image
	Pixels        []byte      // tightly packed, bottom row first, in native byte order
	Metadata
	Omitted []string // the parts of the file that were not decoded, such as "2 further pages"
}

// New returns a zero-filled image.
func New(width, height int, depth Depth) *Image {
	return &Image{Width: width, Height: height, Depth: depth, Pixels: make([]byte, width*height*4*int(depth))}
}

type channel interface{ uint8 | uint16 | float32 }

// Texels returns the image's pixels, bottom row first. T must match its Depth.
func Texels[T channel](m *Image) [][4]T {
	return unsafe.Slice((*[4]T)(unsafe.Pointer(unsafe.SliceData(m.Pixels))), len(m.Pixels)/int(unsafe.Sizeof([4]T{})))
}

// getRowFromTop returns row y, counted from the top.
func getRowFromTop[T channel](m *Image, y int) [][4]T {
	return Texels[T](m)[(m.Height-1-y)*m.Width:][:m.Width]
}

// forEachBand splits [0, height) into one range per CPU, and calls work on them concurrently.
func forEachBand(height int, work func(from, to int)) {
	var group sync.WaitGroup
	bands := min(runtime.GOMAXPROCS(0), height)
	for band := range bands {
		group.Go(func() { work(height*band/bands, height*(band+1)/bands) })
	}
	group.Wait()
}

// orientation is the transform from the stored image to the upright one, numbered as in EXIF.
type orientation int

const upright orientation = 1

func (o orientation) transposes() bool { return o > 4 }

// assembleImage builds an upright image from the stored rows of a width×height image. It calls fill concurrently.
func assembleImage[T channel](width, height int, o orientation, fill func(y int, row [][4]T)) *Image {
	const batchRows = 16 // rows transposed together, so that writes are contiguous
	m := New(width, height, Depth(unsafe.Sizeof(T(0))))
	stepX, stepY := 1, -width // strides in the upright image per stored column and row
	if o.transposes() {
		m.Width, m.Height = height, width
		stepX, stepY = -height, 1
	}
	if o == 2 || o == 3 || o == 7 || o == 8 {
		stepX = -stepX
	}
	if o == 3 || o == 4 || o == 6 || o == 7 {
		stepY = -stepY
	}
	origin := max(0, -stepX)*(width-1) + max(0, -stepY)*(height-1)
	texels := Texels[T](m)
	forEachBand(height, func(from, to int) {
		if stepX == 1 {
			for y := from; y < to; y++ {
				fill(y, texels[origin+y*stepY:][:width])
			}
			return
		}
		rows := make([][4]T, batchRows*width)
		for top := from; top < to; top += batchRows {
			count := min(batchRows, to-top)
			for i := range count {
				fill(top+i, rows[i*width:][:width])
			}
			for x := range width {
				for i := range count {
					texels[origin+x*stepX+(top+i)*stepY] = rows[i*width+x]
				}
			}
		}
	})
	return m
}
