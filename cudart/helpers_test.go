package cudart_test

import (
	_ "embed"
	"encoding/binary"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
)

//go:embed testdata/kernels.ptx
var kernelsPTX string

var oneThread = cudart.Grid{}

// fixture is a context with a stream and the test kernels.
type fixture struct {
	*cudart.Context
	t      *testing.T
	spy    *testdevice.Spy
	fake   *fakeDriver
	stream cudart.Stream
	module *cudart.Module
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	r := &fixture{t: t, fake: &fakeDriver{Driver: testdevice.Driver(t), t: t}}
	r.spy = testdevice.Watch(r.fake)
	r.Context = testdevice.Open(t, r.spy)
	r.stream = expect.Must(r.NewStream())(t)
	r.module = expect.Must(r.LoadModule(kernelsPTX))(t)
	return r
}

func (r *fixture) kernel(name string) *cudart.Function {
	r.t.Helper()
	return expect.Must(r.module.Function(name))(r.t)
}

func (r *fixture) array(width, height int, format cudart.Format) cudart.Array {
	r.t.Helper()
	return expect.Must(r.NewArray(cudart.Layout{Width: width, Height: height, Format: format}))(r.t)
}

// delayIterations makes the append kernel run for milliseconds on a GPU. The software device has no queue.
func delayIterations() uint32 {
	if testdevice.GPU {
		return 100_000
	}
	return 1
}

func uploadValues[T any](r *fixture, values []T) cudart.Elements[T] {
	r.t.Helper()
	buffer := expect.Must(r.Alloc(binary.Size(values)))(r.t)
	elements := expect.Must(buffer.Elements[T]())(r.t)
	expect.OK(r.t, elements.Upload(r.stream, values))
	return elements
}

func downloadValues[T any](r *fixture, elements cudart.Elements[T]) []T {
	r.t.Helper()
	values := make([]T, elements.Len())
	expect.OK(r.t, elements.Download(r.stream, values))
	return values
}

func ramp[T uint8 | uint16 | uint32 | float32](n int) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = T(i)
	}
	return values
}

func expectValues[T comparable](t *testing.T, got []T, expected ...T) {
	t.Helper()
	expect.Equal(t, got, expected)
}
