package executor

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/glcuda/glcuda/internal/compiler/link"
	"github.com/glcuda/glcuda/pipeline/internal/backend"
)

// maxIdlePrograms is the number of programs that a device keeps after the last plan that uses them is gone.
const maxIdlePrograms = 256

// caches has one programCache for each device that an open chain uses.
var caches = struct {
	sync.Mutex
	byDevice map[any]*programCache
}{byDevice: map[any]*programCache{}}

// programCache shares compiled passes, by their content, among all plans and chains on one device.
type programCache struct {
	chainCount int // guarded by caches

	mutex    sync.Mutex
	programs map[string]*cachedProgram
	idle     []*cachedProgram // least recently used first
}

type cachedProgram struct {
	backend.Program
	key      string
	refCount int
}

func openCache(target backend.Backend) *programCache {
	caches.Lock()
	defer caches.Unlock()
	c := caches.byDevice[target.Device()]
	if c == nil {
		c = &programCache{programs: map[string]*cachedProgram{}}
		caches.byDevice[target.Device()] = c
	}
	c.chainCount++
	return c
}

// close frees the cache after its last chain, which has released its programs.
func (c *programCache) close(target backend.Backend) error {
	caches.Lock()
	defer caches.Unlock()
	if c.chainCount--; c.chainCount > 0 {
		return nil
	}
	delete(caches.byDevice, target.Device())
	return c.evict(target, 0)
}

func getProgramKey(pass *link.Pass, overlap bool) string {
	key := fmt.Appendf(nil, "%x %t %v %d", pass.Kernel.Digest(), overlap, pass.Resources, len(pass.Inputs))
	for _, port := range slices.Concat(pass.Inputs, pass.Outputs) {
		key = fmt.Appendf(key, ";%d", port.Resource)
		for _, step := range port.Steps {
			key = fmt.Appendf(key, " %x%v", step.Function.Digest(), step.Inputs)
		}
	}
	return string(key)
}

// acquire returns a pass's program. If the cache lacks it, it starts the compilation if compile is set, and else returns nil.
func (c *programCache) acquire(target backend.Backend, pass *link.Pass, overlap, compile bool) *cachedProgram {
	key := getProgramKey(pass, overlap)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	program := c.programs[key]
	switch {
	case program == nil && !compile:
		return nil
	case program == nil:
		program = &cachedProgram{Program: target.Compile(pass, overlap), key: key}
		c.programs[key] = program
	case program.refCount == 0:
		c.idle = slices.DeleteFunc(c.idle, func(p *cachedProgram) bool { return p == program })
	}
	program.refCount++
	return program
}

// release ends one use of each program, and skips nil ones.
func (c *programCache) release(target backend.Backend, programs []*cachedProgram) (err error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, program := range programs {
		if program == nil {
			continue
		}
		if program.refCount--; program.refCount == 0 && c.programs[program.key] == program {
			c.idle = append(c.idle, program)
		} else if program.refCount == 0 {
			err = errors.Join(err, target.DeleteProgram(program.Program))
		}
	}
	return errors.Join(err, c.evict(target, maxIdlePrograms))
}

func (c *programCache) evict(target backend.Backend, keptCount int) (err error) {
	evicted := c.idle[:max(0, len(c.idle)-keptCount)]
	for _, program := range evicted {
		delete(c.programs, program.key)
		err = errors.Join(err, target.DeleteProgram(program.Program))
	}
	c.idle = slices.Delete(c.idle, 0, len(evicted))
	return err
}

// wait waits for all programs, and returns the first that failed. The
// cache drops a failed program, since the cause, such as a lack of memory, may pass.
func (c *programCache) wait(programs []*cachedProgram) (failedIndex int, err error) {
	for i, program := range slices.Backward(programs) {
		if program == nil {
			continue
		}
		if failure := program.Wait(); failure != nil {
			failedIndex, err = i, failure
			c.mutex.Lock()
			if c.programs[program.key] == program {
				delete(c.programs, program.key)
			}
			c.mutex.Unlock()
		}
	}
	return failedIndex, err
}
