package ptx_test

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/glcuda/glcuda/internal/compiler/ptx"
)

const header = ".version 8.0\n.target sm_90a\n.address_size 64\n\n"

// rawSource has each construct as compilers and programmers write it. printedSource is its printed form.
const (
	rawSource = `// a comment
.version 8.0
.target sm_90a, debug
.address_size 64
.file 1 "a.cu", 0, 0
.extern .func (.param .b32 r) f (.param .b32 x) .noreturn;
.global .attribute(.managed) .f32 grid[2][2] = {{1.0, -2.5e-1}, {0f3F800000, -0f3F800000}};
.visible .const .align 8 .u64 addresses[] = {generic(grid)+4, f};
.extern .shared .align 16 .b8 tile[];
.entry k(.param .u64 .ptr .global .align 1 a, /* two
lines */ .param .align 16 .b8 b[20])
.maxntid 16, 16 .pragma "nounroll";
{
	.reg .f32 %f<4>, x;
	.loc 1 2 3, function_name $L__info, inlined_at 1 2 3
$L: @!%p1 ld.global.L1::evict_last.v2.f32 {%f1, _}, [%rd1+-8];
	{.reg.b16 h; mov.b32 {h,h}, 0x10U;}
	.pragma "nounroll";
	tex.2d.v4.f32.f32 {x,x,x,x}|%p1, [%rd1, {x, x}];
	setp.lt.and.s32 %p1|%p2, %tid.x, (1 << 4) - 2*3 | 010, !%p3;
	st.global .u8 [16], ~0;
	T: .branchtargets $L, $L;
	P: .callprototype (.param .b32 _) _ ();
	call (%f1), f, (0, %r1);
	call f;
}
.section .debug_str { $L__info: .b8 95, 0 }
`
	printedSource = header + `.extern .func (.param .b32 r) f(.param .b32 x) .noreturn ;
.global .f32 grid[4] = {0d3FF0000000000000, 0dBFD0000000000000, 0f3F800000, 0fBF800000};
.visible .const .align 8 .u64 addresses[] = {generic(grid)+4, f};
.extern .shared .align 16 .b8 tile[];
.entry k(.param .u64 a, .param .align 16 .b8 b[20]) .maxntid 16, 16
{
.reg .f32 %f<4>;
.reg .f32 x;
$L:
	@!%p1 ld.global.L1::evict_last.v2.f32 {%f1, _}, [%rd1+-8];
{
.reg .b16 h;
	mov.b32 {h, h}, 16;
}
.pragma "nounroll";
	tex.2d.v4.f32.f32 {x, x, x, x}|%p1, [%rd1, {x, x}];
	setp.lt.and.s32 %p1|%p2, %tid.x, 10, !%p3;
	st.global.u8 [16], -1;
T: .branchtargets $L, $L;
P: .callprototype (.param .b32 _) _();
	call (%f1), f, (0, %r1);
	call f;
}
`
)

func mustParse(t *testing.T, text string) *ptx.Module {
	t.Helper()
	m, err := ptx.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func assertEqual(t *testing.T, actual, expected any) {
	t.Helper()
	if diff := cmp.Diff(expected, actual, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-expected +actual):\n%s", diff)
	}
}

func TestModuleString_PrintsNormalizedSource(t *testing.T) {
	for _, text := range []string{rawSource, printedSource, strings.ReplaceAll(rawSource, "\n", "\r\n") + "\x00"} {
		assertEqual(t, mustParse(t, text).String(), printedSource)
	}
}

func TestParse_BuildsSyntaxTree(t *testing.T) {
	m := mustParse(t, rawSource)
	assertEqual(t, []any{m.Version, m.Target, m.Suffix}, []any{80, 90, "a"})
	assertEqual(t, m.Functions[1].Body.Statements[3], &ptx.Instruction{
		Guard: "%p1", Negated: true, Op: "ld", Modifiers: []string{"global", "L1::evict_last", "v2", "f32"}, Line: 16,
		Operands: []ptx.Operand{
			{Kind: ptx.Vector, Elems: []ptx.Operand{{Name: "%f1"}, {Name: "_"}}},
			{Kind: ptx.Address, Name: "%rd1", Offset: -8},
		},
	})
	assertEqual(t, []int{m.Variables[0].Size(), m.Variables[1].Size(), m.Variables[2].Size()}, []int{16, 16, 0})
}

func TestParamLayout_AlignsParameters(t *testing.T) {
	f := mustParse(t, header+".entry k(.param .u8 a, .param .f64 b, .param .align 2 .b8 c[6], .param .u32 d, .param .u16 e) {}").Functions[0]
	offsets, size := f.ParamLayout()
	assertEqual(t, append(offsets, size), []int{0, 8, 16, 24, 28, 30})
}

func TestParse_ReportsLineAndCause(t *testing.T) {
	const entry = header + ".entry k() {\n"
	for _, c := range []struct {
		text      string
		line      int
		substring string
	}{
		{"", 1, "starts with '.version'"},
		{"\x7fELF", 1, "starts with '.version'"},
		{".version 8.0\n.target sm_60\n.address_size 32", 3, ".address_size 64"},
		{strings.Repeat(" ", 64<<20+1), 1, "exceeds the limit"},
		{entry + "ret;", 6, "expected '}', found the end"},
		{entry + "mov.b32 a b;", 6, `expected ';', found "b"`},
		{entry + "mov.b32 a, 0f123;", 6, "a number"},
		{entry + "mov.b32 a, 1/0;", 6, "division by zero"},
		{entry + ".reg .f33 a;", 6, `unknown type "f33"`},
		{entry + ".local .align 3 .b8 a;", 6, "power of two"},
		{entry + ".local .b8 a[65536][65536];", 6, "elements"},
		{entry + "/* ret;", 6, "unterminated comment"},
		{entry + strings.Repeat("{", 1000), 6, "nested"},
		{entry + "mov.b32 a, " + strings.Repeat("(", 1000), 6, "nested"},
	} {
		_, err := ptx.Parse(c.text)
		var found *ptx.Error
		if !errors.As(err, &found) || found.Line != c.line || !strings.Contains(found.Message, c.substring) {
			t.Errorf("got %v, expected line %d and %q", err, c.line, c.substring)
		}
	}
}

// checkRoundTrip checks that text is rejected, or that its printed form parses and prints identically.
func checkRoundTrip(t *testing.T, text string) {
	t.Helper()
	if m, err := ptx.Parse(text); err == nil {
		printed := m.String()
		reparsed, err := ptx.Parse(printed)
		if err != nil {
			t.Fatalf("%v in\n%s", err, printed)
		}
		assertEqual(t, reparsed.String(), printed)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(rawSource)
	f.Fuzz(checkRoundTrip)
}

func TestParse_RoundTripsMutatedText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		cutOffset, copyOffset := random.IntN(len(rawSource)-8), random.IntN(len(rawSource)-8)
		checkRoundTrip(t, rawSource[:cutOffset]+rawSource[copyOffset:copyOffset+random.IntN(8)]+rawSource[cutOffset+random.IntN(8):])
		checkRoundTrip(t, rawSource[:cutOffset])
	}
}
