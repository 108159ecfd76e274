package executor

import (
	"errors"
	"fmt"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/framegraph"
	"github.com/glcuda/glcuda/pipeline/internal/backend"
	"github.com/glcuda/glcuda/pipeline/internal/backend/cuda"
)

// MaxBatch is the maximum number of frames in a batch.
const MaxBatch = 256

// CheckBatch validates the arguments of a RunBatch.
func CheckBatch[Output any](frameCount int, outputs []Output) error {
	switch {
	case outputs != nil && len(outputs) != frameCount:
		return fmt.Errorf("len(outputs) (%d) must equal len(frames) (%d): %w", len(outputs), frameCount, cudart.ErrInvalid)
	case frameCount > MaxBatch:
		return fmt.Errorf("len(frames) (%d) exceeds the limit of %d: %w", frameCount, MaxBatch, cudart.ErrInvalid)
	}
	return nil
}

// getBatchNode returns the node of the batch pass at which the frame waits, or nil.
func (v *view) getBatchNode() *framegraph.Node {
	if v.done || !v.current.IsBatched(v.nextPass) {
		return nil
	}
	return &v.current.Nodes[v.current.Passes[v.nextPass].Node]
}

// dispatchBatchPass runs the batch pass at which the frames wait. It returns false if they wait at none.
func (c *Chain) dispatchBatchPass(batch []*view) (ran bool, err error) {
	first := batch[0]
	node := first.getBatchNode()
	for i, v := range batch {
		if other := v.getBatchNode(); (other == nil) != (node == nil) || node != nil && (other.Stage != node.Stage || other.Kind != node.Kind) {
			return false, fmt.Errorf("frames 0 and %d do not declare the same sequence of batch passes: %w", i, cudart.ErrInvalid)
		}
	}
	if node == nil {
		return false, nil
	}
	err = first.dispatchPasses(first.nextPass, first.nextPass+1)
	for _, v := range batch {
		if v.nextPass++; v.finished != nil { // the pass may read any frame's memory
			err = errors.Join(err, v.finished.Record(c.backends.CUDA.Stream()))
		}
	}
	return true, err
}

// runBatchPass runs the pass at which every frame waits. v is the batch's first frame.
func (v *view) runBatchPass(pass *framegraph.Pass) error {
	target, operand := v.chain.getBackend(v.current.kind), v.recorder.Values[pass.Node].Operand
	switch {
	case pass.Kind == framegraph.Kernel:
		return v.chain.launchBatch(v.chain.views[:v.recorder.BatchSize])
	case pass.Kind != framegraph.Call && v.getMemory(pass.IDs[0]).Bytes == 0:
		return nil
	case pass.Kind == framegraph.Upload:
		return target.Upload(v.getMemory(pass.IDs[0]), v.recorder.Transfers[operand])
	case pass.Kind == framegraph.Download:
		return target.Download(v.recorder.Transfers[operand], v.getMemory(pass.IDs[0]))
	case !v.current.Nodes[pass.Node].OnHost:
		return v.runCallback(pass)
	}
	if v.current.kind == backend.CUDA { // transfers of pinned memory may be pending
		if err := target.Synchronize(); err != nil {
			return err
		}
	}
	return v.recorder.Runners[operand].Run(nil)
}

func (c *Chain) launchBatch(batch []*view) error {
	if c.kind == backend.GL { // a shader cannot select its textures by frame
		for _, v := range batch {
			if err := v.launchKernels(v.nextPass, v.nextPass+1); err != nil {
				return err
			}
		}
		return nil
	}
	c.batchLaunches = c.batchLaunches[:0]
	for _, v := range batch {
		v.updateLaunch(v.nextPass)
		c.batchLaunches = append(c.batchLaunches, cuda.BatchLaunch{Executable: v.current.executable, Pass: v.nextPass, Launch: &v.current.launches[v.nextPass]})
	}
	err := c.backends.CUDA.DispatchBatch(c.batchLaunches, !c.prepared)
	for i := 0; err != nil && i < len(batch); i++ {
		clear(c.batchLaunches[i].Launch.Memory) // its handles may be stale
	}
	return err
}
