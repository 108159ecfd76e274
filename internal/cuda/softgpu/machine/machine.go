package machine

import (
	"fmt"
	"math"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/glcuda/glcuda/internal/cuda/driver"
)

// Machine distributes a launch's blocks over the CPU cores. It allocates only when a launch needs more memory than earlier ones.
type Machine struct {
	device    Device
	workLimit uint64
	workers   []*block
	running   sync.WaitGroup
	atomics   sync.Mutex // held for atomic and volatile accesses outside shared memory

	kernel    *Kernel
	launch    driver.Launch
	threads   int
	blocks    uint64
	nextBlock atomic.Uint64 // the index of the next block to run
	faulted   atomic.Uint64 // the lowest block that has faulted
	err       *driver.Error // its fault; guarded by atomics
}

// New returns a machine that aborts a looping block after workLimit thread-steps.
func New(device Device, workLimit uint64) *Machine {
	return &Machine{device: device, workLimit: workLimit}
}

var maxGrid, maxBlock = [3]uint32{math.MaxInt32, math.MaxUint16, math.MaxUint16}, [3]uint32{maxThreads, maxThreads, 64}

func countElements(size [3]uint32) uint64 { return uint64(size[0]) * uint64(size[1]) * uint64(size[2]) }

// Check rejects a launch that a GPU would reject.
func (k *Kernel) Check(l driver.Launch) error {
	reject := func(format string, args ...any) error {
		return &driver.Error{Result: driver.InvalidValue, Detail: "kernel " + k.name + ": " + fmt.Sprintf(format, args...)}
	}
	for axis := range maxGrid {
		if l.Grid[axis]-1 >= maxGrid[axis] || l.Block[axis]-1 >= maxBlock[axis] {
			return reject("Grid %v or Block %v is empty or too large: the limits are %v and %v", l.Grid, l.Block, maxGrid, maxBlock)
		}
	}
	threadLimit := uint64(maxThreads)
	for _, d := range k.directives {
		size := [3]uint32{1, 1, 1}
		for axis, n := range d.Values[:min(len(d.Values), len(size))] {
			size[axis] = uint32(n)
		}
		if d.Name == "maxntid" {
			threadLimit = min(threadLimit, countElements(size))
		} else if d.Name == "reqntid" && l.Block != size {
			return reject("Block %v must equal the kernel's .reqntid %v", l.Block, size)
		}
	}
	switch total := k.sharedBytes + int(l.SharedBytes); {
	case countElements(l.Block) > threadLimit:
		return reject("Block %v exceeds the kernel's limit of %d threads", l.Block, threadLimit)
	case total > maxSharedBytes:
		return reject("%d bytes of static and dynamic shared memory exceed the limit of %d", total, maxSharedBytes)
	case len(l.Args) != k.argumentBytes:
		return reject("expected %d bytes of arguments, got %d", k.argumentBytes, len(l.Args))
	}
	return nil
}

// Run runs a launch that has passed Check. It returns the fault of the lowest block that had one.
func (m *Machine) Run(k *Kernel, l driver.Launch) *driver.Error {
	m.kernel, m.launch, m.threads, m.blocks, m.err = k, l, int(countElements(l.Block)), countElements(l.Grid), nil
	m.nextBlock.Store(0)
	m.faulted.Store(math.MaxUint64)
	maxWorkers := max(maxWorkingSet/(m.threads*(8*k.rows+k.localBytes+1)), 1)
	count := int(min(uint64(min(runtime.GOMAXPROCS(0), maxWorkers)), m.blocks))
	for len(m.workers) < count {
		b := &block{Machine: m, in: make([][]uint64, maxOperands), out: make([][]uint64, maxOperands)}
		b.start = b.run
		m.workers = append(m.workers, b)
	}
	m.running.Add(count)
	for _, b := range m.workers[1:count] {
		go b.start()
	}
	m.workers[0].run()
	m.running.Wait()
	m.launch.Args = nil
	return m.err
}

func (b *block) run() {
	defer b.running.Done()
	b.prepareLaunch()
	for {
		index := b.nextBlock.Add(1) - 1
		if index >= b.blocks || index > b.faulted.Load() {
			return
		}
		if b.runBlock(index); b.err != nil {
			b.recordFault(index, b.err)
			return
		}
	}
}

func (m *Machine) recordFault(index uint64, err *driver.Error) {
	m.atomics.Lock()
	defer m.atomics.Unlock()
	if index < m.faulted.Load() {
		m.faulted.Store(index)
		m.err = err
	}
}
