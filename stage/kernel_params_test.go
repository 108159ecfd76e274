package stage_test

import (
	_ "embed"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/reference"
	"github.com/glcuda/glcuda/internal/testutil/stagetest"
	"github.com/glcuda/glcuda/kernels"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/stage"
	"github.com/glcuda/glcuda/stage/chain"
)

//go:embed testdata/declared.ptx
var declaredPTX string

func loadDeclaredFunction(t *testing.T, ptx, name string) *kernels.Function {
	t.Helper()
	return expect.Must(expect.Must(kernels.Load(ptx))(t).Function(name))(t)
}

// parseDeclared parses a kernel of declared.ptx with further arguments.
func parseDeclared(t *testing.T, function, arguments string) ([]stage.Stage, error) {
	path := filepath.Join(t.TempDir(), "declared.ptx")
	expect.OK(t, os.WriteFile(path, []byte(declaredPTX), 0o600))
	return chain.Parse(fmt.Sprintf(`kernel(%s function=%s file="%s")`, arguments, function, path))
}

func generateImage(width, height int, f func(x, y int) reference.Pixel) reference.Image {
	image := stagetest.Noise(width, height, cudart.RGBA32F).Image
	for i := range image.Pixels {
		image.Pixels[i] = f(i%width, i/width)
	}
	return image
}

func expectPixels(t *testing.T, name string, actual stagetest.Image, tolerance float64, expected func(x, y int) reference.Pixel) {
	t.Helper()
	for i, c := range actual.Pixels {
		e := expected(i%actual.Width, i/actual.Width)
		for j := range c {
			if !(math.Abs(c[j]-e[j]) <= tolerance) {
				t.Fatalf("%s: pixel %d is %v, expected %v", name, i, c, e)
			}
		}
	}
}

func TestKernel_ListsDeclaredParams(t *testing.T) {
	var actual []string
	for _, p := range stage.Params(&stage.Kernel{Function: loadDeclaredFunction(t, declaredPTX, "affine")})[2:9] {
		actual = append(actual, fmt.Sprintf("%s=%s (%s) %s", p.Name, p.Default, p.Allowed(), p.Help))
	}
	expect.Equal(t, actual, []string{
		`gain=2 (0 to 4) multiplies 100% of "color", ×`, "bias=[0.25, 0, 0, 0] (-1 to 1) is added", "width=1 (-3 to 9) is added to blue",
		"pair_scale=[1, 1] (0 to 2) multiplies red and green", "negate=false (true, false) negates the result",
		"curve=none (none, decode, encode) an sRGB conversion", "tint=[1, 1, 1] (0 to 1) multiplies the result",
	})
}

func TestKernel_PassesDeclaredParams(t *testing.T) {
	rig := stagetest.New(t)
	in := stagetest.NewImage(generateImage(1, 1, func(int, int) reference.Pixel { return reference.Pixel{0.5, 0.5, 0.5, 1} }), cudart.RGBA32F)
	for arguments, expected := range map[string]reference.Pixel{
		"": {1.25, 1, 2, 1},
		"gain=1 bias=[0 0.5 0 0] width=-2 pair_scale=[2 0.5] negate=true tint=[1 1 0.5]": {-1, -0.5, 0.75, 1},
		"gain=1 bias=[0 0 0 0] width=0 curve=decode":                                     {0.214041, 0.214041, 0.214041, 1},
		"gain=1 bias=[0 0 0 0] width=0 curve=encode":                                     {0.735357, 0.735357, 0.735357, 1},
		"args=[3 0 0 0  0 0 0 0  0 0 1 1  0 0 1 1  0.5 0 0 0]":                           {1.5, 1.5, 0.75, 1},
	} {
		stages := expect.Must(parseDeclared(t, "affine", arguments))(t)
		text := expect.Must(chain.Parser{}.Format(stages, ""))(t)
		for _, stages := range [][]stage.Stage{stages, parseChain(t, text)} {
			expectPixels(t, arguments, rig.Apply(in, stages...), 1e-5, func(int, int) reference.Pixel { return expected })
		}
	}
	for arguments, expected := range map[string]string{"gain=5": "from 0 to 4", "gian=1": "unknown parameter", "gain=1 args=[1]": "combined with args"} {
		expect.Error(t, expect.ErrorOf(parseDeclared(t, "affine", arguments)), nil, "line 1, column 8", expected)
	}
}

func TestKernel_KeepsEditedValuesWhenTheFunctionChanges(t *testing.T) {
	k := &stage.Kernel{Function: loadDeclaredFunction(t, declaredPTX, "affine")}
	expect.OK(t, expect.Must(stage.FindParam(k, "gain"))(t).SetFloat(3))
	expect.OK(t, expect.Must(stage.FindParam(k, "width"))(t).SetInt(9))
	copied := *k
	copied.Function = loadDeclaredFunction(t, declaredPTX, "affine")
	params := copied.Function.Params()
	params[1].Default[0], params[2].Max = 0.5, 8 // as if the source had been edited
	expect.Text(t, chain.Format([]stage.Stage{&copied}), "gain=3, bias=[0.5, 0, 0, 0], width=1,")
	expect.Text(t, chain.Format([]stage.Stage{k}), "gain=3, bias=[0.25, 0, 0, 0], width=9,")
}

func TestLoad_RejectsInvalidDeclarations(t *testing.T) {
	for expected, edit := range map[string][2]string{
		`no function "affin"`:     {"_affine[", "_affin["},
		"strings for 0 entries":   {"numbers_affine", "other"},
		"takes 96 bytes":          {"affine_param_0[80]", "affine_param_0[96]"},
		"the default of gain ([2": {"0, 16, 64,", "0, 16, 63,"},
	} {
		expect.Error(t, expect.ErrorOf(kernels.Load(strings.ReplaceAll(declaredPTX, edit[0], edit[1]))), cudart.ErrInvalid, expected)
	}
}

func TestCameraHeader_ReconstructsAPlane(t *testing.T) {
	const side = 8
	normal := mgl64.Vec3{0.3, -0.4, 1}.Normalize()
	function := loadDeclaredFunction(t, declaredPTX, "geometry")
	forEachViewpoint(t, func(t *testing.T, v viewpoint) {
		// The plane passes through (0, 0, -5).
		getPosition := func(x, y int) mgl64.Vec3 {
			ray := func(distance float64) mgl64.Vec3 {
				p := v.point((float64(x)+0.5)/side, (float64(y)+0.5)/side, distance)
				return mgl64.Vec3{p.X(), p.Y(), -distance}
			}
			near, step := ray(1), ray(2).Sub(ray(1))
			return near.Add(step.Mul((-5*normal.Z() - near.Dot(normal)) / step.Dot(normal)))
		}
		k := &stage.Kernel{Function: function}
		rig := stagetest.New(t, k)
		depth := generateImage(side, side, func(x, y int) reference.Pixel { return reference.Gray(v.depthOf(-getPosition(x, y).Z())) })
		frame := engine.Frame{
			Color: rig.Upload(stagetest.Noise(side, side, cudart.RGBA32F)), Depth: rig.Upload(stagetest.NewImage(depth, cudart.R32F)).Array, Camera: v.camera(),
		}
		expectPixels(t, "position", rig.Frame(frame), 1e-4, func(x, y int) reference.Pixel { return reference.Pixel(getPosition(x, y).Vec4(1)) })
		expect.OK(t, expect.Must(stage.FindParam(k, "normal"))(t).SetBool(true))
		expectPixels(t, "normal", rig.Frame(frame), 1e-4, func(int, int) reference.Pixel { return reference.Pixel(normal.Vec4(1)) })

		frame.Camera = stage.Camera{}
		expect.Error(t, expect.ErrorOf(rig.Run(rig.Stream, frame)), cudart.ErrInvalid, "Camera.Projection")
	})
}

func TestSampleUV_AppliesEachWrapMode(t *testing.T) {
	rig, in := stagetest.New(t), stagetest.Noise(4, 2, cudart.RGBA32F)
	// Each function maps a texel index to one inside the image, or to -1.
	for mode, wrap := range map[string]func(i, side int) int{
		"clamp":  func(i, side int) int { return min(max(i, 0), side-1) },
		"repeat": func(i, side int) int { return (i + 8*side) % side },
		"mirror": func(i, side int) int { i = (i + 8*side) % (2 * side); return min(i, 2*side-1-i) },
		"border": func(i, side int) int { return map[bool]int{true: i, false: -1}[i >= 0 && i < side] },
	} {
		for _, shift := range []int{-6, -1, 2} {
			// Half a texel further in each axis gives the mean of four.
			arguments := fmt.Sprintf("wrap=%s offset=[%g %g]", mode, (float64(shift)+0.5)/4, -0.25)
			expectPixels(t, arguments, rig.Apply(in, expect.Must(parseDeclared(t, "shift", arguments))(t)...), 1e-5, func(x, y int) (mean reference.Pixel) {
				for i := range 4 {
					if column, row := wrap(x+shift+i%2, 4), wrap(y-i/2, 2); min(column, row) >= 0 {
						for j, v := range in.At(column, row) {
							mean[j] += v / 4
						}
					}
				}
				return mean
			})
		}
	}
}
