package testdevice

import (
	"os"
	"testing"

	"github.com/glcuda/glcuda/internal/testutil/expect"
)

// MayFault reports whether a test may cause a kernel fault. On a GPU a fault destroys the process's CUDA context,
// so the test runs in a child process, and only with GLCUDA_TEST_FAULTS=1: see docs/testing.md.
func MayFault(t *testing.T) bool {
	t.Helper()
	if GPU && os.Getenv("GLCUDA_TEST_FAULTS") != "1" {
		t.Skip("a kernel fault on a GPU needs GLCUDA_TEST_FAULTS=1")
	}
	return !GPU || expect.InOwnProcess(t)
}
