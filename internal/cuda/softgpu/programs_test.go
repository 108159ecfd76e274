package softgpu_test

import (
	_ "embed"
	"math"
	"math/bits"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
)

//go:embed testdata/programs.ptx
var programs string

func assertEqual(t *testing.T, actual, expected any, options ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(expected, actual, options...); diff != "" {
		t.Errorf("(-expected +actual):\n%s", diff)
	}
}

// checkLibraryKernel runs a kernel of programs.cu that writes several results for each of a range of inputs.
func checkLibraryKernel[T float32 | float64](t *testing.T, name string, tolerance float64, reference func(x float32) []float64) {
	t.Helper()
	r := openContext(t, testdevice.Driver(t))
	var in []float32
	var actual, expected []float64
	for i := range 96 {
		in = append(in, 0.01+float32(i)*0.0625)
		expected = append(expected, reference(in[i])...)
	}
	out := r.alloc(8 * len(expected))
	r.runLaunch(r.makeLaunch(r.loadModule(programs), name, 2, 48, r.upload(in), out))
	for _, v := range download[T](r, out, len(expected)) {
		actual = append(actual, float64(v))
	}
	assertEqual(t, actual, expected, cmpopts.EquateApprox(tolerance, tolerance))
}

func TestMathLibrary_Float32(t *testing.T) {
	checkLibraryKernel[float32](t, "library", 3e-7, func(single float32) []float64 {
		x := float64(single)
		return []float64{
			math.Sin(float64(single * 1e5)), math.Pow(x, float64(float32(2.4))), math.Exp(x), math.Log(x), math.Atan2(x, float64(float32(0.7))),
			math.Mod(x, float64(float32(0.3))), math.Cbrt(x), math.Tanh(x), math.Erf(x), math.Round(x),
		}
	})
}

func TestMathLibrary_Float64(t *testing.T) {
	checkLibraryKernel[float64](t, "doubles", 2e-15, func(single float32) []float64 {
		x := float64(single)
		return []float64{math.Sin(x * 1e10), math.Pow(x, 2.4), math.Log(x), 1 / math.Sqrt(x)}
	})
}

func TestMathLibrary_Float16(t *testing.T) {
	checkLibraryKernel[float32](t, "halves", 3e-3, func(single float32) []float64 {
		x := float64(single)
		return []float64{math.Exp(x), x / 3, x*x - x, x, math.Sqrt(x), min(math.Floor(x), 1)}
	})
}

func TestCall_ReadsEveryStateSpace(t *testing.T) {
	r := openContext(t, testdevice.Driver(t))
	out := r.alloc(4 * 5 * 128)
	l := r.makeLaunch(r.loadModule(programs), "spaces", 2, 64, out)
	l.SharedBytes = 4 * 64
	r.runLaunch(l)
	var expected []int32
	for i := range int32(128) {
		thread := i % 64
		localValue := func(slot int32) int32 { return (slot+70-thread)%7 - thread }
		below := thread * (thread - 1) / 2
		if thread%2 == 0 {
			below *= 100
		}
		expected = append(expected, 21-7*thread+localValue(0)*localValue(1), below, []int32{0, 2, 5, 10, 17, 28}[thread%6], 13, []int32{2, 3, 5, 7, 11}[thread%5])
	}
	assertEqual(t, download[int32](r, out, len(expected)), expected)
}

func TestLaunch_AlignsAndIndexesArguments(t *testing.T) {
	r := openContext(t, testdevice.Driver(t))
	out := r.alloc(4 * 11)
	weights := [9]float32{1, 2, 3, 4, 5, 6, 7, 8, 9}
	r.runLaunch(r.makeLaunch(r.loadModule(programs), "arguments", 1, 11, int8(100), [3]byte{}, int8(20), [3]byte{}, weights, [4]byte{}, 0.5, out))
	assertEqual(t, download[float32](r, out, 11), []float32{120.5, 121, 121.5, 122, 122.5, 123, 123.5, 124, 124.5, 120.5, 121})
}

func TestLaunch_RunsDivergentThreads(t *testing.T) {
	r := openContext(t, testdevice.Driver(t))
	expected := make([]int32, 3000)
	out := r.upload(expected)
	r.runLaunch(r.makeLaunch(r.loadModule(programs), "collatz", 3, 1000, out))
	for i := range expected {
		var steps int32
		for n := i; i%5 != 0 && n != 1; steps++ {
			n = []int{n / 2, 3*n + 1}[n%2]
		}
		expected[i] = []int32{steps, -steps, steps / 3, steps * 9, int32(bits.OnesCount32(uint32(steps)))}[min(i%7, 4)]
	}
	assertEqual(t, download[int32](r, out, len(expected)), expected)
}

func TestAtomics_AccumulateAcrossBlocks(t *testing.T) {
	r := openContext(t, testdevice.Driver(t))
	in, expected, expectedSum := make([]byte, 20001), make([]uint32, 256), uint32(0)
	bins, sum := r.upload(expected), r.upload(expectedSum)
	for i := range in {
		in[i] = byte(i * i / 7)
		expected[in[i]]++
		expectedSum += uint32(in[i])
	}
	r.runLaunch(r.makeLaunch(r.loadModule(programs), "histogram", 16, 256, r.upload(in), int64(len(in)), bins, sum))
	assertEqual(t, download[uint32](r, bins, 256), expected)
	assertEqual(t, download[uint32](r, sum, 1)[0], expectedSum)
}

func TestScheduler_SpinLockMakesProgress(t *testing.T) {
	r := openSoft(t)
	state := r.upload([2]int32{})
	r.runLaunch(r.makeLaunch(r.loadModule(programs), "locked", 1, 40, state))
	assertEqual(t, download[int32](r, state, 2), []int32{0, 40})
}

func TestAssert_ReportsCondition(t *testing.T) {
	r := openSoft(t)
	m := r.loadModule(programs)
	r.runLaunch(r.makeLaunch(m, "asserts", 2, 8, int32(16)))
	r.mustSucceed(r.Launch(r.makeLaunch(m, "asserts", 2, 8, int32(11)), 0))
	expectError(t, r.Synchronize(), driver.Assert, "kernel asserts", "block (1,0,0), thread (3,0,0)", "lane() < limit")
}
