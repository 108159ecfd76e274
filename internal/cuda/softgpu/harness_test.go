package softgpu_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"testing"

	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/cuda/softgpu"
	"github.com/glcuda/glcuda/internal/testutil/expect"
)

// testContext wraps one context, and fails its test on any error.
type testContext struct {
	driver.Context
	tb testing.TB
}

func openContext(tb testing.TB, d driver.Driver) testContext {
	tb.Helper()
	ctx, err := d.OpenContext(0)
	r := testContext{ctx, tb}
	r.mustSucceed(err)
	tb.Cleanup(func() { r.mustSucceed(ctx.Release()) })
	return r
}

func openSoft(tb testing.TB) testContext {
	tb.Helper()
	return openContext(tb, softgpu.New(softgpu.Options{Major: 9, WorkLimit: 1 << 26}))
}

func (r testContext) mustSucceed(err error) {
	r.tb.Helper()
	if err != nil {
		r.tb.Fatal(err)
	}
}

// packValues concatenates the encodings of fixed-size values.
func packValues(values ...any) (packed []byte) {
	for _, v := range values {
		var err error
		if packed, err = binary.Append(packed, binary.LittleEndian, v); err != nil {
			panic(err)
		}
	}
	return packed
}

func (r testContext) alloc(bytes int) driver.Pointer {
	r.tb.Helper()
	p, err := r.Alloc(bytes)
	r.mustSucceed(err)
	return p
}

func makeHostCopyEnd(data []byte) driver.CopyEnd {
	return driver.CopyEnd{Kind: driver.Pageable, Host: data, Pitch: len(data), Rows: 1}
}

func (r testContext) upload(values any) driver.Pointer {
	r.tb.Helper()
	data := packValues(values)
	p := r.alloc(len(data))
	to := driver.CopyEnd{Kind: driver.DeviceMemory, Pointer: p, Pitch: len(data), Rows: 1}
	r.mustSucceed(r.Copy(driver.Copy{Src: makeHostCopyEnd(data), Dst: to, WidthBytes: len(data), Height: 1, Depth: 1}, 0))
	return p
}

func download[T any](r testContext, p driver.Pointer, n int) []T {
	r.tb.Helper()
	values := make([]T, n)
	data := make([]byte, binary.Size(values))
	from := driver.CopyEnd{Kind: driver.DeviceMemory, Pointer: p, Pitch: len(data), Rows: 1}
	r.mustSucceed(r.Copy(driver.Copy{Src: from, Dst: makeHostCopyEnd(data), WidthBytes: len(data), Height: 1, Depth: 1}, 0))
	_, err := binary.Decode(data, binary.LittleEndian, values)
	r.mustSucceed(err)
	return values
}

// makeArrayUpload returns a copy from tightly packed rows to an entire array.
func (r testContext) makeArrayUpload(a driver.Array, data []byte) driver.Copy {
	r.tb.Helper()
	d, err := r.DescribeArray(a)
	r.mustSucceed(err)
	request := driver.Copy{Dst: driver.CopyEnd{Kind: driver.ArrayMemory, Array: a},
		WidthBytes: d.Width * d.Channels * d.Element.Bytes(), Height: max(d.Height, 1), Depth: max(d.Depth, 1)}
	request.Src = driver.CopyEnd{Kind: driver.Pageable, Host: data, Pitch: request.WidthBytes, Rows: request.Height}
	return request
}

func (r testContext) createArray(desc driver.ArrayDesc, values any) driver.Array {
	r.tb.Helper()
	a, err := r.CreateArray(desc)
	r.mustSucceed(err)
	r.mustSucceed(r.Copy(r.makeArrayUpload(a, packValues(values)), 0))
	return a
}

func (r testContext) readArray(a driver.Array, bytes int) []byte {
	r.tb.Helper()
	data := make([]byte, bytes)
	request := r.makeArrayUpload(a, data)
	request.Src, request.Dst = request.Dst, request.Src
	r.mustSucceed(r.Copy(request, 0))
	return data
}

func (r testContext) createTexture(a driver.Array, desc driver.TextureDesc) driver.Texture {
	r.tb.Helper()
	t, err := r.CreateTexture(driver.ResourceDesc{Array: a}, desc, driver.ViewDesc{})
	r.mustSucceed(err)
	return t
}

func (r testContext) createSurface(a driver.Array) driver.Surface {
	r.tb.Helper()
	s, err := r.CreateSurface(a)
	r.mustSucceed(err)
	return s
}

func (r testContext) loadModule(text string) driver.Module {
	r.tb.Helper()
	m, err := r.LoadModule(text)
	r.mustSucceed(err)
	return m
}

// makeLaunch describes a launch with a 1D grid of 1D blocks.
func (r testContext) makeLaunch(m driver.Module, name string, blocks, threads int, args ...any) driver.Launch {
	r.tb.Helper()
	f, err := r.Function(m, name)
	r.mustSucceed(err)
	return driver.Launch{Function: f, Grid: [3]uint32{uint32(blocks), 1, 1}, Block: [3]uint32{uint32(threads), 1, 1}, Args: packValues(args...)}
}

func (r testContext) runLaunch(l driver.Launch) {
	r.tb.Helper()
	r.mustSucceed(r.Launch(l, 0))
	r.mustSucceed(r.Synchronize())
}

const header = ".version 8.0\n.target sm_80\n.address_size 64\n"

// bodyLine is the line on which formatKernel puts its body.
const bodyLine = 7

// formatKernel wraps a body into the module of an entry k(a, b), with %t the thread's index in the grid.
func formatKernel(body string) string {
	return fmt.Sprintf(`%s.visible .entry k(.param .u64 a, .param .u64 b) {
.reg .pred %%p<8>; .reg .b16 %%h<8>; .reg .b32 %%t, %%r<16>; .reg .f32 %%f<16>; .reg .b64 %%a, %%b, %%d<8>;
ld.param.u64 %%a, [a]; ld.param.u64 %%b, [b]; mov.u32 %%t, %%tid.x; mov.u32 %%r0, %%ctaid.x; mov.u32 %%r1, %%ntid.x; mad.lo.u32 %%t, %%r0, %%r1, %%t;
%s
}
`, header, body)
}

// expectError checks an error's result, and that its detail contains each of substrings.
func expectError(tb testing.TB, err error, result driver.Result, substrings ...string) {
	tb.Helper()
	var found *driver.Error
	if !errors.As(err, &found) || found.Result != result {
		tb.Errorf("got %v, expected CUDA error %d", err, result)
		return
	}
	expect.Text(tb, found.Detail, substrings...)
}
