//go:build toolkit

package ptxgen_test

import (
	"os"
	"os/exec"
	"regexp"
	"testing"

	"github.com/glcuda/glcuda/internal/testutil/ptxgen"
)

func TestGenerate_PtxasAcceptsKernels(t *testing.T) {
	intrinsicCall := regexp.MustCompile(`call [^;]*glcuda_[^;]*;`)
	source := intrinsicCall.ReplaceAllString(ptxgen.Generate(1, ptxgen.Options{StatementCount: 1000}), "")
	path := t.TempDir() + "/random.ptx"
	if err := os.WriteFile(path, []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	if log, err := exec.Command("ptxas", "-arch=sm_75", "-o", os.DevNull, path).CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, log)
	}
}
