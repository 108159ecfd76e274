package glsl_test

import (
	"embed"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/compiler/glsl"
	"github.com/glcuda/glcuda/internal/compiler/link"
	"github.com/glcuda/glcuda/internal/testutil/expect"
)

// makeSnippetPass returns a pass whose kernel has 64 threads, starts body at line 8 with tid.x in %r0,
// and then stores %f0. Its input 0 is a buffer, input 1 and its output are R32F images.
func makeSnippetPass(t *testing.T, declarations, body string) link.Pass {
	t.Helper()
	source := fmt.Sprintf(`.version 8.0
.target sm_80
.address_size 64
%s
.visible .entry snippet(.param .align 8 .b8 args[16]) {
.reg .b32 %%r<4>; .reg .f32 %%f<4>; .reg .b64 %%a<3>; .reg .pred %%p;
call glcuda_shape, (64, 1, 64, 1); mov.u32 %%r0, %%tid.x; call (%%a0), glcuda_buffer, (0);
%s
call glcuda_put, (8, %%r0, 0, %%f0, %%f0, %%f0, %%f0); ret;
}`, declarations, body)
	return link.Pass{
		Kernel: expect.Must(link.Parse(source))(t)[0], Resources: []link.Resource{{}, {Format: cudart.R32F}, {Format: cudart.R32F}},
		Inputs: []link.Port{{Resource: 0}, {Resource: 1}}, Outputs: []link.Port{{Resource: 2}},
	}
}

func TestTranslate_RejectsInstructionWithItsLine(t *testing.T) {
	for _, c := range []struct{ declarations, body, instruction, reason string }{
		{"", "match.any.sync.b32 %r1, %r0, -1;", "match.any.sync.b32", "no translation"},
		{"", "frobnicate.b32 %r1, %r0;", "frobnicate.b32", "no translation"},
		{"", "min.NaN.f32 %f0, %f1, %f2;", "min.NaN.f32", "modifier .NaN"},
		{"", "add.rz.f64 %a1, %a1, %a1;", "add.rz.f64", "this form"},
		{"", "add.s32 %r1, %r0;", "add.s32", "this form"},
		{"", "atom.global.add.u64 %a1, [%a0], 1;", "atom.global.add.u64", "this form"},
		{"", "bar.sync 1, 32;", "bar.sync", "this form"},
		{"", "call (%a1), glcuda_surface, (1); suld.b.2d.b32.trap {%r1}, [%a1, {0, 0}];", "suld.b.2d.b32", "no translation"},
		{".extern .func vprintf();", "call vprintf;", "call vprintf", "no translation"},
		{"", "ld.param.u64 %a1, [args]; ld.global.f32 %f0, [%a1];", "ld.global.f32", "does not come from"},
		{"", "ld.param.u64 %a1, [args]; selp.b64 %a1, %a0, %a1, %p; ld.global.f32 %f0, [%a1];", "ld.global.f32", "does not come from"},
		{"", "ld.global.u64 %a1, [%a0]; st.f32 [%a1], %f0;", "st.f32", "does not come from"},
		{".global .b32 counter;", "st.global.b32 [counter], 1;", "st.global.b32", "the kernel writes it"},
		{".const .b32 table[2];", "ld.const.f32 %f0, [table+8];", "ld.const.f32", "offset 8 is outside"},
	} {
		_, err := glsl.Translate(makeSnippetPass(t, c.declarations, c.body), fullFeatures)
		expect.Error(t, err, glsl.ErrUnsupported, "line 8 of the PTX of snippet: "+c.instruction, c.reason)
	}
}

func TestTranslate_RejectsKernelPastLimits(t *testing.T) {
	const tile, usesTile = ".shared .b32 tile[8192];", "ld.shared.f32 %f0, [tile];"
	const shuffles = "shfl.sync.bfly.b32 %f0, %f0, 1, 31, -1;"
	expect.Must(glsl.Translate(makeSnippetPass(t, tile, usesTile+shuffles), fullFeatures))(t)
	limit := func(change func(*glsl.Features)) glsl.Features {
		features := baseFeatures
		change(&features)
		return features
	}
	for message, c := range map[string]struct {
		body     string
		features glsl.Features
	}{
		"33024 bytes of shared memory; the limit is 32768": {usesTile + shuffles, baseFeatures},
		"64 threads; the limit is 63":                      {"", limit(func(f *glsl.Features) { f.MaxThreads = 63 })},
		"1 image units; the limit is 0":                    {"", limit(func(f *glsl.Features) { f.MaxImages = 0 })},
		"1 storage blocks; the limit is 0":                 {"ld.f32 %f0, [%a0];", limit(func(f *glsl.Features) { f.MaxStorageBuffers = 0 })},
		"trap at line 8":                                   {"@%p trap;", baseFeatures},
		"line 8 enters a loop":                             {"@%p bra b; a: add.s32 %r0, %r0, 1; b: setp.lt.s32 %p, %r0, 9; @%p bra a;", baseFeatures},
	} {
		expect.Error(t, expect.ErrorOf(glsl.Translate(makeSnippetPass(t, tile, c.body), c.features)), glsl.ErrUnsupported, message)
	}
}

func TestTranslate_BindsOnlyLiveResources(t *testing.T) {
	const body = `call (%a1), glcuda_texture, (1); tex.2d.v4.f32.s32 {%f1, %f2, %f2, %f2}, [%a1, {0, 0}];
		call (%a2), glcuda_sampler, (1); tex.2d.v4.f32.f32 {%f0, %f3, %f3, %f3}, [%a2, {0.5, 0.5}]; st.global.f32 [%a0], %f0;
		call (%r1, %r2), glcuda_size, (1); ld.param.u32 %r3, [args];`
	shader := expect.Must(glsl.Translate(makeSnippetPass(t, "", body), baseFeatures))(t)
	expect.Equal(t, shader.Bindings, []glsl.Binding{{Kind: glsl.Buffer}, {Kind: glsl.Sampler, Resource: 1}, {Kind: glsl.Image, Resource: 2}})
	expect.Equal(t, shader.Params, []link.Param{{Kind: link.WidthParam, Index: 1, Bytes: 4}, {Kind: link.HeightParam, Index: 1, Offset: 4, Bytes: 4}, {Kind: link.ValueParam, Offset: 16, Bytes: 16}})
}

func TestTranslate_OmitsUserIdentifiers(t *testing.T) {
	pass := makeSnippetPass(t, ".const .f32 gl_user$table = 1.0;", `.pragma "user pragma"; user_label: ld.const.f32 %f0, [gl_user$table];`)
	if source := expect.Must(glsl.Translate(pass, baseFeatures))(t).Source; strings.Contains(source, "user") || strings.Contains(source, "snippet") {
		t.Errorf("the shader has text from the PTX:\n%s", source)
	}
}

var update = flag.Bool("update", false, "rewrite the snapshots in testdata")

//go:embed testdata/*.comp
var snapshots embed.FS

func TestTranslate_MatchesSnapshots(t *testing.T) {
	const loop = `ld.param.u32 %r1, [args+4]; mov.f32 %f0, 0.0; mov.u32 %r2, tile; mad.lo.u32 %r2, %r0, 16, %r2;
		loop: ld.shared.v4.f32 {%f1, _, _, %f2}, [%r2+32]; fma.rn.f32 %f0, %f1, %f2, %f0; bar.sync 0;
		sub.u32 %r1, %r1, 1; setp.ne.u32 %p, %r1, 0; @%p bra loop;`
	const shuffles = `mul.wide.u32 %a1, %r0, 4; add.s64 %a1, %a0, %a1; ld.global.f32 %f1, [%a1+8];
		shfl.sync.up.b32 %f2, %f1, 1, 0, -1; shfl.sync.down.b32 %f3, %f1, 1, 31, -1; add.f32 %f0, %f2, %f3;`
	for name, c := range map[string]struct {
		body     string
		features glsl.Features
	}{
		"uniform_loop":      {loop, fullFeatures},
		"early_return":      {"setp.gt.u32 %p, %r0, 40; @%p ret;" + loop, fullFeatures},
		"subgroup_shuffles": {shuffles, fullFeatures},
		"emulated_shuffles": {shuffles, baseFeatures},
	} {
		path := "testdata/" + name + ".comp"
		source := expect.Must(glsl.Translate(makeSnippetPass(t, ".shared .align 16 .b8 tile[1056];", c.body), c.features))(t).Source
		if *update {
			expect.OK(t, os.WriteFile(path, []byte(source), 0o600))
		} else if source != string(expect.Must(snapshots.ReadFile(path))(t)) {
			t.Errorf("the shader differs from %s; if that is intended, run the test with -update:\n%s", path, source)
		}
	}
}
