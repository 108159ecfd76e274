// Package driver is the narrow interface between cudart and a CUDA device.
//
// cudart checks arguments and lifetimes first, so an implementation only has to
// do the work. Every method is safe on any goroutine, preserves the thread's
// current CUDA context, and fails with an *Error. Enums and flags
// have the values of cuda.h.
package driver

// Driver finds devices and opens contexts on them.
type Driver interface {
	// Version is the newest CUDA the driver supports, as 1000·major + 10·minor.
	Version() (int, error)
	// Devices lists the devices in ordinal order.
	Devices() ([]DeviceInfo, error)
	// GLDevices lists the ordinals behind the thread's current GL context.
	GLDevices() ([]int, error)
	// OpenContext retains a device's primary context.
	OpenContext(ordinal int) (Context, error)
	// AdoptContext borrows the host's context, or the thread's current one if handle is 0.
	AdoptContext(handle uintptr) (ctx Context, ordinal int, err error)
}

// DeviceInfo describes one device.
type DeviceInfo struct {
	Name            string
	UUID            [16]byte
	Major, Minor    int // compute capability
	Multiprocessors int
	Memory          uint64 // bytes
	Software        bool
}

// These are handles to the driver's objects. Zero is none, except that stream 0 is the default stream.
//
//nolint:revive // one comment covers the group
type (
	Stream         uintptr
	Event          uintptr
	Module         uintptr
	Function       uintptr
	Graph          uintptr
	Array          uintptr
	MipmappedArray uintptr
	Resource       uintptr
	Pointer        uint64
	Texture        uint64
	Surface        uint64
)

// Context is one CUDA context.
type Context interface {
	Queues
	Programs
	Memory
	Views
	Graphics

	// Handle is the CUcontext.
	Handle() uintptr
	// Push makes the context current on the calling thread, which must be locked, until Pop.
	Push() error
	Pop() error
	Synchronize() error
	// Release releases a context from OpenContext. It does nothing to an adopted one.
	Release() error
}

// Queues orders work.
type Queues interface {
	// CreateStream creates a stream that does not wait for the default stream.
	CreateStream() (Stream, error)
	DestroyStream(Stream) error
	SynchronizeStream(Stream) error
	StreamDone(Stream) (bool, error)
	WaitEvent(Stream, Event) error

	CreateEvent(timed bool) (Event, error)
	DestroyEvent(Event) error
	RecordEvent(Event, Stream) error
	SynchronizeEvent(Event) error
	EventDone(Event) (bool, error)
	ElapsedMilliseconds(start, end Event) (float32, error)
}

// Programs loads and runs kernels.
type Programs interface {
	// LoadModule compiles PTX. A failure carries the compiler's log as its Detail.
	LoadModule(ptx string) (Module, error)
	UnloadModule(Module) error
	Function(m Module, name string) (Function, error)
	Global(m Module, name string) (Pointer, int, error)
	Launch(Launch, Stream) error

	// CreateGraph creates a replayable graph of launches that run one after another.
	CreateGraph([]Launch) (Graph, error)
	// UpdateGraph changes one launch, but not its function, for later replays only.
	UpdateGraph(g Graph, index int, l Launch) error
	LaunchGraph(Graph, Stream) error
	DestroyGraph(Graph) error
}

// Launch is one run of a kernel. The driver keeps no reference to Args.
type Launch struct {
	Function    Function
	Grid, Block [3]uint32
	SharedBytes uint32
	Args        []byte // every parameter, each at its PTX alignment
	// Early lets it start once the stream's last kernel allows that, with griddepcontrol. A graph ignores it.
	Early bool
}

// Memory allocates and copies.
type Memory interface {
	MemoryInfo() (free, total uint64, err error)
	Alloc(bytes int) (Pointer, error)
	Free(Pointer) error
	// AllocPinned returns page-locked host memory.
	AllocPinned(bytes int) ([]byte, error)
	FreePinned([]byte) error
	// PinHost page-locks memory that neither the driver nor Go allocated, until UnpinHost.
	PinHost([]byte) error
	UnpinHost([]byte) error
	Fill(p Pointer, value byte, bytes int, s Stream) error
	// Copy queues a copy. With an end in Pageable memory it also waits for it.
	Copy(Copy, Stream) error

	CreateArray(ArrayDesc) (Array, error)
	DestroyArray(Array) error
	DescribeArray(Array) (ArrayDesc, error)
	CreateMipmappedArray(desc ArrayDesc, levels int) (MipmappedArray, error)
	DestroyMipmappedArray(MipmappedArray) error
	MipmapLevel(m MipmappedArray, level int) (Array, error)
}

// Views creates the objects through which kernels read and write arrays.
type Views interface {
	// CreateTexture takes the zero ViewDesc as no view.
	CreateTexture(ResourceDesc, TextureDesc, ViewDesc) (Texture, error)
	DestroyTexture(Texture) error
	CreateSurface(Array) (Surface, error)
	DestroySurface(Surface) error
}

// Graphics shares GL objects. Its methods need their GL context current on the calling thread.
type Graphics interface {
	RegisterImage(name, target uint32, flags RegisterFlags) (Resource, error)
	RegisterBuffer(name uint32, flags RegisterFlags) (Resource, error)
	Unregister(Resource) error
	SetMapFlags(Resource, MapFlags) error
	Map([]Resource, Stream) error
	Unmap([]Resource, Stream) error
	MappedArray(r Resource, layer, level int) (Array, error)
	MappedMipmappedArray(Resource) (MipmappedArray, error)
	MappedPointer(Resource) (Pointer, int, error)
}
