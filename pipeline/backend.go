package pipeline

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/pipeline/internal/backend"
	"github.com/glcuda/glcuda/pipeline/internal/backend/cuda"
	"github.com/glcuda/glcuda/pipeline/internal/backend/gl"
	"github.com/glcuda/glcuda/pipeline/internal/executor"
)

// Backend is the API that runs a pipeline's kernels.
type Backend uint8

const (
	// BackendAuto places each batch on the backend that is estimated to be faster, among those that can run it.
	// On the software device it is always CUDA.
	BackendAuto Backend = iota
	// BackendCUDA runs the linked PTX, under one map for each batch.
	BackendCUDA
	// BackendGL translates the same PTX to compute shaders, which need no map and run on any GPU with OpenGL 4.5.
	BackendGL
)

// ErrNeedsCUDA is work that the GL backend cannot do, in a pipeline that cannot move it to CUDA:
// a callback, an event, device memory, or an instruction that has no GLSL form.
var ErrNeedsCUDA = backend.ErrNeedsCUDA

var backendNames = []string{BackendAuto: "auto", BackendCUDA: "cuda", BackendGL: "gl"}

// String is "auto", "cuda" or "gl".
func (b Backend) String() string {
	if int(b) < len(backendNames) {
		return backendNames[b]
	}
	return fmt.Sprintf("Backend(%d)", b)
}

// UnmarshalText is the inverse of String.
func (b *Backend) UnmarshalText(text []byte) error {
	index := slices.Index(backendNames, string(text))
	if index < 0 {
		return fmt.Errorf("backend %q must be auto, cuda or gl: %w", text, cudart.ErrInvalid)
	}
	*b = Backend(index)
	return nil
}

// SetBackend selects the backend from the next frame on. History survives a change.
func (p *Pipeline) SetBackend(b Backend) error {
	if err := p.getChain().Lock(); err != nil {
		return err
	}
	defer p.driver.Unlock()
	switch {
	case b > BackendGL:
		return fmt.Errorf("%v is not a backend: %w", b, cudart.ErrInvalid)
	case b == BackendCUDA && p.bridge.Context() == nil:
		return fmt.Errorf("the bridge was opened without CUDA: %w", cudart.ErrUnavailable)
	}
	settings := &p.driver.Settings
	if settings.Forced, settings.Backend = b != BackendAuto, backend.CUDA; b == BackendGL {
		settings.Backend = backend.GL
	}
	return nil
}

// LastBackend is the backend of the last frame: [BackendCUDA] or [BackendGL], or [BackendAuto] before the first.
func (p *Pipeline) LastBackend() Backend {
	if chain := p.getChain(); chain != nil {
		if kind, ok := chain.LastBackend(); ok {
			return [...]Backend{backend.CUDA: BackendCUDA, backend.GL: BackendGL}[kind]
		}
	}
	return BackendAuto
}

// directMapCost is the GPU time of one map and unmap; see docs/performance.md.
const directMapCost = 340 * time.Microsecond

func newBackends(bridge *gltex.Bridge, textures *gl.Textures) (backends executor.Backends, err error) {
	backends = executor.Backends{OpenGL: textures.OpenBackend, MapCost: directMapCost}
	if bridge.Route() == gltex.Copied {
		backends.MapCost = math.MaxInt64
	}
	if bridge.Context() != nil {
		backends.CUDA, err = cuda.New(bridge.Context())
	}
	return backends, err
}
