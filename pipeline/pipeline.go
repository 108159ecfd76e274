// Package pipeline runs a chain of stages on GL textures.
//
// Per-pixel stages are fused into the neighboring kernels. The kernels run as GL compute shaders, with no map, or
// on CUDA, under one map whatever the number of stages and textures; see [Backend]. Once a chain's structure has
// been seen, a frame compiles and allocates nothing.
package pipeline

import (
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/pipeline/internal/backend/gl"
	"github.com/glcuda/glcuda/pipeline/internal/executor"
	"github.com/glcuda/glcuda/stage"
)

// MaxBatch is the maximum number of frames in a batch.
const MaxBatch = executor.MaxBatch

// Pipeline runs one chain. It belongs to its bridge's thread.
// SetStages, Reset, Explain, Timings and the switches are those of [engine.Controls].
type Pipeline struct {
	*engine.Controls
	bridge *gltex.Bridge
	driver *executor.Driver[*gltex.Texture]
}

// New validates a chain, and creates a pipeline for it. The bridge must outlive the pipeline.
func New(bridge *gltex.Bridge, stages ...stage.Stage) (*Pipeline, error) {
	if err := bridge.Check(); err != nil {
		return nil, err
	}
	textures := gl.NewTextures(bridge)
	backends, err := newBackends(bridge, textures)
	if err != nil {
		return nil, err
	}
	driver, err := executor.New(backends, textures, drawGLStage, stages)
	if err != nil {
		return nil, err
	}
	return &Pipeline{engine.NewControls(driver.Chain), bridge, driver}, nil
}

func (p *Pipeline) getChain() *executor.Chain {
	if p == nil || p.driver == nil {
		return nil
	}
	return p.driver.Chain
}

// Run queues one frame, and does not wait for the GPU unless it runs on CUDA by the copied route. It never modifies its inputs.
//
// The result is ready for GL to draw. It is Frame.Output, or else the pipeline's own texture,
// which is valid until the next Run. It is nil if the last stage is a sink.
func (p *Pipeline) Run(frame Frame) (*gltex.Texture, error) {
	var outputs [1]*gltex.Texture
	err := p.RunBatch([]Frame{frame}, outputs[:])
	return outputs[0], err
}

// RunBatch is Run for several frames or views, which on CUDA share one map. Each index has its own size, history and
// output, which are released after eight consecutive runs without that index. The results go to outputs, which is nil
// or as long as frames.
func (p *Pipeline) RunBatch(frames []Frame, outputs []*gltex.Texture) error {
	clear(outputs)
	if err := p.getChain().Lock(); err != nil {
		return err
	}
	defer p.driver.Unlock()
	if err := executor.CheckBatch(len(frames), outputs); err != nil || len(frames) == 0 {
		return err
	}
	for i := range frames {
		if err := frames[i].convert(p.driver.Frame(i)); err != nil {
			return err
		}
	}
	if err := p.driver.Run(p.bridge.Stream(), len(frames)); err != nil {
		return err
	}
	for i := range outputs {
		outputs[i], _ = p.driver.Result(i)
	}
	return nil
}

// Prepare compiles ahead of time, as on a loading screen, for frames with the formats of this one. It runs no frame.
//
// From then on, switching a stage on or off or changing a numeric parameter never waits for a compilation: a new
// structure runs on generic kernels, a pass for each function. On CUDA its fused kernels compile in the background.
// GL drivers cannot do that, so there Prepare fuses the chain as it is and with any one stage switched, and another
// structure stays generic until the next Prepare. The two forms differ by rounding, so omit Prepare where results
// must be reproducible bit for bit.
//
// Give it the largest frame, since it also reserves memory, and call it again after SetStages or
// SetBackend. With [BackendAuto], it fixes the backend.
func (p *Pipeline) Prepare(frame Frame) error {
	if err := p.getChain().Lock(); err != nil {
		return err
	}
	defer p.driver.Unlock()
	if err := frame.convert(p.driver.Frame(0)); err != nil {
		return err
	}
	return p.driver.Prepare(p.bridge.Stream())
}

// ResetView discards the history of one index of the batch, as Reset does for all.
func (p *Pipeline) ResetView(index int) {
	if chain := p.getChain(); chain != nil {
		chain.ResetView(index)
	}
}

// OutputSize plans a frame without running it. It fails as Run would if the chain does not fit the frame.
func (p *Pipeline) OutputSize(frame Frame) (width, height int, err error) {
	if err := p.getChain().Lock(); err != nil {
		return 0, 0, err
	}
	defer p.driver.Unlock()
	if err := frame.convert(p.driver.Frame(0)); err != nil {
		return 0, 0, err
	}
	return p.driver.OutputSize()
}

// Close waits for queued work, and frees the pipeline's textures, images and kernels. It is idempotent.
// On another thread than the bridge's it changes nothing, and returns [gltex.ErrWrongContext].
func (p *Pipeline) Close() error {
	if p == nil {
		return nil
	}
	return p.driver.Close()
}
