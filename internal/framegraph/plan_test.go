package framegraph_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/compiler/link"
	"github.com/glcuda/glcuda/internal/framegraph"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/teststage"
	"github.com/glcuda/glcuda/kernels"
	"github.com/glcuda/glcuda/stage"
)

// everyInput is a frame whose inputs are all 64×32, in one format.
type everyInput cudart.Format

func (f everyInput) Shape(string) (framegraph.Shape, error) {
	return framegraph.Shape{Width: 64, Height: 32, Format: cudart.Format(f)}, nil
}

// limits are CUDA's for arguments, and GL's minimums for bindings.
var limits = framegraph.Usage{ArgsBytes: link.MaxPassBytes, Textures: 16, Buffers: 8}

type planned struct {
	*framegraph.Plan
	stages  []stage.Stage
	extents []framegraph.Extent
}

func planChain(t *testing.T, format cudart.Format, stages ...stage.Stage) planned {
	t.Helper()
	recorder := stage.Recorder{Inputs: everyInput(format), Caps: framegraph.Caps{Limits: limits}}
	expect.OK(t, recorder.Record(stages, stage.Camera{}))
	return planned{expect.Must(framegraph.NewPlan(&recorder.Recording, framegraph.Fused))(t), stages, recorder.Extents}
}

func (p planned) name(index int) string { return stage.NameOf(p.stages[index]) }

func (p planned) titles() (titles []string) {
	for i := range p.Passes {
		titles = append(titles, p.Title(&p.Passes[i], p.name))
	}
	return titles
}

func (p planned) transients() (count int) {
	for _, slot := range p.Slots {
		if slot.Role == framegraph.Transient {
			count++
		}
	}
	return count
}

func TestNewPlan_PassBoundaries(t *testing.T) {
	exposure, tonemap, shift, lens := &stage.Exposure{}, &stage.Tonemap{}, teststage.Shift(1), &stage.Lens{Distortion: 0.1}
	callback := stage.Func(func(cudart.Array, cudart.Stream) error { return nil })
	off := &stage.Blur{Disabled: true}
	for expected, stages := range map[string][]stage.Stage{
		"copy":                                 {off},
		"exposure + tonemap":                   {exposure, off, tonemap},
		"exposure + shift + tonemap":           {exposure, shift, tonemap},
		"shift + exposure, shift":              {shift, exposure, shift},
		"lens + exposure":                      {lens, exposure},
		"exposure, lens":                       {exposure, lens}, // the hardware filters before anything could run
		"exposure, func, tonemap":              {exposure, callback, tonemap},
		"func, func, func, copy":               {callback, callback},
		"sum, tonemap":                         {&teststage.Sum{}, tonemap}, // the history is stored as it is
		"counter, counter + exposure + masked": {&teststage.Counter{}, exposure, teststage.Masked("mask")},
		"exposure + grade + tonemap + vignette + grain + dither": {exposure, &stage.Grade{}, tonemap, &stage.Vignette{}, &stage.Grain{}, &stage.Dither{}},
	} {
		if got := strings.Join(planChain(t, cudart.RGBA16F, stages...).titles(), ", "); got != expected {
			t.Errorf("got %q, expected %q", got, expected)
		}
	}
}

func TestNewPlan_AliasesImages(t *testing.T) {
	for kernels, expected := range map[int]int{1: 0, 2: 1, 3: 2, 40: 2} {
		p := planChain(t, cudart.RGBA16F, slices.Repeat([]stage.Stage{teststage.Shift(1), &stage.Exposure{}}, kernels)...)
		if len(p.Passes) != kernels || p.transients() != expected {
			t.Errorf("%d kernels take %d passes and %d images, expected %d images", kernels, len(p.Passes), p.transients(), expected)
		}
	}
}

func TestNewPlan_KeepsInputPrecision(t *testing.T) {
	for input, expected := range map[cudart.Format]cudart.Format{
		cudart.RGBA8: cudart.RGBA16F, cudart.RG16F: cudart.RGBA32F, cudart.RGBA16: cudart.RGBA32F, cudart.R32F: cudart.RGBA32F,
	} {
		p := planChain(t, input, teststage.Shift(1), teststage.Shift(1))
		if got := p.Passes[0].Resources[p.Passes[0].Outputs[0].Resource].Format; got != expected {
			t.Errorf("%v passes through %v, expected %v", input, got, expected)
		}
	}
}

func TestNewPlan_HardwareSRGBOnlyForFilters(t *testing.T) {
	for s, expected := range map[stage.Stage]bool{
		&stage.Box{Radius: 1}: true, &stage.Lens{Distortion: 0.1}: true, teststage.Shift(1): false, &stage.Exposure{}: false,
	} {
		if got := planChain(t, cudart.RGBA8, s).Passes[0].Resources[0].SRGB; got != expected {
			t.Errorf("hardware sRGB decoding for %s is %v", stage.NameOf(s), got)
		}
	}
}

const largeArgsPTX = `.version 8.0
.target sm_60
.address_size 64
.visible .entry largeArgs(.param .align 4 .b8 args[1024]) {
	.reg .b32 %r<8>;
	call (%r0,%r1,%r2,%r3,%r4,%r5,%r6,%r7), glcuda_enter;
	ld.param.b32 %r0, [args+1020];
	call glcuda_leave, (%r0,%r1,%r2,%r3);
	ret;
}`

func TestNewPlan_SplitsRunsWithinLimits(t *testing.T) {
	function := expect.Must(expect.Must(kernels.Load(largeArgsPTX))(t).Function(""))(t)
	largeArgs := slices.Repeat([]stage.Stage{&stage.Kernel{Function: function, Args: make([]float32, 256)}}, 5)
	var masks []stage.Stage
	for i := range 60 {
		masks = append(masks, teststage.Masked(string(rune('A'+i))))
	}
	shift := []stage.Stage{teststage.Shift(1)}
	for _, stages := range [][]stage.Stage{largeArgs, slices.Concat(largeArgs, shift, largeArgs), slices.Concat(masks, shift, masks)} {
		p := planChain(t, cudart.RGBA16F, stages...)
		var order []int
		for i := range p.Passes {
			expect.Must(link.LinkCUDA(p.Passes[i].Pass, link.CUDAOptions{}))(t)
			if inputCount := len(p.Passes[i].Resources) - 1; inputCount > limits.Textures {
				t.Errorf("pass %d reads %d textures", i+1, inputCount)
			}
			order = append(order, p.Stages(&p.Passes[i])...)
		}
		if !slices.IsSorted(order) || len(slices.Compact(order)) != len(stages) || len(p.Passes) < 2 {
			t.Errorf("a stage is missing or out of order:\n%s", p.Explain(p.extents, p.name))
		}
	}
}

func TestNewPlan_CullsUnreadPasses(t *testing.T) {
	// The bloom's passes only feed an image that the custom stage discards. A history and a callback must still run.
	discard := &teststage.Custom{Work: func(g *stage.Graph) { g.SetColor(g.Input("replacement")) }}
	callback := stage.Func(func(cudart.Array, cudart.Stream) error { return nil })
	bloom := &stage.Bloom{Strength: 1}
	for expected, stages := range map[string][]stage.Stage{
		"copy":             {bloom, discard},
		"sum, copy":        {&teststage.Sum{}, bloom, discard},
		"func, func, copy": {callback, bloom, discard},
	} {
		p := planChain(t, cudart.RGBA16F, stages...)
		if got := strings.Join(p.titles(), ", "); got != expected || p.transients() != 0 {
			t.Errorf("got %q with %d intermediate images, expected %q with none", got, p.transients(), expected)
		}
	}
}

func TestExplain(t *testing.T) {
	p := planChain(t, cudart.RGBA8, teststage.Shift(1), &teststage.Counter{}, &teststage.Sum{})
	const expected = `pass 1: shift
  color -> decode_srgb, shift, sanitize -> shift.1
pass 2: counter
  count -> count -> nothing
pass 3: counter + sum
  shift.1, previous sum -> counted, sanitize, sum -> next sum
pass 4: copy
  next sum -> sanitize_float, encode_srgb -> output
color: 64×32 RGBA8
shift.1: 64×32 RGBA16F
count: 4 bytes
previous sum: 64×32 RGBA32F
next sum: 64×32 RGBA32F
output: 64×32 RGBA8
`
	if got := p.Explain(p.extents, p.name); got != expected {
		t.Errorf("got\n%s\nwant\n%s", got, expected)
	}
}
