package cudart

import "sync/atomic"

// object is the lifetime of something in a context.
type object struct {
	ctx    *Context
	name   string
	closed atomic.Bool
	// release frees the driver's objects, once queued work is done. After a failure it may run again.
	release func() error
	// generation counts the scopes in which the object's memory was borrowed, from 1.
	generation atomic.Uint64
	// refresh, if set, ends a scope whose resource the host has unmapped.
	refresh func()
}

func (o *object) init(c *Context, name string) {
	o.ctx, o.name = c, name
	o.generation.Store(1)
}

// own makes the context responsible for o.
func (c *Context) own(o *object, name string, release func() error) {
	o.init(c, name)
	o.release = release
	c.mu.Lock()
	defer c.mu.Unlock()
	c.created++
	c.owned[o] = c.created
}

// check reports an object that cannot be used.
func (o *object) check(op string) error {
	if o.closed.Load() {
		return newError(ErrClosed, op, o.name, "")
	}
	return o.ctx.check(op, o.name)
}

func (o *object) wrap(op string, err error) error { return o.ctx.wrap(op, o.name, err) }

// checkContext rejects an object of another context.
func (o *object) checkContext(c *Context, op string) error {
	if o.ctx != c {
		return newError(ErrInvalid, op, o.name, "the object belongs to another context")
	}
	return nil
}

// close waits for all the context's work, any of which may use the object, and frees it.
func (o *object) close() error {
	if o.ctx == nil {
		return nil
	}
	return o.closeAfter(o.ctx.raw.Synchronize)
}

// closeAfter frees the object after wait, if there is one.
func (o *object) closeAfter(wait func() error) error {
	o.closed.Store(true)
	c := o.ctx
	c.mu.Lock()
	_, owned := c.owned[o]
	c.mu.Unlock()
	if !owned {
		return nil
	}
	var err error
	if wait != nil {
		err = c.runCloseStep(o, wait)
	}
	return join(err, o.destroy())
}

// destroy frees the object now. If that fails the context keeps it, so that a later Close tries again.
func (o *object) destroy() error {
	o.closed.Store(true)
	c := o.ctx
	if err := c.runCloseStep(o, o.release); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.owned, o)
	return nil
}

// lease is a value's right to use an object's memory: for the object's whole
// lifetime if generation is 0, and otherwise for one scope.
type lease struct {
	owner      *object
	generation uint64
}

// scoped leases the object until its current scope ends.
func (o *object) scoped() lease { return lease{o, o.generation.Load()} }

// endScope expires all scoped leases.
func (o *object) endScope() { o.generation.Add(1) }

// limitToScope converts an unscoped lease into one for the current scope.
func (l lease) limitToScope() lease {
	if l.owner == nil || l.generation != 0 {
		return l
	}
	return l.owner.scoped()
}

// check reports a lease that is zero or expired. kind names the value that holds it.
func (l lease) check(op, kind string) error {
	if l.owner == nil {
		return newError(ErrInvalid, op, kind, "the %s is the zero value", kind)
	}
	if err := l.owner.check(op); err != nil {
		return err
	}
	if l.owner.refresh != nil {
		l.owner.refresh()
	}
	if l.generation != 0 && l.generation != l.owner.generation.Load() {
		return newError(ErrNotMapped, op, l.owner.name, "the %s was kept past its mapped scope", kind)
	}
	return nil
}

// checkIn is check, and rejects a lease from another context.
func (l lease) checkIn(c *Context, op, kind string) error {
	if err := l.check(op, kind); err != nil {
		return err
	}
	return l.owner.checkContext(c, op)
}

func (l lease) context() *Context {
	if l.owner == nil {
		return nil
	}
	return l.owner.ctx
}

// live reports whether a raw handle is still valid.
func (l lease) live() bool {
	return l.owner != nil && !l.owner.closed.Load() && !l.owner.ctx.root.closed.Load() &&
		(l.generation == 0 || l.generation == l.owner.generation.Load())
}
