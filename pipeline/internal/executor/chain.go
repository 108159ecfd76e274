package executor

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/pipeline/internal/backend"
	"github.com/glcuda/glcuda/pipeline/internal/backend/cuda"
	"github.com/glcuda/glcuda/stage"
)

// ErrBusy is a call during a frame.
var ErrBusy = errors.New("a frame is running: this cannot be called from a callback or another goroutine until Run returns")

// Chain is the part of a [Driver] that does not depend on the image type: stages, settings, views and backends.
type Chain struct {
	// Settings take effect at the next frame.
	Settings Settings

	stages           []stage.Stage
	views            []*view
	backends         Backends
	gl               backend.Backend // nil until first used
	kind             backend.Kind    // of the current or last batch
	placement        placement
	caches           [backend.KindCount]*programCache // nil until first used
	prepared         bool
	preparedKind     backend.Kind
	preparedPrograms [backend.KindCount][]*cachedProgram
	readbacks        readbackQueue
	batchBuffers     []*batchBuffer
	batchLaunches    []cuda.BatchLaunch
	timer            timer
	busy             atomic.Bool
	created          bool // by New
	closed           bool
}

// Settings are a chain's switches.
type Settings struct {
	Unfused, Timed, Debug bool
	// Forced makes every frame run on Backend.
	Forced  bool
	Backend backend.Kind
}

func newChain(backends Backends) *Chain { return &Chain{backends: backends, created: true} }

// Lock claims the chain until Unlock. It fails rather than wait.
func (c *Chain) Lock() error {
	if c == nil || !c.created {
		return fmt.Errorf("the pipeline or engine was not created by New: %w", cudart.ErrInvalid)
	}
	if !c.busy.CompareAndSwap(false, true) {
		return ErrBusy
	}
	if c.closed {
		c.Unlock()
		return cudart.ErrClosed
	}
	return nil
}

// Unlock ends a successful Lock.
func (c *Chain) Unlock() { c.busy.Store(false) }

// SetStages replaces the stages, unless the new ones are invalid.
func (c *Chain) SetStages(stages []stage.Stage) error {
	if err := c.Lock(); err != nil {
		return err
	}
	defer c.Unlock()
	if err := stage.Check(stages...); err != nil {
		return err
	}
	c.stages = slices.Clone(stages)
	return nil
}

// Reset invalidates every view's history at its next frame.
func (c *Chain) Reset() {
	for _, v := range c.views {
		v.resetRequested = true
	}
}

// ResetView is Reset for one index of the batch.
func (c *Chain) ResetView(index int) {
	if index >= 0 && index < len(c.views) {
		c.views[index].resetRequested = true
	}
}

func (c *Chain) getCache(kind backend.Kind) *programCache {
	if c.caches[kind] == nil {
		c.caches[kind] = openCache(c.getBackend(kind))
	}
	return c.caches[kind]
}

func (c *Chain) getBackend(kind backend.Kind) backend.Backend {
	if kind == backend.GL {
		return c.gl
	}
	return c.backends.CUDA
}

func (c *Chain) close() error {
	c.closed = true
	err := errors.Join(c.timer.close(), c.readbacks.close(), c.releaseBatchBuffers(0))
	for kind, cache := range c.caches {
		if cache != nil {
			target := c.getBackend(backend.Kind(kind))
			err = errors.Join(err, cache.release(target, c.preparedPrograms[kind]), cache.close(target))
		}
	}
	if c.backends.CUDA != nil {
		err = errors.Join(err, c.backends.CUDA.Close())
	}
	return err
}
