package executor

import (
	"errors"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/framegraph"
	"github.com/glcuda/glcuda/pipeline/internal/backend"
)

// updateTables builds and uploads each table whose key has changed.
func (v *view) updateTables() error {
	for i := range v.slots {
		if memory := &v.slots[i]; memory.resource.Role == framegraph.Table {
			if err := v.updateTable(memory, v.current.Slots[i].ID); err != nil {
				return v.wrapStageError(v.current, &v.current.Passes[v.current.Slots[i].Pass], err)
			}
		}
	}
	return nil
}

func (v *view) updateTable(memory *slotMemory, id framegraph.ID) error {
	key, target := v.recorder.Extents[id].Key, v.chain.getBackend(memory.kind)
	if memory.owned && memory.tableKey == key {
		return nil
	}
	var err error
	if memory.resource.IsImage() {
		extent := v.recorder.Extents[id]
		err = v.replaceTable(memory, framegraph.Shape{Width: extent.Width, Height: extent.Height, Format: memory.resource.Format}, v.recorder.AppendTable(nil, id))
	} else if v.tableValues = v.recorder.AppendTable(v.tableValues[:0], id); 4*len(v.tableValues) <= memory.Bytes {
		err = target.UpdateTable(memory.Memory, v.tableValues)
	} else {
		if memory.owned { // a table that grew gets room to grow again
			v.tableValues = append(v.tableValues, make([]float32, len(v.tableValues))...)
		}
		err = v.replaceTable(memory, framegraph.Shape{Bytes: 4 * len(v.tableValues)}, v.tableValues)
	}
	if memory.tableKey = key; err != nil {
		err = errors.Join(err, v.freeSlots([]slotMemory{*memory}))
		memory.Memory, memory.owned = backend.Memory{}, false
	}
	return err
}

// replaceTable moves a table or a static image to new memory.
func (v *view) replaceTable(memory *slotMemory, shape framegraph.Shape, values []float32) error {
	target := v.chain.getBackend(memory.kind)
	freeErr := v.freeSlots([]slotMemory{*memory})
	created, err := target.Allocate(shape)
	if memory.Memory, memory.owned = created, err == nil; memory.owned {
		data, _, _, _ := cudart.Host(values).HostMemory() // as bytes, which suit any format
		err = target.Upload(created, cudart.Host(data))
	}
	return errors.Join(freeErr, err)
}
