package cuda

import (
	"errors"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/pipeline/internal/backend"
)

type readback struct {
	backend *Backend
	memory  *cudart.Pinned
	copied  *cudart.Event
}

// NewReadback implements backend.Backend.
func (b *Backend) NewReadback(bytes int) (_ backend.Readback, err error) {
	r := &readback{backend: b}
	if r.memory, err = b.context.AllocPinned(bytes); err != nil {
		return nil, err
	}
	if r.copied, err = b.context.NewEvent(); err != nil {
		return nil, errors.Join(err, r.memory.Close())
	}
	return r, nil
}

func (r *readback) Start(source backend.Memory) error {
	if err := r.backend.Download(r.memory.Place(), source); err != nil {
		return err
	}
	return r.copied.Record(r.backend.stream)
}

func (r *readback) Poll(wait bool) ([]byte, error) {
	done, err := r.copied.Done()
	if !done && err == nil && wait {
		done, err = true, r.copied.Synchronize()
	}
	if !done || err != nil {
		return nil, err
	}
	return r.memory.Bytes(), nil
}

func (r *readback) Close() error { return errors.Join(r.copied.Close(), r.memory.Close()) }
