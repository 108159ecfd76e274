//go:build !gpu

package stage_test

import (
	"image"
	"io/fs"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/cuda/softgpu"
	"github.com/glcuda/glcuda/internal/framegraph"
	"github.com/glcuda/glcuda/internal/testutil/reference"
	"github.com/glcuda/glcuda/internal/testutil/stagetest"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
	"github.com/glcuda/glcuda/kernels/cuda"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/stage"
)

// Shape makes a case's image the only input of a frame.
func (c referenceCase) Shape(name string) (framegraph.Shape, error) {
	if name != framegraph.ColorInput {
		return framegraph.Shape{}, nil
	}
	return framegraph.Shape{Width: c.size.width, Height: c.size.height, Format: c.format}, nil
}

// listKernels returns the kernels that a case declares on a device of the given compute capability.
func (c referenceCase) listKernels(t *testing.T, capability int) (names []string) {
	frame := stage.Recorder{Inputs: c, Caps: framegraph.Caps{HalfArithmetic: capability >= 80, TensorCores: capability >= 80, MultiprocessorCount: 1}}
	if err := frame.Record([]stage.Stage{c.stage}, stage.Camera{}); err != nil {
		t.Fatal(err)
	}
	for _, node := range frame.Nodes {
		if node.Kind == framegraph.Kernel {
			names = append(names, node.Function.Name())
		}
	}
	return names
}

// The software device has compute capability 6.0. The cases for which a newer one selects other kernels run on that too.
func TestEffects_MatchReferenceOnComputeCapability9(t *testing.T) {
	cases := effectSuite(t, testing.Short())
	maps.Copy(cases, resizeSuite(testing.Short()))
	for name := range cases {
		cases[name] = slices.DeleteFunc(cases[name], func(c referenceCase) bool { return slices.Equal(c.listKernels(t, 60), c.listKernels(t, 90)) })
	}
	maps.DeleteFunc(cases, func(_ string, remaining []referenceCase) bool { return len(remaining) == 0 })
	cases.run(t, func(tb testing.TB, _ ...stage.Stage) *stagetest.Rig {
		return stagetest.NewOn(tb, testdevice.Open(tb, softgpu.New(softgpu.Options{Major: 9})))
	})
}

// These variants convert to half floats themselves, and must saturate both signs.
func TestHalfFloatVariants_HandleNegativeAndInfiniteValues(t *testing.T) {
	rig := stagetest.NewOn(t, testdevice.Open(t, softgpu.New(softgpu.Options{Major: 9})))
	infinite := stagetest.NewImage(reference.Flat(9, 5, reference.Pixel{math.Inf(-1), math.Inf(1), -1, 1}), cudart.RGBA16F)
	for _, s := range parseChain(t, "median median(radius=2) blur(sigma=4) blur(sigma=16) box(radius=12)") {
		expectReference(t, rig, signedNoise(cudart.RGBA16F), stagetest.Tolerance{Absolute: 1.0 / 1024}, s)
		expectReference(t, rig, infinite, exact, s)
	}
}

// recordingDriver records the name of each kernel that is launched.
type recordingDriver struct {
	driver.Driver
	launched map[string]bool
}

type recordingContext struct {
	driver.Context
	launched map[string]bool
	names    map[driver.Function]string
}

func (d recordingDriver) OpenContext(ordinal int) (driver.Context, error) {
	ctx, err := d.Driver.OpenContext(ordinal)
	return recordingContext{ctx, d.launched, map[driver.Function]string{}}, err
}

func (c recordingContext) Function(m driver.Module, name string) (driver.Function, error) {
	f, err := c.Context.Function(m, name)
	c.names[f] = name
	return f, err
}

func (c recordingContext) Launch(l driver.Launch, s driver.Stream) error {
	c.launched[c.names[l.Function]] = true
	return c.Context.Launch(l, s)
}

func (c recordingContext) CreateGraph(launches []driver.Launch) (driver.Graph, error) {
	for _, l := range launches {
		c.launched[c.names[l.Function]] = true
	}
	return c.Context.CreateGraph(launches)
}

// listCases returns the cases in the order of their subtests' names.
func (s suite) listCases() (cases []referenceCase) {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		cases = append(cases, s[name]...)
	}
	return cases
}

// selfTestedFiles hold the kernels of packages yuv, tensor and pointcloud, which test them.
var selfTestedFiles = []string{"yuv.ptx", "tensor_pack.ptx", "tensor_unpack.ptx", "point_cloud.ptx"}

// launchEveryKernel runs the short cases that add a kernel to launched, with runCase, and the effects that have no such cases.
func launchEveryKernel(t *testing.T, rig *stagetest.Rig, capability int, launched map[string]bool, runCase func(referenceCase)) {
	for _, s := range []suite{effectSuite(t, true), resizeSuite(true)} {
		for _, c := range s.listCases() {
			if slices.ContainsFunc(c.listKernels(t, capability), func(name string) bool { return !launched[name] }) {
				runCase(c)
			}
		}
	}
	launchGeometryAndDataKernels(t, rig)
	rig.Apply(allCodesImage())
	rect, codes := image.Rect(1, 0, 7, 1), allCodesImage()
	rig.Frame(engine.Frame{Color: rig.Upload(codes), SourceRect: rect, Output: rig.Upload(codes), DestinationRect: rect})
	rig.Apply(newDataField(cudart.R32F), &stage.Box{Radius: 9}, &stage.Dilate{Radius: 1})
	rig.Apply(allCodesImage(), &stage.Exposure{})
	rig.Apply(allCodesImage(), &stage.Tonemap{Curve: stage.BT2390})
	if err := rig.SetStages(sceneEffects()...); err != nil {
		t.Fatal(err)
	}
	halfScene := staticScene()
	halfScene.format = cudart.RGBA16F
	staticScene().run(rig)
	halfScene.run(rig)
	for _, text := range analyticChains {
		if err := rig.SetStages(parseChain(t, text)...); err != nil {
			t.Fatal(err)
		}
		staticScene().run(rig)
	}
}

// compute-sanitizer sees only the short run. It cannot see GL, which runs the variants NAME_gl.
func TestShortRun_LaunchesEveryKernel(t *testing.T) {
	t.Parallel()
	launched := map[string]bool{}
	rig := stagetest.NewOn(t, testdevice.Open(t, recordingDriver{softgpu.New(softgpu.Options{Major: 9}), launched}))
	launchEveryKernel(t, rig, 90, launched, func(c referenceCase) { expectCases(t, rig, []referenceCase{c}) })

	kernels := listBuiltinKernels(t)
	for name, kernel := range kernels {
		if !launched[name] && !slices.Contains(selfTestedFiles, kernel.file) && !strings.HasSuffix(name, "_gl") {
			t.Errorf("no short case in reference_test.go launches %s, of %s", name, kernel.file)
		}
	}
}

// OpenGL 4.5 guarantees 32 KiB. Without subgroups, emulated shuffles take 4 more bytes for each thread.
// The kernels for tensor cores never run on GL.
func TestBuiltinKernels_FitPortableSharedMemory(t *testing.T) {
	largest := 0
	for name, kernel := range listBuiltinKernels(t) {
		bytes := 0
		for _, match := range regexp.MustCompile(`\.shared \.align (\d+) \.b8 \w+\[(\d+)\]`).FindAllStringSubmatch(kernel.text, -1) {
			alignment, _ := strconv.Atoi(match[1])
			size, _ := strconv.Atoi(match[2])
			bytes = (bytes+alignment-1)/alignment*alignment + size
		}
		if strings.Contains(kernel.text, "shfl.") {
			bytes += 4 * kernel.threadCount
		}
		if largest = max(largest, bytes); bytes > 32768 && !strings.HasPrefix(name, "band_") {
			t.Errorf("%s takes %d bytes of shared memory, expected at most 32768", name, bytes)
		}
	}
	if largest == 0 {
		t.Error("found no shared memory declaration")
	}
}

type builtinKernel struct {
	file, text  string
	threadCount int
}

func listBuiltinKernels(t *testing.T) map[string]builtinKernel {
	files, _ := fs.Glob(cuda.PTX, "*.ptx")
	kernels, header := map[string]builtinKernel{}, regexp.MustCompile(`^(\w+)\([^{]*\.maxntid (\d+)`)
	for _, file := range files {
		text, _ := cuda.PTX.ReadFile(file)
		entries := strings.Split(string(text), ".entry ")
		if strings.Contains(entries[0], ".shared ") {
			t.Errorf("%s declares shared memory outside a kernel, which is not counted", file)
		}
		for _, entry := range entries[1:] {
			if match := header.FindStringSubmatch(entry); match != nil {
				threadCount, _ := strconv.Atoi(match[2])
				kernels[match[1]] = builtinKernel{file, entry, threadCount}
			}
		}
	}
	if len(kernels) == 0 {
		t.Fatal("found no built-in kernel")
	}
	return kernels
}

// launchGeometryAndDataKernels runs each kernel that geometry_test.go and scientific_test.go run in a short test.
func launchGeometryAndDataKernels(t *testing.T, rig *stagetest.Rig) {
	rig.Apply(makeDataRow(cudart.RG32F, reference.Pixel{}, reference.Pixel{1}), parseChain(t, `save(as=map) flip resize(width=5, height=3) rotate(degrees=5) rotate(degrees=5, filter=cubic)
		remap remap(antialias=true) mosaic(inputs=[map]) convolve(weights=[1]) convolve(width=4, weights=[1, 1, 1, 1]) convolve(width=6, weights=[1, 1, 1, 1, 1, 1])
		convolve(width=8, weights=[1, 1, 1, 1, 1, 1, 1, 1]) statistics(as=measured) load(from=measured)`)...)
	rig.Apply(allCodesImage(), &stage.Convolve{Weights: make([]float32, 9*9)}, &stage.Convolve{Weights: make([]float32, 13*13)})
}
