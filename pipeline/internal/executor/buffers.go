package executor

import (
	"errors"
	"fmt"
	"slices"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/framegraph"
	"github.com/glcuda/glcuda/pipeline/internal/backend"
)

// batchBuffer is the memory of a BatchBuffer resource, which every frame that declares it shares.
type batchBuffer struct {
	backend.Memory // with the storage's size
	resource       framegraph.Resource
	kind           backend.Kind
	idleRuns       int
	// usedBytes is the size that the current run declared, and values what the host last filled it with.
	usedBytes int
	values    []float32
}

// bindBuffer gives an external slot its memory. That of a GL buffer follows in resolveImages.
func (f *boundFrame[I]) bindBuffer(index int) (err error) {
	slot, memory := &f.current.Slots[index], &f.slots[index].Memory
	desc := f.recorder.GetBuffer(slot.ID)
	switch slot.Role {
	case framegraph.GLBuffer:
		err = f.driver.images.AddBuffer(desc.GL, desc.Bytes)
	case framegraph.DeviceBuffer:
		if *memory = (backend.Memory{Bytes: desc.Bytes, Buffer: desc.Device}); desc.Device.Context() != f.chain.backends.CUDA.Context() {
			err = fmt.Errorf("the device memory of %q belongs to another context: %w", slot.Name, cudart.ErrInvalid)
		}
	default:
		*memory, err = f.chain.acquireBatchBuffer(slot.Resource, desc.Bytes, f.recorder.Floats[desc.FloatsStart:desc.FloatsEnd])
	}
	return f.wrapStageError(f.current, &f.current.Passes[slot.Pass], err)
}

// acquireBatchBuffer returns exactly size bytes of a resource's memory, which starts with values.
func (c *Chain) acquireBatchBuffer(resource framegraph.Resource, size int, values []float32) (memory backend.Memory, err error) {
	index := slices.IndexFunc(c.batchBuffers, func(b *batchBuffer) bool { return b.kind == c.kind && b.resource == resource })
	if index < 0 {
		index, c.batchBuffers = len(c.batchBuffers), append(c.batchBuffers, &batchBuffer{resource: resource, kind: c.kind, idleRuns: 1})
	}
	buffer, target := c.batchBuffers[index], c.getBackend(c.kind)
	if buffer.idleRuns == 0 && buffer.usedBytes != size {
		return memory, fmt.Errorf("two frames declare %q with different sizes (%d and %d bytes): %w", resource.Name, buffer.usedBytes, size, cudart.ErrInvalid)
	}
	buffer.idleRuns, buffer.usedBytes = 0, size
	if buffer.Bytes < max(size, 1) {
		grown, err := target.Allocate(framegraph.Shape{Bytes: max(size, buffer.Bytes+buffer.Bytes/2, 1)})
		if err != nil {
			return memory, err
		}
		previous := buffer.Memory
		if buffer.Memory, buffer.values = grown, buffer.values[:0]; previous.Bytes > 0 {
			if err := target.Free(previous); err != nil {
				return memory, err
			}
		}
	}
	memory = buffer.Memory
	if memory.Bytes = size; c.kind == backend.CUDA {
		memory.Buffer, err = memory.Buffer.Slice(0, size)
	}
	if err == nil && len(values) > 0 && !slices.Equal(values, buffer.values) {
		buffer.values = buffer.values[:0]
		if err = target.UpdateTable(memory, values); err == nil {
			buffer.values = append(buffer.values, values...)
		}
	}
	return memory, err
}

// releaseBatchBuffers starts a run, and frees the buffers that the last maxIdle runs did not use.
func (c *Chain) releaseBatchBuffers(maxIdle int) (err error) {
	c.batchBuffers = slices.DeleteFunc(c.batchBuffers, func(b *batchBuffer) bool {
		if b.idleRuns++; b.idleRuns > maxIdle && b.Bytes > 0 {
			err = errors.Join(err, c.getBackend(b.kind).Free(b.Memory))
		}
		return b.idleRuns > maxIdle
	})
	return err
}
