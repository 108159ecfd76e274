package stage_test

import (
	_ "embed"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/testutil/reference"
	"github.com/glcuda/glcuda/internal/testutil/stagetest"
	"github.com/glcuda/glcuda/kernels"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/stage"
	"github.com/glcuda/glcuda/stage/chain"
)

//go:generate go run ../internal/cmd/kernelgen testdata

//go:embed testdata/user.ptx
var userPTX string

var userModule = sync.OnceValues(func() (*kernels.Module, error) { return kernels.Load(userPTX) })

func userStage(tb testing.TB, name string, args any) *stage.Kernel {
	tb.Helper()
	module, err := userModule()
	if err != nil {
		tb.Fatal(err)
	}
	function, err := module.Function(name)
	if err != nil {
		tb.Fatal(err)
	}
	return &stage.Kernel{Function: function, Args: args}
}

func TestKernel_FusesPerPixelFunction(t *testing.T) {
	rig, args := stagetest.New(t), &struct{ Red, Green, Blue float32 }{0.5, 1, 0.25}
	tint, blur := userStage(t, "tint", args), &stage.Blur{Sigma: 1}
	for _, format := range []cudart.Format{cudart.RGBA8, cudart.RG32F} {
		in := stagetest.Noise(shortSize.width, shortSize.height, format)
		for _, args.Green = range []float32{1, 0.5} {
			same := &stage.Matrix{Rows: [9]float32{0: args.Red, 4: args.Green, 8: args.Blue}}
			expectImage(t, "tint", rig.Apply(in, tint, blur, tint), in.Reference(same, blur, same), stagetest.RoundingOf(format, blur))
			if countPasses(rig) != 1 {
				t.Errorf("the chain takes more than one pass:\n%s", rig.Explain())
			}
		}
	}
}

func TestKernel_ReceivesRequestedSpace(t *testing.T) {
	rig, invert := stagetest.New(t), userStage(t, "invert", nil)
	in := withAlpha(stagetest.Noise(9, 4, cudart.RGBA16), func(v float64) float64 { return (1 + v) / 2 })
	in.Color = pixel.Color{Encoding: pixel.SRGB, Alpha: pixel.Straight}
	for space, color := range map[stage.Space]pixel.Color{
		stage.Linear:          {Encoding: pixel.Linear, Alpha: pixel.Premultiplied},
		stage.LinearStraight:  {Encoding: pixel.Linear, Alpha: pixel.Straight},
		stage.Encoded:         {Encoding: pixel.SRGB, Alpha: pixel.PremultipliedEncoded},
		stage.EncodedStraight: in.Color,
	} {
		invert.Space = space
		inverted := reference.Convert(in.Image, in.Color, color).Map(func(c reference.Pixel) reference.Pixel {
			return c.RGB(func(v float64) float64 { return 1 - v })
		})
		expectImage(t, space.Choices()[space], rig.Apply(in, invert), reference.Convert(inverted, color, in.Color), stagetest.Rounding(in.Format))
	}
}

func TestKernel_HasSanitizedResult(t *testing.T) {
	in, box := stagetest.Noise(9, 4, cudart.RGBA32F), &stage.Box{Radius: 1}
	in.Set(4, 2, reference.Gray(0))
	raw := in
	raw.Image = in.Map(func(c reference.Pixel) reference.Pixel { return c.RGB(math.Log2).Scale(-1) })
	expectImage(t, "logarithm", stagetest.New(t).Apply(in, userStage(t, "logarithm", nil), box), raw.Reference(box), stagetest.Rounding(in.Format))
}

func TestKernel_ReadsExtraInputUnconverted(t *testing.T) {
	masked := userStage(t, "masked", nil)
	masked.Inputs = []string{"mask"}
	rig, in, mask := stagetest.New(t, masked), stagetest.Noise(9, 4, cudart.RGBA32F), stagetest.Noise(9, 4, cudart.R8)
	frame := engine.Frame{Color: rig.Upload(in)}
	if _, err := rig.Run(rig.Stream, frame); err == nil || !strings.Contains(err.Error(), `stage 1 (masked): the frame has no "mask" input`) {
		t.Errorf("without the mask: got %v", err)
	}
	frame.Extras = map[string]cudart.Array{"mask": rig.Upload(mask).Array}
	expected := reference.Generate(9, 4, func(x, y int) reference.Pixel { return in.At(x, y).Scale(mask.At(x, y)[0]) })
	expectImage(t, "masked", rig.Frame(frame), expected, stagetest.Rounding(in.Format))
}

func TestKernel_ChangesSize(t *testing.T) {
	cropStage := userStage(t, "crop", &struct{ Left, Bottom int32 }{3, -1})
	cropStage.Width, cropStage.Height = 13, 66
	in, vignette := stagetest.Noise(15, 70, cudart.RGBA8), &stage.Vignette{Strength: 0.5}
	darkened := in.Reference(vignette)
	cropped := stagetest.Image{Image: reference.Generate(13, 66, func(x, y int) reference.Pixel { return darkened.At(x+3, y-1) }), Format: in.Format}
	expectImage(t, "crop", stagetest.New(t).Apply(in, vignette, cropStage, vignette), cropped.Reference(vignette), stagetest.Rounding(in.Format))
}

func TestKernel_RunsAsSource(t *testing.T) {
	ramp := userStage(t, "ramp", nil)
	ramp.Source = true
	got := stagetest.New(t, ramp, &stage.Exposure{Stops: 1}).Frame(engine.Frame{Width: 10, Height: 5, Time: 1.5})
	expected := reference.Generate(10, 5, func(x, y int) reference.Pixel { return reference.Pixel{float64(x) / 5, float64(y) / 2.5, 3, 1} })
	expectImage(t, "ramp", got, expected, stagetest.Rounding(cudart.RGBA16F))
}

func TestKernel_LoadsFromPreset(t *testing.T) {
	directory := t.TempDir()
	load := func(preset string) ([]stage.Stage, error) {
		for name, text := range map[string]string{"a.chain": preset, "my fx.PTX": "\uFEFF" + strings.ReplaceAll(userPTX, "\n", "\r\n"), "bad.ptx": ".version 8.0\n\n$", "fx.txt": ""} {
			if err := os.WriteFile(filepath.Join(directory, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		return chain.Load(filepath.Join(directory, "a.chain"))
	}
	stages, err := load(`kernel(file="my fx.PTX", function=tint, args=[2, 2, 2])`)
	if err != nil {
		t.Fatal(err)
	}
	in := stagetest.Noise(9, 4, cudart.RGBA16F)
	expectImage(t, "tint", stagetest.New(t).Apply(in, stages...), in.Reference(&stage.Exposure{Stops: 1}), stagetest.Rounding(in.Format))

	for preset, expected := range map[string]string{
		`kernel`:                                  "file is required",
		`kernel(file=fx.txt)`:                     "must be .ptx or .cu",
		`kernel(file=bad.ptx)`:                    "line 3",
		`kernel(file="my fx.PTX")`:                `"tint"`,
		`kernel(file="my fx.PTX", function=tnit)`: `no function "tnit"`,
		`kernel(file="my fx.PTX", function=tint, args=[1, 2])`: "tint takes 12 bytes of arguments, not 8",
		`kernel(file="my fx.PTX", function=invert, width=9)`:   "Source, Width and Height must be zero",
	} {
		if _, err := load(preset); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: got %v, expected %q", preset, err, expected)
		}
	}
}

func TestKernel_RejectsNonNumericArgs(t *testing.T) {
	for _, args := range []any{3, struct{ R, G, B float32 }{}, &struct{ Name string }{}, (*struct{ R, G, B float32 })(nil), []float64{1, 2, 3}} {
		expectRejection(t, "must be a []float32, or a pointer to a struct", userStage(t, "tint", args))
	}
}
