package device

import (
	"errors"
	"regexp"

	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/stage"
)

// cpuRenderer matches the GL_RENDERER strings of the drivers that run on the CPU.
var cpuRenderer = regexp.MustCompile(`llvmpipe|softpipe|SwiftShader|Microsoft Basic Render`)

// PreferredBackend returns the backend for a chain that can run on either.
func (c Choice) PreferredBackend() pipeline.Backend {
	if c.prefersGL && c.Backend == pipeline.BackendAuto {
		return pipeline.BackendGL
	}
	return c.Backend
}

// RunsOnCPU reports whether the chosen backend runs kernels on the CPU, where the viewer's defaults are smaller.
func (c Choice) RunsOnCPU(bridge *gltex.Bridge) bool {
	if c.PreferredBackend() == pipeline.BackendGL {
		return cpuRenderer.MatchString(bridge.Renderer())
	}
	return c.Device.Info().Software
}

// Pipeline is a pipeline on the viewer's backend. On a machine without CUDA, the backend auto is GL,
// and a chain that needs CUDA runs on the software device.
type Pipeline struct {
	*pipeline.Pipeline
	choice Choice
}

// NewPipeline creates a pipeline on the chosen backend.
func (c Choice) NewPipeline(bridge *gltex.Bridge, stages ...stage.Stage) (*Pipeline, error) {
	inner, err := pipeline.New(bridge, stages...)
	if err != nil {
		return nil, err
	}
	p := &Pipeline{Pipeline: inner, choice: c}
	if err := p.SetBackend(c.Backend); err != nil {
		return nil, errors.Join(err, inner.Close())
	}
	return p, nil
}

// Backend returns the last value given to SetBackend.
func (p *Pipeline) Backend() pipeline.Backend { return p.choice.Backend }

// SetBackend selects the backend from the next frame on.
func (p *Pipeline) SetBackend(backend pipeline.Backend) error {
	p.choice.Backend = backend
	return p.Pipeline.SetBackend(p.choice.PreferredBackend())
}

// SetStages replaces the stages, and cancels a fallback to the software device.
func (p *Pipeline) SetStages(stages ...stage.Stage) error {
	return errors.Join(p.Pipeline.SetStages(stages...), p.SetBackend(p.choice.Backend))
}

// Run runs one frame.
func (p *Pipeline) Run(frame pipeline.Frame) (*gltex.Texture, error) {
	result, err := p.Pipeline.Run(frame)
	if p.choice.Backend == p.choice.PreferredBackend() || !errors.Is(err, pipeline.ErrNeedsCUDA) {
		return result, err
	}
	if err := p.Pipeline.SetBackend(pipeline.BackendCUDA); err != nil {
		return nil, err
	}
	return p.Pipeline.Run(frame)
}
