//go:build toolkit

package softgpu_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// TestPtxas_AssemblesEveryForm checks without a GPU that NVIDIA's assembler accepts every form.
func TestPtxas_AssemblesEveryForm(t *testing.T) {
	modules := []string{formatFormsModule(makeKnownForms()), formatFormsModule(extractForms(makeWarpForms()))}
	for _, groups := range instructionForms {
		for batch := range slices.Chunk(slices.Concat(groups...), formsPerModule) {
			modules = append(modules, formatFormsModule(batch))
		}
	}
	for _, c := range makeTextureCases() {
		modules = append(modules, formatImageKernel(c.instruction))
	}
	for _, c := range makeSurfaceCases() {
		modules = append(modules, formatImageKernel(c.formatInstruction()))
	}
	slices.Sort(modules)
	path := filepath.Join(t.TempDir(), "forms.ptx")
	for _, text := range slices.Compact(modules) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if log, err := exec.Command("ptxas", "-arch=sm_90", "-o", os.DevNull, path).CombinedOutput(); err != nil {
			t.Errorf("%v: %s", err, log)
		}
	}
}
