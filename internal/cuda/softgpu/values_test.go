package softgpu_test

import (
	"math"
	"math/big"
	"strings"
	"testing"
)

// knownValues are derived from the PTX specification, or were recorded on a GPU.
var knownValues = map[string]uint64{
	"mul.hi.s32 =b32, -2, 0x40000001":                                      0xffffffff,
	"mul.hi.s64 =b64, -3, 0x4000000000000000":                              0xffffffffffffffff,
	"mul.hi.u64 =b64, -1, 16":                                              15,
	"mad.wide.s32 =b64, -3, 5, 1":                                          0xfffffffffffffff2,
	"mul24.lo.s32 =b32, 0x01ffffff, 2":                                     0xfffffffe,
	"mul24.hi.u32 =b32, 0xffffff, 0x10000":                                 0xffffff,
	"div.s32 =b32, -7, 2":                                                  0xfffffffd,
	"rem.s32 =b32, -7, 2":                                                  0xffffffff,
	"add.sat.s32 =b32, 0x7fffffff, 5":                                      0x7fffffff,
	"sad.s32 =b32, -3, 4, 10":                                              17,
	"min.u32 =b32, -1, 4":                                                  4,
	"add.cc.u32 %w, -1, 1; addc.u32 =b32, 5, 6":                            12,
	"sub.cc.u32 %w, 0, 1; subc.u32 =b32, 9, 6":                             2,
	"shr.s32 =b32, 0x80000000, 40":                                         0xffffffff,
	"shr.b32 =b32, 0x80000000, 31":                                         1,
	"shl.b32 =b32, 1, 32":                                                  0,
	"shf.l.wrap.b32 =b32, 0xab000000, 0x12, 40":                            0x12ab,
	"shf.r.clamp.b32 =b32, 1, 2, 40":                                       2,
	"bfe.s32 =b32, 0x0f00, 8, 4":                                           0xffffffff,
	"bfe.u32 =b32, 0xf0000000, 28, 8":                                      0xf,
	"bfi.b32 =b32, 0xabc, 0x11111111, 8, 8":                                0x1111bc11,
	"bfind.s32 =b32, -9":                                                   3,
	"fns.b32 =b32, 0xaaaaaaaa, 4, -2":                                      1,
	"clz.b32 =b32, 0x100":                                                  23,
	"brev.b32 =b32, 6":                                                     0x60000000,
	"prmt.b32 =b32, 0x83020100, 0x07060504, 0xb740":                        0xff070400,
	"lop3.b32 =b32, 0xf0, 0xcc, 0xaa, 0x1e":                                0x1e,
	"dp4a.s32.u32 =b32, 0xff010203, 0xff010101, 1000":                      751,
	"dp2a.hi.u32.s32 =b32, 0x00020003, 0xff050000, 0":                      13,
	"cvt.pack.sat.u8.s32.b32 =b32, 300, -4, 0x1234":                        0x1234ff00,
	"cvt.s32.s8 =b32, 0x180":                                               0xffffff80,
	"cvt.rni.s32.f32 =b32, 2.5":                                            2,
	"cvt.rmi.s32.f32 =b32, -2.5":                                           0xfffffffd,
	"cvt.rzi.u8.f32 =b16, 300.0":                                           255,
	"cvt.rzi.s32.f32 =b32, 0f7FC00000":                                     0,
	"cvt.rz.f32.u32 =b32, 0xffffffff":                                      0x4f7fffff,
	"cvt.rn.f32.u64 =b32, 0x8000008000000001":                              0x5f000001,
	"cvt.rn.f16.f32 =b16, 65520.0":                                         0x7c00,
	"cvt.rz.f16.f32 =b16, 1e9":                                             0x7bff,
	"cvt.rp.f16.f32 =b16, 1e-20":                                           1,
	"cvt.rn.f16x2.f32 =b32, 1.0, -2.0":                                     0x3c00c000,
	"cvt.sat.f32.f32 =b32, 0f7FC00000":                                     0,
	"sub.rm.f32 =b32, 1.0, 1.0":                                            0x80000000,
	"mul.ftz.f32 =b32, 0f80000001, 1e30":                                   0x80000000,
	"mul.ftz.f32 =b32, 0f3F7FFFFF, 0f00800000":                             0,
	"mul.f32 =b32, 0f3F7FFFFF, 0f00800000":                                 0x800000,
	"div.rp.ftz.f32 =b32, 0f00800000, 0f3F800001":                          0,
	"fma.rn.ftz.f32 =b32, 0fBF7FFFFF, 0f00800000, 0f807FFFFF":              0x80000000,
	"fma.rm.ftz.f32 =b32, 0fBF7FFFFF, 0f00800000, 0f807FFFFF":              0x80000000,
	"mov.b16 %h0, 0x3bff; mov.b16 %h1, 0x8400; mul.ftz.f16 =b16, %h0, %h1": 0x8000,
	"min.f32 =b32, 0f7FC00000, 1.0":                                        0x3f800000,
	"max.f32 =b32, -1.0, -2.0":                                             0xbf800000,
	"copysign.f32 =b32, -1.0, 2.0":                                         0xc0000000,
	"setp.ltu.f32 =pred, 0f7FC00000, 1.0":                                  1,
	"setp.ne.f32 =pred, 0f7FC00000, 1.0":                                   0,
	"ex2.approx.ftz.f32 =b32, 3.0":                                         0x41000000,
	// The product lies halfway between two floats, and only the tiny addend decides.
	"fma.rn.f32 =b32, 0f3F800800, 0f3F800800, 1e-30":                                       0x3f801001,
	"mov.b32 %w, 0x40003e00; fma.rn.f16x2 =b32, %w, %w, %w":                                0x46004380,
	"shfl.sync.bfly.b32 =b32, %t, 5, 31, -1":                                               5,
	"shfl.sync.up.b32 %w|=pred, %t, 1, 0, -1":                                              0,
	"setp.lt.u32 %q, %t, 3; vote.sync.ballot.b32 =b32, !%q, -1":                            0xfffffff8,
	"and.b32 %w, %t, 1; match.any.sync.b32 =b32, %w, -1":                                   0x55555555,
	"redux.sync.add.u32 =b32, %t, -1":                                                      496,
	"setp.lt.u32 %q, %t, 40; bar.red.popc.u32 =b32, 0, %q":                                 40,
	"st.shared.b32 [%slot], 0; red.shared.dec.u32 [%slot], 7; ld.shared.b32 =b32, [%slot]": 7,
}

func makeKnownForms() (batch []form) {
	for text := range knownValues {
		batch = append(batch, form{text: text})
	}
	return batch
}

func TestInstructions_ProduceKnownValues(t *testing.T) {
	batch := makeKnownForms()
	r := openTestDevice(t)
	out := r.alloc(8 * sampleCount * len(batch))
	r.runLaunch(r.makeLaunch(r.loadModule(formatFormsModule(batch)), "k", 1, 64, out, out))
	results := download[uint64](r, out, sampleCount*len(batch))
	for i, f := range batch {
		_, result, _ := f.formatCode()
		if actual := truncateToType(result, results[i*sampleCount]); actual != knownValues[f.text] {
			t.Errorf("%s returned %#x, expected %#x", f.text, actual, knownValues[f.text])
		}
	}
}

// evaluateForm runs a form on the software device, and passes each thread's inputs and result to check.
func (r testContext) evaluateForm(text string, check func(sources []uint64, result uint64)) {
	f := form{text: text}
	_, result, starts := f.formatCode()
	for thread, bits := range r.runForms(formatFormsModule([]form{f}), r.upload(inputs), 1)[0] {
		check(getInputs(starts, thread), truncateToType(result, bits))
	}
}

// TestRounding_MatchesExactArithmetic checks every normal result against math/big.
func TestRounding_MatchesExactArithmetic(t *testing.T) {
	modes := map[string]big.RoundingMode{"rn": big.ToNearestEven, "rz": big.ToZero, "rm": big.ToNegativeInf, "rp": big.ToPositiveInf}
	operations := map[string]func(exact *big.Float, v []*big.Float){
		"add.R.T =T, @T, @T":     func(z *big.Float, v []*big.Float) { z.Add(v[0], v[1]) },
		"mul.R.T =T, @T, @T":     func(z *big.Float, v []*big.Float) { z.Mul(v[0], v[1]) },
		"div.R.T =T, @T, @T":     func(z *big.Float, v []*big.Float) { z.Quo(v[0], v[1]) },
		"fma.R.T =T, @T, @T, @T": func(z *big.Float, v []*big.Float) { z.Add(z.Mul(v[0], v[1]), v[2]) },
	}
	r := openSoft(t)
	for name, format := range map[string]struct {
		precision uint
		low, high float64
	}{"f16": {11, 0x1p-14, 65504}, "f32": {24, 0x1p-126, math.MaxFloat32}, "f64": {53, 0x1p-1022, math.MaxFloat64}} {
		for pattern, operation := range operations {
			for modeName, mode := range modes {
				if name == "f16" && (modeName != "rn" || pattern[0] == 'd') {
					continue
				}
				text, checked := expandForms(name, pattern[:4]+modeName+pattern[5:])[0].text, 0
				r.evaluateForm(text, func(sources []uint64, result uint64) {
					var values []*big.Float
					for _, bits := range sources {
						x := floatValue[name](bits)
						if x == 0 || math.IsNaN(x*0) {
							return
						}
						values = append(values, big.NewFloat(x))
					}
					exact := new(big.Float).SetPrec(4400)
					operation(exact, values)
					expected, _ := new(big.Float).SetMode(mode).SetPrec(format.precision).Set(exact).Float64()
					if math.Abs(expected) > format.low && math.Abs(expected) <= format.high {
						if checked++; floatValue[name](result) != expected {
							t.Fatalf("%s of %x returned %x, expected %x", text, sources, floatValue[name](result), expected)
						}
					}
				})
				if checked < sampleCount/4 {
					t.Errorf("%s: only %d results were checked", text, checked)
				}
			}
		}
	}
}

func TestApproximations_AreWithinOneULP(t *testing.T) {
	r := openSoft(t)
	for text, reference := range map[string]func(float64) float64{
		"ex2.approx.f32 =f32, @f32": math.Exp2, "ex2.approx.ftz.f32 =f32, @f32:angle": math.Exp2,
		"lg2.approx.f32 =f32, @f32":                       func(x float64) float64 { return math.Log(x) / math.Ln2 },
		"cvt.rn.f16.f32 %h0, @f32; cvt.f32.f16 =f32, %h0": func(x float64) float64 { return floatValue["f16"](encodeHalf(x)) },
	} {
		r.evaluateForm(text, func(sources []uint64, result uint64) {
			x := floatValue["f32"](sources[0])
			if expected := encodeSingle(reference(x)); !(form{ulps: 1}).isEquivalent("f32", result, expected) {
				t.Fatalf("%s of %g returned %#x, expected %#x", text, x, result, expected)
			}
		})
	}
}

// TestInstructions_PackedIntegers is separate because its instructions need compute capability 9.0.
func TestInstructions_PackedIntegers(t *testing.T) {
	text := formatKernel("max.s16x2 %r2, 0xffff0002, %t; add.u16x2 %r2, %r2, 0x0001fffe;" + storeR2)
	assertEqual(t, runAndDownload(t, strings.Replace(text, "sm_80", "sm_90", 1), 4), []uint32{0x10000, 0x10000, 0x10000, 0x10001})
}
