package softgpu_test

import (
	"strings"
	"testing"

	"github.com/glcuda/glcuda/internal/cuda/driver"
)

// BenchmarkInstructions times one block, and so one core.
func BenchmarkInstructions(b *testing.B) {
	const repeats, threads = 200, 256
	for _, instruction := range []string{
		"mov.b32 %r2, %t", "add.s32 %r2, %t, 3", "min.s32 %r2, %t, 3", "prmt.b32 %r2, %t, %r1, 0x4321", "lop3.b32 %r2, %t, %r1, %r0, 0x96",
		"setp.lt.s32 %p0, %t, 9", "setp.lt.f32 %p0, %f0, %f1", "selp.b32 %r2, %t, 3, %p1", "@%p1 add.s32 %r2, %t, 3",
		"mul.f32 %f2, %f0, %f1", "mul.ftz.f32 %f2, %f0, %f1", "fma.rn.f32 %f2, %f0, %f1, %f0", "fma.rn.ftz.f32 %f2, %f0, %f1, %f0", "max.f32 %f2, %f0, %f1",
		"max.ftz.f32 %f2, %f0, %f1", "max.f16x2 %r2, %r5, %t",
		"ex2.approx.ftz.f32 %f2, %f1", "lg2.approx.ftz.f32 %f2, %f0", "rcp.approx.ftz.f32 %f2, %f0",
		"cvt.rn.f32.s32 %f2, %t", "cvt.rni.s32.f32 %r2, %f0", "cvt.rmi.f32.f32 %f2, %f0", "cvt.rn.f16.f32 %h0, %f0", "fma.rn.f16x2 %r2, %r5, %r5, %r5",
		"ld.param.u64 %d1, [a]", "ld.shared.f32 %f2, [%r4]", "st.shared.v4.f32 [%r4], {%f0, %f0, %f0, %f0}", "shfl.sync.bfly.b32 %r2, %t, 1, 31, -1",
		"tex.2d.v4.f32.s32 {%f2, %f3, %f4, %f5}, [%a, {%t, %r0}]", "tex.2d.v4.f32.f32 {%f2, %f3, %f4, %f5}, [%a, {%f0, %f1}]",
		"tex.2d.v4.f32.f32 {%f2, %f3, %f4, %f5}, [%d0, {%f0, %f1}]", "suld.b.2d.v4.b32.trap {%f2, %f3, %f4, %f5}, [%b, {%r3, %r0}]",
	} {
		b.Run(strings.Fields(instruction)[0], func(b *testing.B) {
			r := openSoft(b)
			a := r.createArray(driver.ArrayDesc{Width: 1024, Height: 4, Element: driver.Uint8, Channels: 4, Flags: driver.ArraySurface}, make([]byte, 1<<14))
			text := formatKernel(`.shared .align 16 .b8 tile[4096]; shl.b32 %r3, %t, 4; mov.u32 %r4, tile; add.u32 %r4, %r4, %r3; ld.param.u64 %d0, [c];
cvt.rn.f32.s32 %f0, %t; add.f32 %f0, %f0, 0.3; mov.f32 %f1, 1.7; mov.b32 %r5, 0x3c103d00; setp.lt.u32 %p1, %t, 200;` + strings.Repeat(instruction+";\n", repeats))
			text = strings.Replace(text, ".u64 b)", ".u64 b, .param .u64 c)", 1)
			l := r.makeLaunch(r.loadModule(text), "k", 1, threads, r.createTexture(a, driver.TextureDesc{}), r.createSurface(a), r.createTexture(a, driver.TextureDesc{Filter: driver.FilterLinear}))
			for b.Loop() {
				r.runLaunch(l)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*repeats*threads), "ns/thread")
		})
	}
}

func BenchmarkLoad(b *testing.B) {
	r := openSoft(b)
	b.SetBytes(int64(len(programs)))
	for b.Loop() {
		r.mustSucceed(r.UnloadModule(r.loadModule(programs)))
	}
}
