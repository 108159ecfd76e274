package cuda

import (
	"encoding/binary"
	"errors"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/compiler/builtin"
	"github.com/glcuda/glcuda/internal/compiler/link"
	"github.com/glcuda/glcuda/internal/framegraph"
	"github.com/glcuda/glcuda/pipeline/internal/backend"
)

// scratchBytes is the size of Backend.zeros and Backend.staging. It holds a row of the widest image.
const scratchBytes = 2 << 20

// Allocate implements backend.Backend.
func (b *Backend) Allocate(shape framegraph.Shape) (memory backend.Memory, err error) {
	if memory.Shape = shape; shape.IsImage() {
		memory.Array, err = b.context.NewArray(cudart.Layout{Width: shape.Width, Height: shape.Height, Format: shape.Format})
	} else {
		memory.Buffer, err = b.context.Alloc(shape.Bytes)
	}
	return memory, err
}

// Free implements backend.Backend.
func (b *Backend) Free(memory backend.Memory) error {
	return errors.Join(memory.Array.Close(), memory.Buffer.Close())
}

// Clear implements backend.Backend.
func (b *Backend) Clear(memory backend.Memory) (err error) {
	if !memory.IsImage() {
		return memory.Buffer.Fill(b.stream, 0)
	}
	// The driver cannot fill an array, so this copies bands of zeros.
	if b.zeros.Size() == 0 {
		if b.zeros, err = b.context.Alloc(scratchBytes); err != nil {
			return err
		}
	}
	err = b.zeros.Fill(b.stream, 0)
	rowCount := scratchBytes / (memory.Width * memory.Format.Bytes())
	for y := 0; err == nil && y < memory.Height; y += rowCount {
		err = cudart.Copy(b.stream, memory.Array.Place().At(0, y, 0), b.zeros.Place(), cudart.Dim{X: memory.Width, Y: min(rowCount, memory.Height-y)})
	}
	return err
}

// UpdateTable implements backend.Backend. It waits for the GPU only when its ring of pinned memory wraps around.
func (b *Backend) UpdateTable(destination backend.Memory, values []float32) (err error) {
	data, _, _, _ := cudart.Host(values).HostMemory()
	size := cudart.Dim{X: len(data)}
	if len(data) > scratchBytes {
		return cudart.Copy(b.stream, destination.Buffer.Place(), cudart.Host(data), size)
	}
	if b.staging == nil {
		b.staging, err = b.context.AllocPinned(scratchBytes)
	} else if b.stagingOffset+len(data) > scratchBytes {
		b.stagingOffset, err = 0, b.stream.Synchronize()
	}
	if err != nil {
		return err
	}
	copy(b.staging.Bytes()[b.stagingOffset:], data)
	b.stagingOffset += len(data)
	return cudart.Copy(b.stream, destination.Buffer.Place(), b.staging.Place().Skip(b.stagingOffset-len(data)), size)
}

// copier is the copy_bits kernel for one format, which is four times as fast as the driver's array copy.
type copier struct {
	*program
	packed cudart.Launch
	args   [4]byte // a builtin.CopyArgs
	values [1][]byte
	memory [2]backend.Memory
}

// PrepareCopy implements backend.Backend.
func (b *Backend) PrepareCopy(format cudart.Format) error {
	if b.copiers[format] != nil {
		return nil
	}
	compiled := b.Compile(&link.Pass{
		Kernel: builtin.CopyBits.Function().Linkable(), Inputs: []link.Port{{Resource: 0}}, Outputs: []link.Port{{Resource: 1}},
		Resources: []link.Resource{{Format: format}, {Format: format}},
	}, false)
	if err := compiled.Wait(); err != nil {
		return errors.Join(err, b.DeleteProgram(compiled))
	}
	b.copiers[format] = &copier{program: compiled.(*program)}
	return nil
}

// Copy implements backend.Backend.
func (b *Backend) Copy(destination, source backend.Memory) error {
	if !source.Array.HasSurface() {
		return cudart.Copy(b.stream, destination.Array.Place(), source.Array.Place(), cudart.Dim{X: source.Width, Y: source.Height})
	}
	if err := b.PrepareCopy(source.Format); err != nil {
		return err
	}
	c := b.copiers[source.Format]
	rowBytes := source.Width * source.Format.Bytes()
	c.values[0], c.memory = binary.LittleEndian.AppendUint32(c.args[:0], uint32(rowBytes)), [2]backend.Memory{source, destination}
	if err := c.pack(&c.packed, &backend.Launch{Values: c.values[:], Memory: c.memory[:], Width: rowBytes, Height: source.Height}); err != nil {
		return err
	}
	return c.function.LaunchPacked(b.stream, c.packed.Grid, c.packed.Args)
}
