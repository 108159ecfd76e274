package executor

import (
	"errors"

	"github.com/glcuda/glcuda/internal/compiler/link"
	"github.com/glcuda/glcuda/internal/framegraph"
	"github.com/glcuda/glcuda/pipeline/internal/backend"
	"github.com/glcuda/glcuda/stage"
)

// dispatch queues passes until the frame is done, or its next pass is a GL stage or a batch pass.
func (v *view) dispatch() (err error) {
	if v.after != nil {
		if err := v.chain.backends.CUDA.Stream().Wait(v.after); err != nil {
			return err
		}
	}
	if v.finished != nil {
		// Even after a failure, the queued passes may read the producer's memory.
		defer func() { err = errors.Join(err, v.finished.Record(v.chain.backends.CUDA.Stream())) }()
	}
	if v.nextPass == 0 {
		if err := v.beginHistory(); err != nil {
			return err
		}
	}
	passes, settings := v.current.Passes, &v.chain.Settings
	for v.nextPass < len(passes) {
		first, end := v.nextPass, v.nextPass+1
		if passes[first].Kind == framegraph.GLPass || v.current.IsBatched(first) {
			return nil
		}
		// Consecutive kernels are dispatched together, unless each must be timed or waited for, or the plan is too short-lived for a graph.
		for !settings.Timed && !settings.Debug && !v.current.isGeneric && end < len(passes) && passes[first].Kind == framegraph.Kernel && passes[end].Kind == framegraph.Kernel && !v.current.IsBatched(end) {
			end++
		}
		if err := v.dispatchPasses(first, end); err != nil {
			return err
		}
		v.nextPass = end
	}
	v.endHistory()
	v.done = true
	return nil
}

func (v *view) dispatchPasses(first, end int) error {
	chain, plan := v.chain, v.current
	pass, target := &plan.Passes[first], chain.getBackend(plan.kind)
	err := chain.timer.beginPass(target)
	switch {
	case err != nil:
	case plan.IsBatched(first):
		err = v.runBatchPass(pass)
	case pass.Kind == framegraph.Kernel:
		err = v.launchKernels(first, end)
	case pass.Kind == framegraph.Copy:
		err = target.Copy(v.getMemory(pass.IDs[pass.Outputs[0].Resource]), v.getMemory(pass.IDs[pass.Inputs[0].Resource]))
	case pass.Kind == framegraph.Upload:
		err = target.Upload(v.getMemory(pass.IDs[pass.Outputs[0].Resource]), v.recorder.Transfers[v.recorder.Values[pass.Node].Operand])
	case pass.Kind == framegraph.Download:
		destination, source := v.recorder.Transfers[v.recorder.Values[pass.Node].Operand], v.getMemory(pass.IDs[pass.Inputs[0].Resource])
		if plan.kind == backend.CUDA && end < len(plan.Passes) && plan.Passes[end].Kind == framegraph.Download && !plan.IsBatched(end) {
			err = chain.backends.CUDA.QueueDownload(destination, source)
		} else {
			err = target.Download(destination, source)
		}
	case pass.Kind == framegraph.ReadBack:
		err = v.startReadback(pass)
	default:
		err = v.runCallback(pass)
	}
	if err == nil {
		err = chain.timer.endPass(timedPass{plan.Plan, pass, v.stages})
	}
	if err == nil && chain.Settings.Debug {
		err = target.Synchronize()
	}
	if end > first+1 {
		return err
	}
	return v.wrapStageError(plan, pass, err)
}

func (v *view) getSlot(pass *framegraph.Pass, port link.Port) *slotMemory {
	return &v.slots[v.current.SlotAt(pass, port)]
}

// getMemory returns a resource's slot, with the resource's size.
func (v *view) getMemory(id framegraph.ID) backend.Memory {
	memory, extent := v.slots[v.current.SlotOf[id]].Memory, &v.recorder.Extents[id]
	memory.Width, memory.Height = extent.Width, extent.Height
	return memory
}

func (v *view) launchKernels(first, end int) error {
	for i := first; i < end; i++ {
		v.updateLaunch(i)
	}
	launches := v.current.launches[first:end]
	err := v.current.executable.Dispatch(first, launches)
	for i := 0; err != nil && i < len(launches); i++ {
		clear(launches[i].Memory) // its handles may be stale
	}
	return err
}

// updateLaunch gives a kernel pass this frame's values and memory.
func (v *view) updateLaunch(index int) {
	plan, recording := v.current, &v.recorder.Recording
	pass, launch := &plan.Passes[index], &plan.launches[index]
	launch.Time, launch.Seed, launch.Overlap = float32(recording.Time), recording.Seed, plan.overlap && recording.Index > 0
	for i, node := range plan.valueNodes[index] {
		if node >= 0 {
			launch.Values[i] = recording.Args[recording.Values[node].ArgsStart:recording.Values[node].ArgsEnd]
		}
	}
	launch.MemoryUnchanged = len(pass.IDs) > 0
	for i, id := range pass.IDs {
		if memory := v.getMemory(id); launch.Memory[i] != memory {
			launch.Memory[i], launch.MemoryUnchanged = memory, false
		}
	}
	launch.Width, launch.Height = v.getCoverage(pass)
}

// runCallback runs a stage's Go code on memory that is valid only until it returns.
func (v *view) runCallback(pass *framegraph.Pass) error {
	cuda := v.chain.backends.CUDA
	borrow := func(borrowed []stage.Memory, ports []link.Port) []stage.Memory {
		for _, port := range ports {
			slot := v.getSlot(pass, port)
			memory := stage.Memory{Array: slot.Array, Buffer: slot.Buffer}
			if slot.resource.Role != framegraph.Input {
				memory = stage.Memory{Array: slot.Array.Borrow(), Buffer: slot.Buffer.Borrow()}
			}
			borrowed = append(borrowed, memory)
		}
		return borrowed
	}
	v.call = stage.Call{Stream: cuda.Stream(), Reads: borrow(v.call.Reads[:0], pass.Inputs), Writes: borrow(v.call.Writes[:0], pass.Outputs)}
	defer func() {
		for _, id := range pass.IDs {
			if slot := &v.slots[v.current.SlotOf[id]]; slot.resource.Role != framegraph.Input {
				slot.Array.Revoke()
				slot.Buffer.Revoke()
			}
		}
	}()
	return cuda.Context().Do(func() error { return v.recorder.Runners[v.recorder.Values[pass.Node].Operand].Run(&v.call) })
}
