package ptxgen

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
)

// A template is a sequence of instructions. Only the last writes the random state: it has one of the placeholders
// =r, =f and =p, for an integer, float or predicate register. The other placeholders are:
//
//	$r $f $p  a register of the random state
//	$i        an integer register or immediate
//	$(a,b)    one of the alternatives
//
// Each float register holds a multiple of 1/16 from -64 to 64. Sums and products of these are exact in f32,
// and the values themselves are exact in f16.

// registerCount is the number of registers of each type in the random state.
const registerCount = 6

const (
	integerRounding = "$(rni,rzi,rmi,rpi)"
	// quantizeFloat rounds and clamps %g0 to a valid value of a float register.
	quantizeFloat = "; mul.f32 %g0, %g0, 16.0; cvt." + integerRounding + ".f32.f32 %g0, %g0; mul.f32 %g0, %g0, 0.0625; " +
		"max.f32 %g0, %g0, -64.0; min.f32 =f, %g0, 64.0"
	// loadDivisor excludes 0 and -1, for which division may be undefined.
	loadDivisor = "shr.s32 %t0, $r, $(0,16,28); and.b32 %t0, %t0, -5; or.b32 %t0, %t0, 2; "
	// loadBitPositions includes values beyond the width of a register.
	loadBitPositions = "and.b32 %t0, $r, $(15,31,63); and.b32 %t1, $r, $(15,31,63); "
	loadHalfWords    = "cvt.u16.u32 %h0, $r; cvt.u16.u32 %h1, $r; "
)

var operationTemplates = []string{
	"$(add,sub,min,max,mul.lo,mul.hi).$(s32,u32) =r, $r, $i",
	"mad.$(lo,hi).$(s32,u32) =r, $r, $i, $i",
	"$(abs,neg).s32 =r, $r",
	loadDivisor + "$(div,rem).$(s32,u32) =r, $r, %t0",
	"mul24.lo.$(s32,u32) =r, $r, $i",
	"sad.$(s32,u32) =r, $r, $i, $r",
	"mul.wide.$(s32,u32) %d0, $r, $i; shr.$(s64,u64) %d0, %d0, $(0,7,32,45); cvt.u32.u64 =r, %d0",
	"mov.b64 %d0, {$r, $r}; cvt.$(s64.s32,u64.u32) %d1, $r; $(add,sub,mul.lo).s64 %d0, %d0, %d1; mov.b64 {%t0, %t1}, %d0; xor.b32 =r, %t0, %t1",
	loadHalfWords + "$(add,sub,mul.lo,min,max).$(s16,u16) %h0, %h0, %h1; cvt.$(s32.s16,u32.u16) =r, %h0",

	"$(and,or,xor).b32 =r, $r, $i",
	"$(not,mov).b32 =r, $r",
	"$(popc,clz,brev).b32 =r, $r",
	"bfind$(,.shiftamt).$(s32,u32) =r, $r",
	"$(shl.b32,shr.u32,shr.s32) =r, $r, $(1,8,31,32)",
	loadBitPositions + "$(shl.b32,shr.u32,shr.s32) =r, $r, %t0",
	loadBitPositions + "shf.$(l,r).$(wrap,clamp).b32 =r, $r, $r, %t0",
	loadBitPositions + "bfe.$(s32,u32) =r, $r, %t0, %t1",
	loadBitPositions + "bfi.b32 =r, $r, $r, %t0, %t1",
	"and.b32 %t0, $i, $(0x7777,0xffff); prmt.b32 =r, $r, $r, %t0",
	"lop3.b32 =r, $r, $r, $r, $(0x1e,0x96,0xca,0xe8)",
	loadHalfWords + "mov.b32 =r, {%h0, %h1}",

	"$(add,sub,mul)$(,.rn)$(,.ftz)$(,.sat).f32 %g0, $f, $f" + quantizeFloat,
	"fma.rn$(,.ftz)$(,.sat).f32 %g0, $f, $f, $f" + quantizeFloat,
	"$(min,max)$(,.ftz).f32 =f, $f, $f",
	"$(abs,neg)$(,.ftz).f32 =f, $f",

	"shr.s32 %t0, $r, 17; cvt.rn.f32.s32 %g0, %t0; mul.f32 %g0, %g0, 0.00390625" + quantizeFloat,
	"shr.u32 %t0, $r, 26; cvt.rn.f32.u32 =f, %t0",
	"mul.f32 %g0, $f, $(1.0,8.0,134217728.0); cvt." + integerRounding + ".$(s32,u32).f32 =r, %g0", // the last factor saturates
	"cvt." + integerRounding + ".f32.f32 =f, $f",
	"cvt.sat.f32.f32 =f, $f",
	"cvt.rn.f16.f32 %h0, $f; cvt.f32.f16 =f, %h0",
	"cvt.$(s32.s8,u32.u8,s32.s16,u32.u16) =r, $r",

	"setp.$(eq,ne,lt,le,gt,ge).$(s32,u32) =p, $r, $i",
	"setp.$(lt,ge).$(and,or,xor).s32 =p, $r, $r, $(,!)$p",
	"setp.$(eq,ne,lt,le,gt,ge,equ,neu,ltu,leu,gtu,geu).f32 =p, $f, $f",
	"set.$(lt,ge).u32.s32 =r, $r, $i",
	"$(and,or,xor).pred =p, $p, $p",
	"not.pred =p, $p",
	"selp.b32 =r, $i, $i, $p",
	"selp.f32 =f, $f, $f, $p",

	"and.b32 %t0, $r, 3; mul.wide.u32 %d0, %t0, 4; mov.u64 %d1, table; add.s64 %d0, %d1, %d0; ld.const.u32 =r, [%d0]",
}

// The first barrier orders the store after the loads of the previous operation on the tile.
const (
	storeOwnElement = "bar.sync 0; mov.u32 %t2, tile; mad.lo.u32 %t0, %thread, 4, %t2; st.shared.u32 [%t0], $r; bar.sync 0; "
	pickElement     = "and.b32 %t0, $r, 63; mad.lo.u32 %t0, %t0, 4, %t2; "
)

// collectiveTemplates must run in uniform control flow.
var collectiveTemplates = []string{
	storeOwnElement + pickElement + "ld.shared.u32 =r, [%t0]",
	storeOwnElement + pickElement + "atom.shared.$(add.u32,min.s32,max.u32,and.b32,or.b32,xor.b32) %t1, [%t0], $r; bar.sync 0; " +
		pickElement + "ld.shared.u32 =r, [%t0]",
	"shfl.sync.$(down,bfly,idx).b32 =r, $r, $(1,2,5,16), $(31,0x181f), -1",
	"shfl.sync.up.b32 =r, $r, $(1,2,5,16), $(0,0x1800), -1",
	"and.b32 %t0, $r, 31; shfl.sync.$(down,bfly,idx).b32 %t1|%c0, $r, %t0, $(31,0x181f), -1; selp.b32 =r, %t1, 7, %c0",
	"vote.sync.ballot.b32 =r, $p, -1",
}

var (
	sourcePattern = regexp.MustCompile(`\$([rfpi]|\([^)]*\))`)
	resultPattern = regexp.MustCompile(`=[rfp]`)
)

// hashUpdates mix a register, by its prefix, into the output.
var hashUpdates = map[string]string{
	"r": "mov.b32 %%t0, %s; " + mixIntegerHash,
	"p": "selp.b32 %%t0, 1, 2, %s; " + mixIntegerHash,
	// The conversion discards the sign of a zero, which GLSL does not define.
	"f": "mul.f32 %%g0, %s, 16.0; cvt.rzi.s32.f32 %%t0, %%g0; mad.lo.u32 %%float_hash, %%float_hash, 0x01000193, %%t0",
}

const mixIntegerHash = "mad.lo.u32 %%integer_hash, %%integer_hash, 0x01000193, %%t0; " +
	"shr.u32 %%t0, %%integer_hash, 15; xor.b32 %%integer_hash, %%integer_hash, %%t0"

var immediates = []uint32{0, 1, 2, 31, 255, 0x8000, 0xffffff, 0x7fffffff, 0x80000000, 0x9e3779b1, 0xffffffff}

func pickOne[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }

func (g *generator) pickRegister(prefix string) string {
	return fmt.Sprint("%", prefix, g.random.IntN(registerCount))
}

// expandTemplate replaces the placeholders that start with $.
func (g *generator) expandTemplate(template string) string {
	return sourcePattern.ReplaceAllStringFunc(template, func(placeholder string) string {
		switch name := placeholder[1:]; {
		case name[0] == '(':
			return pickOne(g.random, strings.Split(name[1:len(name)-1], ","))
		case name != "i":
			return g.pickRegister(name)
		case g.random.IntN(3) == 0:
			return fmt.Sprintf("%#x", pickOne(g.random, immediates))
		}
		return g.pickRegister("r")
	})
}

// emitOperation emits a template, optionally with a guard on its last instruction, and hashes its result.
func (g *generator) emitOperation(template string, guarded bool) {
	if last := strings.LastIndex(template, ";") + 1; guarded {
		template = template[:last] + "@$(,!)$p " + strings.TrimSpace(template[last:])
	}
	prefix := resultPattern.FindString(template)[1:]
	result := g.pickRegister(prefix)
	g.emit("%s", g.expandTemplate(resultPattern.ReplaceAllLiteralString(template, result)))
	g.emit(hashUpdates[prefix], result)
	if prefix == "r" && g.random.IntN(2) == 0 { // keeps the registers from converging on a few small values
		g.emit("xor.b32 %[1]s, %[1]s, %%integer_hash", result)
	}
}
