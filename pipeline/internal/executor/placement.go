package executor

import (
	"fmt"
	"slices"
	"time"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/framegraph"
	"github.com/glcuda/glcuda/pipeline/internal/backend"
	"github.com/glcuda/glcuda/pipeline/internal/backend/cuda"
)

// Backends is what a chain can run on.
type Backends struct {
	// CUDA is nil if CUDA is unavailable.
	CUDA *cuda.Backend
	// OpenGL creates the GL backend at its first use. It is nil for an engine.
	OpenGL func() (backend.Backend, error)
	// MapCost is the estimated time that a batch spends on mapping, which running on GL saves.
	MapCost time.Duration
}

var errHasEvents = fmt.Errorf("Frame.After or Frame.Done is set: %w", backend.ErrNeedsCUDA)

// getFirstCandidate returns the backend to plan a batch for. Placement is decided from the
// GL plan alone, so it depends only on the frames, and never on earlier ones.
func (c *Chain) getFirstCandidate() (backend.Kind, error) {
	hasCUDA := c.backends.CUDA != nil
	switch {
	case c.Settings.Forced && c.Settings.Backend == backend.CUDA && !hasCUDA:
		return 0, fmt.Errorf("the backend is set to CUDA: %w", cudart.ErrUnavailable)
	case c.backends.OpenGL == nil, c.Settings.Forced && c.Settings.Backend == backend.CUDA, !c.Settings.Forced && (c.interprets() || c.prepared && c.preparedKind == backend.CUDA):
		return backend.CUDA, nil
	case c.gl != nil:
		return backend.GL, nil
	}
	var err error
	if c.gl, err = c.backends.OpenGL(); err != nil && c.canMoveToCUDA() {
		return backend.CUDA, nil
	}
	return backend.GL, err
}

// interprets is true for the software device, whose checks users test their kernels with.
func (c *Chain) interprets() bool {
	return c.backends.CUDA != nil && c.backends.CUDA.Context().Device().Info().Software
}

func (c *Chain) canMoveToCUDA() bool { return c.backends.CUDA != nil && !c.Settings.Forced }

// choosePlacement reports whether a batch that is planned for GL moves to CUDA. It fails if the batch can run on neither.
func (c *Chain) choosePlacement(batch []*view) (moveToCUDA bool, err error) {
	var penalty time.Duration
	c.placement = placement{}
	for _, v := range batch {
		if err = v.planned.needsCUDA; err == nil && (v.after != nil || v.finished != nil) {
			err = errHasEvents
		}
		switch {
		case err == nil:
			penalty += v.estimateGLPenalty()
			c.placement.usesPinnedMemory = c.placement.usesPinnedMemory || v.current.usesPinnedMemory
		case c.canMoveToCUDA():
			c.placement.needsCUDA = err
			return true, nil
		case c.backends.CUDA == nil:
			return false, fmt.Errorf("%w: %w", err, cudart.ErrUnavailable)
		default:
			return false, err
		}
	}
	return c.canMoveToCUDA() && !c.prepared && (penalty > c.backends.MapCost || c.placement.usesPinnedMemory), nil
}

// placement is the reason for the last automatic placement.
type placement struct {
	needsCUDA        error
	usesPinnedMemory bool // whose transfers are asynchronous only on CUDA
}

func (c *Chain) explainPlacement() string {
	switch {
	case c.Settings.Forced:
		return "as set"
	case c.backends.CUDA == nil || c.gl == nil && !c.interprets():
		return "the only one available"
	case c.interprets():
		return "on the software device"
	case c.prepared && c.kind == c.preparedKind:
		return "as prepared"
	case c.placement.needsCUDA != nil:
		return "because " + c.placement.needsCUDA.Error()
	case c.placement.usesPinnedMemory:
		return "because it transfers pinned memory"
	}
	return "estimated to be the faster"
}

// findCUDAWork sets the plan's needsCUDA and usesPinnedMemory from its declared work.
func (v *view) findCUDAWork(p *cachedPlan) {
	for i := range p.Passes {
		pass := &p.Passes[i]
		switch {
		case slices.ContainsFunc(pass.IDs, func(id framegraph.ID) bool { return p.Resources[id].Role == framegraph.DeviceBuffer }):
			p.needsCUDA = v.wrapStageError(p, pass, fmt.Errorf("a tensor or a plane is in device memory: %w", backend.ErrNeedsCUDA))
			return
		case pass.Kind == framegraph.Call && !p.Nodes[pass.Node].OnHost:
			p.needsCUDA = v.wrapStageError(p, pass, fmt.Errorf("a callback gets CUDA arrays: %w", backend.ErrNeedsCUDA))
			return
		case pass.Node < 0:
		case p.Nodes[pass.Node].Memory == framegraph.DeviceMemory:
			p.needsCUDA = v.wrapStageError(p, pass, fmt.Errorf("a plane is in device memory: %w", backend.ErrNeedsCUDA))
			return
		case p.Nodes[pass.Node].Memory == framegraph.PinnedMemory:
			p.usesPinnedMemory = true
		}
	}
}
