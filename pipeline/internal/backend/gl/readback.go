package gl

import (
	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/internal/gl/globject"
	"github.com/glcuda/glcuda/pipeline/internal/backend"
)

type readback struct {
	backend *Backend
	staging globject.Staging
	copied  globject.Fence
}

// NewReadback implements backend.Backend.
func (b *Backend) NewReadback(bytes int) (backend.Readback, error) {
	staging, err := globject.NewStaging(bytes)
	if err != nil {
		return nil, wrapOutOfMemory(err)
	}
	return &readback{backend: b, staging: staging}, nil
}

func (r *readback) Start(source backend.Memory) error {
	gl.MemoryBarrier(transferBarriers)
	gl.CopyNamedBufferSubData(source.Name, r.staging.Name, 0, 0, source.Bytes)
	r.copied.Set()
	return nil
}

func (r *readback) Poll(wait bool) ([]byte, error) {
	if err := r.backend.bridge.Check(); err != nil || !wait && !r.copied.IsSignaled() {
		return nil, err
	}
	return r.staging.Bytes, r.copied.Wait()
}

func (r *readback) Close() error {
	if r.backend.marker.Current() {
		r.copied.Delete()
		r.staging.Delete()
	}
	return nil
}
