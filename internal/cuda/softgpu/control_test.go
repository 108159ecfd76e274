package softgpu_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// runAndDownload runs a module's entry k on one block, and returns the word that each thread stored at a.
func runAndDownload(t *testing.T, text string, threads int) []uint32 {
	t.Helper()
	r := openSoft(t)
	out := r.alloc(4 * threads)
	r.runLaunch(r.makeLaunch(r.loadModule(text), "k", 1, threads, out, out))
	return download[uint32](r, out, threads)
}

const storeR2 = "\nmad.wide.u32 %a, %t, 4, %a; st.global.u32 [%a], %r2;"

func formatKernelWithFunctions(functions, body string) string {
	return strings.Replace(formatKernel(body), header, header+functions, 1)
}

const controlFunctions = `.func (.reg .b32 y) twice(.reg .b32 x) { add.u32 x, x, x; mov.b32 y, x; ret; }
.func (.reg .b32 y) small(.reg .b32 x) { .reg .pred p; mov.b32 y, 7; setp.lt.u32 p, x, 2; @p ret; mov.b32 y, 9; }
.global .u64 table[2] = {twice, small};`

// controlFlow holds bodies, and the expected value of %r2 for four threads.
var controlFlow = map[string][]uint32{
	"call (%r3), twice, (%t); add.u32 %r2, %r3, %t;":                                                                               {0, 3, 6, 9},
	"call (%r2), small, (%t);":                                                                                                     {7, 7, 9, 9},
	"mov.b32 %r2, 1; setp.eq.u32 %p0, %t, 2; @!%p0 call (%r2), twice, (21);":                                                       {42, 42, 1, 42},
	"mov.b32 %r2, 1; { .reg .b32 %r<3>; mov.b32 %r2, 5; bra L; L: } { bra L; L: }":                                                 {1, 1, 1, 1},
	"T: .branchtargets A, B; shr.u32 %r3, %t, 1; mov.b32 %r2, 0; brx.idx %r3, T; A: add.u32 %r2, %r2, 1; B: add.u32 %r2, %r2, 10;": {11, 11, 10, 10},
	`P: .callprototype (.reg .b32 _) _ (.reg .b32 _); and.b32 %r3, %t, 1; mov.u64 %d0, table; mad.wide.u32 %d0, %r3, 8, %d0;
		ld.global.u64 %d0, [%d0]; call (%r2), %d0, (%t), P;`: {0, 7, 4, 9},
	// The threads that branch to S reconverge with the others at the shuffle.
	"setp.eq.u32 %p0, %t, 1; mov.b32 %r3, %t; @%p0 bra S; J: shfl.sync.bfly.b32 %r2, %r3, 1, 31, -1; bra E; S: mov.b32 %r3, 50; bra J; E:": {50, 0, 3, 2},
	".local .b32 undefined; ld.local.b32 %r2, [undefined];":                                                                                {0x7b7b7b7b, 0x7b7b7b7b, 0x7b7b7b7b, 0x7b7b7b7b},
	".shared .b32 s; cvta.shared.u64 %d0, s; isspacep.shared %p0, %d0; isspacep.global %p1, %d0; selp.b32 %r2, 1, 0, %p0; @%p1 trap;":      {1, 1, 1, 1},
}

func TestControlFlow_ProducesKnownValues(t *testing.T) {
	for body, expected := range controlFlow {
		t.Run("", func(t *testing.T) {
			assertEqual(t, runAndDownload(t, formatKernelWithFunctions(controlFunctions, body+storeR2), 4), expected)
		})
	}
}

// TestControlFlow_RandomBranchesMatchSerialExecution covers reconvergence and row allocation.
func TestControlFlow_RandomBranchesMatchSerialExecution(t *testing.T) {
	const length, threads, registers = 30, 70, 12
	random := rand.New(rand.NewPCG(7, 8))
	type statement struct{ to, a, b, target int }
	for range 100 {
		// Registers 0 and 1 start with values, and the rest are written before they are read unless a branch skips that.
		program, text := make([]statement, length), ".reg .b32 %v<12>; mov.b32 %v0, %t; mov.b32 %v1, 3; mov.b32 %r2, 0; mov.b32 %r3, 40;\n"
		for i := range program {
			s := statement{random.IntN(registers), random.IntN(2), random.IntN(registers), random.IntN(4*length) - 3*length}
			if i > 0 && random.IntN(2) == 0 {
				s.b = program[i-1].to
			}
			program[i] = s
			text += fmt.Sprintf("L%d: mad.lo.u32 %%v%d, %%v%d, 77, %d; st.global.u32 [%%a+%d], %%v%d;\n", i, s.to, s.a, i, 4*i, s.b)
			if s.target >= 0 { // while the branch budget in %r3 is positive
				text += fmt.Sprintf("sub.s32 %%r3, %%r3, 1; and.b32 %%r4, %%v%d, 8; setp.ne.u32 %%p0, %%r4, 0; setp.gt.and.s32 %%p0, %%r3, 0, %%p0; @%%p0 bra L%d;\n", s.to, s.target)
			}
		}
		r := openSoft(t)
		out := r.alloc(4 * length * threads)
		r.runLaunch(r.makeLaunch(r.loadModule(formatKernel(fmt.Sprintf("mad.wide.u32 %%a, %%t, %d, %%a;", 4*length)+text)), "k", 1, threads, out, out))
		actual := download[uint32](r, out, length*threads)
		for thread := range threads {
			values, makeMemoryForms, branchBudget := map[int]uint32{0: uint32(thread), 1: 3}, map[int]uint32{}, 40
			for i := 0; i < length; i++ {
				s := program[i]
				values[s.to] = values[s.a]*77 + uint32(i)
				if v, written := values[s.b]; written {
					makeMemoryForms[i] = v
				}
				if s.target >= 0 {
					if branchBudget--; branchBudget > 0 && values[s.to]&8 != 0 {
						i = s.target - 1
					}
				}
			}
			for i, expected := range makeMemoryForms {
				if actual[thread*length+i] != expected {
					t.Fatalf("thread %d stored %d at L%d, expected %d, in\n%s", thread, actual[thread*length+i], i, expected, text)
				}
			}
		}
	}
}

func TestRowAllocation_ReusesRows(t *testing.T) {
	const count = 50_000 // more than there can be rows
	var body strings.Builder
	fmt.Fprintf(&body, ".reg .b32 %%v<%d>; mov.b32 %%v0, %%t;", count+1)
	for i := range count {
		fmt.Fprintf(&body, "add.u32 %%v%d, %%v%d, 1;\n", i+1, i)
	}
	fmt.Fprintf(&body, "mov.b32 %%r2, %%v%d;", count)
	assertEqual(t, runAndDownload(t, formatKernel(body.String()+storeR2), 2), []uint32{count, count + 1})
}
