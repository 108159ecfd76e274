package cudart

import (
	"fmt"

	"github.com/glcuda/glcuda/internal/cuda/driver"
)

// Stream is a queue of GPU work that runs in order. The zero Stream is invalid.
// It is a small comparable value, safe for concurrent use.
type Stream struct{ state *streamState }

type streamState struct {
	object
	handle driver.Stream
}

// NewStream creates a stream that does not wait for the default stream.
func (c *Context) NewStream() (Stream, error) {
	if err := c.check("create", "stream"); err != nil {
		return Stream{}, err
	}
	handle, err := c.raw.CreateStream()
	if err != nil {
		return Stream{}, c.wrap("create", "stream", err)
	}
	state := &streamState{handle: handle}
	c.own(&state.object, "stream", func() error { return c.raw.DestroyStream(handle) })
	return Stream{state}, nil
}

// DefaultStream is CUDA's legacy default stream. It needs no Close.
func (c *Context) DefaultStream() Stream {
	if c == nil || c.raw == nil {
		return Stream{}
	}
	return Stream{&c.defaultStream}
}

// AdoptStream borrows the host's CUstream or cudaStream_t, which must belong to
// this context and outlive its use here.
func (c *Context) AdoptStream(handle uintptr) (Stream, error) {
	if err := c.check("adopt", "stream"); err != nil {
		return Stream{}, err
	}
	if handle == 0 {
		return c.DefaultStream(), nil
	}
	state := &streamState{handle: driver.Stream(handle)}
	state.init(c, fmt.Sprintf("the host's stream %#x", handle))
	return Stream{state}, nil
}

func (s Stream) lease() lease {
	if s.state == nil {
		return lease{}
	}
	return lease{owner: &s.state.object}
}

func (s Stream) check(op string) error { return s.lease().check(op, "stream") }

// checkOperand checks the stream, and that a value which it will use is valid and in the same context.
func (s Stream) checkOperand(op string, l lease, kind string) error {
	if err := s.check(op); err != nil {
		return err
	}
	return l.checkIn(s.state.ctx, op, kind)
}

// Context is the stream's context, or nil for the zero Stream.
func (s Stream) Context() *Context { return s.lease().context() }

// Handle is the CUstream. It is 0 for the default stream, and once closed.
func (s Stream) Handle() uintptr {
	if !s.lease().live() {
		return 0
	}
	return uintptr(s.state.handle)
}

// Synchronize waits for the work queued so far.
func (s Stream) Synchronize() error {
	if err := s.check("synchronize"); err != nil {
		return err
	}
	return s.state.wrap("synchronize", s.state.wait())
}

func (s *streamState) wait() error { return s.ctx.raw.SynchronizeStream(s.handle) }

// Done reports whether the work queued so far has finished.
func (s Stream) Done() (bool, error) {
	if err := s.check("query"); err != nil {
		return false, err
	}
	done, err := s.state.ctx.raw.StreamDone(s.state.handle)
	return done, s.state.wrap("query", err)
}

// Wait makes later work in the stream wait for the event. The CPU does not wait.
func (s Stream) Wait(e *Event) error {
	if err := s.checkOperand("wait for", e.lease(), "event"); err != nil {
		return err
	}
	return e.wrap("wait for", e.ctx.raw.WaitEvent(s.state.handle, e.handle))
}

// Close waits for the stream and destroys it. An adopted stream is not destroyed,
// and the default stream stays open.
func (s Stream) Close() error {
	if s.state == nil || s.state.handle == 0 {
		return nil
	}
	return s.state.closeAfter(s.state.wait)
}
