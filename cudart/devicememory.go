package cudart

import "github.com/glcuda/glcuda/internal/cuda/driver"

// DeviceMemory is [Place.HostMemory] for a buffer. The result lasts as long as that buffer, and needs no Close.
func (p Place) DeviceMemory() (memory Buffer, pitch int, ok bool) {
	if p.kind != driver.DeviceMemory {
		return Buffer{}, 0, false
	}
	return Buffer{lease: p.lease, pointer: p.pointer, size: p.bytes}, p.pitch, true
}

// IsZero reports whether p is the zero Place, which refers to no memory.
func (p Place) IsZero() bool { return p.kind == 0 }
