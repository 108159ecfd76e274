package softgpu_test

import (
	"errors"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/cuda/softgpu"
)

func makeSeedModules() (seeds []string) {
	for _, name := range slices.Sorted(maps.Keys(instructionForms)) {
		for _, group := range instructionForms[name] {
			for i := 0; i < len(group); i += 23 {
				seeds = append(seeds, inputAddressPattern.ReplaceAllString(formatFormsModule(group[i:i+1]), "[%a]"))
			}
		}
	}
	var modules []string
	for _, f := range makeWarpForms() {
		modules = append(modules, inputAddressPattern.ReplaceAllString(formatFormsModule([]form{f.form}), "[%a]"))
	}
	for _, c := range makeTextureCases() {
		modules = append(modules, formatImageKernel(c.instruction))
	}
	for _, c := range makeSurfaceCases() {
		modules = append(modules, formatImageKernel(c.formatInstruction()))
	}
	for body := range controlFlow {
		modules = append(modules, formatKernelWithFunctions(controlFunctions, body))
	}
	slices.Sort(modules)
	return append(seeds, slices.Compact(modules)...)
}

// loadAndRun loads and runs any text, which must end in success or a driver's error, and reports whether it loaded.
func loadAndRun(t *testing.T, text string) bool {
	t.Helper()
	r := openContext(t, softgpu.New(softgpu.Options{Major: 9, Memory: 1 << 24, WorkLimit: 1 << 16}))
	m, err := r.LoadModule(text)
	if err != nil {
		if rejection := (*driver.Error)(nil); !errors.As(err, &rejection) || rejection.Detail == "" {
			t.Fatalf("rejected with %v", err)
		}
		return false
	}
	if _, err := r.Function(m, "k"); err != nil {
		return true
	}
	a := r.createArray(unalignedRowArray, [40]byte{})
	var object any = r.alloc(1 << 10)
	if strings.Contains(text, "2d.v") {
		object = r.createTexture(a, driver.TextureDesc{Filter: driver.FilterLinear, Flags: driver.NormalizedCoordinates})
	} else if strings.Contains(text, ".b.") {
		object = r.createSurface(a)
	}
	if r.Launch(r.makeLaunch(m, "k", 1, 40, r.upload(inputs[:1<<8]), object), 0) == nil {
		if err := r.Synchronize(); err != nil && !strings.Contains(err.Error(), "kernel k, PTX line") {
			t.Fatalf("faulted with %v", err)
		}
	}
	return true
}

// inputAddressPattern matches the load of an input, which the seeds take from the start of a small buffer instead.
var inputAddressPattern = regexp.MustCompile(`\[%a\+\d+\]`)

func FuzzLoadAndRun(f *testing.F) {
	for _, seed := range makeSeedModules() {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) { loadAndRun(t, text) })
}

// TestLoadModule_DoesNotPanicOnMutatedText deletes and replaces tokens of kernels' bodies.
func TestLoadModule_DoesNotPanicOnMutatedText(t *testing.T) {
	token, random, loaded := regexp.MustCompile(`\{[^{};]*\}|\[[^\]]*\]|,\s*[%\w]+|\.?[%\w]+|[^%\w]`), rand.New(rand.NewPCG(9, 10)), 0
	var modules [][]string
	for _, seed := range makeSeedModules() {
		modules = append(modules, token.FindAllString(seed, -1))
	}
	pickTrailingIndex := func(tokens []string) int { return len(tokens) - 1 - random.IntN(min(len(tokens), 70)) }
	const rounds = 4000
	for range rounds {
		tokens, otherModule := slices.Clone(modules[random.IntN(len(modules))]), modules[random.IntN(len(modules))]
		at := pickTrailingIndex(tokens)
		replacement := ""
		for range random.IntN(20) { // look for a token of the same kind
			if other := otherModule[pickTrailingIndex(otherModule)]; other[0] == tokens[at][0] {
				replacement = other
			}
		}
		tokens[at] = replacement
		if loadAndRun(t, strings.Join(tokens, "")) {
			loaded++
		}
	}
	if loaded < rounds/50 {
		t.Errorf("only %d modules loaded, so few ran", loaded)
	}
}
