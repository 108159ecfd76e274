package softgpu_test

import (
	"testing"

	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/cuda/softgpu"
)

func TestAlloc_TracksUsageAndPoisonsMemory(t *testing.T) {
	r := openContext(t, softgpu.New(softgpu.Options{Memory: 100}))
	p, a := r.alloc(60), r.createArray(unalignedRowArray, [40]byte{})
	assertEqual(t, download[byte](r, p+59, 1), []byte{0x7b})
	_, err := r.Alloc(1)
	expectError(t, err, driver.OutOfMemory)
	expectError(t, r.Free(p+1), driver.InvalidValue)
	expectError(t, r.Fill(p+1, 0, 60, 0), driver.InvalidValue)
	r.mustSucceed(r.Free(p))
	r.mustSucceed(r.DestroyArray(a))
	expectError(t, r.DestroyArray(a), driver.InvalidHandle)
	_, err = r.CreateMipmappedArray(makeScalarArrayDesc(5, 5, 0, 0), 2)
	expectError(t, err, driver.OutOfMemory)
	free, _, err := r.MemoryInfo()
	r.mustSucceed(err)
	assertEqual(t, free, uint64(100))
}

func TestCopy_TransfersRegionAndRejectsOverruns(t *testing.T) {
	r := openSoft(t)
	actual := make([]byte, 12)
	request := driver.Copy{
		Src:        driver.CopyEnd{Kind: driver.ArrayMemory, XBytes: 1, Y: 1, Array: r.createArray(driver.ArrayDesc{Width: 3, Height: 2, Depth: 2, Element: driver.Uint8, Channels: 1}, []byte("abcdefghijkl"))},
		Dst:        driver.CopyEnd{Kind: driver.Pageable, Host: actual, XBytes: 1, Pitch: 4, Rows: 2},
		WidthBytes: 2, Height: 1, Depth: 2,
	}
	r.mustSucceed(r.Copy(request, 0))
	assertEqual(t, string(actual), "\x00ef\x00\x00\x00\x00\x00\x00kl\x00")
	for _, overrun := range []func(*driver.Copy){
		func(c *driver.Copy) { c.Src.XBytes++ }, func(c *driver.Copy) { c.Src.Y++ }, func(c *driver.Copy) { c.Src.Z++ },
		func(c *driver.Copy) { c.Dst.Host = actual[:10] }, func(c *driver.Copy) { c.Dst.Pitch = 1 << 62 }, func(c *driver.Copy) { c.Dst.Y = -1 },
	} {
		bad := request
		overrun(&bad)
		expectError(t, r.Copy(bad, 0), driver.InvalidValue, "does not fit")
	}
}

func TestLaunchGraph_ReplaysCopiedArgumentsWithoutAllocating(t *testing.T) {
	r := openSoft(t)
	m := r.loadModule(formatKernel("ld.global.u64 %d0, [%a]; mad.lo.u64 %d0, %d0, 10, %b; st.global.u64 [%a], %d0;"))
	digits := r.upload(uint64(0))
	first, second := r.makeLaunch(m, "k", 1, 1, digits, uint64(1)), r.makeLaunch(m, "k", 1, 1, digits, uint64(2))
	g, err := r.CreateGraph([]driver.Launch{first, second})
	r.mustSucceed(err)
	second.Args[8] = 3
	r.mustSucceed(r.LaunchGraph(g, 0))
	r.mustSucceed(r.UpdateGraph(g, 0, second))
	r.mustSucceed(r.LaunchGraph(g, 0))
	assertEqual(t, download[uint64](r, digits, 1), []uint64{1232})
	assertEqual(t, testing.AllocsPerRun(10, func() {
		r.mustSucceed(r.UpdateGraph(g, 0, first))
		r.mustSucceed(r.LaunchGraph(g, 0))
		r.runLaunch(first)
	}), 0.0)
	r.mustSucceed(r.UnloadModule(m))
	expectError(t, r.LaunchGraph(g, 0), driver.InvalidHandle)
}

func TestGlobal_ReturnsInitializedVariable(t *testing.T) {
	r := openSoft(t)
	m := r.loadModule(header + ".const .f32 weights[3] = {0.5, 0f40000000};")
	p, size, err := r.Global(m, "weights")
	r.mustSucceed(err)
	assertEqual(t, download[float32](r, p, size/4), []float32{0.5, 2, 0})
	_, _, err = r.Global(m, "other")
	expectError(t, err, driver.NotFound, "other")
}

func TestEvents_ValidateHandlesAndRecording(t *testing.T) {
	r := openSoft(t)
	s, err := r.CreateStream()
	r.mustSucceed(err)
	e, err := r.CreateEvent(true)
	r.mustSucceed(err)
	_, err = r.ElapsedMilliseconds(e, e)
	expectError(t, err, driver.InvalidHandle, "never recorded")
	r.mustSucceed(r.RecordEvent(e, s))
	elapsed, err := r.ElapsedMilliseconds(e, e)
	r.mustSucceed(err)
	assertEqual(t, elapsed, float32(0))
	expectError(t, openSoft(t).WaitEvent(0, e), driver.InvalidHandle)
	r.mustSucceed(r.DestroyStream(s))
	expectError(t, r.WaitEvent(s, e), driver.InvalidHandle)
}

func TestAdoptContext_DoesNotTakeOwnership(t *testing.T) {
	d := softgpu.New(softgpu.Options{})
	r := openContext(t, d)
	_, _, err := d.AdoptContext(0)
	expectError(t, err, driver.InvalidContext)
	r.mustSucceed(r.Push())
	adopted, _, err := d.AdoptContext(0)
	r.mustSucceed(err)
	r.mustSucceed(r.Pop())
	assertEqual(t, adopted.Handle(), r.Handle())
	r.mustSucceed(adopted.Release())
	r.alloc(1)
}
