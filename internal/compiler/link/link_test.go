package link_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/compiler/builtin"
	"github.com/glcuda/glcuda/internal/compiler/link"
	"github.com/glcuda/glcuda/internal/compiler/ptx"
	"github.com/glcuda/glcuda/internal/testutil/expect"
)

const (
	// copyBody is a kernel that copies texel (0, 0) from input 0 to output 0, through the functions of both.
	copyBody = `call glcuda_shape, (4, 2, 16, 8); call (%h), glcuda_texture, (0); tex.2d.v4.f32.s32 {%r0, %r1, %r2, %r3}, [%h, {0, 0}];
		call (%r0, %r1, %r2, %r3), glcuda_fused, (0, %r0, %r1, %r2, %r3, 0, 0, 1, 1);
		call (%r0, %r1, %r2, %r3), glcuda_fused, (8, %r0, %r1, %r2, %r3, 0, 0, 1, 1);
		call glcuda_put, (8, 0, 0, %r0, %r1, %r2, %r3);`
	enter = "call (%r0, %r1, %r2, %r3, %r4, %r5, %r6, %r7), glcuda_enter; "
	leave = " call glcuda_leave, (%r0, %r1, %r2, %r3);"
)

// formatModule returns a module whose entry f has its body from line 7 on.
func formatModule(declarations string, argsBytes int, body string) string {
	return fmt.Sprintf(".version 8.0\n.target sm_60\n.address_size 64\n%s\n.visible .entry f(.param .align 4 .b8 args[%d]) {\n"+
		".reg .b32 %%r<16>; .reg .b64 %%h; .reg .pred %%p;\n%s\nret;\n}", declarations, argsBytes, body)
}

func parseFunction(t *testing.T, declarations string, argsBytes int, body string) *link.Function {
	t.Helper()
	return expect.Must(link.Parse(formatModule(declarations, argsBytes, body)))(t)[0]
}

// makePass returns a pass from resource 0 to resource 1, with functions fused into its load and its store.
func makePass(kernel *link.Function, format cudart.Format, afterLoad, beforeStore []link.Step) link.Pass {
	return link.Pass{
		Kernel: kernel, Resources: []link.Resource{{Format: format}, {Format: format}, {}},
		Inputs: []link.Port{{Resource: 0, Steps: afterLoad}}, Outputs: []link.Port{{Resource: 1, Steps: beforeStore}},
	}
}

// recordingTarget lowers each intrinsic to nothing, and lists them.
type recordingTarget struct{ calls []string }

func (r *recordingTarget) Lower(_ *link.Inliner, _ *ptx.Block, call link.Intrinsic, resource int) error {
	r.calls = append(r.calls, fmt.Sprint(call.Name, " of resource ", resource, " with ", len(call.Args)))
	return nil
}

func TestInline_OrdersStepsAndNumbersTheirArguments(t *testing.T) {
	step := func(mask, argsBytes int) link.Step {
		return link.Step{Function: parseFunction(t, "", argsBytes, enter+fmt.Sprintf("ld.param.b32 %%r8, [args]; xor.b32 %%r0, %%r8, %d;", mask)+leave)}
	}
	var target recordingTarget
	pass := makePass(parseFunction(t, "", 4, copyBody), cudart.RGBA8, []link.Step{step(101, 8), step(102, 12)}, []link.Step{step(103, 16)})
	kernel := expect.Must(link.Inline(pass, &target))(t)

	expect.Equal(t, target.calls, []string{"put of resource 1 with 6"})
	expect.Equal(t, kernel.Params, []link.ParamKey{
		{Kind: link.TextureParam}, {Kind: link.ValueParam, Index: 1}, {Kind: link.ValueParam, Index: 2}, {Kind: link.ValueParam, Index: 3},
	})
	var sizes, positions []int
	for _, param := range kernel.Entry.Params {
		sizes = append(sizes, param.Size())
	}
	expect.Equal(t, sizes, []int{8, 8, 12, 16})
	text := kernel.Module.String()
	for _, marker := range []string{"tex.2d", ", 101; // line 7 of the PTX of f", ", 102;", ", 103;"} {
		positions = append(positions, strings.Index(text, marker))
	}
	if positions[0] < 0 || !slices.IsSorted(positions) || strings.Contains(text, "call") {
		t.Errorf("expected no call, and the load and the steps in order, but they are at %v in:\n%s", positions, text)
	}
}

func TestInline_SeparatesModulesAndSharesSymbolsWithinOne(t *testing.T) {
	step := func(value int) link.Step {
		return link.Step{Function: parseFunction(t, fmt.Sprintf(".const .b32 table = %d;", value), 4, enter+"done: ld.const.b32 %r0, [table];"+leave)}
	}
	repeated := step(7)
	pass := makePass(parseFunction(t, "", 4, copyBody), cudart.RGBA8, []link.Step{repeated, step(9)}, []link.Step{repeated})
	module := expect.Must(link.Inline(pass, &recordingTarget{}))(t).Module
	if v := module.Variables; len(v) != 2 || v[0].Name == v[1].Name || v[0].Init[0].Bits != 7 || v[1].Init[0].Bits != 9 {
		t.Fatalf("expected two variables with the values 7 and 9 in:\n%s", module)
	}
	if count := strings.Count(module.String(), "["+module.Variables[0].Name+"]"); count != 2 {
		t.Errorf("got %d loads of the first variable, expected 2", count)
	}
}

func TestLinkCUDA_LaysOutParameters(t *testing.T) {
	kernel := parseFunction(t, "", 12, "ld.param.b32 %r9, [args]; call (%r10, %r11), glcuda_frame;"+copyBody)
	linked := expect.Must(link.LinkCUDA(makePass(kernel, cudart.R32F, nil, nil), link.CUDAOptions{}))(t)
	expect.Equal(t, linked.Params, []link.Param{
		{Kind: link.ValueParam, Bytes: 12}, {Kind: link.TimeParam, Offset: 12, Bytes: 4}, {Kind: link.SeedParam, Offset: 16, Bytes: 4},
		{Kind: link.TextureParam, Offset: 24, Bytes: 8}, {Kind: link.SurfaceParam, Index: 1, Offset: 32, Bytes: 8},
	})
	if linked.ArgsBytes != 40 || linked.Threads != [2]int{4, 2} || linked.Tile != [2]int{16, 8} {
		t.Errorf("got layout %+v, expected 40 bytes, 4×2 threads and a 16×8 tile", linked.Layout)
	}
}

func TestLinkCUDA_SelectsInstructionsByOptions(t *testing.T) {
	kernel := parseFunction(t, "", 4, "call glcuda_shape, (1, 1, 4, 1); call glcuda_put4, (8, 0, 0"+strings.Repeat(", %r0", 16)+");")
	for options, target := range map[link.CUDAOptions]string{
		{Capability: 80}: "sm_60", {Capability: 86}: "sm_86", {Capability: 90, Overlaps: true}: "sm_90",
	} {
		text := expect.Must(link.LinkCUDA(makePass(kernel, cudart.RGBA8, nil, nil), options))(t).PTX
		expect.Text(t, text, ".target "+target)
		if strings.Contains(text, "cvt.pack") != (options.Capability >= 86) || strings.HasSuffix(text, "griddepcontrol.wait;\n\tret;\n}\n") != options.Overlaps {
			t.Errorf("options %+v give the wrong instructions:\n%s", options, text)
		}
	}
}

func TestLinkCUDA_RejectsInvalidPasses(t *testing.T) {
	kernel := parseFunction(t, "", 4, copyBody)
	fuse := func(declarations string, argsBytes int, body string, inputs ...int) link.Pass {
		step := link.Step{Function: parseFunction(t, declarations, argsBytes, enter+body+leave), Inputs: inputs}
		return makePass(kernel, cudart.RGBA8, slices.Repeat([]link.Step{step}, 4), nil)
	}
	for message, pass := range map[string]link.Pass{
		"no function":                      makePass(nil, cudart.RGBA8, nil, nil),
		"1, 2 or 4 channels":               makePass(kernel, cudart.Format{Element: cudart.Int32, Channels: 3}, nil, nil),
		"input 1, which it was not given":  fuse("", 4, "call (%h), glcuda_texture, (1);", 0),
		"input 0 as an image":              fuse("", 4, "call (%h), glcuda_texture, (0);", 2),
		"input 0 for a buffer":             fuse("", 4, "call (%h), glcuda_buffer, (0);", 0),
		"unknown intrinsic glcuda_future":  fuse("", 4, "call (%h), glcuda_future, (0);", 0),
		"glcuda_size with 1 arguments":     fuse("", 4, "call (%r0), glcuda_size, (0);", 0),
		"passes 1 values where 4":          fuse("", 4, "call glcuda_leave, (%r0);"),
		"tile is in dynamic shared memory": fuse(".extern .shared .b32 tile[];", 4, "ld.shared.b32 %r0, [tile];"),
		"g uses glcuda.cuh":                fuse(".func g() { .reg .b32 %r<2>; call (%r0, %r1), glcuda_frame; ret; }", 4, "call g;"),
		"of arguments; the limit is 4096":  fuse("", link.MaxArgsBytes, "ld.param.b32 %r0, [args];"),
	} {
		expect.Error(t, expect.ErrorOf(link.LinkCUDA(pass, link.CUDAOptions{})), cudart.ErrInvalid, message)
	}
}

func TestParse_RejectsFunctionsPastTheLimits(t *testing.T) {
	for message, source := range map[string]string{
		"takes 1025 bytes":  formatModule("", link.MaxArgsBytes+1, enter),
		"uses slot 12":      formatModule("", 4, enter+"call (%h), glcuda_texture, (12);"),
		"threads (0×1) and": formatModule("", 4, "call glcuda_shape, (0, 1, 1, 1);"),
	} {
		expect.Error(t, expect.ErrorOf(link.Parse(source)), cudart.ErrInvalid, message)
	}
}

func TestSignature_DescribesSamplingAndWrites(t *testing.T) {
	const writer = ".func g() { .reg .b64 %a; red.add.u32 [%a], 1; ret; } .func pure() { ret; } .extern .func unknown();"
	for body, expected := range map[string]link.Signature{
		"st.local.b32 [%h], 0; atom.shared.add.u32 %r0, [%h], 1; call pure;": {},
		"st.global.b32 [%h], 0;":             {WritesMemory: true},
		"call g;":                            {WritesMemory: true},
		"call unknown;":                      {WritesMemory: true},
		"call (%h), glcuda_sampler, (1, 1);": {Sampled: [8]bool{1: true}},
		"call (%h), glcuda_sampler, (2);":    {Sampled: [8]bool{2: true}, SampledUnchecked: [8]bool{2: true}},
	} {
		expected.PerPixel, expected.ArgsBytes = true, 20
		if actual := expect.Must(parseFunction(t, writer, 20, enter+body+leave).Signature())(t); actual != expected {
			t.Errorf("%s: got %+v, expected %+v", body, actual, expected)
		}
	}
}

func TestDigest_DependsOnSourceAndName(t *testing.T) {
	source := formatModule(".visible .entry g() { call glcuda_shape, (1, 1, 1, 1); }", 4, copyBody)
	first, second := expect.Must(link.Parse(source))(t), expect.Must(link.Parse(source))(t)
	edited := expect.Must(link.Parse(strings.Replace(source, "16, 8", "16, 9", 1)))(t)
	if first[1].Digest() != second[1].Digest() || first[1].Digest() == first[0].Digest() || first[1].Digest() == edited[1].Digest() {
		t.Error("expected equal digests only for the same function of the same source")
	}
}

func TestVariant_FindsOnlyBuiltinEntries(t *testing.T) {
	copyPixels := builtin.CopyPixels.Function().Linkable()
	if variant := copyPixels.Variant("_gl"); variant.Name() != "copy_pixels_gl" || variant.Digest() == copyPixels.Digest() {
		t.Errorf("got %s, expected copy_pixels_gl with its own digest", variant.Name())
	}
	if first, second := copyPixels.Variant("_gl"), copyPixels.Variant("_gl"); first != second {
		t.Error("expected one function for both calls, so that it is parsed once")
	}
	user := expect.Must(link.Parse(formatModule(".visible .entry f_gl() { call glcuda_shape, (1, 1, 1, 1); }", 4, copyBody)))(t)[1]
	if copyPixels.Variant("_missing") != copyPixels || user.Variant("_gl") != user {
		t.Error("expected the function itself for a missing variant, and for a user's function")
	}
}
