package cudart

import (
	"cmp"
	"errors"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/glcuda/glcuda/internal/cuda/driver"
)

// Context is a CUDA context and every object created in it. Its methods are safe for
// concurrent use, except Close.
type Context struct {
	device        Device
	raw           driver.Context
	root          object // lives as long as the context, and owns what is borrowed
	defaultStream streamState
	fault         atomic.Pointer[Error] // the first sticky error
	callbacks     atomic.Int32          // calls of Do in progress

	mu       sync.Mutex
	owned    map[*object]uint64 // each with its creation index
	created  uint64
	released bool
}

func newContext(device Device, raw driver.Context) *Context {
	c := &Context{device: device, raw: raw, owned: map[*object]uint64{}}
	c.root.init(c, "context")
	c.defaultStream.init(c, "the default stream")
	return c
}

// Device is the context's device.
func (c *Context) Device() Device {
	if c == nil {
		return Device{}
	}
	return c.device
}

// Handle is the CUcontext, or 0 once closed.
func (c *Context) Handle() uintptr {
	if c == nil || c.raw == nil || c.root.closed.Load() {
		return 0
	}
	return c.raw.Handle()
}

// Synchronize waits for all work in all the context's streams.
func (c *Context) Synchronize() error {
	if err := c.check("synchronize", "context"); err != nil {
		return err
	}
	return c.root.wrap("synchronize", c.raw.Synchronize())
}

// Health returns nil while the context can be used, and after a fault an error
// that wraps [ErrSticky]. It does not wait for queued work.
func (c *Context) Health() error {
	if err := c.check("check", "context"); err != nil {
		return err
	}
	_, err := c.raw.StreamDone(0)
	return c.root.wrap("check", err)
}

// MemoryInfo gives the device's free and total memory in bytes.
func (c *Context) MemoryInfo() (free, total uint64, err error) {
	if err := c.check("query", "memory"); err != nil {
		return 0, 0, err
	}
	free, total, err = c.raw.MemoryInfo()
	return free, total, c.wrap("query", "memory", err)
}

// Do runs fn with its goroutine locked to a thread on which the context is
// current, as raw CUDA code needs. It restores the thread however fn ends.
func (c *Context) Do(fn func() error) (err error) {
	if err := c.check("enter", "context"); err != nil {
		return err
	}
	if fn == nil {
		return newError(ErrInvalid, "enter", "context", "the function is nil")
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := c.raw.Push(); err != nil {
		return c.root.wrap("enter", err)
	}
	c.callbacks.Add(1)
	defer func() {
		c.callbacks.Add(-1)
		err = join(err, c.root.wrap("leave", c.raw.Pop()))
	}()
	return fn()
}

// Close waits for queued work, frees everything that the context still owns, and
// releases the context unless it was adopted. Close resources first, or call it
// on their GL thread. Inside [Context.Do] it returns an error.
func (c *Context) Close() error {
	if c == nil || c.raw == nil {
		return nil
	}
	if c.callbacks.Load() > 0 {
		return newError(ErrInvalid, "close", "context", "a callback is still running in the context")
	}
	c.mu.Lock()
	released := c.released
	newestFirst := slices.SortedFunc(maps.Keys(c.owned), func(a, b *object) int {
		return cmp.Compare(c.owned[b], c.owned[a])
	})
	c.mu.Unlock()
	if released {
		return nil
	}

	err := c.runCloseStep(&c.root, c.raw.Synchronize)
	for _, o := range newestFirst {
		if failure := o.destroy(); failure != nil {
			_ = o.destroy() // retry, since no later Close can; report the first failure
			err = join(err, failure)
		}
	}
	c.root.closed.Store(true)
	failure := c.runCloseStep(&c.root, c.raw.Release)
	c.mu.Lock()
	defer c.mu.Unlock()
	clear(c.owned)
	c.released = failure == nil
	return join(err, failure)
}

// check reports a context that is nil, closed or lost.
func (c *Context) check(op, object string) error {
	if c == nil || c.raw == nil {
		return newError(ErrInvalid, op, object, "the Context is nil or zero; get one from Device.Open")
	}
	if c.root.closed.Load() {
		return newError(ErrClosed, op, object, "the context is closed")
	}
	if fault := c.fault.Load(); fault != nil {
		return &Error{Op: op, Object: object, Code: fault.Code, Detail: fault.Detail, class: ErrSticky}
	}
	return nil
}

// wrap describes a driver's error, if any, and records a sticky one.
func (c *Context) wrap(op, object string, err error) error {
	if err == nil {
		return nil
	}
	described := newDriverError(op, object, err)
	if resultOf(err).Sticky() {
		c.fault.CompareAndSwap(nil, described)
	}
	return described
}

// runCloseStep runs one step of closing o. In a lost context every step fails, so
// only the step that detects the fault reports it.
func (c *Context) runCloseStep(o *object, step func() error) error {
	lost := c.fault.Load() != nil
	err := step()
	if lost {
		return nil
	}
	return o.wrap("close", err)
}

// join is errors.Join, but returns a single error unwrapped.
func join(first, second error) error {
	if first == nil || second == nil {
		return cmp.Or(first, second)
	}
	return errors.Join(first, second)
}
