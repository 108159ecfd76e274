package testdevice

import "github.com/glcuda/glcuda/internal/cuda/driver"

// spiedContext passes each call through its Spy.
type spiedContext struct {
	spy   *Spy
	inner driver.Context
}

func (c *spiedContext) Handle() uintptr    { return c.inner.Handle() }
func (c *spiedContext) Push() error        { return c.spy.forward("Push", c.inner.Push) }
func (c *spiedContext) Synchronize() error { return c.spy.forward("Synchronize", c.inner.Synchronize) }
func (c *spiedContext) Release() error     { return c.spy.free("Release", "context", c.inner.Release) }

// Pop restores the thread even when it is made to fail, since other tests will use that thread.
func (c *spiedContext) Pop() error {
	err := c.inner.Pop()
	return c.spy.forward("Pop", func() error { return err })
}

func (c *spiedContext) CreateStream() (driver.Stream, error) {
	return create(c.spy, "CreateStream", "stream", c.inner.CreateStream)
}

func (c *spiedContext) DestroyStream(s driver.Stream) error {
	return c.spy.free("DestroyStream", "stream", func() error { return c.inner.DestroyStream(s) })
}

func (c *spiedContext) SynchronizeStream(s driver.Stream) error {
	return c.spy.forward("SynchronizeStream", func() error { return c.inner.SynchronizeStream(s) })
}

func (c *spiedContext) StreamDone(s driver.Stream) (bool, error) {
	return query(c.spy, "StreamDone", func() (bool, error) { return c.inner.StreamDone(s) })
}

func (c *spiedContext) WaitEvent(s driver.Stream, e driver.Event) error {
	return c.spy.forward("WaitEvent", func() error { return c.inner.WaitEvent(s, e) })
}

func (c *spiedContext) CreateEvent(timed bool) (driver.Event, error) {
	return create(c.spy, "CreateEvent", "event", func() (driver.Event, error) { return c.inner.CreateEvent(timed) })
}

func (c *spiedContext) DestroyEvent(e driver.Event) error {
	return c.spy.free("DestroyEvent", "event", func() error { return c.inner.DestroyEvent(e) })
}

func (c *spiedContext) RecordEvent(e driver.Event, s driver.Stream) error {
	return c.spy.forward("RecordEvent", func() error { return c.inner.RecordEvent(e, s) })
}

func (c *spiedContext) SynchronizeEvent(e driver.Event) error {
	return c.spy.forward("SynchronizeEvent", func() error { return c.inner.SynchronizeEvent(e) })
}

func (c *spiedContext) EventDone(e driver.Event) (bool, error) {
	return query(c.spy, "EventDone", func() (bool, error) { return c.inner.EventDone(e) })
}

func (c *spiedContext) ElapsedMilliseconds(start, end driver.Event) (float32, error) {
	return query(c.spy, "ElapsedMilliseconds", func() (float32, error) { return c.inner.ElapsedMilliseconds(start, end) })
}

func (c *spiedContext) LoadModule(ptx string) (driver.Module, error) {
	return create(c.spy, "LoadModule", "module", func() (driver.Module, error) { return c.inner.LoadModule(ptx) })
}

func (c *spiedContext) UnloadModule(m driver.Module) error {
	return c.spy.free("UnloadModule", "module", func() error { return c.inner.UnloadModule(m) })
}

func (c *spiedContext) Function(m driver.Module, name string) (driver.Function, error) {
	return query(c.spy, "Function", func() (driver.Function, error) { return c.inner.Function(m, name) })
}

func (c *spiedContext) Global(m driver.Module, name string) (driver.Pointer, int, error) {
	return query2(c.spy, "Global", func() (driver.Pointer, int, error) { return c.inner.Global(m, name) })
}

func (c *spiedContext) Launch(l driver.Launch, s driver.Stream) error {
	return c.spy.forward("Launch", func() error { return c.inner.Launch(l, s) })
}

func (c *spiedContext) CreateGraph(launches []driver.Launch) (driver.Graph, error) {
	return create(c.spy, "CreateGraph", "graph", func() (driver.Graph, error) { return c.inner.CreateGraph(launches) })
}

func (c *spiedContext) UpdateGraph(g driver.Graph, index int, l driver.Launch) error {
	return c.spy.forward("UpdateGraph", func() error { return c.inner.UpdateGraph(g, index, l) })
}

func (c *spiedContext) LaunchGraph(g driver.Graph, s driver.Stream) error {
	return c.spy.forward("LaunchGraph", func() error { return c.inner.LaunchGraph(g, s) })
}

func (c *spiedContext) DestroyGraph(g driver.Graph) error {
	return c.spy.free("DestroyGraph", "graph", func() error { return c.inner.DestroyGraph(g) })
}

func (c *spiedContext) MemoryInfo() (free, total uint64, err error) {
	return query2(c.spy, "MemoryInfo", c.inner.MemoryInfo)
}

func (c *spiedContext) Alloc(bytes int) (driver.Pointer, error) {
	return create(c.spy, "Alloc", "memory", func() (driver.Pointer, error) { return c.inner.Alloc(bytes) })
}

func (c *spiedContext) Free(p driver.Pointer) error {
	return c.spy.free("Free", "memory", func() error { return c.inner.Free(p) })
}

func (c *spiedContext) AllocPinned(bytes int) ([]byte, error) {
	return create(c.spy, "AllocPinned", "pinned", func() ([]byte, error) { return c.inner.AllocPinned(bytes) })
}

func (c *spiedContext) FreePinned(memory []byte) error {
	return c.spy.free("FreePinned", "pinned", func() error { return c.inner.FreePinned(memory) })
}

func (c *spiedContext) PinHost(memory []byte) error {
	return c.spy.track("PinHost", "pinned", 1, func() error { return c.inner.PinHost(memory) })
}

func (c *spiedContext) UnpinHost(memory []byte) error {
	return c.spy.free("UnpinHost", "pinned", func() error { return c.inner.UnpinHost(memory) })
}

func (c *spiedContext) Fill(p driver.Pointer, value byte, bytes int, s driver.Stream) error {
	return c.spy.forward("Fill", func() error { return c.inner.Fill(p, value, bytes, s) })
}

func (c *spiedContext) Copy(job driver.Copy, s driver.Stream) error {
	return c.spy.forward("Copy", func() error { return c.inner.Copy(job, s) })
}

func (c *spiedContext) CreateArray(desc driver.ArrayDesc) (driver.Array, error) {
	return create(c.spy, "CreateArray", "array", func() (driver.Array, error) { return c.inner.CreateArray(desc) })
}

func (c *spiedContext) DestroyArray(a driver.Array) error {
	return c.spy.free("DestroyArray", "array", func() error { return c.inner.DestroyArray(a) })
}

func (c *spiedContext) DescribeArray(a driver.Array) (driver.ArrayDesc, error) {
	return query(c.spy, "DescribeArray", func() (driver.ArrayDesc, error) { return c.inner.DescribeArray(a) })
}

func (c *spiedContext) CreateMipmappedArray(desc driver.ArrayDesc, levels int) (driver.MipmappedArray, error) {
	return create(c.spy, "CreateMipmappedArray", "mipmapped", func() (driver.MipmappedArray, error) { return c.inner.CreateMipmappedArray(desc, levels) })
}

func (c *spiedContext) DestroyMipmappedArray(m driver.MipmappedArray) error {
	return c.spy.free("DestroyMipmappedArray", "mipmapped", func() error { return c.inner.DestroyMipmappedArray(m) })
}

func (c *spiedContext) MipmapLevel(m driver.MipmappedArray, level int) (driver.Array, error) {
	return query(c.spy, "MipmapLevel", func() (driver.Array, error) { return c.inner.MipmapLevel(m, level) })
}

func (c *spiedContext) CreateTexture(resource driver.ResourceDesc, desc driver.TextureDesc, view driver.ViewDesc) (driver.Texture, error) {
	return create(c.spy, "CreateTexture", "texture", func() (driver.Texture, error) { return c.inner.CreateTexture(resource, desc, view) })
}

func (c *spiedContext) DestroyTexture(t driver.Texture) error {
	return c.spy.free("DestroyTexture", "texture", func() error { return c.inner.DestroyTexture(t) })
}

func (c *spiedContext) CreateSurface(a driver.Array) (driver.Surface, error) {
	return create(c.spy, "CreateSurface", "surface", func() (driver.Surface, error) { return c.inner.CreateSurface(a) })
}

func (c *spiedContext) DestroySurface(s driver.Surface) error {
	return c.spy.free("DestroySurface", "surface", func() error { return c.inner.DestroySurface(s) })
}

func (c *spiedContext) RegisterImage(name, target uint32, flags driver.RegisterFlags) (driver.Resource, error) {
	return create(c.spy, "RegisterImage", "resource", func() (driver.Resource, error) { return c.inner.RegisterImage(name, target, flags) })
}

func (c *spiedContext) RegisterBuffer(name uint32, flags driver.RegisterFlags) (driver.Resource, error) {
	return create(c.spy, "RegisterBuffer", "resource", func() (driver.Resource, error) { return c.inner.RegisterBuffer(name, flags) })
}

func (c *spiedContext) Unregister(r driver.Resource) error {
	return c.spy.free("Unregister", "resource", func() error { return c.inner.Unregister(r) })
}

func (c *spiedContext) SetMapFlags(r driver.Resource, flags driver.MapFlags) error {
	return c.spy.forward("SetMapFlags", func() error { return c.inner.SetMapFlags(r, flags) })
}

func (c *spiedContext) Map(resources []driver.Resource, s driver.Stream) error {
	return c.spy.track("Map", "mapped", len(resources), func() error { return c.inner.Map(resources, s) })
}

func (c *spiedContext) Unmap(resources []driver.Resource, s driver.Stream) error {
	return c.spy.track("Unmap", "mapped", -len(resources), func() error { return c.inner.Unmap(resources, s) })
}

func (c *spiedContext) MappedArray(r driver.Resource, layer, level int) (driver.Array, error) {
	return query(c.spy, "MappedArray", func() (driver.Array, error) { return c.inner.MappedArray(r, layer, level) })
}

func (c *spiedContext) MappedMipmappedArray(r driver.Resource) (driver.MipmappedArray, error) {
	return query(c.spy, "MappedMipmappedArray", func() (driver.MipmappedArray, error) { return c.inner.MappedMipmappedArray(r) })
}

func (c *spiedContext) MappedPointer(r driver.Resource) (driver.Pointer, int, error) {
	return query2(c.spy, "MappedPointer", func() (driver.Pointer, int, error) { return c.inner.MappedPointer(r) })
}
