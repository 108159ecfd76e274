package chain_test

import (
	_ "embed"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/glcuda/glcuda/stage"
	"github.com/glcuda/glcuda/stage/chain"
)

//go:embed testdata/format1.fx
var format1Preset string

const format1PTX = `.version 8.0
.target sm_60
.address_size 64
.visible .entry fill(.param .align 4 .b8 args[4]) {
	.reg .f32 %c<4>;
	.reg .b32 %at<4>;
	call (%c0,%c1,%c2,%c3,%at0,%at1,%at2,%at3), glcuda_enter;
	call glcuda_leave, (%c0,%c1,%c2,%c3);
	ret;
}`

func TestLoad_ReadsEveryFormat1Parameter(t *testing.T) {
	directory := t.TempDir()
	lut, ptx := writeFile(t, filepath.Join(directory, "format1.cube"), table), writeFile(t, filepath.Join(directory, "format1.ptx"), format1PTX)
	actual, err := chain.Load(writeFile(t, filepath.Join(directory, "format1.fx"), format1Preset))
	if err != nil {
		t.Fatal(err)
	}
	expected := []stage.Stage{
		&stage.Exposure{Stops: 1.5, Name: `key "A"`},
		&stage.AutoExposure{Stops: -1, Low: 0.2, High: 0.1, Limit: 8, Speed: 3},
		&stage.Tonemap{Curve: stage.Neutral}, &stage.Tonemap{Curve: stage.AgX}, &stage.Tonemap{Curve: stage.ACES},
		&stage.Tonemap{Curve: stage.Reinhard}, &stage.Tonemap{Curve: stage.Hable},
		&stage.Grade{
			Temperature: 0.1, Tint: -0.2, Saturation: 0.3, Lift: [3]float32{0.01, 0, 0.02},
			Gain: [3]float32{0.5, 0.5, 0.5}, Contrast: 0.4, Gamma: [3]float32{0.1, 0.2, 0.3},
		},
		&stage.Matrix{Rows: [9]float32{0, 0, 1, 0, 1, 0, 1, 0, 0}, Offset: [3]float32{0.1, 0.2, 0.3}},
		&stage.LUT{File: lut, Linear: true},
		&stage.Vignette{Strength: 0.5, Radius: 0.3},
		&stage.Grain{Amount: 0.05, Disabled: true},
		&stage.Dither{Bits: 6},
		&stage.Blur{Sigma: 3, Radius: 7},
		&stage.Box{Radius: 2},
		&stage.Sharpen{Amount: 0.5},
		&stage.Median{Radius: 2},
		&stage.Bilateral{Sigma: 2, Range: 0.2, Radius: 4},
		&stage.Sobel{Gain: 2},
		&stage.Dilate{Radius: 3},
		&stage.Erode{Radius: 4},
		&stage.Resize{Width: 64, Height: 32, Filter: stage.Cubic}, &stage.Resize{Width: 64, Filter: stage.Nearest},
		&stage.Resize{Height: 32, Filter: stage.Bilinear}, &stage.Resize{Width: 64, Filter: stage.Lanczos}, &stage.Resize{Width: 64, Filter: stage.Area},
		&stage.Lens{Distortion: 0.2, Aberration: 0.01},
		&stage.FXAA{Threshold: 0.2, Floor: 0.05, Subpixel: 0.5},
		&stage.Bloom{Strength: 0.1, Threshold: 1, Scatter: 0.5, Levels: 4, Firefly: 100},
		&stage.AO{Radius: 0.8, Intensity: 1.5, Slices: 3, Steps: 8},
		&stage.TAA{Stationary: 0.9, Moving: 0.8, White: 2},
		&stage.DOF{Focus: 14.5, FStop: 1.4, FocalLength: 120, MaxBlur: 0.03},
		&stage.Kernel{File: ptx, Entry: "fill", Args: []float32{0.5}, Inputs: []string{"depth", "motion"}, Width: 8, Height: 4, Source: true, Disabled: true},
		&stage.Kernel{File: ptx, Args: []float32{0}, Space: stage.LinearStraight},
		&stage.Kernel{File: ptx, Args: []float32{0}, Space: stage.Encoded},
		&stage.Kernel{File: ptx, Args: []float32{0}, Space: stage.EncodedStraight},
	}
	if diff := cmp.Diff(expected, actual, cmpopts.IgnoreFields(stage.LUT{}, "Table"), cmpopts.IgnoreFields(stage.Kernel{}, "Function", "declared")); diff != "" {
		t.Error(diff)
	}
}

// Saved presets omit parameters, so these defaults must never change.
func TestParse_KeepsFormat1Defaults(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "a.cube", table)
	writeFile(t, "a.ptx", format1PTX)
	for _, text := range []string{
		"exposure(stops=0)",
		"autoexposure(stops=0, low=0.1, high=0.05, limit=12, speed=2)",
		"tonemap(curve=neutral)",
		"grade(temperature=0, tint=0, saturation=0, lift=0, gain=0, contrast=0, gamma=0)",
		"matrix(rows=[1 0 0 0 1 0 0 0 1], offset=0)",
		"lut(linear=false)",
		"vignette(strength=0.4, radius=0.2)",
		"grain(amount=0.1)",
		"dither(bits=0)",
		"blur(sigma=2, radius=0)",
		"box(radius=1)",
		"sharpen(amount=1)",
		"median(radius=1)",
		"bilateral(sigma=1.5, range=0.1, radius=0)",
		"sobel(gain=1)",
		"dilate(radius=1)",
		"erode(radius=1)",
		"resize(width=0, height=0, filter=cubic)",
		"lens(distortion=0.1, aberration=0.003)",
		"fxaa(threshold=0.125, floor=0.0312, subpixel=0.75)",
		"bloom(strength=0.05, threshold=0, scatter=0.7, levels=6, firefly=16)",
		"ao(radius=0.5, intensity=1, slices=2, steps=6)",
		"taa(stationary=0.95, moving=0.88, white=1)",
		"dof(focus=10, fstop=2, focal_length=85, max_blur=0.02)",
		"kernel(space=linear, width=0, height=0, source=false)",
	} {
		name, defaults, _ := strings.Cut(text, "(")
		prefix := name + "(enabled=false " + map[string]string{"lut": "file=a.cube ", "kernel": "file=a.ptx "}[name]
		stages, err := chain.Parse(prefix + ") " + prefix + defaults)
		if err != nil {
			t.Fatal(err)
		}
		if actual, expected := chain.Format(stages[:1]), chain.Format(stages[1:]); actual != expected {
			t.Errorf("got %s, expected %s", actual, expected)
		}
	}
}
