package glsl_test

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/compiler/builtin"
	"github.com/glcuda/glcuda/internal/compiler/glsl"
	"github.com/glcuda/glcuda/internal/compiler/link"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
	"github.com/glcuda/glcuda/kernels/cuda"
)

// baseFeatures is the minimum that OpenGL 4.5 guarantees, with every workaround.
var baseFeatures = glsl.Features{SharedBytes: 32768, MaxThreads: 1024, MaxImages: 8, MaxTextures: 16, MaxStorageBuffers: 8, CorruptsLoopResults: true, LimitsLoops: true}

// fullFeatures has every optional feature.
var fullFeatures = func() glsl.Features {
	features := baseFeatures
	features.CorruptsLoopResults, features.SubgroupShuffle, features.HalfArithmetic = false, true, "GL_EXT_shader_explicit_arithmetic_types_float16"
	features.LimitsLoops = false
	features.BarrierOrdersSharedMemory, features.ExactFloats = true, true
	return features
}()

// makePass returns a pass that runs f with a resource in every slot. Its images have the given format.
func makePass(t *testing.T, f *link.Function, format cudart.Format) link.Pass {
	t.Helper()
	formats := slices.Repeat([]cudart.Format{format}, link.MaxInputs+link.MaxOutputs)
	pass := link.Pass{Kernel: f}
	for i := range formats {
		if err := f.CheckSlots(formats[:link.MaxInputs], formats[link.MaxInputs:]); err != nil && strings.Contains(err.Error(), fmt.Sprint("input ", i)) {
			formats[i] = cudart.Format{}
		}
		pass.Resources = append(pass.Resources, link.Resource{Format: formats[i]})
		if i < link.MaxInputs {
			pass.Inputs = append(pass.Inputs, link.Port{Resource: i})
		} else {
			pass.Outputs = append(pass.Outputs, link.Port{Resource: i})
		}
	}
	if expect.Must(f.Signature())(t).PerPixel {
		pass.Kernel, pass.Inputs = builtin.CopyPixels.Function().Linkable(), []link.Port{{Resource: link.MaxInputs + 1}}
		pass.Outputs[0].Steps = []link.Step{{Function: f, Inputs: []int{0, 1, 2, 3, 4, 5, 6, 7}}}
	}
	return pass
}

// validate compiles the shaders, which are keyed by name, with the reference compiler.
func validate(t *testing.T, sources map[string]string) {
	t.Helper()
	validator, err := exec.LookPath("glslangValidator")
	if err != nil {
		t.Skip("glslangValidator is not installed")
	}
	directory := t.ArtifactDir()
	var paths []string
	for name, source := range sources {
		paths = append(paths, filepath.Join(directory, name+".comp"))
		expect.OK(t, os.WriteFile(paths[len(paths)-1], []byte(source), 0o600))
	}
	if output, err := exec.CommandContext(t.Context(), validator, append([]string{"--quiet"}, paths...)...).CombinedOutput(); err != nil {
		t.Fatalf("glslangValidator: %v\n%s", err, output)
	}
}

// validateFiles translates every function of some PTX files for each feature set, and validates the shaders.
// It expects a rejection of the functions whose names start with one of cudaOnly.
func validateFiles(t *testing.T, files fs.FS, paths []string, cudaOnly ...string) {
	t.Helper()
	sources := map[string]string{}
	for fileIndex, path := range paths {
		for _, f := range expect.Must(link.Parse(string(expect.Must(fs.ReadFile(files, path))(t))))(t) {
			name := fmt.Sprint(f.Name(), "_", fileIndex)
			for i, features := range []glsl.Features{baseFeatures, fullFeatures} {
				switch shader, err := glsl.Translate(makePass(t, f, cudart.RGBA16F), features); {
				case slices.ContainsFunc(cudaOnly, func(prefix string) bool { return strings.HasPrefix(name, prefix) }):
					expect.Error(t, err, glsl.ErrUnsupported)
				case err != nil:
					t.Errorf("%s: %v", path, err)
				case shader.Source != sources[name+"_0"]:
					sources[fmt.Sprint(name, "_", i)] = shader.Source
				}
			}
		}
	}
	validate(t, sources)
}

func TestTranslate_AcceptsEveryBuiltinFunction(t *testing.T) {
	isCUDAFragment := func(path string) bool { return strings.HasPrefix(path, "format") }
	validateFiles(t, cuda.PTX, slices.DeleteFunc(expect.Must(fs.Glob(cuda.PTX, "*.ptx"))(t), isCUDAFragment), "band_", "copy_bits")
}

func TestTranslate_AcceptsUserFunctions(t *testing.T) {
	if testdevice.GPU {
		t.Skip("a GPU host has no copy of the repository")
	}
	var paths []string
	repository := os.DirFS("../../..")
	for _, pattern := range []string{"*/testdata/*.ptx", "kernels/testdata/released/*.ptx", "examples/*/*.ptx", "internal/compiler/glsl/testdata/*.ptx"} {
		paths = append(paths, expect.Must(fs.Glob(repository, pattern))(t)...)
	}
	validateFiles(t, repository, paths, "copy_surface")
}
