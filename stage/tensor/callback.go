package tensor

import (
	"fmt"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/freelist"
	"github.com/glcuda/glcuda/kernels"
	"github.com/glcuda/glcuda/stage"
)

// Callback calls Process once for each batch, with the device memory of tensors. The batch runs on CUDA.
// Process runs with its thread locked and the CUDA context current. It is not called if there are no items.
type Callback struct {
	stage.Base
	// Inputs are the tensors that Process reads, and Outputs those that it fills: at most 8 in all.
	// An output has as many items as the first input, or without inputs one for each frame.
	Inputs, Outputs []*Tensor
	Process         func(call *Call) error
}

// Call is the argument of [Callback.Process]. It is valid until that returns.
type Call struct {
	// Stream receives the work. Other streams must be joined to it before Process returns.
	Stream          cudart.Stream
	Inputs, Outputs []View
}

// View is a tensor in device memory.
type View struct {
	// Buffer holds exactly the items. Its Pointer is the CUdeviceptr.
	Buffer cudart.Buffer
	Type   Type
	// Shape is the number of items, followed by Tensor.Shape.
	Shape []int
}

// Declare implements [stage.Stage].
func (c *Callback) Declare(g *stage.Graph) { declareStage(g, c) }

func (c *Callback) declare(g *stage.Graph) error {
	if c.Process == nil {
		return invalidf("Callback.Process is nil")
	}
	if count := len(c.Inputs) + len(c.Outputs); count > kernels.MaxInputs {
		return invalidf("the number of Inputs and Outputs (%d) exceeds the limit of %d", count, kernels.MaxInputs)
	}
	var storage [kernels.MaxInputs]stage.Resource
	buffers, outputItemCount := storage[:len(c.Inputs)+len(c.Outputs)], g.BatchSize()
	for i, t := range c.Inputs {
		itemCount, err := 0, t.validate()
		if err == nil {
			buffers[i], itemCount, err = t.declareRead(g)
		}
		if err != nil {
			return fmt.Errorf("Callback.Inputs[%d]: %w", i, err)
		}
		if i == 0 {
			outputItemCount = itemCount
		}
	}
	outputs := buffers[len(c.Inputs):]
	for i, t := range c.Outputs {
		err := t.validate()
		if err == nil {
			outputs[i], err = t.declare(g, outputItemCount)
		}
		if err != nil {
			return fmt.Errorf("Callback.Outputs[%d]: %w", i, err)
		}
	}
	g.CallBatch((*callbackRunner)(c), stage.Pass{Reads: buffers})
	for i, t := range c.Outputs {
		t.finishWrite(g, outputs[i])
	}
	return nil
}

type callbackRunner Callback

// callStorage is pooled, since several pipelines may run one Callback at once.
type callStorage struct {
	call  Call
	views [kernels.MaxInputs]View
}

var freeStorage = make(freelist.List[callStorage], 64)

func (c *callbackRunner) Run(call *stage.Call) error {
	if len(call.Reads) > 0 && call.Reads[0].Buffer.Size() == 0 {
		return nil
	}
	storage := freeStorage.Get()
	defer freeStorage.Put(storage)
	views := storage.views[:0]
	for _, tensors := range [...][]*Tensor{c.Inputs, c.Outputs} {
		for _, t := range tensors {
			buffer, shape := call.Reads[len(views)].Buffer, storage.views[len(views)].Shape[:0]
			views = append(views, View{buffer, t.Type, append(append(shape, buffer.Size()/t.ItemBytes()), t.Shape...)})
		}
	}
	storage.call = Call{call.Stream, views[:len(c.Inputs):len(c.Inputs)], views[len(c.Inputs):]}
	return c.Process(&storage.call)
}

// HostCallback calls Process once for each batch, for a network that runs on the CPU. By then earlier stages have filled
// the tensors whose Memory is the host's, and later stages read what Process leaves in such tensors.
// It works on either backend, and waits for the GPU. Process must make no GL call.
type HostCallback struct {
	stage.Base
	Process func() error
}

// Declare implements [stage.Stage].
func (c *HostCallback) Declare(g *stage.Graph) { declareStage(g, c) }

func (c *HostCallback) declare(g *stage.Graph) error {
	if c.Process == nil {
		return invalidf("HostCallback.Process is nil")
	}
	g.CallHost((*hostRunner)(c))
	return nil
}

type hostRunner HostCallback

func (c *hostRunner) Run(*stage.Call) error { return c.Process() }

// Discard ends a chain whose only results are tensors, so that Run writes and returns no image.
type Discard struct{ stage.Base }

// Declare implements [stage.Stage].
func (d *Discard) Declare(g *stage.Graph) {
	if !g.Redirect(d) {
		g.DiscardColor()
	}
}
