//go:build gpu || nvrtc

package nvrtc

import (
	"testing"

	"github.com/glcuda/glcuda/internal/compiler/ptx"
	"github.com/glcuda/glcuda/internal/testutil/expect"
)

func TestCompile_UsesHeadersOptionsAndTarget(t *testing.T) {
	const source = "#include \"a.cuh\"\r\nextern \"C\" __global__ void put(int *p) { *p = A + B + C; }\r\n"
	headers := map[string]string{"a.cuh": "#include \"b.cuh\"\n#define A 70000\n", "b.cuh": "#define B 400\n"}
	text := expect.Must(Compile(Target{Capability: 80}, "put.cu", source, headers, "-DC=21"))(t)
	expect.Text(t, text, ".entry put", "70421")
	if module := expect.Must(ptx.Parse(text))(t); module.Target != 80 {
		t.Errorf("the target is sm_%d, expected sm_80", module.Target)
	}
}

func TestCompile_ErrorsCiteTheLine(t *testing.T) {
	expect.Error(t, expect.ErrorOf(Compile(Target{}, "bad.cu", "\n\n__global__ void k() { undefined(); }\n", nil)), nil, "bad.cu(3)", "undefined")
	expect.Error(t, expect.ErrorOf(Compile(Target{}, "a.cu", "", nil, "--no-such-option")), nil, "no-such-option")
}
