package softgpu

import (
	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/cuda/softgpu/machine"
	"github.com/glcuda/glcuda/internal/cuda/softgpu/texture"
)

// A pointer is its allocation's handle, then an offset. Allocations are thus far apart, and are never reused.
func splitPointer(p driver.Pointer) (id uint64, offset int) {
	return uint64(p >> machine.OffsetBits), int(p % (1 << machine.OffsetBits))
}

func (c *context) reserveStorage(bytes int) (*texture.Storage, error) {
	if bytes <= 0 {
		return nil, newError(driver.InvalidValue, "the allocation size (%d bytes) must be positive", bytes)
	}
	if free := c.device.options.Memory - c.usedBytes; uint64(bytes) > free {
		return nil, newError(driver.OutOfMemory, "the allocation size (%d bytes) exceeds the %d free bytes", bytes, free)
	}
	c.usedBytes += uint64(bytes)
	return &texture.Storage{Bytes: allocatePoisoned(bytes)}, nil
}

func allocatePoisoned(bytes int) []byte {
	memory := make([]byte, bytes)
	machine.Poison(memory)
	return memory
}

func (c *context) release(s *texture.Storage) {
	c.usedBytes -= uint64(len(s.Bytes))
	s.Bytes = nil
}

func (c *context) alloc(bytes int) (driver.Pointer, error) {
	s, err := c.reserveStorage(bytes)
	if err != nil {
		return 0, err
	}
	return addObject[driver.Pointer](c, s) << machine.OffsetBits, nil
}

func (c *context) free(p driver.Pointer) {
	if s := c.findAllocation(p); s != nil {
		id, _ := splitPointer(p)
		delete(c.objects, id)
		c.release(s)
	}
}

// findAllocation returns the storage that contains a pointer, or nil.
func (c *context) findAllocation(p driver.Pointer) *texture.Storage {
	id, _ := splitPointer(p)
	s, _ := c.objects[id].(*texture.Storage)
	return s
}

// getBytes returns the memory from a pointer to the end of its allocation, which must hold at least n bytes.
func (c *context) getBytes(p driver.Pointer, n int) ([]byte, error) {
	_, offset := splitPointer(p)
	s := c.findAllocation(p)
	if s == nil || n < 0 || n > len(s.Bytes)-offset {
		return nil, newError(driver.InvalidValue, "%d bytes at %#x are not inside an allocation", n, p)
	}
	return s.Bytes[offset:], nil
}

func (c *context) MemoryInfo() (free, total uint64, err error) {
	total = c.device.options.Memory
	free, err = getWithLock(c, func() (uint64, error) { return total - c.usedBytes, nil })
	return free, total, err
}

func (c *context) Alloc(bytes int) (driver.Pointer, error) {
	return getWithLock(c, func() (driver.Pointer, error) { return c.alloc(bytes) })
}

func (c *context) Free(p driver.Pointer) error {
	return c.withLock(func() error {
		if _, offset := splitPointer(p); offset != 0 || c.findAllocation(p) == nil {
			return newError(driver.InvalidValue, "%#x is not the start of an allocation", p)
		}
		c.free(p)
		return nil
	})
}

func (c *context) AllocPinned(bytes int) ([]byte, error) {
	return getWithLock(c, func() ([]byte, error) {
		switch {
		case bytes <= 0:
			return nil, newError(driver.InvalidValue, "the allocation size (%d bytes) must be positive", bytes)
		case uint64(bytes) > c.device.options.Memory:
			return nil, newError(driver.OutOfMemory, "the allocation size (%d bytes) exceeds the limit of %d", bytes, c.device.options.Memory)
		}
		memory := allocatePoisoned(bytes)
		c.pinned[&memory[0]] = true
		return memory, nil
	})
}

func (c *context) FreePinned(memory []byte) error {
	return c.withLock(func() error {
		if len(memory) == 0 || !c.pinned[&memory[0]] {
			return newError(driver.InvalidValue, "host memory at %p is not pinned", memory)
		}
		delete(c.pinned, &memory[0])
		return nil
	})
}

func (c *context) PinHost(memory []byte) error {
	return c.withLock(func() error {
		if len(memory) == 0 || c.pinned[&memory[0]] {
			return newError(driver.InvalidValue, "host memory at %p (%d bytes) is empty or already pinned", memory, len(memory))
		}
		c.pinned[&memory[0]] = true
		return nil
	})
}

func (c *context) UnpinHost(memory []byte) error { return c.FreePinned(memory) }

func (c *context) Fill(p driver.Pointer, value byte, bytes int, s driver.Stream) error {
	return c.runOnStream(s, func() error {
		memory, err := c.getBytes(p, bytes)
		if err != nil {
			return err
		}
		for i := range memory[:bytes] {
			memory[i] = value
		}
		return nil
	})
}

// region is the source or destination of a copy, starting at its origin.
type region struct {
	bytes             []byte
	pitch, sliceBytes int
}

func (c *context) resolveRegion(end driver.CopyEnd, size driver.Copy) (r region, err error) {
	rows := end.Rows
	r.bytes, r.pitch = end.Host, end.Pitch
	switch end.Kind {
	case driver.DeviceMemory:
		r.bytes, err = c.getBytes(end.Pointer, 0)
	case driver.ArrayMemory:
		var m *texture.Image
		if m, err = findObject[*texture.Image](c, end.Array); err != nil {
			break
		}
		r.bytes, r.pitch, rows = m.Storage.Bytes, m.Pitch, m.Rows()
		if (end.XBytes|size.WidthBytes)%m.TexelBytes() != 0 {
			err = newError(driver.InvalidValue, "XBytes (%d) and WidthBytes (%d) must be multiples of the texel size (%d)", end.XBytes, size.WidthBytes, m.TexelBytes())
		}
	case driver.Pageable, driver.Pinned:
	}
	if err != nil {
		return r, err
	}
	right, top, back := end.XBytes+size.WidthBytes, end.Y+size.Height, end.Z+size.Depth
	usesPitch, usesRows := top > 1 || back > 1 || end.Kind == driver.ArrayMemory, back > 1 || end.Kind == driver.ArrayMemory
	// In floating point, so that very large sizes cannot overflow.
	last := (float64(back-1)*float64(rows)+float64(top-1))*float64(r.pitch) + float64(right)
	if min(end.XBytes, end.Y, end.Z, right, top, back) < 0 || usesPitch && right > r.pitch || usesRows && top > rows || last > float64(len(r.bytes)) {
		return r, newError(driver.InvalidValue, "a copy of %d bytes by %d by %d at (%d,%d,%d) does not fit %d bytes with a pitch of %d",
			size.WidthBytes, size.Height, size.Depth, end.XBytes, end.Y, end.Z, len(r.bytes), r.pitch)
	}
	r.sliceBytes = r.pitch * rows
	r.bytes = r.bytes[end.Z*r.sliceBytes+end.Y*r.pitch+end.XBytes:]
	return r, nil
}

func (c *context) Copy(request driver.Copy, s driver.Stream) error {
	return c.runOnStream(s, func() error {
		if request.WidthBytes < 0 || request.Height < 1 || request.Depth < 1 {
			return newError(driver.InvalidValue, "WidthBytes (%d) must not be negative, and Height (%d) and Depth (%d) must be positive", request.WidthBytes, request.Height, request.Depth)
		}
		from, err := c.resolveRegion(request.Src, request)
		if err != nil {
			return err
		}
		to, err := c.resolveRegion(request.Dst, request)
		if err != nil {
			return err
		}
		for z := range request.Depth {
			for y := range request.Height {
				copy(to.bytes[z*to.sliceBytes+y*to.pitch:][:request.WidthBytes], from.bytes[z*from.sliceBytes+y*from.pitch:])
			}
		}
		return nil
	})
}
