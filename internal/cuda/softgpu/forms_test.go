package softgpu_test

import (
	"regexp"
	"strings"
)

// A form is one variant of an instruction. In its text "=type" is the result, and each "@type" is a
// separate input, drawn from the type's values or with "@type:name" from that domain.
// [%own] and [%slot] are eight bytes of global and shared memory private to the thread.
type form struct {
	text string
	// For approximate instructions, the error that PTX allows: either bound may hold.
	ulps     uint64
	absolute float64
}

var alternatives = regexp.MustCompile(`<([^<>]*)>`)

// expandAlternatives returns every combination of choices of each "<a,b>".
func expandAlternatives(text string) (all []string) {
	at := alternatives.FindStringSubmatchIndex(text)
	if at == nil {
		return []string{text}
	}
	for choice := range strings.SplitSeq(text[at[2]:at[3]], ",") {
		all = append(all, expandAlternatives(text[:at[0]]+choice+text[at[1]:])...)
	}
	return all
}

// expandForms lists the variants of each pattern, with each of the types for T.
func expandForms(types string, patterns ...string) (all []form) {
	for t := range strings.FieldsSeq(types) {
		for _, pattern := range patterns {
			for _, text := range expandAlternatives(strings.ReplaceAll(pattern, "T", t)) {
				all = append(all, form{text: text})
			}
		}
	}
	return all
}

func withTolerance(ulps uint64, absolute float64, all []form) []form {
	for i := range all {
		all[i].ulps, all[i].absolute = ulps, absolute
	}
	return all
}

const (
	integers         = "s16 u16 s32 u32 s64 u64"
	allIntegers      = "s8 u8 " + integers
	roundings        = "<rn,rz,rm,rp>"
	integerRoundings = "<rni,rzi,rmi,rpi>"
	anyRelation      = "<eq,ne,lt,le,gt,ge,equ,neu,ltu,leu,gtu,geu,num,nan>"
)

var instructionForms = map[string][][]form{
	"integer": {
		expandForms(integers,
			"<add,sub,min,max,mul.lo,mul.hi>.T =T, @T, @T", "<mad.lo,mad.hi,sad>.T =T, @T, @T, @T", "<div,rem>.T =T, @T, @T:divisor",
			"shr.T =T, @T, @u32:small", "setp.<eq,ne,lt,le,gt,ge>.T =pred, @T, @T", "selp.T =T, @T, @T, @pred",
			"set.lt.u32.T =u32, @T, @T", "set.ge.or.f32.T =f32, @T, @T, !@pred"),
		expandForms("s16 s32 s64", "<abs,neg>.T =T, @T"),
		expandForms("u32", "setp.<lo,ls,hi,hs>.T =pred, @T, @T"),
		expandForms("s16 u16", "mul.wide.T =b32, @T, @T", "mad.wide.T =b32, @T, @T, @b32"),
		expandForms("s32 u32", "mul.wide.T =b64, @T, @T", "mad.wide.T =b64, @T, @T, @b64",
			"mul24.<lo,hi>.T =T, @T, @T", "mad24.<lo,hi>.T =T, @T, @T, @T",
			"<dp4a,dp2a.lo,dp2a.hi>.T.<s32,u32> =b32, @T, @b32, @b32"),
		expandForms("s32", "<add,sub>.sat.T =T, @T, @T", "<mad,mad24>.hi.sat.T =T, @T, @T, @T"),
		expandForms("u32 u64",
			"add.cc.T =T, @T, @T; addc.cc.T =T, @T, @T; addc.T =T, =T, 0", "sub.cc.T =T, @T, @T; subc.cc.T =T, @T, @T; subc.T =T, =T, 0",
			"mad.lo.cc.T =T, @T, @T, @T; madc.hi.cc.T =T, @T, @T, =T; madc.lo.T =T, =T, 3, 0"),
		expandForms("u32 s32", "<vadd,vsub,vavrg,vabsdiff,vmin,vmax><2,4>.T.T.T<,.sat,.add> =T, @T, @T, @T", "vset<2,4>.T.T.<eq,lt,ge><,.add> =T, @T, @T, @T"),
	},
	"bits": {
		expandForms("b16 b32 b64", "<and,or,xor>.T =T, @T, @T", "<not,mov>.T =T, @T", "<shl,shr>.T =T, @T, @u32:small", "setp.<eq,ne>.T =pred, @T, @T"),
		expandForms("pred", "<and,or,xor>.T =T, @T, @T", "<not,mov>.T =T, @T"),
		expandForms("b32 b64", "<popc,clz>.T =u32, @T", "brev.T =T, @T", "bfi.T =T, @T, @T, @u32:small, @u32:small"),
		expandForms("s32 u32 s64 u64", "bfe.T =T, @T, @u32:small, @u32:small", "bfind<,.shiftamt>.T =u32, @T"),
		expandForms("b32", "prmt.T =T, @T, @T, @T", "lop3.T =T, @T, @T, @T, <0x1e,0x80,0x96,0xca,0xe8>", "shf.<l,r>.<wrap,clamp>.T =T, @T, @T, @u32:small",
			"and.T %w, @T, 31; fns.T =T, @T, %w, <0,1,3,-2>", "mov.T =T, {@b16, @b16}", "mov.T {=b16, _}, @T", "mov.T {_, =b16}, @T"),
		expandForms("b64", "mov.T =T, {@b32, @b32}", "mov.T =T, {@b16, @b16, @b16, @b16}", "mov.T {_, =b32}, @T", "mov.T {_, _, =b16, _}, @T"),
	},
	"float": {
		expandForms("f32",
			"<add,sub,mul>."+roundings+"<,.ftz><,.sat>.T =T, @T, @T", "<add,sub,mul>.T =T, @T, @T", "div."+roundings+"<,.ftz>.T =T, @T, @T",
			"fma."+roundings+"<,.ftz><,.sat>.T =T, @T, @T, @T", "<rcp,sqrt>."+roundings+"<,.ftz>.T =T, @T",
			"<abs,neg>.ftz.T =T, @T", "<min,max><.ftz,.NaN>.T =T, @T, @T", "setp.<eq,ltu>.ftz.T =pred, @T, @T"),
		expandForms("f64", "<add,sub,mul,div>."+roundings+".T =T, @T, @T", "fma."+roundings+".T =T, @T, @T, @T", "<rcp,sqrt>."+roundings+".T =T, @T"),
		expandForms("f32 f64",
			"mad.rn.T =T, @T, @T, @T", "<abs,neg>.T =T, @T", "<min,max,copysign>.T =T, @T, @T", "setp."+anyRelation+".T =pred, @T, @T",
			"setp.lt.<and,or,xor>.T <=pred|%q,%q|=pred>, @T, @T, @pred", "set.gtu.f32.T =f32, @T, @T", "set.le.s32.T =s32, @T, @T",
			"testp.<finite,infinite,number,notanumber,normal,subnormal>.T =pred, @T"),
	},
	"half": {
		expandForms("f16 f16x2",
			"<add,sub,mul><,.ftz><,.sat>.T =T, @T, @T", "fma.rn<,.ftz><,.sat,.relu>.T =T, @T, @T, @T", "<abs,neg><,.ftz>.T =T, @T",
			"<min,max><,.ftz,.NaN>.T =T, @T, @T", "set."+anyRelation+".T.T =T, @T, @T", "set.lt<,.ftz>.u32.T =u32, @T, @T"),
		expandForms("f16", "setp."+anyRelation+".T =pred, @T, @T"),
		expandForms("f16x2", "setp.<lt,neu>.T <=pred|%q,%q|=pred>, @T, @T"),
	},
	"convert": {
		expandForms(allIntegers,
			"cvt.<s8,u8,s16,u16,s32,u32>.T =b32, @T", "cvt.<s64,u64>.T =b64, @T",
			"cvt."+roundings+".f16.T =f16, @T", "cvt."+roundings+".f32.T =f32, @T", "cvt."+roundings+".f64.T =f64, @T",
			"cvt."+integerRoundings+".T.f16 =T, @f16", "cvt."+integerRoundings+".T.f32 =T, @f32", "cvt."+integerRoundings+".T.f64 =T, @f64", "cvt.rpi.ftz.sat.T.f32 =T, @f32"),
		expandForms("s8 u8 s16 u16", "cvt.sat.T.<s32,u32> =T, @s32"),
		expandForms("s32 u32", "cvt.sat.T.<s64,u64> =T, @s64", "cvt.rn.sat.f32.T =f32, @T"),
		expandForms("s64", "cvt.sat.u64.T =u64, @T", "cvt.sat.T.u64 =T, @u64"),
		expandForms("f16 f32 f64", "cvt."+integerRoundings+".T.T =T, @T", "cvt.sat.T.T =T, @T"),
		expandForms("f32", "cvt<,.sat>.T.f16 =T, @f16", "cvt.ftz<,.sat,.rmi>.T.T =T, @T", "cvt<,.ftz>.f64.T =f64, @T",
			"cvt."+roundings+"<,.ftz,.sat>.T.f64 =T, @f64", "cvt."+roundings+"<,.sat>.f16.T =f16, @T",
			"cvt.<rn,rz>.relu.f16.T =f16, @T", "cvt.<rn,rz><,.relu>.f16x2.T =f16x2, @T, @T"),
		expandForms("f64", "cvt.T.f16 =T, @f16", "cvt."+roundings+".f16.T =f16, @T"),
		expandForms("s32", "cvt.pack.sat.<u16,s16>.T =b32, @T, @T", "cvt.pack.sat.<u8,s8>.T.b32 =b32, @T, @T, @b32"),
	},
	"approximate": {
		withTolerance(2, 0, expandForms("f32", "<rcp,sqrt,rsqrt,ex2>.approx<,.ftz>.T =T, @T", "div.<approx,full><,.ftz>.T =T, @T, @T:moderate")),
		withTolerance(4, 0x1p-22, expandForms("f32", "lg2.approx<,.ftz>.T =T, @T")),
		withTolerance(0, 0x1p-20, expandForms("f32", "<sin,cos>.approx<,.ftz>.T =T, @T:angle")),
		withTolerance(1<<13, 0, expandForms("f32", "tanh.approx.T =T, @T")),
		withTolerance(2, 0x1p-10, expandForms("f16 f16x2", "<ex2,tanh>.approx.T =T, @T")),
		withTolerance(2, 0, expandForms("f64", "rsqrt.approx.T =T, @T")),
		withTolerance(1<<34, 0, expandForms("f64", "<rcp,rsqrt>.approx.ftz.T =T, @T:moderate")), // only the upper word is computed
	},
	"memory": {
		makeMemoryForms("b64", expandForms("s8 u8 s16 u16 s32 u32", "ld<,.volatile>.S.T =b64, [P]")),
		makeMemoryForms("b64", expandForms("b16", "ld.S.v4.T {_, _, =T, _}, [P]", "st.S.v2.T [P+4], {@T, @T}; ld.S.b64 =b64, [P]")),
		makeAtomicForms("u32", "add", "min", "max", "inc", "dec"), makeAtomicForms("s32", "min", "max"), makeAtomicForms("u64", "add", "min", "max"), makeAtomicForms("s64", "min", "max"),
		makeAtomicForms("b32", "and", "or", "xor"), makeAtomicForms("b64", "and", "or", "xor"),
		makeAtomicForms("f32", "add"), makeAtomicForms("f64", "add"), makeAtomicForms("f16", "add.noftz"), makeAtomicForms("f16x2", "add.noftz"),
		makeMemoryForms("b32", expandForms("b32", "atom.S.exch.T =T, [P], @T", "atom.S.cas.T =T, [P], @T, @T; ld.S.T =T, [P]")),
		makeMemoryForms("b64", expandForms("b64", "atom.S.exch.T =T, [P], @T", "atom.S.cas.T =T, [P], @T, @T; ld.S.T =T, [P]")),
	},
}

// makeMemoryForms runs forms on a value in global and in shared memory, with S for the space and P for the address.
func makeMemoryForms(t string, bare []form) (all []form) {
	for _, f := range bare {
		text := "st.S." + getRegisterType(t) + " [P], @" + t + "; " + f.text
		all = append(all,
			form{text: strings.NewReplacer("S", "global", "P", "%own").Replace(text)},
			form{text: strings.NewReplacer("S", "shared", "P", "%slot").Replace(text)})
	}
	return all
}

func makeAtomicForms(t string, operations ...string) []form {
	operation, readBack := "<"+strings.Join(operations, ",")+">.T", "; ld.S."+getRegisterType(t)+" =T, [P]"
	return makeMemoryForms(t, expandForms(t, "atom.S."+operation+" =T, [P], @T", "red.S."+operation+" [P], @T"+readBack))
}
