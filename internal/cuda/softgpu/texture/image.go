// Package texture holds arrays, and samples them as NVIDIA's texture units do.
//
// Any number of goroutines may read its types at once.
package texture

import "github.com/glcuda/glcuda/internal/cuda/driver"

// Storage is one allocation. Bytes is nil once it is freed, for every view that shares it.
type Storage struct {
	Bytes []byte
}

// Image is an array, one level of a mipmapped array, or linear memory interpreted as texels.
type Image struct {
	Desc    driver.ArrayDesc
	Storage *Storage
	Offset  int // of the first texel
	Pitch   int // bytes from one row to the next
}

// TexelBytes is the size of one texel.
func (m *Image) TexelBytes() int { return m.Desc.Element.Bytes() * m.Desc.Channels }

// RowBytes is the size of one row, without padding.
func (m *Image) RowBytes() int { return m.Desc.Width * m.TexelBytes() }

// Rows is the height, which is 1 for a 1D image.
func (m *Image) Rows() int { return max(m.Desc.Height, 1) }

// Slices is the depth, or the number of layers and faces. It is at least 1.
func (m *Image) Slices() int { return max(m.Desc.Depth, 1) }

// Freed reports whether the memory was freed.
func (m *Image) Freed() bool { return m.Storage.Bytes == nil }
