package glsl_test

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/glcuda/glcuda/stage"
)

// The operand tables have edge cases. They omit subnormals, which GLSL may flush.
var (
	integerOperands = []uint64{
		0, 1, 3, 31, 32, 63, 64, 0x1280, 0x7fffffff, 0x80000000, 0xffffffff, 1 << 32, 0x123456789abcdef0,
		1<<63 - 1, 1 << 63, 0xfedcba9876543211, 1<<64 - 7, 1<<64 - 1,
	}
	floatOperands = []float64{
		0, 1, -1, 0.5, 2.5, 3, -6, 0.1, 255, -1.0009765625 - 0x1p-11, 3e-6, 65519, 65520, 12582913, -3e9, 1e19,
		math.Inf(1), math.NaN(),
	}
)

// expandAlternatives returns template once for each combination of its $(a,b) alternatives.
func expandAlternatives(templates ...string) (expanded []string) {
	pattern := regexp.MustCompile(`\$\(([^)]*)\)`)
	for _, template := range templates {
		match := pattern.FindStringSubmatchIndex(template)
		if match == nil {
			expanded = append(expanded, template)
			continue
		}
		for alternative := range strings.SplitSeq(template[match[2]:match[3]], ",") {
			expanded = append(expanded, expandAlternatives(template[:match[0]]+alternative+template[match[1]:])...)
		}
	}
	return expanded
}

// makeInstructionKernel returns a kernel whose block (i, j) runs snippets[j] on operands i and tid.x, and writes the result as
// four 16-bit integers. The operands are %a, %b and %c of 64 bits, %ra, %rb and %rc of 32, and so on with %h for 16 bits,
// %f for floats and %d for doubles. A snippet writes one of %x, %r, %h, %f, %d and %p. NaN and -0 are made canonical.
func makeInstructionKernel(snippets []string) string {
	var w strings.Builder
	count := len(integerOperands)
	w.WriteString(".version 8.0\n.target sm_80\n.address_size 64\n.const .align 8 .b64 operands[] = {")
	for i := range count {
		fmt.Fprintf(&w, "%#x, %#x, ", integerOperands[i], math.Float64bits(floatOperands[i]))
	}
	fmt.Fprintf(&w, `0};
.visible .entry run() {
.reg .b64 %%a, %%b, %%c, %%x, %%t; .reg .b32 %%ra, %%rb, %%rc, %%r, %%ia, %%ib, %%ic, %%row, %%u; .reg .b16 %%ha, %%hb, %%hc, %%h, %%part<4>;
.reg .f32 %%fa, %%fb, %%fc, %%f, %%out<4>; .reg .f64 %%da, %%db, %%dc, %%d; .reg .pred %%p, %%q;
call glcuda_shape, (%[1]d, 1, %[1]d, 1);
mov.u32 %%ia, %%ctaid.x; mov.u32 %%ib, %%tid.x; mov.u32 %%row, %%ctaid.y; mad.lo.u32 %%ic, %%ia, 5, %%ib; rem.u32 %%ic, %%ic, %[1]d;
mov.b64 %%x, 0; mov.b32 %%r, 0; mov.b16 %%h, 0; mov.f32 %%f, 0f00000000; mov.f64 %%d, 0d0000000000000000; mov.pred %%p, 0;
`, count)
	for _, name := range "abc" {
		w.WriteString(strings.ReplaceAll(`mov.u64 %t, operands; mad.wide.u32 %t, %i#, 16, %t; ld.const.b64 %#, [%t]; ld.const.f64 %d#, [%t+8];
cvt.u32.u64 %r#, %#; cvt.u16.u64 %h#, %#; cvt.rn.f32.f64 %f#, %d#;
`, "#", string(name)))
	}
	for i, snippet := range snippets {
		fmt.Fprintf(&w, "setp.ne.u32 %%q, %%row, %[1]d; @%%q bra skip%[1]d; %[2]s;\nskip%[1]d:\n", i, snippet)
	}
	fmt.Fprintf(&w, `setp.equ.f32 %%q, %%f, 0f00000000; mov.b32 %%u, %%f; @!%%q xor.b32 %%r, %%r, %%u; testp.notanumber.f32 %%q, %%f; @%%q not.b32 %%r, %%r;
setp.equ.f64 %%q, %%d, 0d0000000000000000; mov.b64 %%t, %%d; @!%%q xor.b64 %%x, %%x, %%t; testp.notanumber.f64 %%q, %%d; @%%q not.b64 %%x, %%x;
cvt.u32.u16 %%u, %%h; xor.b32 %%r, %%r, %%u; @%%p xor.b32 %%r, %%r, 1; cvt.u64.u32 %%t, %%r; xor.b64 %%x, %%x, %%t;
mov.b64 {%%part0, %%part1, %%part2, %%part3}, %%x;
cvt.rn.f32.u16 %%out0, %%part0; cvt.rn.f32.u16 %%out1, %%part1; cvt.rn.f32.u16 %%out2, %%part2; cvt.rn.f32.u16 %%out3, %%part3;
mad.lo.u32 %%u, %%ia, %d, %%ib; call glcuda_put, (8, %%u, %%row, %%out0, %%out1, %%out2, %%out3); ret;
}`, count)
	return w.String()
}

// nonzeroDivisor sets %t and %u to divisors other than 0 and -1, for which division may be undefined.
const nonzeroDivisor = "and.b64 %t, %b, -5; or.b64 %t, %t, 2; cvt.u32.u64 %u, %t; "

// The random kernels cover 32-bit arithmetic on ordinary values. These snippets cover the other types, and the edge cases.
var instructionSnippets = expandAlternatives(
	"$(add,sub,min,max,mul.lo,mul.hi).$(s64,u64) %x, %a, %b",
	"mad.$(lo,hi).$(s64,u64) %x, %a, %b, %c",
	"mad.wide.$(s32,u32) %x, %ra, %rb, %c",
	nonzeroDivisor+"$(div,rem).$(s64,u64) %x, %a, %t",
	nonzeroDivisor+"$(div,rem).$(s32,u32) %r, %ra, %u",
	"$(and,or,xor).b64 %x, %a, %b",
	"$(not.b64,neg.s64,abs.s64,brev.b64) %x, %a",
	"$(shl.b64,shr.u64,shr.s64) %x, %a, %rb",
	"$(popc.b64,clz.b64,bfind.u64,bfind.s64,bfind.shiftamt.s64) %r, %a",
	"bfe.$(u64,s64) %x, %a, %rb, %rc",
	"bfi.b64 %x, %a, 0x5555aaaa3333cccc, %rb, %rc",
	"setp.$(eq,lt,ge).$(s64,u64) %p, %a, %b",
	"add.cc.u32 %u, %ra, %rb; addc.cc.u32 %r, %rc, %rb; addc.u32 %u, %u, 0; xor.b32 %r, %r, %u",
	"sub.cc.u64 %t, %a, %b; subc.u64 %x, %c, %t",
	"mad.lo.cc.u32 %u, %ra, %rb, %rc; madc.hi.u32 %r, %ra, %rb, %u",
	"$(add,sub).sat.s32 %r, %ra, %rb",
	"dp4a.$(u32,s32).$(u32,s32) %r, %ra, %rb, %rc",
	"mul.wide.$(s16,u16) %r, %ha, %hb",
	"$(mul.hi,min).$(s16,u16) %h, %ha, %hb",
	"$(shl.b16,shr.u16,shr.s16) %h, %ha, %rb",
	"cvt.sat.$(u8,s8,u16,s16).$(s32,u32) %r, %ra",
	"cvt.sat.$(u32.s32,s32.u32) %r, %ra",
	"cvt.$(s64.s8,u64.u16,s64.s16) %x, %ra",

	"setp.$(eq,ne,lt,le,gt,ge,equ,neu,ltu,leu,gtu,geu,num,nan).f32 %p, %fa, %fb",
	"setp.$(ne,lt,geu).f64 %p, %da, %db",
	"setp.$(lt,leu).f32 %q, %fa, %fb; mov.b32 %r, 5; @!%q mov.b32 %r, 6",
	"testp.$(finite,infinite,number).f32 %p, %fa",
	"$(min,max,div.rn).f32 %f, %fa, %fb",
	"$(sqrt.rn,rcp.rn,cvt.sat.f32).f32 %f, %fa",
	"$(add,sub,mul).$(rz,rm,rp).f32 %f, %fa, %fb",
	"fma.$(rz,rm,rp).f32 %f, %fa, %fb, %fc",
	"copysign.f32 %f, %fc, %fb; testp.notanumber.f32 %q, %fc; @%q mov.f32 %f, %fc",
	"add.rn.f32 %f, %fa, 12582912.0; sub.rn.f32 %f, %f, 12582912.0",
	"sub.rn.f32 %f, %fa, %fa",
	"mul.rn.f32 %f, %fa, 0.0",
	"$(add,sub,mul,min,max).f64 %d, %da, %db",
	"$(abs,neg,cvt.rni.f64,cvt.rmi.f64).f64 %d, %da",

	"cvt.$(rni,rzi,rmi,rpi).$(s32,u32).f32 %r, %fa",
	"cvt.rzi.$(s32,u32).f64 %r, %da; testp.notanumber.f64 %q, %da; @%q mov.b32 %r, 0",
	"cvt.rzi.$(s64,u64).f32 %x, %fa; testp.notanumber.f32 %q, %fa; @%q mov.b64 %x, 0",
	"cvt.rni.$(u8,s8,u16,s16).f32 %h, %fa",
	"cvt.$(rn,rz,rm,rp).f32.$(s32,u32) %f, %ra",
	"cvt.rn.f32.$(s64,u64) %f, %a",
	"cvt.rn.f64.$(s64,u64) %d, %a",
	"cvt.$(rz,rm,rp).f32.f64 %f, %da",
	"cvt.rn.f16.f32 %h, %fa",
	"cvt.rn.f16x2.f32 %r, %fa, %fb",
	"cvt.rn.f16.f32 %part0, %fa; cvt.rn.f16.f32 %part1, %fb; $(add,mul,min).f16 %part0, %part0, %part1; cvt.f32.f16 %f, %part0",
)

func TestTranslate_InstructionsMatchSoftwareDevice(t *testing.T) {
	const snippetsPerKernel = 24
	r, count := newRenderer(t), len(integerOperands)
	toBits := func(pixel []float32) uint64 {
		return uint64(pixel[0]) | uint64(pixel[1])<<16 | uint64(pixel[2])<<32 | uint64(pixel[3])<<48
	}
	for snippets := range slices.Chunk(instructionSnippets, snippetsPerKernel) {
		actual, expected := r.render(&stage.Kernel{Function: loadFunction(t, makeInstructionKernel(snippets), "run")}, count*count, len(snippets))
		for row, snippet := range snippets {
			for column := range count * count {
				i, a, b := 4*(row*count*count+column), column/count, column%count
				if toBits(actual[i:]) != toBits(expected[i:]) {
					c := (5*a + b) % count
					t.Errorf("%s: got %#x, expected %#x, for the integers %#x, %#x, %#x or the floats %g, %g, %g", snippet, toBits(actual[i:]), toBits(expected[i:]),
						integerOperands[a], integerOperands[b], integerOperands[c], floatOperands[a], floatOperands[b], floatOperands[c])
					break
				}
			}
		}
	}
}
