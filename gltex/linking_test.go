//go:build !gpu

package gltex_test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/glcuda/glcuda/internal/testutil/expect"
)

func goCommand(t *testing.T, args ...string) string {
	t.Helper()
	return string(expect.Must(exec.Command("go", args...).Output())(t))
}

// A host that brings its own GLFW could not link a second one, and a server may have no libGL.
func TestImports_ExcludeGLFW(t *testing.T) {
	for packages, forbidden := range map[string]string{"./...": "go-gl/glfw", "../cudart/...": "go-gl/"} {
		if imports := goCommand(t, "list", "-deps", packages); strings.Contains(imports, forbidden) {
			t.Errorf("%s import %s", packages, forbidden)
		}
	}
}

func TestCSymbols_ArePrefixed(t *testing.T) {
	archives := strings.Fields(goCommand(t, "list", "-deps", "-export", "-f", "{{if and .CgoFiles .Module .Module.Main}}{{.Export}}{{end}}", "./..."))
	if len(archives) == 0 {
		t.Fatal("no package has C code")
	}
	// nm starts each line with its object file, and gives exported symbols a capital letter.
	exported := regexp.MustCompile(`(?m)\(_x\d+\.o\):\s+\w+ [TDBR] (\S+)$`)
	for _, archive := range archives {
		symbols := exported.FindAllStringSubmatch(goCommand(t, "tool", "nm", archive), -1)
		if len(symbols) == 0 {
			t.Errorf("%s has no C symbols", archive)
		}
		for _, symbol := range symbols {
			if name := symbol[1]; !strings.HasPrefix(name, "_cgo_") && !strings.HasPrefix(name, "glcuda") {
				t.Errorf("the C symbol %s is neither static nor prefixed", name)
			}
		}
	}
}
