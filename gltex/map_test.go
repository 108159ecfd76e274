package gltex_test

import (
	"errors"
	"runtime"
	"testing"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
)

func TestProcess_ModifiesTheHostsTexture(t *testing.T) {
	gltest.EachRoute(t, func(t *testing.T, b *gltex.Bridge) {
		invert := newInvertCallback(t, b)
		for _, format := range []int32{gl.RGBA8, gl.RGBA, gl.SRGB8_ALPHA8, gl.RGB8, gl.RGB} {
			pixels := randomBytes(13*3*4, 1)
			name := newMutableTexture(format, 13, 3, pixels)
			tex := expect.Must(b.Wrap(name))(t)
			for range 3 {
				expect.OK(t, tex.Process(invert))
			}
			expected := invertBytes(pixels)
			for i := 3; i < len(expected) && tex.Format() == gltex.RGB8; i += 4 {
				expected[i] = 255
			}
			expectBytes(t, tex.String(), readRGBA(name, len(pixels)), expected)
			if expect.OK(t, tex.Close()); !gl.IsTexture(name) {
				t.Errorf("closing %v deleted it", tex)
			}
		}
	})
}

// A large image takes other paths through host memory: pinned in place, or copied by several cores.
func TestProcess_LargeTexture(t *testing.T) {
	eachSpiedRoute(t, func(t *testing.T, b *gltex.Bridge, spy *testdevice.Spy) {
		for _, pin := range []bool{true, false} {
			if !pin {
				spy.FailMethod("PinHost", 1)
			}
			tex := expect.Must(b.NewTexture(1021, 301, gltex.RGBA8))(t)
			for frame := range byte(3) {
				before, after := randomBytes(sizeOf(tex), frame), randomBytes(sizeOf(tex), frame+10)
				expect.OK(t, tex.UploadBytes(before, 0))
				expectBytes(t, "in CUDA", readWithCUDA(t, tex), before)
				expect.OK(t, tex.Process(func(a cudart.Array, s cudart.Stream) error { return a.Upload(s, after, 0) }))
				expectBytes(t, "in GL", download(t, tex), after)
			}
			t.Logf("%d pixel buffers were offered for pinning, and %d copies allocated", spy.Calls("PinHost"), spy.Calls("AllocPinned"))
		}
	})
}

func TestMap_MapsAllResourcesInOneCall(t *testing.T) {
	eachSpiedRoute(t, func(t *testing.T, b *gltex.Bridge, spy *testdevice.Spy) {
		src, dst := expect.Must(b.NewTexture(2, 1, gltex.Depth32F))(t), expect.Must(b.NewTexture(2, 1, gltex.R32F))(t)
		buffer := expect.Must(b.NewBuffer(8))(t)
		depths := encode([]float32{0.25, 0.75})
		expect.OK(t, src.UploadBytes(depths, 0))
		spy.Reset()
		uses := []gltex.Use{{src, gltex.ReadOnly}, {dst, gltex.WriteOnly}, {buffer, gltex.ReadWrite}, {src, gltex.ReadOnly}}
		expect.OK(t, b.Map(uses, func(s cudart.Stream) error {
			in, out := expect.Must(src.Array())(t), expect.Must(dst.Array())(t)
			values := expect.Must(expect.Must(buffer.Memory())(t).Elements[float32]())(t)
			if !dst.Registration().Mapped() || values.Len() != 2 {
				t.Errorf("mapped is %v, with %d values", dst.Registration().Mapped(), values.Len())
			}
			return errors.Join(out.CopyFrom(s, in), cudart.Copy(s, values.Place(), in.Place(), cudart.Dim{}))
		}))
		if b.Route() == gltex.Direct && (spy.Calls("Map") != 1 || spy.Calls("Unmap") != 1) {
			t.Errorf("%d maps and %d unmaps", spy.Calls("Map"), spy.Calls("Unmap"))
		}
		got := make([]byte, 8)
		gl.GetNamedBufferSubData(buffer.Name(), 0, 8, gl.Ptr(got))
		expectBytes(t, "the buffer", got, depths)
		expectBytes(t, "the texture", download(t, dst), depths)
	})
}

func TestMap_AlwaysUnmaps(t *testing.T) {
	failure := errors.New("the callback failed")
	endings := map[string]func() error{
		"return": func() error { return nil },
		"error":  func() error { return failure },
		"panic":  func() error { panic(failure) },
		"Goexit": func() error { runtime.Goexit(); return nil },
	}
	for name, end := range endings {
		for _, route := range gltest.Routes() {
			t.Run(name+" "+route.String(), func(t *testing.T) {
				runOnNewGoroutine(t, func(t testing.TB) { endScope(t, route, name, end, failure) })
			})
		}
	}
}

func endScope(t testing.TB, route gltex.Route, ending string, end func() error, failure error) {
	gltest.Context(t)
	b, spy := gltest.Open(t, route)
	tex := expect.Must(b.NewTexture(1, 1, gltex.RGB16F))(t)
	var retained cudart.Array
	defer func() {
		if cause := recover(); (cause != nil) != (ending == "panic") {
			t.Errorf("recovered %v", cause)
		}
		if tex.Registration().Mapped() || spy.Live()["mapped"] != 0 {
			t.Error("the texture is still mapped")
		}
		expect.Error(t, retained.Check(), cudart.ErrNotMapped)
		expect.Error(t, expect.ErrorOf(tex.Array()), cudart.ErrNotMapped)
		expectBytes(t, "what was written", download(t, tex), encodeHalves(1, 2, 3, 1))
		expect.OK(t, tex.Process(noOpCallback))
	}()
	err := tex.Process(func(a cudart.Array, s cudart.Stream) error {
		retained = a
		expect.OK(t, a.Upload(s, encodeHalves(1, 2, 3, 1), 0))
		return end()
	})
	if errors.Is(err, failure) != (ending == "error") {
		t.Errorf("Process returned %v", err)
	}
}

func TestHold_MapsUntilUnmap(t *testing.T) {
	eachSpiedRoute(t, func(t *testing.T, b *gltex.Bridge, spy *testdevice.Spy) {
		tex, buffer := expect.Must(b.NewTexture(1, 1, gltex.R11FG11FB10F))(t), expect.Must(b.NewBuffer(4))(t)
		uses := []gltex.Use{{Resource: tex}, {Resource: buffer}}
		stream := expect.Must(b.Context().NewStream())(t)
		mapping := expect.Must(b.Hold(stream, uses))(t)
		array := expect.Must(tex.Array())(t)
		expect.OK(t, array.Upload(stream, encodeHalves(4, 2, 1, 1), 0))
		expect.Error(t, expect.ErrorOf(b.Hold(stream, uses)), gltex.ErrMapped)
		expect.Error(t, tex.DownloadBytes(make([]byte, 8), 0), gltex.ErrMapped)
		expect.OK(t, stream.Close())
		expect.OK(t, mapping.Unmap())
		expect.OK(t, mapping.Unmap())
		expect.Error(t, array.Check(), cudart.ErrNotMapped)
		expectBytes(t, "the texture", download(t, tex), encodeHalves(4, 2, 1, 1))

		mapping = expect.Must(b.Hold(b.Stream(), uses))(t)
		expect.OK(t, tex.Close())
		if buffer.Registration().Mapped() || spy.Live()["mapped"] != 0 {
			t.Error("closing a held texture left something mapped")
		}
		expect.OK(t, mapping.Unmap())

		expect.Must(b.Hold(b.Stream(), uses[1:]))(t)
		if expect.OK(t, b.Close()); spy.Live()["mapped"]+spy.Live()["resource"] != 0 {
			t.Errorf("closing the bridge left %v", spy.Live())
		}
	})
}

func TestMap_RejectsGLAccessInCallback(t *testing.T) {
	gltest.EachRoute(t, func(t *testing.T, b *gltex.Bridge) {
		target := expect.Must(b.NewRenderTarget(gltex.RenderTargetOptions{Width: 2, Height: 2}))(t)
		tex, other := target.Color(), expect.Must(b.NewTexture(2, 2, gltex.RGBA16F))(t)
		expect.OK(t, tex.Process(func(outer cudart.Array, _ cudart.Stream) error {
			for _, err := range []error{
				tex.Process(noOpCallback), tex.Close(), tex.Invalidate(), b.Close(), target.Close(), target.Resize(3, 3), target.Bind(),
				b.Present(tex, gltex.View{Width: 1, Height: 1}), expect.ErrorOf(tex.Download()),
			} {
				expect.Error(t, err, gltex.ErrMapped)
			}
			inner := other.Process(func(a cudart.Array, s cudart.Stream) error { return a.CopyFrom(s, outer) })
			return errors.Join(inner, other.Close(), outer.Check())
		}))
	})
}

func TestMap_ChecksAliasesAndOwnership(t *testing.T) {
	gltest.EachRoute(t, func(t *testing.T, b *gltex.Bridge) {
		tex := expect.Must(b.NewTexture(2, 2, gltex.RGBA8))(t)
		again := expect.Must(b.Wrap(tex.Name()))(t)
		expect.Error(t, b.Map([]gltex.Use{{Resource: tex}, {Resource: again}}, noOpScope), gltex.ErrMapped, "wrapped twice")

		pixels := randomBytes(16, 1)
		expect.OK(t, again.UploadBytes(pixels, 0))
		invert := newInvertCallback(t, b)
		expect.OK(t, b.Map([]gltex.Use{{tex, gltex.WriteOnly}, {tex, gltex.ReadOnly}}, func(s cudart.Stream) error { return invert(expect.Must(tex.Array())(t), s) }))
		expectBytes(t, "a texture that is input and output", readWithCUDA(t, again), invertBytes(pixels))

		second, _ := gltest.Open(t, b.Route())
		expect.Error(t, second.Map([]gltex.Use{{Resource: tex}}, noOpScope), cudart.ErrInvalid, "another bridge")
		expect.Error(t, tex.ProcessOn(second.Stream(), noOpCallback), cudart.ErrInvalid, "another context", tex.String())
		expect.OK(t, tex.Process(noOpCallback))
	})
}

func TestMap_NeverWritesBackReadOnly(t *testing.T) {
	gltest.EachRoute(t, func(t *testing.T, b *gltex.Bridge) {
		tex := expect.Must(b.NewTexture(1, 1, gltex.RGB16F))(t)
		expect.OK(t, tex.UploadBytes(encodeHalves(1, 2, 3, 1), 0))
		expect.OK(t, b.Map([]gltex.Use{{tex, gltex.ReadOnly}}, func(s cudart.Stream) error {
			return expect.Must(tex.Array())(t).Upload(s, encodeHalves(9, 9, 9, 1), 0)
		}))
		expectBytes(t, "the texture", download(t, tex), encodeHalves(1, 2, 3, 1))

		pixels := randomBytes(4, 1)
		readOnly := expect.Must(b.WrapWith(newMutableTexture(gl.RGBA8, 1, 1, pixels), gltex.WrapOptions{Flags: cudart.RegisterReadOnly}))(t)
		expect.Error(t, b.Map([]gltex.Use{{Resource: readOnly}}, noOpScope), gltex.ErrReadOnly)
		expectBytes(t, "the read-only texture", readWithCUDA(t, readOnly), pixels)
	})
}

// GL writes each frame's index, a slow kernel on a second stream inverts it, and GL copies it to a log texture, all without waiting.
func TestMap_OrdersGLAndCUDAWork(t *testing.T) {
	t.Parallel()
	gltest.EachRoute(t, func(t *testing.T, b *gltex.Bridge) {
		frames, iterations := 300, uint32(3)
		if testdevice.GPU && b.Route() == gltest.Route() && !testing.Short() {
			frames, iterations = 10000, 51
		}
		tex, log := expect.Must(b.NewTexture(1, 1, gltex.R32UI))(t), expect.Must(b.NewTexture(100, frames/100, gltex.R32UI))(t)
		function := expect.Must(expect.Must(b.Context().LoadModule(invertPTX))(t).Function("invert"))(t)
		side, event := expect.Must(b.Context().NewStream())(t), expect.Must(b.Context().NewEvent())(t)
		expected := make([]uint32, frames)
		for frame := range uint32(frames) {
			expected[frame] = ^frame
			gl.ClearTexImage(tex.Name(), 0, gl.RED_INTEGER, gl.UNSIGNED_INT, gl.Ptr([]uint32{frame}))
			expect.OK(t, tex.Process(func(a cudart.Array, s cudart.Stream) error {
				return errors.Join(event.Record(s), side.Wait(event), launchPerTexel(function, a, side, iterations), event.Record(side), s.Wait(event))
			}))
			gl.CopyImageSubData(tex.Name(), gl.TEXTURE_2D, 0, 0, 0, 0, log.Name(), gl.TEXTURE_2D, 0, int32(frame%100), int32(frame/100), 0, 1, 1, 1)
		}
		expectBytes(t, "the frames", download(t, log), encode(expected))
	})
}

func TestWrapWith_AdoptsTheHostsRegistration(t *testing.T) {
	gltest.EachRoute(t, func(t *testing.T, b *gltex.Bridge) {
		pixels := randomBytes(16, 1)
		name := newMutableTexture(gl.RGBA8, 2, 2, pixels)
		if b.Route() == gltex.Copied {
			expect.Error(t, expect.ErrorOf(b.WrapWith(name, gltex.WrapOptions{Registered: 1})), gltex.ErrUnsupported, "copied")
			return
		}
		hostResource := expect.Must(b.Context().RegisterImage(name, gl.TEXTURE_2D, cudart.RegisterSurface))(t)
		tex := expect.Must(b.WrapWith(name, gltex.WrapOptions{Registered: hostResource.Handle()}))(t)
		expect.OK(t, tex.Process(newInvertCallback(t, b)))
		expectBytes(t, "the texture", readRGBA(name, 16), invertBytes(pixels))

		expect.OK(t, cudart.Map(b.Stream(), hostResource))
		if _, err := tex.Array(); err != nil || !tex.Registration().Mapped() {
			t.Errorf("the host's map is not seen: %v", err)
		}
		expect.OK(t, cudart.Unmap(b.Stream(), hostResource))
		expect.OK(t, tex.Close())
		expect.OK(t, cudart.WithMapped(b.Stream(), []cudart.Resource{hostResource}, func() error { return nil }))

		tex = expect.Must(b.WrapWith(name, gltex.WrapOptions{Registered: hostResource.Handle()}))(t)
		expect.OK(t, hostResource.Close()) // NVIDIA's GL allows no new storage before this
		respecify(name, gl.RGBA8, 1, 1, pixels)
		expect.Error(t, tex.Process(noOpCallback), cudart.ErrInvalid, "new storage")
	})
}

func TestProcessLinear_RoundTrips(t *testing.T) {
	eachSpiedRoute(t, func(t *testing.T, b *gltex.Bridge, spy *testdevice.Spy) {
		for _, format := range []gltex.Format{gltex.R8, gltex.RGBA8, gltex.RGBA16, gltex.RGBA32F} {
			for _, width := range []int{1, 16, 67} {
				tex := expect.Must(b.NewTexture(width, 19, format))(t)
				before, after, got := randomBytes(sizeOf(tex), 1), randomBytes(sizeOf(tex), 2), make([]byte, sizeOf(tex))
				for i := 3; i < len(got); i += 4 { // no NaN
					before[i], after[i] = 0x3f, 0x40
				}
				expect.OK(t, tex.UploadBytes(before, 0))
				rows := cudart.Dim{X: len(got) / 19, Y: 19}
				var retained gltex.Linear
				expect.OK(t, tex.ProcessLinear(gltex.ReadWrite, func(view gltex.Linear, s cudart.Stream) error {
					retained = view
					place := view.Memory.Place().Strided(view.Pitch, 0)
					return errors.Join(cudart.Copy(s, cudart.Host(got), place, rows), cudart.Copy(s, place, cudart.Host(after), rows))
				}))
				expectBytes(t, tex.String()+" as linear memory", got, before)
				expectBytes(t, tex.String(), download(t, tex), after)
				expect.Error(t, retained.Memory.Check(), cudart.ErrNotMapped)

				// Packed rows at a borrowed pointer, aligned and not.
				memory := expect.Must(b.Context().Alloc(len(before) + 4))(t)
				for offset, data := range map[uint64][]byte{0: before, 4: after} {
					borrowed := expect.Must(b.Context().BorrowBuffer(memory.Pointer()+offset, len(data)))(t)
					expect.OK(t, borrowed.Upload(b.Stream(), data))
					expect.OK(t, tex.CopyFrom(gltex.Linear{Memory: borrowed}))
					expectBytes(t, tex.String()+" filled", download(t, tex), data)
					expect.Error(t, tex.CopyFrom(gltex.Linear{Memory: borrowed, Pitch: rows.X + 1}), cudart.ErrInvalid)
				}
			}
		}
		if spy.Calls("Launch") == 0 {
			t.Error("the kernel was never used")
		}
	})
}

func TestProcessLinear_UsesTheEnclosingMap(t *testing.T) {
	gltest.EachRoute(t, func(t *testing.T, b *gltex.Bridge) {
		src, dst := expect.Must(b.NewTexture(5, 2, gltex.RGBA8))(t), expect.Must(b.NewTexture(5, 2, gltex.RGBA8))(t)
		pixels := randomBytes(40, 1)
		expect.OK(t, src.UploadBytes(pixels, 0))
		expect.OK(t, b.Map([]gltex.Use{{src, gltex.ReadOnly}, {dst, gltex.WriteOnly}}, func(cudart.Stream) error {
			return src.ProcessLinear(gltex.ReadOnly, func(view gltex.Linear, _ cudart.Stream) error {
				expect.Error(t, src.CopyFrom(view), gltex.ErrReadOnly)
				return dst.CopyFrom(view)
			})
		}))
		failure := errors.New("the callback failed")
		expect.Error(t, dst.ProcessLinear(gltex.WriteOnly, func(view gltex.Linear, s cudart.Stream) error {
			return errors.Join(view.Memory.Fill(s, 0), failure)
		}), failure)
		expectBytes(t, "the copy", download(t, dst), pixels)
	})
}
