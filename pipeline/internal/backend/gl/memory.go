package gl

import (
	"cmp"
	"fmt"
	"unsafe"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/framegraph"
	"github.com/glcuda/glcuda/internal/gl/globject"
	"github.com/glcuda/glcuda/pipeline/internal/backend"
)

// transferBarriers orders a copy, a clear or a transfer after earlier dispatches.
const transferBarriers = gl.TEXTURE_UPDATE_BARRIER_BIT | gl.BUFFER_UPDATE_BARRIER_BIT

// formats has the GL format that equals each format that stages work on.
var formats = func() map[cudart.Format]*globject.Format {
	formats := map[cudart.Format]*globject.Format{}
	for _, f := range globject.Formats {
		if array := gltex.Format(f.Internal).ArrayFormat(); f.ShaderFormat() == f {
			formats[array] = f
		}
	}
	return formats
}()

func describeTexture(memory backend.Memory) globject.Image {
	return globject.Image{
		Name: memory.Name, Target: gl.TEXTURE_2D, Format: formats[memory.Format],
		Width: memory.Width, Height: memory.Height, Depth: 1, Levels: 1, Samples: 1,
	}
}

func wrapOutOfMemory(err error) error { return fmt.Errorf("%w: %w", err, cudart.ErrOutOfMemory) }

// Allocate implements backend.Backend.
func (b *Backend) Allocate(shape framegraph.Shape) (memory backend.Memory, err error) {
	if memory.Shape = shape; !shape.IsImage() {
		var limit int64
		if gl.GetInteger64v(gl.MAX_SHADER_STORAGE_BLOCK_SIZE, &limit); int64(shape.Bytes) > limit {
			return memory, wrapOutOfMemory(fmt.Errorf("a buffer of %d bytes exceeds GL's limit of %d", shape.Bytes, limit))
		}
		const wordBytes = 16 // shaders access whole uvec4 words
		if memory.Name, err = globject.CreateBuffer((shape.Bytes+wordBytes-1)/wordBytes*wordBytes, gl.DYNAMIC_STORAGE_BIT); err != nil {
			err = wrapOutOfMemory(err)
		}
		return memory, err
	}
	texture := describeTexture(memory)
	if err := texture.Check(); err != nil {
		return memory, fmt.Errorf("an image of %d×%d %v: %w: %w", shape.Width, shape.Height, shape.Format, err, cudart.ErrInvalid)
	}
	if texture, err = globject.Create(texture); err != nil {
		return memory, wrapOutOfMemory(err)
	}
	if memory.Name = texture.Name; shape.Format == cudart.RGBA8 {
		memory.SRGBName = texture.CreateView(gl.SRGB8_ALPHA8)
	}
	return memory, nil
}

// Free implements backend.Backend.
func (b *Backend) Free(memory backend.Memory) error {
	if memory.IsImage() {
		b.deleteObjects(gl.DeleteTextures, memory.SRGBName, memory.Name)
	} else {
		b.deleteObjects(gl.DeleteBuffers, memory.Name)
	}
	return nil
}

// Clear implements backend.Backend.
func (b *Backend) Clear(memory backend.Memory) error {
	if gl.MemoryBarrier(transferBarriers); memory.IsImage() {
		gl.ClearTexImage(memory.Name, 0, gl.RED, gl.FLOAT, nil)
	} else {
		gl.ClearNamedBufferData(memory.Name, gl.R32UI, gl.RED_INTEGER, gl.UNSIGNED_INT, nil)
	}
	return nil
}

// UpdateTable implements backend.Backend.
func (b *Backend) UpdateTable(destination backend.Memory, values []float32) error {
	destination.Bytes = 4 * len(values)
	return b.Upload(destination, cudart.Host(values))
}

// Upload implements backend.Backend.
func (b *Backend) Upload(destination backend.Memory, source cudart.Place) error {
	data, pitch, err := b.beginTransfer(source, destination)
	if texture := describeTexture(destination); err == nil && destination.IsImage() {
		texture.WriteHost(data, pitch)
	} else if err == nil {
		gl.NamedBufferSubData(destination.Name, 0, destination.Bytes, unsafe.Pointer(&data[0]))
	}
	return err
}

// Download implements backend.Backend.
func (b *Backend) Download(destination cudart.Place, source backend.Memory) error {
	data, pitch, err := b.beginTransfer(destination, source)
	if texture := describeTexture(source); err == nil && source.IsImage() {
		texture.ReadHost(data, pitch)
	} else if err == nil {
		gl.GetNamedBufferSubData(source.Name, 0, source.Bytes, unsafe.Pointer(&data[0]))
	}
	return err
}

func (b *Backend) beginTransfer(host cudart.Place, memory backend.Memory) (data []byte, pitch int, err error) {
	data, pitch, pinned, _ := host.HostMemory()
	if pinned && b.bridge.Context() != nil { // its other users are ordered by the stream
		err = b.bridge.Stream().Synchronize()
	}
	gl.MemoryBarrier(transferBarriers)
	return data, cmp.Or(pitch, memory.Width*memory.Format.Bytes()), err
}
