package gltex_test

import (
	"errors"
	"maps"
	"runtime"
	"testing"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
)

func expectCounts(t *testing.T, description string, got, expected map[string]int) {
	t.Helper()
	if !maps.Equal(got, expected) {
		t.Errorf("%s: %v, expected %v", description, got, expected)
	}
}

func useSurface(a cudart.Array, _ cudart.Stream) error { return expect.ErrorOf(a.Surface()) }

func TestTextureLifecycle_LeaksNothing(t *testing.T) {
	eachSpiedRoute(t, func(t *testing.T, b *gltex.Bridge, spy *testdevice.Spy) {
		formats := []gltex.Format{gltex.RGBA8, gltex.RGBA16F, gltex.RGB16F, gltex.Depth24Stencil8}
		cycles := func(count int) (free uint64) {
			for i := range count {
				tex := expect.Must(b.NewTexture(4, 4, formats[i%len(formats)]))(t)
				expect.OK(t, tex.Resize(5+i%7, 3))
				expect.OK(t, tex.Process(useSurface))
				expect.OK(t, tex.Close())
			}
			gl.Finish()
			free, _, err := b.Context().MemoryInfo()
			expect.OK(t, err)
			return free
		}
		cycleCount := 100
		if testing.Short() {
			cycleCount = 12
		}
		free := cycles(4 * cycleCount) // fills the drivers' pools
		objects, live := gltest.Objects(), spy.Live()
		// Other programs may use the GPU too, but only a leak consumes memory in most rounds.
		var losses []uint64
		for range 10 {
			left := cycles(cycleCount)
			if left < free {
				losses = append(losses, free-left)
			}
			free = left
		}
		if len(losses) > 7 || len(losses) > 0 && !testdevice.GPU {
			t.Errorf("ten rounds lost %d bytes of device memory", losses)
		}
		expectCounts(t, "GL's objects", gltest.Objects(), objects)
		expectCounts(t, "the driver's objects", spy.Live(), live)
	})
}

// runBridgeLifecycle opens a bridge, uses it in every way and closes it. It returns the first failure, and
// checks that the step that failed leaves nothing mapped and works when it is tried again.
func runBridgeLifecycle(t *testing.T, options gltex.Options, spy *testdevice.Spy) error {
	b, first := gltex.Open(options)
	if first != nil {
		return first
	}
	var target *gltex.RenderTarget
	var buffer *gltex.Buffer
	for i, step := range []func() error{
		func() (err error) {
			target, err = b.NewRenderTarget(gltex.RenderTargetOptions{Width: 2, Height: 2})
			return err
		},
		func() (err error) { buffer, err = b.NewBuffer(16); return err },
		func() error {
			return b.Map([]gltex.Use{{Resource: buffer}, {target.Depth(), gltex.ReadOnly}, {target.Color(), gltex.WriteOnly}}, noOpScope)
		},
		func() error { return target.Color().Process(useSurface) },
		func() error { return target.Resize(3, 1) },
		func() error {
			return target.Color().ProcessLinear(gltex.ReadWrite, func(gltex.Linear, cudart.Stream) error { return nil })
		},
		func() error {
			mapping, err := b.Hold(b.Stream(), []gltex.Use{{Resource: buffer}})
			return errors.Join(err, mapping.Unmap())
		},
		func() error { return buffer.Close() },
		b.Close,
	} {
		if err := step(); err != nil {
			first = err
			if spy.Live()["mapped"] != 0 {
				t.Errorf("step %d leaves something mapped after %v", i, err)
			}
			if again := step(); again != nil {
				t.Fatalf("step %d fails with %v, and then with %v", i, err, again)
			}
		}
	}
	return first
}

func TestDriverFailure_IsRecoverable(t *testing.T) {
	t.Parallel()
	stride := 1
	if testdevice.GPU {
		stride = 5 // a lifecycle takes a hundred times as long there
	}
	for _, route := range gltest.Routes() {
		t.Run(route.String(), func(t *testing.T) {
			gltest.Context(t)
			spy := testdevice.Watch(gltest.Driver(t))
			options := gltex.Options{Device: expect.Must(cudart.DevicesOf(spy))(t)[0], ForceCopy: route == gltex.Copied}
			spy.Reset()
			expect.OK(t, runBridgeLifecycle(t, options, spy))
			calls, objects := spy.Total(), gltest.Objects()
			for n := 1; n <= calls; n += stride {
				spy.Reset()
				spy.FailCall(n, driver.OutOfMemory)
				if err := runBridgeLifecycle(t, options, spy); !errors.Is(err, cudart.ErrOutOfMemory) {
					t.Errorf("call %d, %s, fails and the error is %v", n, spy.Failed(), err)
				}
				if live := spy.Live(); len(live) != 0 {
					t.Fatalf("call %d, %s, fails and leaves %v", n, spy.Failed(), live)
				}
			}
			expectCounts(t, "GL's objects", gltest.Objects(), objects)
		})
	}
}

func TestClose_SucceedsAfterStickyError(t *testing.T) {
	for _, route := range gltest.Routes() {
		t.Run(route.String(), func(t *testing.T) {
			gltest.Context(t)
			objects := gltest.Objects()
			b, spy := gltest.Open(t, route)
			tex := expect.Must(b.NewTexture(2, 2, gltex.RGB16F))(t)
			expect.Error(t, tex.Process(func(_ cudart.Array, s cudart.Stream) error {
				spy.FailCall(1, driver.IllegalAddress)
				return s.Synchronize()
			}), cudart.ErrSticky)
			expect.Error(t, tex.Process(noOpCallback), cudart.ErrSticky)
			expect.OK(t, b.Close())
			expectCounts(t, "GL's objects", gltest.Objects(), objects)
		})
	}
}

func TestResize_FailureKeepsTheOldSize(t *testing.T) {
	eachSpiedRoute(t, func(t *testing.T, b *gltex.Bridge, spy *testdevice.Spy) {
		tex, pixels := expect.Must(b.NewTexture(2, 2, gltex.RGBA8))(t), randomBytes(16, 1)
		expect.OK(t, tex.UploadBytes(pixels, 0))
		expect.OK(t, tex.Process(noOpCallback))
		for _, size := range [][2]int{{0, 0}, {3, 0}, {-1, 2}, {1 << 20, 1}, {1 << 40, 1 << 40}} {
			expect.Error(t, tex.Resize(size[0], size[1]), cudart.ErrInvalid)
		}
		expect.OK(t, tex.Resize(2, 2))
		expectBytes(t, "the old contents", readWithCUDA(t, tex), pixels)
		expect.OK(t, tex.Resize(3, 1))
		// The new storage registers at its first map, which can be retried.
		spy.FailCall(1, driver.OutOfMemory)
		expect.Error(t, tex.Process(noOpCallback), cudart.ErrOutOfMemory, "RGBA8 3×1")
		expectBytes(t, "the new contents", readWithCUDA(t, tex), make([]byte, 12))
	})
}

func TestWrap_FollowsHostChanges(t *testing.T) {
	gltest.EachRoute(t, func(t *testing.T, b *gltex.Bridge) {
		name := newMutableTexture(gl.RGBA8, 2, 2, randomBytes(16, 1))
		tex, invert := expect.Must(b.Wrap(name))(t), newInvertCallback(t, b)
		expect.OK(t, tex.Process(invert))
		expect.Error(t, tex.Resize(4, 4), cudart.ErrInvalid, "host")

		larger := randomBytes(5*3*4, 2)
		respecify(name, gl.RGBA8, 5, 3, larger)
		expect.OK(t, tex.Process(invert))
		expectBytes(t, "the resized texture", readRGBA(name, len(larger)), invertBytes(larger))

		respecify(name, gl.RGBA8, 5, 3, larger)
		expectBytes(t, "new storage of the same size", readWithCUDA(t, tex), larger)

		gl.GenerateTextureMipmap(name)
		if expect.OK(t, tex.Refresh()); tex.Desc().Levels != 3 {
			t.Errorf("after generating mipmaps it is %+v", tex.Desc())
		}
		respecify(name, gl.RGB9_E5, 5, 3, larger)
		expect.Error(t, tex.Process(noOpCallback), gltex.ErrUnsupported, "RGB9_E5")
		respecify(name, gl.R11F_G11F_B10F, 1, 1, []byte{255, 0, 255, 0})
		expectBytes(t, "the reformatted texture", readWithCUDA(t, tex), encodeHalves(1, 0, 1, 1))
		expect.OK(t, tex.Process(func(a cudart.Array, s cudart.Stream) error { return a.Upload(s, encodeHalves(0, 1, 0, 1), 0) }))
		expectBytes(t, "what was written back", readRGBA(name, 4), []byte{0, 255, 0, 255})

		gl.DeleteTextures(1, &name)
		expect.Error(t, tex.Process(noOpCallback), gltex.ErrNoObject)
		newMutableTexture(gl.RGBA8, 1, 1, larger) // may reuse the name
		expect.Error(t, tex.Process(noOpCallback), gltex.ErrNoObject)
		expect.OK(t, tex.Close())
	})
}

func TestWrap_SharesImmutableTextureDirectly(t *testing.T) {
	gltest.EachRoute(t, func(t *testing.T, b *gltex.Bridge) {
		name, pixels := createTexture(gl.TEXTURE_2D), randomBytes(16, 1)
		gl.TextureStorage2D(name, 2, gl.RGBA8, 2, 2)
		tex := expect.Must(b.Wrap(name))(t)
		if tex.Route() != b.Route() {
			t.Errorf("the route is %v", tex.Route())
		}
		gl.TextureSubImage2D(name, 0, 0, 0, 2, 2, gl.RGBA, gl.UNSIGNED_BYTE, gl.Ptr(pixels))
		gl.TextureParameteri(name, gl.TEXTURE_MAG_FILTER, gl.NEAREST)
		gl.GenerateTextureMipmap(name)
		expectBytes(t, "the texture", readWithCUDA(t, tex), pixels)

		old := tex.Registration()
		if expect.OK(t, tex.Invalidate()); old.Handle() != 0 {
			t.Error("the old registration is still open")
		}
		expectBytes(t, "the texture, registered again", readWithCUDA(t, tex), pixels)
	})
}

func TestWrapBuffer_FollowsHostChanges(t *testing.T) {
	gltest.EachRoute(t, func(t *testing.T, b *gltex.Bridge) {
		var name uint32
		gl.CreateBuffers(1, &name)
		expect.Error(t, expect.ErrorOf(b.WrapBuffer(name)), gltex.ErrNoStorage)
		gl.NamedBufferData(name, 8, nil, gl.DYNAMIC_DRAW)
		buffer := expect.Must(b.WrapBuffer(name))(t)
		for i, size := range []int{20, 20, 4} {
			data, got := randomBytes(size, byte(i)), []byte(nil)
			gl.NamedBufferData(name, size, gl.Ptr(data), gl.DYNAMIC_DRAW)
			if i == 1 {
				expect.OK(t, buffer.Invalidate())
			}
			expect.OK(t, buffer.Process(func(memory cudart.Buffer, s cudart.Stream) error {
				got = make([]byte, memory.Size())
				return memory.Download(s, got)
			}))
			expectBytes(t, buffer.String(), got, data)
		}
		gl.MapNamedBuffer(name, gl.READ_ONLY)
		expect.Error(t, buffer.Refresh(), gltex.ErrMapped, "host")
		gl.UnmapNamedBuffer(name)
		gl.DeleteBuffers(1, &name)
		expect.Error(t, buffer.Refresh(), gltex.ErrNoObject)
	})
}

func TestClose_WorksInAnyOrder(t *testing.T) {
	for _, route := range gltest.Routes() {
		t.Run(route.String(), func(t *testing.T) {
			gltest.Context(t)
			hostName := newMutableTexture(gl.RGB16F, 1, 1, randomBytes(4, 1))
			objects := gltest.Objects()
			for first := range 5 {
				b, spy := gltest.Open(t, route)
				target, tex := expect.Must(b.NewRenderTarget(gltex.RenderTargetOptions{Width: 2, Height: 2, Samples: 4}))(t), expect.Must(b.Wrap(hostName))(t)
				expect.OK(t, target.Bind())
				expect.OK(t, b.Present(tex, gltex.View{Width: 2, Height: 2}))
				expect.Must(target.Color().Download())(t)
				closers := []func() error{b.Close, tex.Close, target.Color().Close, target.Close, expect.Must(b.NewBuffer(4))(t).Close}
				for i := range 2 * len(closers) {
					expect.OK(t, closers[(first+i)%len(closers)]())
				}
				expect.Error(t, tex.Process(noOpCallback), cudart.ErrClosed)
				expect.Error(t, target.Bind(), cudart.ErrClosed)
				expect.Error(t, expect.ErrorOf(b.NewBuffer(4)), cudart.ErrClosed)
				expectCounts(t, "GL's objects", gltest.Objects(), objects)
				expectCounts(t, "the driver's objects", spy.Live(), map[string]int{"context": 1})
			}
		})
	}
}

func TestWrongThread_ChangesNothing(t *testing.T) {
	gltest.EachRoute(t, func(t *testing.T, b *gltex.Bridge) {
		tex := expect.Must(b.NewTexture(1, 1, gltex.RGBA8))(t)
		buffer, target := expect.Must(b.NewBuffer(4))(t), expect.Must(b.NewRenderTarget(gltex.RenderTargetOptions{Width: 1, Height: 1}))(t)
		runOnNewGoroutine(t, func(t testing.TB) {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			expect.Error(t, expect.ErrorOf(gltex.Open(gltex.Options{Context: b.Context()})), gltex.ErrNoContext)
			for _, err := range []error{
				tex.Process(noOpCallback), tex.Resize(2, 2), tex.Refresh(), tex.Close(), expect.ErrorOf(tex.Download()),
				b.Check(), buffer.Close(), target.Close(), b.WithShaderAccess(nil, func() error { return nil }),
				expect.ErrorOf(b.NewTexture(1, 1, gltex.RGBA8)), expect.ErrorOf(b.Wrap(1)), expect.ErrorOf(b.NewBuffer(1)), b.Capture(tex),
			} {
				expect.Error(t, err, gltex.ErrWrongContext)
			}
		})
		expect.OK(t, target.Bind())
		expect.OK(t, b.Map([]gltex.Use{{Resource: tex}, {Resource: buffer}, {Resource: target.Color()}}, noOpScope))
	})
}
