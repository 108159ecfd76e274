package softgpu

import (
	"fmt"
	"math/bits"

	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/cuda/softgpu/texture"
)

// The largest arrays, as on a GPU of compute capability 6.0.
const (
	maxWidth  = 1 << 17
	maxHeight = 1 << 16
	maxDepth  = 1 << 14
)

const layeredOrCube = driver.ArrayLayered | driver.ArrayCubemap

type mipmapped []driver.Array

func isValidFormat(e driver.Element, channels int) bool {
	return e.Bytes() > 0 && (channels == 1 || channels == 2 || channels == 4)
}

func checkArray(d driver.ArrayDesc) error {
	layered, cube := d.Flags&driver.ArrayLayered != 0, d.Flags&driver.ArrayCubemap != 0
	reason := ""
	switch {
	case !isValidFormat(d.Element, d.Channels):
		reason = "Element must be valid and Channels must be 1, 2 or 4"
	case d.Width < 1 || d.Height < 0 || d.Depth < 0 || d.Width > maxWidth || d.Height > maxHeight || d.Depth > maxDepth:
		reason = fmt.Sprintf("Width must be 1 to %d, Height 0 to %d and Depth 0 to %d", maxWidth, maxHeight, maxDepth)
	case layered && d.Depth == 0 || !layered && d.Height == 0 && d.Depth > 0:
		reason = "a layered array requires Depth > 0, and a 3D array requires Height > 0"
	case cube && (d.Width != d.Height || d.Depth%6 != 0 || !layered && d.Depth != 6):
		reason = "a cube map requires Width = Height and a Depth of 6, or a multiple of 6 if layered"
	case d.Flags&driver.ArrayGather != 0 && (d.Height == 0 || d.Depth > 0):
		reason = "ArrayGather requires a 2D array"
	default:
		return nil
	}
	return newError(driver.InvalidValue, "array %+v: %s", d, reason)
}

func (c *context) createArray(desc driver.ArrayDesc) (a driver.Array, err error) {
	if err := checkArray(desc); err != nil {
		return 0, err
	}
	m := &texture.Image{Desc: desc}
	m.Pitch = m.RowBytes()
	if m.Storage, err = c.reserveStorage(m.Pitch * m.Rows() * m.Slices()); err != nil {
		return 0, err
	}
	return addObject[driver.Array](c, m), nil
}

func (c *context) CreateArray(desc driver.ArrayDesc) (driver.Array, error) {
	return getWithLock(c, func() (driver.Array, error) { return c.createArray(desc) })
}

func (c *context) DestroyArray(a driver.Array) error {
	return destroyObject(c, a, func(m *texture.Image) { c.release(m.Storage) })
}

func (c *context) DescribeArray(a driver.Array) (desc driver.ArrayDesc, err error) {
	err = withObject(c, a, func(m *texture.Image) error {
		desc = m.Desc
		return nil
	})
	return desc, err
}

// CreateMipmappedArray clamps the number of levels to those that the size allows, as the driver does.
func (c *context) CreateMipmappedArray(desc driver.ArrayDesc, count int) (driver.MipmappedArray, error) {
	halvedDimensions := []*int{&desc.Width, &desc.Height, &desc.Depth}
	if desc.Flags&layeredOrCube != 0 {
		halvedDimensions = halvedDimensions[:2]
	}
	maxLevelCount := 1
	for _, size := range halvedDimensions {
		maxLevelCount = max(maxLevelCount, bits.Len(uint(*size)))
	}
	return getWithLock(c, func() (driver.MipmappedArray, error) {
		var levels mipmapped
		for range min(max(count, 1), maxLevelCount) {
			a, err := c.createArray(desc)
			if err != nil {
				c.releaseLevels(levels)
				return 0, err
			}
			levels = append(levels, a)
			for _, size := range halvedDimensions {
				*size = max(*size/2, min(*size, 1))
			}
		}
		return addObject[driver.MipmappedArray](c, levels), nil
	})
}

func (c *context) releaseLevels(levels mipmapped) {
	for _, a := range levels {
		if m, err := findObject[*texture.Image](c, a); err == nil {
			c.release(m.Storage)
			delete(c.objects, uint64(a))
		}
	}
}

func (c *context) DestroyMipmappedArray(m driver.MipmappedArray) error {
	return destroyObject(c, m, c.releaseLevels)
}

func (c *context) MipmapLevel(m driver.MipmappedArray, level int) (a driver.Array, err error) {
	err = withObject(c, m, func(levels mipmapped) error {
		if level < 0 || level >= len(levels) {
			return newError(driver.InvalidValue, "level %d is out of range: the array has %d levels", level, len(levels))
		}
		a = levels[level]
		return nil
	})
	return a, err
}
