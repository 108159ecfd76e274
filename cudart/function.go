package cudart

import (
	"math"
	"sync"

	"github.com/glcuda/glcuda/internal/cuda/driver"
)

// Dim is a size in up to three dimensions, in which 0 counts as 1.
type Dim struct{ X, Y, Z int }

func (d Dim) counts() [3]int {
	counts := [3]int{d.X, d.Y, d.Z}
	for i, n := range counts {
		if n == 0 {
			counts[i] = 1
		}
	}
	return counts
}

// Grid is the shape of a launch. It is a plain value.
type Grid struct {
	Blocks, Threads Dim
	SharedBytes     int // dynamic shared memory a block, up to all that the device has
}

// Cover is a grid of 16×16 blocks with a thread for each pixel of an image.
// Threads past the image's edge run too, so the kernel checks its bounds.
func Cover(width, height int) Grid {
	const side = 16
	return Grid{
		Blocks:  Dim{X: (width + side - 1) / side, Y: (height + side - 1) / side},
		Threads: Dim{X: side, Y: side},
	}
}

// The limits of a launch on every supported device.
var (
	maxBlocks  = [3]int{math.MaxInt32, 65535, 65535}
	maxThreads = [3]int{threadsPerBlock, threadsPerBlock, 64}
)

const threadsPerBlock = 1024

// Function is a kernel in a module. It is safe for concurrent use.
type Function struct {
	module *Module
	label  string
	handle driver.Function
	params signature

	mu   sync.Mutex
	args []byte // what the driver reads, so that callers' arguments can stay on their stacks
}

func (f *Function) lease() lease {
	if f == nil {
		return lease{}
	}
	return f.module.lease()
}

// Handle is the CUfunction, or 0 once its module is closed.
func (f *Function) Handle() uintptr {
	if !f.lease().live() {
		return 0
	}
	return uintptr(f.handle)
}

// Launch queues the kernel. Each argument is a [Buffer], [Elements], [Texture] or
// [Surface], a number of fixed size (int32, not int), or a struct or array of such
// numbers. Their count and sizes must match the kernel's parameters.
func (f *Function) Launch(s Stream, g Grid, args ...any) error {
	if err := s.checkOperand("launch", f.lease(), "kernel"); err != nil {
		return err
	}
	packed, err := f.pack(args)
	if err != nil {
		return err
	}
	return f.LaunchPacked(s, g, packed)
}

// LaunchPacked queues the kernel with arguments laid out as a C struct of its
// parameters would be. It checks their total size, copies them, and does not allocate.
func (f *Function) LaunchPacked(s Stream, g Grid, args []byte) error {
	return f.launch(s, g, args, false)
}

// LaunchDependent is [Function.LaunchPacked] as a programmatic dependent launch: the kernel may start once the
// stream's previous kernel has run griddepcontrol.launch_dependents. It needs compute capability 9.0 or higher.
func (f *Function) LaunchDependent(s Stream, g Grid, args []byte) error {
	return f.launch(s, g, args, true)
}

func (f *Function) launch(s Stream, g Grid, args []byte, dependent bool) error {
	if err := s.checkOperand("launch", f.lease(), "kernel"); err != nil {
		return err
	}
	launch, err := f.prepare(g, len(args))
	if err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	copy(f.args, args)
	launch.Args, launch.Early = f.args, dependent
	c := f.module.ctx
	return c.wrap("launch", f.label, c.raw.Launch(launch, s.state.handle))
}

// prepare checks a launch and converts all of it but the arguments.
func (f *Function) prepare(g Grid, argBytes int) (driver.Launch, error) {
	launch := driver.Launch{Function: f.handle, SharedBytes: uint32(g.SharedBytes)}
	if argBytes < f.params.size || argBytes > f.params.padded {
		return launch, newError(ErrInvalid, "launch", f.label, "the kernel takes %d bytes of arguments, not %d", f.params.size, argBytes)
	}
	blocks, threads := g.Blocks.counts(), g.Threads.counts()
	for i := range blocks {
		if blocks[i] < 0 || blocks[i] > maxBlocks[i] || threads[i] < 0 || threads[i] > maxThreads[i] {
			return launch, newError(ErrInvalid, "launch", f.label, "%v blocks of %v threads is outside the limits of %v and %v",
				blocks, threads, maxBlocks, maxThreads)
		}
		launch.Grid[i], launch.Block[i] = uint32(blocks[i]), uint32(threads[i])
	}
	if n := threads[0] * threads[1] * threads[2]; n > threadsPerBlock {
		return launch, newError(ErrInvalid, "launch", f.label, "a block has at most %d threads, not %d", threadsPerBlock, n)
	}
	if g.SharedBytes < 0 || g.SharedBytes > math.MaxInt32 {
		return launch, newError(ErrInvalid, "launch", f.label, "SharedBytes (%d) must be from 0 to 2³¹-1", g.SharedBytes)
	}
	return launch, nil
}
