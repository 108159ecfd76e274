package softgpu_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/cuda/softgpu"
)

// unalignedRowArray is an array whose rows of 20 bytes are not a multiple of a 16-byte access.
var unalignedRowArray = driver.ArrayDesc{Width: 5, Height: 2, Element: driver.Uint8, Channels: 4, Flags: driver.ArraySurface}

func TestFault_ReportsKernelLineAndThread(t *testing.T) {
	// Only thread 5 of block 1 runs a body, with a pointing at 64 bytes and b a surface.
	for _, c := range []struct {
		body      string
		result    driver.Result
		substring string
	}{
		{"ld.global.u32 %r2, [%a+64];", driver.IllegalAddress, "global read of 4 bytes at offset 64 is out of bounds: the size is 64"},
		{"st.global.u8 [%a+-1], 0;", driver.IllegalAddress, "out of bounds"},
		{"st.u32 [0], 0;", driver.IllegalAddress, "never allocated"},
		{"ld.global.v4.u32 {%r2, %r3, %r4, %r5}, [%a+8];", driver.MisalignedAddress, "16 bytes at offset 8 is misaligned"},
		{"atom.global.add.u32 %r2, [%a+2], 1;", driver.MisalignedAddress, "misaligned"},
		{"red.global.add.u32 [%a+64], 1;", driver.IllegalAddress, "out of bounds"},
		{".shared .b32 s[4], next[4]; st.shared.u32 [s+16], 0;", driver.IllegalAddress, "shared write of 4 bytes at offset 16 is out of bounds"},
		{".local .b32 l[4]; ld.local.u32 %r2, [l+16];", driver.IllegalAddress, "local read"},
		{"ld.param.u32 %r2, [b+8];", driver.IllegalAddress, "parameter read"},
		{".shared .b32 s; mov.u64 %d0, s; ld.global.u32 %r2, [%d0];", driver.IllegalAddress, "which is in shared memory"},
		{"suld.b.2d.b32.trap {%r2}, [%b, {20, 0}];", driver.IllegalAddress, "byte 20, row 0, slice 0 is out of bounds"},
		{"sust.b.2d.b32.trap [%b, {0, -1}], {%t};", driver.IllegalAddress, "row -1"},
		{"sust.b.2d.b32.zero [%b, {2, 0}], {%t};", driver.MisalignedAddress, "misaligned"},
		{"sust.b.2d.v4.b32.zero [%b, {16, 0}], {%t, %t, %t, %t};", driver.IllegalAddress, "straddles the end of a row"},
		{"tex.2d.v4.f32.s32 {%f0, %f1, %f2, %f3}, [%b, {0, 0}];", driver.IllegalAddress, "texture"},
		{"bar.sync 0;", driver.LaunchFailed, "divergent barrier"},
		{"bar.warp.sync 1;", driver.IllegalInstruction, "member mask"},
		{"T: .branchtargets out; brx.idx 1, T;", driver.IllegalInstruction, "no such target"},
		{"trap;", driver.LaunchFailed, "trap"},
		{"again: bra again;", driver.LaunchTimeout, "endless loop"},
	} {
		t.Run(c.substring, func(t *testing.T) {
			r := openContext(t, softgpu.New(softgpu.Options{Major: 8, WorkLimit: 1 << 16}))
			m := r.loadModule(formatKernel("setp.ne.u32 %p0, %t, 13; @%p0 bra out; " + c.body + " out:"))
			r.mustSucceed(r.Launch(r.makeLaunch(m, "k", 4, 8, r.alloc(64), r.createSurface(r.createArray(unalignedRowArray, [40]byte{}))), 0))
			expectError(t, r.Synchronize(), c.result, fmt.Sprintf("kernel k, PTX line %d, block (1,0,0), thread (5,0,0)", bodyLine), c.substring)
		})
	}
}

func TestFault_ReportsDivergentBarriers(t *testing.T) {
	for _, barrier := range []string{"bar.sync 0;", "vote.sync.any.pred %p1, %p0, -1;"} {
		r := openSoft(t)
		m := r.loadModule(formatKernel("setp.lt.u32 %p0, %t, 3; @%p0 bra other; " + barrier + " ret; other: " + barrier))
		r.mustSucceed(r.Launch(r.makeLaunch(m, "k", 1, 8, [2]uint64{}), 0))
		expectError(t, r.Synchronize(), driver.LaunchFailed, "thread (3,0,0): divergent barrier", "thread (0,0,0) has exited or waits elsewhere")
	}
}

func TestFault_ReportsUseAfterFree(t *testing.T) {
	const fetch, load = "tex.2d.v4.f32.s32 {%f0, %f1, %f2, %f3}, [%a, {0, 0}];", "suld.b.2d.b32.trap {%r2}, [%a, {0, 0}];"
	for name, prepare := range map[string]func(r testContext, a driver.Array) (body string, object any, err error){
		"memory": func(r testContext, _ driver.Array) (string, any, error) {
			p := r.alloc(4)
			return "ld.global.u32 %r2, [%a];", p, r.Free(p)
		},
		"texture": func(r testContext, a driver.Array) (string, any, error) {
			texture := r.createTexture(a, driver.TextureDesc{})
			return fetch, texture, r.DestroyTexture(texture)
		},
		"surface": func(r testContext, a driver.Array) (string, any, error) {
			surface := r.createSurface(a)
			return load, surface, r.DestroySurface(surface)
		},
		"texture's array": func(r testContext, a driver.Array) (string, any, error) {
			return fetch, r.createTexture(a, driver.TextureDesc{}), r.DestroyArray(a)
		},
		"surface's array": func(r testContext, a driver.Array) (string, any, error) {
			return load, r.createSurface(a), r.DestroyArray(a)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := openSoft(t)
			body, object, err := prepare(r, r.createArray(unalignedRowArray, [40]byte{}))
			r.mustSucceed(err)
			r.mustSucceed(r.Launch(r.makeLaunch(r.loadModule(formatKernel(body)), "k", 1, 1, object, object), 0))
			expectError(t, r.Synchronize(), driver.IllegalAddress, "kernel k", "freed")
		})
	}
}

func TestFault_IsStickyUntilRelease(t *testing.T) {
	d := softgpu.New(softgpu.Options{Major: 8})
	t.Run("faulted", func(t *testing.T) {
		r := openContext(t, d)
		r.mustSucceed(r.Launch(r.makeLaunch(r.loadModule(formatKernel("trap;")), "k", 100, 1, [2]uint64{}), 0))
		_, err := openContext(t, d).Alloc(1)
		expectError(t, err, driver.LaunchFailed, "block (0,0,0)")
		openSoft(t).alloc(1)
	})
	openContext(t, d).alloc(1)
}

func TestLoadModule_ReportsInstructionAndLine(t *testing.T) {
	const functions = ".extern .func vprintf(); .func self() { call self; } "
	for body, substring := range map[string]string{
		"wmma.load.a.sync.aligned.row.m16n16k16.f16 {%r1}, [%a];": "wmma.load.a.sync.aligned.row.m16n16k16.f16 {%r1}, [%a]: the software device does not support",
		"add.rn.bf16 %h0, %h0, %h0;":                              "add.rn.bf16",
		"add.sideways.f32 %f0, %f0, %f0;":                         "add.sideways.f32",
		"add.f32 %f0, %f0;":                                       "add.f32 %f0, %f0:",
		"prmt.b32.f4e %r2, %t, %t, %t;":                           "prmt.b32.f4e",
		"ld.global.v4.f32 {%f0, %f1}, [%a];":                      "ld.global.v4.f32",
		"sust.p.2d.b32.trap [%b, {0, 0}], {%t};":                  "sust.p",
		"bar.sync 1, 32;":                                         "bar.sync 1, 32",
		"mov.u32 %r2, %clock;":                                    `"%clock" is not declared`,
		"mov.u32 %r16, 0;":                                        `"%r16" is not a declared register`,
		"bra nowhere;":                                            `"nowhere" is not a declared label`,
		".reg .b32 %t;":                                           "%t is defined twice",
		"call vprintf;":                                           `"vprintf" is not a function that this module defines`,
		".shared .b8 s[49153];":                                   "shared memory",
		".local .b8 l[524289];":                                   "local memory",
		"add.f32 %f0 %f0;":                                        "expected ';'",
	} {
		_, err := openSoft(t).LoadModule(formatKernelWithFunctions(functions, body))
		expectError(t, err, driver.InvalidPTX, fmt.Sprintf("line %d:", bodyLine), substring)
	}
	_, err := openSoft(t).LoadModule(formatKernelWithFunctions(functions, "call self;"))
	expectError(t, err, driver.InvalidPTX, "line 4: call self", "recursion")
}

func TestLoadModule_RejectsNewerPTX(t *testing.T) {
	r := openContext(t, softgpu.New(softgpu.Options{}))
	_, err := r.LoadModule(formatKernel(""))
	expectError(t, err, driver.InvalidPTX, "sm_80", "sm_60")
	_, err = r.LoadModule(strings.Replace(programs, ".version 8.0", ".version 10.0", 1))
	expectError(t, err, driver.UnsupportedPTXVersion, "10.0")
}

func TestLoadModule_RejectsExponentialInlining(t *testing.T) {
	functions := ".func f0() { ret; }"
	for i := range 40 {
		functions += fmt.Sprintf(".func f%d() { call f%d; call f%[2]d; }", i+1, i)
	}
	_, err := openSoft(t).LoadModule(formatKernelWithFunctions(functions, "call f40;"))
	expectError(t, err, driver.InvalidPTX, "statements")
}

func TestLaunch_RejectsInvalidConfiguration(t *testing.T) {
	r := openSoft(t)
	m := r.loadModule(strings.Replace(formatKernel(""), "b) {", "b) .maxntid 16, 16 {", 1))
	for substring, change := range map[string]func(*driver.Launch){
		"empty":         func(l *driver.Launch) { l.Grid[2] = 0 },
		"too large":     func(l *driver.Launch) { l.Grid[1] = 65536 },
		"256 threads":   func(l *driver.Launch) { l.Block[1] = 2 },
		"shared memory": func(l *driver.Launch) { l.SharedBytes = 48<<10 + 1 },
		"arguments":     func(l *driver.Launch) { l.Args = l.Args[1:] },
	} {
		l := r.makeLaunch(m, "k", 1, 256, [2]uint64{})
		r.runLaunch(l)
		change(&l)
		expectError(t, r.Launch(l, 0), driver.InvalidValue, "kernel k", substring)
	}
}
