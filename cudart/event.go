package cudart

import (
	"time"

	"github.com/glcuda/glcuda/internal/cuda/driver"
)

// Event marks a point in a stream. One that was never recorded counts as done.
// It is safe for concurrent use.
type Event struct {
	object
	handle driver.Event
	timed  bool
}

// NewEvent creates an event for ordering work.
func (c *Context) NewEvent() (*Event, error) { return c.newEvent(false) }

// NewTimedEvent creates an event that also records a timestamp, for [Event.Since].
func (c *Context) NewTimedEvent() (*Event, error) { return c.newEvent(true) }

func (c *Context) newEvent(timed bool) (*Event, error) {
	if err := c.check("create", "event"); err != nil {
		return nil, err
	}
	handle, err := c.raw.CreateEvent(timed)
	if err != nil {
		return nil, c.wrap("create", "event", err)
	}
	e := &Event{handle: handle, timed: timed}
	c.own(&e.object, "event", func() error { return c.raw.DestroyEvent(handle) })
	return e, nil
}

// AdoptEvent borrows the host's CUevent or cudaEvent_t, such as a decoder's,
// which must outlive its use here.
func (c *Context) AdoptEvent(handle uintptr) (*Event, error) {
	if err := c.check("adopt", "event"); err != nil {
		return nil, err
	}
	if handle == 0 {
		return nil, newError(ErrInvalid, "adopt", "event", "the handle is 0")
	}
	e := &Event{handle: driver.Event(handle), timed: true}
	e.init(c, "the host's event")
	return e, nil
}

func (e *Event) lease() lease {
	if e == nil || e.ctx == nil {
		return lease{}
	}
	return lease{owner: &e.object}
}

// Handle is the CUevent, or 0 once closed.
func (e *Event) Handle() uintptr {
	if !e.lease().live() {
		return 0
	}
	return uintptr(e.handle)
}

// Record moves the event to the current end of the stream.
func (e *Event) Record(s Stream) error {
	if err := s.checkOperand("record", e.lease(), "event"); err != nil {
		return err
	}
	return e.wrap("record", e.ctx.raw.RecordEvent(e.handle, s.state.handle))
}

// Done reports whether the work before the event has finished.
func (e *Event) Done() (bool, error) {
	if err := e.lease().check("query", "event"); err != nil {
		return false, err
	}
	done, err := e.ctx.raw.EventDone(e.handle)
	return done, e.wrap("query", err)
}

// Synchronize waits for the work before the event.
func (e *Event) Synchronize() error {
	if err := e.lease().check("synchronize", "event"); err != nil {
		return err
	}
	return e.wrap("synchronize", e.ctx.raw.SynchronizeEvent(e.handle))
}

// Since is the GPU's time from start to e. Both must be timed, recorded and done.
func (e *Event) Since(start *Event) (time.Duration, error) {
	if err := e.lease().check("time", "event"); err != nil {
		return 0, err
	}
	if err := start.lease().checkIn(e.ctx, "time", "event"); err != nil {
		return 0, err
	}
	if !e.timed || !start.timed {
		return 0, newError(ErrInvalid, "time", "event", "both events must come from NewTimedEvent")
	}
	ms, err := e.ctx.raw.ElapsedMilliseconds(start.handle, e.handle)
	return time.Duration(float64(ms) * float64(time.Millisecond)), e.wrap("time", err)
}

// Close destroys the event, unless it was adopted. Streams that wait for it still do.
func (e *Event) Close() error {
	if e.lease().owner == nil {
		return nil
	}
	return e.closeAfter(nil)
}
