//go:build !gpu

package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

const asProgram = "HOST33_RUN"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
		return
	}
	m.Run()
}

func TestHost_StartsWithoutCUDA(t *testing.T) {
	program := exec.Command("xvfb-run", "--auto-servernum", os.Args[0], "-frames=3")
	program.Env = append(os.Environ(), asProgram+"=1", "CUDA_VISIBLE_DEVICES=-1")
	output, err := program.CombinedOutput()
	if said := string(output); err != nil || !strings.HasPrefix(said, "carrying on without effects") || strings.Count(said, "\n") != 1 {
		t.Errorf("it says %q and ends with %v", said, err)
	}
}
