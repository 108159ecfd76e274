package executor

import (
	"errors"
	"slices"

	"github.com/glcuda/glcuda/internal/framegraph"
	"github.com/glcuda/glcuda/pipeline/internal/backend"
)

// maxPendingReadbacks bounds the memory of a host that runs far ahead of the GPU.
const maxPendingReadbacks = 1024

// readbackQueue delivers buffers to their receivers in the order of the frames.
type readbackQueue struct {
	pending, unused []readback
}

type readback struct {
	backend.Readback
	kind  backend.Kind
	bytes int

	receiver framegraph.Receiver
	time     float64
	seed     uint32
	index    int
}

// startReadback queues the copy of a ReadBack pass.
func (v *view) startReadback(pass *framegraph.Pass) (err error) {
	q, source := &v.chain.readbacks, v.getMemory(pass.IDs[0])
	r := readback{kind: v.current.kind, bytes: source.Bytes}
	if i := slices.IndexFunc(q.unused, func(u readback) bool { return u.kind == r.kind && u.bytes == r.bytes }); i >= 0 {
		r.Readback = q.unused[i].Readback
		q.unused = slices.Delete(q.unused, i, i+1)
	} else if r.Readback, err = v.chain.getBackend(r.kind).NewReadback(r.bytes); err != nil {
		return err
	}
	if err := r.Start(source); err != nil {
		return errors.Join(err, r.Close())
	}
	r.receiver = v.recorder.Receivers[v.recorder.Values[pass.Node].Operand]
	r.time, r.seed, r.index = v.recorder.Time, v.recorder.Seed, v.recorder.Index
	q.pending = append(q.pending, r)
	return nil
}

// deliver passes on the finished copies, and waits for others until at most maxPending are left.
func (q *readbackQueue) deliver(maxPending int) error {
	for len(q.pending) > 0 {
		r := q.pending[0]
		data, err := r.Poll(len(q.pending) > maxPending)
		if data == nil || err != nil {
			return err
		}
		q.pending, q.unused = slices.Delete(q.pending, 0, 1), append(q.unused, readback{Readback: r.Readback, kind: r.kind, bytes: r.bytes})
		r.receiver.Receive(data, r.time, r.seed, r.index)
	}
	return nil
}

// Flush waits for every pending readback, and delivers it.
func (c *Chain) Flush() error {
	if err := c.Lock(); err != nil {
		return err
	}
	defer c.Unlock()
	return c.readbacks.deliver(0)
}

func (q *readbackQueue) close() (err error) {
	for _, r := range slices.Concat(q.pending, q.unused) {
		err = errors.Join(err, r.Close())
	}
	*q = readbackQueue{}
	return err
}
