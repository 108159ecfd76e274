package glsl_test

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/soft"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/compiler/glsl"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
	"github.com/glcuda/glcuda/internal/testutil/ptxgen"
	"github.com/glcuda/glcuda/kernels"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/stage"
)

// renderer runs a source stage on the GL backend and on its oracle, the software device. It belongs to one goroutine.
type renderer struct {
	t      *testing.T
	bridge *gltex.Bridge
	oracle *cudart.Context
}

func newRenderer(t *testing.T) renderer {
	t.Helper()
	gltest.Context(t)
	r := renderer{t, expect.Must(gltex.Open(gltex.Options{DisableCUDA: true}))(t), expect.Must(soft.Device().Open())(t)}
	t.Cleanup(func() {
		expect.OK(t, r.bridge.Close())
		expect.OK(t, r.oracle.Close())
	})
	return r
}

// render returns the RGBA32F pixels of one frame from each backend.
func (r renderer) render(source stage.Stage, width, height int) (actual, expected []float32) {
	r.t.Helper()
	return r.renderOnGL(source, width, height), r.renderOnOracle(source, width, height)
}

func (r renderer) renderOnOracle(source stage.Stage, width, height int) []float32 {
	t, pixels := r.t, make([]float32, 4*width*height)
	t.Helper()
	e, stream := expect.Must(engine.New(r.oracle, source))(t), r.oracle.DefaultStream()
	defer func() { expect.OK(t, e.Close()) }()
	input := expect.Must(r.oracle.NewArray(cudart.Layout{Width: width, Height: height, Format: cudart.RGBA32F}))(t)
	output := expect.Must(e.Run(stream, engine.Frame{Color: engine.Image{Array: input}}))(t)
	expect.OK(t, cudart.Copy(stream, cudart.Host(pixels), output.Array.Place(), cudart.Dim{}))
	return pixels
}

func (r renderer) renderOnGL(source stage.Stage, width, height int) []float32 {
	t := r.t
	t.Helper()
	p := expect.Must(pipeline.New(r.bridge, source))(t)
	defer func() { expect.OK(t, p.Close()) }()
	expect.OK(t, p.SetBackend(pipeline.BackendGL))
	return downloadFloats(t, expect.Must(p.Run(pipeline.Frame{Color: expect.Must(r.bridge.NewTexture(width, height, gltex.RGBA32F))(t)}))(t))
}

func downloadFloats(t *testing.T, texture *gltex.Texture) []float32 {
	t.Helper()
	pixels := make([]float32, 4*texture.Width()*texture.Height())
	texels := make([]byte, 4*len(pixels))
	expect.OK(t, texture.DownloadBytes(texels, 0))
	expect.Must(binary.Decode(texels, binary.LittleEndian, pixels))(t)
	return pixels
}

func loadFunction(t *testing.T, source, name string) *kernels.Function {
	t.Helper()
	return expect.Must(expect.Must(kernels.Load(source))(t).Function(name))(t)
}

func TestTranslate_RandomKernelsMatchSoftwareDevice(t *testing.T) {
	r := newRenderer(t)
	args := &ptxgen.Args{Words: [4]uint32{1, 0x80000000, 0xdeadbeef, 77}}
	for seed := range uint64(24) {
		function := loadFunction(t, ptxgen.Generate(seed, ptxgen.Options{}), ptxgen.Name)
		actual, expected := r.render(&stage.Kernel{Function: function, Args: args}, 37, 6)
		if expect.Equal(t, actual, expected); t.Failed() {
			t.Fatalf("the kernel of seed %d differs", seed)
		}
	}
}

// llvmpipe 22.3 ends loops early after 65,535 iterations of a thread, in one loop or in several.
func TestTranslate_LongLoopIsCorrectOrFails(t *testing.T) {
	const source = `.version 8.0
.target sm_60
.address_size 64
.visible .entry count(.param .align 4 .b8 limits[8]) {
.reg .b32 %i, %j; .reg .f32 %sum; .reg .pred %p;
call glcuda_shape, (1, 1, 1, 1); mov.f32 %sum, 0.0; ld.param.u32 %i, [limits];
outer: ld.param.u32 %j, [limits+4];
inner: add.f32 %sum, %sum, 1.0; sub.u32 %j, %j, 1; setp.ne.u32 %p, %j, 0; @%p bra inner;
sub.u32 %i, %i, 1; setp.ne.u32 %p, %i, 0; @%p bra outer;
call glcuda_put, (8, 0, 0, %sum, %sum, %sum, %sum); ret;
}`
	r, args := newRenderer(t), &struct{ Limits [2]uint32 }{}
	p := expect.Must(pipeline.New(r.bridge, &stage.Kernel{Function: loadFunction(t, source, "count"), Args: args}))(t)
	defer func() { expect.OK(t, p.Close()) }()
	frame := pipeline.Frame{Color: expect.Must(r.bridge.NewTexture(1, 1, gltex.RGBA32F))(t)}
	for _, args.Limits = range [][2]uint32{{1, 70000}, {300, 300}, {70000, 1}, {200, 300}} {
		count := args.Limits[0] * args.Limits[1]
		output, err := p.Run(frame)
		if err != nil && count > glsl.MaxLoopIterations {
			expect.Error(t, err, glsl.ErrUnsupported, "65535 loop iterations")
			continue
		}
		expect.OK(t, err)
		expect.Equal(t, downloadFloats(t, output), slices.Repeat([]float32{float32(count)}, 4))
	}
}
