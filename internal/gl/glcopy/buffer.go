package glcopy

import (
	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/internal/cuda/driver"
)

type buffer struct {
	name    uint32
	size    int
	pointer driver.Pointer
}

func (b *buffer) open() ([]int, error) { return []int{b.size}, nil }

func (b *buffer) deleteGL() {}

func (b *buffer) allocate(r *resource) (err error) {
	if b.pointer == 0 {
		b.pointer, err = r.device.Alloc(b.size)
	}
	return err
}

func (b *buffer) free(r *resource) error {
	return releaseHandle(&b.pointer, b.pointer != 0, r.device.Free)
}

func (b *buffer) read(r *resource) {
	gl.CopyNamedBufferSubData(b.name, r.parts[0].pixels.Name, 0, 0, b.size)
}

func (b *buffer) write(r *resource) {
	gl.CopyNamedBufferSubData(r.parts[0].pixels.Name, b.name, 0, 0, b.size)
}

func (b *buffer) transfer(r *resource, copyDirection direction, stream driver.Stream) error {
	end := driver.CopyEnd{Kind: driver.DeviceMemory, Pointer: b.pointer, Pitch: b.size, Rows: 1}
	return r.copy(copyDirection, r.parts[0].pinned, end, b.size, 1, 1, stream)
}
