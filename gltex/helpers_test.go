package gltex_test

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/go-gl/gl/v4.6-core/gl"
	"github.com/x448/float16"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
)

func expectBytes(t testing.TB, description string, got, expected []byte) {
	t.Helper()
	if !bytes.Equal(got, expected) {
		t.Log(description)
		expect.Equal(t, got, expected)
	}
}

func eachSpiedRoute(t *testing.T, test func(*testing.T, *gltex.Bridge, *testdevice.Spy)) {
	for _, route := range gltest.Routes() {
		t.Run(route.String(), func(t *testing.T) {
			gltest.Context(t)
			b, spy := gltest.Open(t, route)
			test(t, b, spy)
		})
	}
}

// goroutineTest is a test whose cleanups run on a goroutine other than the test's own.
type goroutineTest struct {
	testing.TB
	cleanups []func()
}

func (v *goroutineTest) Cleanup(f func()) { v.cleanups = append(v.cleanups, f) }

func (v *goroutineTest) runCleanups() {
	for _, f := range slices.Backward(v.cleanups) {
		f()
	}
}

// runOnNewGoroutine runs a test that may call Goexit, and waits for it.
func runOnNewGoroutine(tb testing.TB, test func(testing.TB)) {
	done := make(chan struct{})
	go func() {
		v := &goroutineTest{TB: tb}
		defer close(done)
		defer v.runCleanups()
		test(v)
	}()
	<-done
}

func noOpScope(cudart.Stream) error { return nil }

func noOpCallback(cudart.Array, cudart.Stream) error { return nil }

func randomBytes(size int, seed byte) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

func invertBytes(data []byte) []byte {
	out := make([]byte, len(data))
	for i, v := range data {
		out[i] = ^v
	}
	return out
}

func encode(values any) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, values)
	return data
}

func decodeFloats(data []byte) []float32 {
	values := make([]float32, len(data)/4)
	_, _ = binary.Decode(data, binary.LittleEndian, values)
	return values
}

func encodeHalves(values ...float32) (data []byte) {
	for _, v := range values {
		data = binary.LittleEndian.AppendUint16(data, float16.Fromfloat32(v).Bits())
	}
	return data
}

func sizeOf(tex *gltex.Texture) int {
	return tex.Width() * tex.Height() * tex.Desc().Depth * tex.Format().ArrayFormat().Bytes()
}

func download(t testing.TB, tex *gltex.Texture) []byte {
	t.Helper()
	data := make([]byte, sizeOf(tex))
	expect.OK(t, tex.DownloadBytes(data, 0))
	return data
}

func readWithCUDA(t testing.TB, tex *gltex.Texture) (data []byte) {
	t.Helper()
	expect.OK(t, tex.Process(func(a cudart.Array, s cudart.Stream) error {
		data = make([]byte, a.Width()*a.Height()*a.Format().Bytes())
		return a.Download(s, data, 0)
	}))
	return data
}

func createTexture(target uint32) (name uint32) {
	gl.CreateTextures(target, 1, &name)
	return name
}

// newMutableTexture creates a texture as legacy code does: mutable, and left at the default mipmap filter.
func newMutableTexture(format, width, height int32, rgba []byte) uint32 {
	name := createTexture(gl.TEXTURE_2D)
	respecify(name, format, width, height, rgba)
	return name
}

func respecify(name uint32, format, width, height int32, rgba []byte) {
	gl.BindTexture(gl.TEXTURE_2D, name)
	gl.TexImage2D(gl.TEXTURE_2D, 0, format, width, height, 0, gl.RGBA, gl.UNSIGNED_BYTE, gl.Ptr(rgba))
	gl.BindTexture(gl.TEXTURE_2D, 0)
}

// readRGBA reads a texture with GL alone.
func readRGBA(name uint32, size int) []byte {
	data := make([]byte, size)
	gl.GetTextureImage(name, 0, gl.RGBA, gl.UNSIGNED_BYTE, int32(size), gl.Ptr(data))
	return data
}

// invertPTX is a user's kernel. It inverts the bits of 4-byte texels, a block for each, a number of times.
const invertPTX = `
.version 8.0
.target sm_60
.address_size 64
.visible .entry invert(.param .u64 image, .param .u32 iterations)
{
	.reg .pred %p;
	.reg .b32 %x, %y, %v, %n;
	.reg .b64 %s;
	ld.param.u64 %s, [image];
	ld.param.u32 %n, [iterations];
	mov.u32 %x, %ctaid.x;
	mov.u32 %y, %ctaid.y;
	shl.b32 %x, %x, 2;
AGAIN:
	suld.b.2d.b32.trap {%v}, [%s, {%x, %y}];
	not.b32 %v, %v;
	sust.b.2d.b32.trap [%s, {%x, %y}], {%v};
	membar.gl;
	sub.u32 %n, %n, 1;
	setp.ne.u32 %p, %n, 0;
	@%p bra AGAIN;
	ret;
}`

// newInvertCallback is a callback that inverts a texture.
func newInvertCallback(tb testing.TB, b *gltex.Bridge) func(cudart.Array, cudart.Stream) error {
	tb.Helper()
	function := expect.Must(expect.Must(b.Context().LoadModule(invertPTX))(tb).Function("invert"))(tb)
	return func(a cudart.Array, s cudart.Stream) error { return launchPerTexel(function, a, s, 1) }
}

func launchPerTexel(function *cudart.Function, a cudart.Array, s cudart.Stream, iterations uint32) error {
	surface, err := a.Surface()
	if err != nil {
		return err
	}
	return function.Launch(s, cudart.Grid{Blocks: cudart.Dim{X: a.Width(), Y: a.Height()}}, surface, iterations)
}
