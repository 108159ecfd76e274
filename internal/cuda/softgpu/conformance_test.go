package softgpu_test

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/x448/float16"

	"github.com/glcuda/glcuda/internal/compiler/ptx"
	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
)

const (
	formsPerModule = 64
	formBlockSize  = 256 // threads
)

var placeholder = regexp.MustCompile(`([=@])(\w+)(?::(\w+))?`)

// getRegisterType is the type of the register that holds a value of the given type.
func getRegisterType(typeName string) string {
	return fmt.Sprint("b", 8*max(ptx.TypeSize(typeName), 2))
}

// formatCode returns the PTX that loads a form's inputs, runs it and stores its result at [%own].
// It also returns the result's type, and where each input starts in inputs.
func (f form) formatCode() (text, result string, starts []int) {
	var before strings.Builder
	body := placeholder.ReplaceAllStringFunc(f.text, func(match string) string {
		m := placeholder.FindStringSubmatch(match)
		name, t := fmt.Sprintf("%%x%d", len(starts)), m[2]
		if m[1] == "=" {
			result = t
			return "%y"
		}
		starts = append(starts, findInputStart(t, m[3], len(starts)))
		address := fmt.Sprintf("[%%a+%d]", 8*starts[len(starts)-1])
		if t == "pred" {
			fmt.Fprintf(&before, ".reg .pred %s; ld.global.b32 %%w, %s; and.b32 %%w, %%w, 1; setp.ne.b32 %[1]s, %%w, 0; ", name, address)
		} else {
			fmt.Fprintf(&before, ".reg .%s %s; ld.global.%[1]s %[2]s, %[3]s; ", getRegisterType(t), name, address)
		}
		return name
	})
	register, store := getRegisterType(result), "st.global."+getRegisterType(result)+" [%own], %y"
	if result == "pred" {
		register, store = "pred", "selp.b32 %w, 1, 0, %y; st.global.b16 [%own], %w"
	}
	return fmt.Sprintf("{ .reg .%s %%y; %s%s; %s; }\n", register, &before, body, store), result, starts
}

func formatFormsModule(batch []form) string {
	body := `.reg .pred %q; .reg .b32 %w, %slot; .reg .b64 %own; .shared .b64 slots[256];
mad.wide.u32 %a, %t, 8, %a; mad.wide.u32 %own, %t, 8, %b; mov.u32 %slot, slots; mov.u32 %w, %tid.x; mad.lo.u32 %slot, %w, 8, %slot;
`
	for _, f := range batch {
		text, _, _ := f.formatCode()
		body += text + fmt.Sprintf("add.u64 %%own, %%own, %d;\n", 8*sampleCount)
	}
	return formatKernel(body)
}

var floatValue = map[string]func(bits uint64) float64{
	"f16": func(bits uint64) float64 { return float64(float16.Frombits(uint16(bits)).Float32()) },
	"f32": func(bits uint64) float64 { return float64(math.Float32frombits(uint32(bits))) },
	"f64": math.Float64frombits,
}

// isEquivalent compares two results. PTX does not fix a NaN's bits.
func (f form) isEquivalent(typeName string, a, b uint64) bool {
	if typeName == "f16x2" {
		return f.isEquivalent("f16", a, b) && f.isEquivalent("f16", a>>16, b>>16)
	}
	value := floatValue[typeName]
	a, b = truncateToType(typeName, a), truncateToType(typeName, b)
	if a == b || value == nil {
		return a == b
	}
	x, y := value(a), value(b)
	if math.IsNaN(x) || math.IsNaN(y) {
		return math.IsNaN(x) && math.IsNaN(y)
	}
	return max(a, b)-min(a, b) <= f.ulps || math.Abs(x-y) < f.absolute
}

func truncateToType(typeName string, bits uint64) uint64 {
	return bits & (1<<(8*ptx.TypeSize(getRegisterType(typeName))) - 1)
}

// runForms runs a module of formCount forms on the uploaded inputs, and returns each form's result for each thread.
func (r testContext) runForms(text string, uploadedInputs driver.Pointer, formCount int) [][]uint64 {
	r.tb.Helper()
	out := r.alloc(8 * sampleCount * formCount)
	r.runLaunch(r.makeLaunch(r.loadModule(text), "k", sampleCount/formBlockSize, formBlockSize, uploadedInputs, out))
	results := download[uint64](r, out, sampleCount*formCount)
	r.mustSucceed(r.Free(out))
	return slices.Collect(slices.Chunk(results, sampleCount))
}

// compareForms runs every form on the software device, and compares the results with those of transform(module) on another device.
func compareForms(t *testing.T, openOther func(*testing.T) testContext, transform func(string) string) {
	t.Helper()
	for name, groups := range instructionForms {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			soft, other := openSoft(t), openOther(t)
			softInputs, otherInputs := soft.upload(inputs), other.upload(inputs)
			for batch := range slices.Chunk(slices.Concat(groups...), formsPerModule) {
				text := formatFormsModule(batch)
				actual, expected := soft.runForms(text, softInputs, len(batch)), other.runForms(transform(text), otherInputs, len(batch))
				for i, f := range batch {
					f.compareResults(t, actual[i], expected[i])
				}
			}
		})
	}
}

func TestInstructions_MatchGPU(t *testing.T) {
	if !testdevice.GPU {
		t.Skip("requires the build tag gpu")
	}
	compareForms(t, openTestDevice, func(text string) string { return text })
}

// This checks that every form loads, and that a thread's result does not depend on which other threads are active.
func TestInstructions_AreIndependentOfDivergence(t *testing.T) {
	compareForms(t, func(t *testing.T) testContext { return openSoft(t) }, makeDivergent)
}

// forEachDevice runs a subtest on the software device and, with the build tag gpu, another on the GPU.
func forEachDevice(t *testing.T, test func(t *testing.T, r testContext, isGPU bool)) {
	t.Helper()
	t.Run("software", func(t *testing.T) { test(t, openSoft(t), false) })
	if testdevice.GPU {
		t.Run("gpu", func(t *testing.T) { test(t, openTestDevice(t), true) })
	}
}

// openTestDevice opens the GPU, or without the build tag gpu a software device.
func openTestDevice(t *testing.T) testContext {
	t.Helper()
	if testdevice.GPU {
		return openContext(t, testdevice.Driver(t))
	}
	return openSoft(t)
}

// makeDivergent makes two interleaved sets of threads run a kernel's body one after the other.
func makeDivergent(text string) string {
	text = strings.Replace(text, "{ .reg", "and.b32 %r0, %t, 0x29; setp.eq.u32 %p0, %r0, 0; @%p0 bra last; body: { .reg", 1)
	return strings.TrimSuffix(text, "}\n") + "ret; last: bra body; }"
}

func (f form) compareResults(t *testing.T, actual, expected []uint64) {
	t.Helper()
	_, result, starts := f.formatCode()
	var mismatches []int
	for thread := range actual {
		if !f.isEquivalent(result, actual[thread], expected[thread]) {
			mismatches = append(mismatches, thread)
		}
	}
	if len(mismatches) == 0 {
		return
	}
	report := fmt.Sprintf("%s: %d differ:", f.text, len(mismatches))
	for _, thread := range slices.Compact([]int{mismatches[0], mismatches[len(mismatches)/2], mismatches[len(mismatches)-1]}) {
		report += fmt.Sprintf(" %x returned %x, expected %x;", getInputs(starts, thread), truncateToType(result, actual[thread]), truncateToType(result, expected[thread]))
	}
	t.Error(report)
}
