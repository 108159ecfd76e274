package gltex_test

import (
	"fmt"
	"image"
	"os"
	"os/exec"
	"testing"
	"unsafe"

	"github.com/go-gl/gl/v4.6-core/gl"
	"github.com/google/go-cmp/cmp"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/gltex/headless"
	"github.com/glcuda/glcuda/internal/gl/glshader"
	"github.com/glcuda/glcuda/internal/gl/glstate"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
)

var nonDefaultCapabilities = []uint32{
	gl.SCISSOR_TEST, gl.BLEND, gl.DEPTH_TEST, gl.STENCIL_TEST, gl.CULL_FACE, gl.RASTERIZER_DISCARD, gl.FRAMEBUFFER_SRGB,
	gl.COLOR_LOGIC_OP, gl.SAMPLE_ALPHA_TO_COVERAGE, gl.CLIP_DISTANCE1, gl.DITHER,
}

var nonDefaultPixelStore = map[uint32]int32{
	gl.PACK_ALIGNMENT: 8, gl.PACK_ROW_LENGTH: 77, gl.PACK_SKIP_PIXELS: 3, gl.PACK_SKIP_ROWS: 2, gl.PACK_SWAP_BYTES: 1,
	gl.UNPACK_ALIGNMENT: 8, gl.UNPACK_ROW_LENGTH: 55, gl.UNPACK_SKIP_PIXELS: 1, gl.UNPACK_SKIP_ROWS: 4, gl.UNPACK_SWAP_BYTES: 1,
	gl.PACK_IMAGE_HEIGHT: 9, gl.PACK_SKIP_IMAGES: 1, gl.UNPACK_IMAGE_HEIGHT: 9, gl.UNPACK_SKIP_IMAGES: 1,
}

// setNonDefaultState sets all state that could corrupt a copy or a draw.
func setNonDefaultState(t *testing.T, wrapped uint32) {
	unrelated := newMutableTexture(gl.RGBA8, 1, 1, randomBytes(4, 1))
	for _, capability := range nonDefaultCapabilities {
		gl.Enable(capability)
	}
	for name, value := range nonDefaultPixelStore {
		gl.PixelStorei(name, value)
	}
	for _, target := range []uint32{gl.PIXEL_PACK_BUFFER, gl.PIXEL_UNPACK_BUFFER, gl.COPY_READ_BUFFER, gl.ARRAY_BUFFER} {
		gl.BindBuffer(target, glstate.Create(gl.CreateBuffers))
	}
	for _, unit := range []uint32{0, 5} {
		gl.ActiveTexture(gl.TEXTURE0 + unit)
		gl.BindTexture(gl.TEXTURE_2D, unrelated)
		gl.BindSampler(unit, glstate.Create(gl.CreateSamplers))
	}
	gl.BindImageTexture(0, unrelated, 0, false, 0, gl.READ_ONLY, gl.R32UI)
	gl.BindVertexArray(glstate.Create(gl.CreateVertexArrays))
	gl.BindFramebuffer(gl.READ_FRAMEBUFFER, glstate.Create(gl.CreateFramebuffers))
	gl.UseProgram(expect.Must(glshader.Link(map[uint32]string{gl.VERTEX_SHADER: "void main() { gl_Position = vec4(0); }"}))(t))
	gl.Scissor(1, 1, 0, 0)
	gl.Viewport(1, 2, 3, 4)
	gl.BlendFunc(gl.ZERO, gl.ONE)
	gl.DepthFunc(gl.NEVER)
	gl.DepthMask(false)
	gl.StencilFunc(gl.NEVER, 0, 0)
	gl.CullFace(gl.FRONT_AND_BACK)
	gl.LogicOp(gl.CLEAR)
	gl.ColorMask(false, true, false, false)
	gl.PolygonMode(gl.FRONT_AND_BACK, gl.POINT)
	gl.TextureParameteri(wrapped, gl.TEXTURE_SWIZZLE_R, gl.ZERO)
}

func queryHostState(wrapped uint32) map[string][4]int32 {
	state := map[string][4]int32{}
	record := func(kind string, read func(uint32, *int32), names ...uint32) {
		for _, name := range names {
			var value [4]int32
			read(name, &value[0])
			state[fmt.Sprintf("%s %#x", kind, name)] = value
		}
	}
	record("capability", gl.GetIntegerv, nonDefaultCapabilities...)
	for name := range nonDefaultPixelStore {
		record("pixel store", gl.GetIntegerv, name)
	}
	record("state", gl.GetIntegerv, gl.PIXEL_PACK_BUFFER_BINDING, gl.PIXEL_UNPACK_BUFFER_BINDING, gl.COPY_READ_BUFFER, gl.ARRAY_BUFFER_BINDING,
		gl.ACTIVE_TEXTURE, gl.TEXTURE_BINDING_2D, gl.TEXTURE_BINDING_CUBE_MAP, gl.SAMPLER_BINDING, gl.VERTEX_ARRAY_BINDING, gl.CURRENT_PROGRAM,
		gl.READ_FRAMEBUFFER_BINDING, gl.DRAW_FRAMEBUFFER_BINDING, gl.RENDERBUFFER_BINDING, gl.SCISSOR_BOX, gl.VIEWPORT, gl.COLOR_WRITEMASK, gl.POLYGON_MODE)
	active := uint32(glstate.Int(gl.ACTIVE_TEXTURE))
	gl.ActiveTexture(gl.TEXTURE0)
	record("unit 0", gl.GetIntegerv, gl.TEXTURE_BINDING_2D, gl.SAMPLER_BINDING)
	gl.ActiveTexture(active)
	record("image 0", func(name uint32, value *int32) { gl.GetIntegeri_v(name, 0, value) },
		gl.IMAGE_BINDING_NAME, gl.IMAGE_BINDING_ACCESS, gl.IMAGE_BINDING_FORMAT)
	record("texture", func(name uint32, value *int32) { gl.GetTextureParameteriv(wrapped, name, value) },
		gl.TEXTURE_MIN_FILTER, gl.TEXTURE_MAX_LEVEL, gl.TEXTURE_SWIZZLE_RGBA)
	return state
}

// checkHostStatePreserved runs every path that calls GL, in a host that has non-default state and has an error pending.
func checkHostStatePreserved(t *testing.T, route gltex.Route, options headless.Options) {
	options.Width, options.Height = 3, 1
	gltest.ContextWith(t, options)
	t.Log(glstate.String(gl.VERSION))
	pixels := []byte{255, 0, 0, 255, 0, 255, 0, 255, 255, 0, 255, 255}
	wrapped := newMutableTexture(gl.R11F_G11F_B10F, 3, 1, pixels)
	setNonDefaultState(t, wrapped)
	gl.DepthFunc(0) // the pending error
	before := queryHostState(wrapped)

	b, _ := gltest.Open(t, route)
	tex, screen := expect.Must(b.Wrap(wrapped))(t), expect.Must(b.NewTexture(3, 1, gltex.SRGB8Alpha8))(t)
	linear := encodeHalves(1, 0, 0, 1, 0, 1, 0, 1, 1, 0, 1, 1)
	expectBytes(t, "the host's texture", readWithCUDA(t, tex), linear)
	expect.OK(t, b.Present(tex, gltex.View{Width: 3, Height: 1}))
	expect.OK(t, b.Capture(screen))
	expectBytes(t, "the screen", readWithCUDA(t, screen), pixels)
	for _, desc := range shapes {
		desc.Format, desc.Levels = gltex.RGBA16F, 1
		tex := expect.Must(b.NewTextureWith(desc))(t)
		expectBytes(t, tex.String()+" when new", download(t, tex), make([]byte, sizeOf(tex)))
		data := encodeHalves(make([]float32, sizeOf(tex)/2)...)
		copy(data[len(data)-len(linear):], linear)
		expect.OK(t, tex.UploadBytes(data, 0))
		expect.OK(t, tex.Process(noOpCallback))
		expectBytes(t, tex.String(), download(t, tex), data)
	}
	depth := expect.Must(b.NewTextureWith(gltex.TextureDesc{Target: gltex.TargetRenderbuffer, Format: gltex.Depth32F, Width: 1}))(t)
	expect.OK(t, depth.UploadBytes(encode(float32(0.5)), 0))
	expectBytes(t, "depth", readWithCUDA(t, depth), encode(float32(0.5)))
	expect.OK(t, expect.Must(b.NewRenderTarget(gltex.RenderTargetOptions{Width: 2, Height: 2, Samples: 4}))(t).Resize(3, 3))
	expect.OK(t, expect.Must(b.NewBuffer(4))(t).Process(func(cudart.Buffer, cudart.Stream) error { return nil }))
	expect.OK(t, screen.Upload(image.NewRGBA(image.Rect(0, 0, 2, 2))))
	expect.OK(t, b.Close())

	if diff := cmp.Diff(before, queryHostState(wrapped)); diff != "" {
		t.Errorf("the host's state changed:\n%s", diff)
	}
	if code := gl.GetError(); code != gl.INVALID_ENUM {
		t.Errorf("the pending error is %#x, expected the host's", code)
	}
}

func TestBridge_PreservesHostState(t *testing.T) {
	for _, route := range gltest.Routes() {
		t.Run(route.String(), func(t *testing.T) { checkHostStatePreserved(t, route, headless.Options{}) })
	}
}

// Mesa creates its newest version unless an environment variable overrides that at startup, so this runs in a child process.
func TestBridge_SupportsOpenGL33(t *testing.T) {
	const override = "MESA_GL_VERSION_OVERRIDE"
	if os.Getenv(override) == "" {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$", "-test.v")
		child.Env = append(os.Environ(), override+"=3.3", "MESA_GLSL_VERSION_OVERRIDE=330")
		if output, err := child.CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, output)
		}
		return
	}
	for _, route := range gltest.Routes() {
		t.Run(route.String(), func(t *testing.T) {
			checkHostStatePreserved(t, route, headless.Options{Major: 3, Minor: 3})
			if version := glstate.Version(); version != 33 && !testdevice.GPU {
				t.Errorf("the version is %d", version)
			}
		})
	}
}

// The host's debug callback is Go, and the driver's calls may invoke it.
func TestBridge_RaisesNoDebugErrors(t *testing.T) {
	gltest.EachRoute(t, func(t *testing.T, b *gltex.Bridge) {
		var errors []string
		gl.Enable(gl.DEBUG_OUTPUT)
		gl.Enable(gl.DEBUG_OUTPUT_SYNCHRONOUS)
		gl.DebugMessageCallback(func(_, kind, _, _ uint32, _ int32, message string, _ unsafe.Pointer) {
			if kind == gl.DEBUG_TYPE_ERROR {
				errors = append(errors, message)
			}
		}, nil)
		tex := expect.Must(b.Wrap(newMutableTexture(gl.RGBA8, 2, 2, randomBytes(16, 1))))(t)
		expect.OK(t, tex.Process(newInvertCallback(t, b)))
		expect.OK(t, tex.Close())
		gl.DepthFunc(0)
		gl.GetError()
		gl.Disable(gl.DEBUG_OUTPUT)
		if len(errors) != 1 {
			t.Errorf("the callback received %q, expected the test's own error alone", errors)
		}
	})
}
