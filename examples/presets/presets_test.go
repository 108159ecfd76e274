package presets

import (
	"embed"
	"image"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
	"github.com/glcuda/glcuda/internal/testutil/reference"
	"github.com/glcuda/glcuda/internal/testutil/stagetest"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/stage"
	"github.com/glcuda/glcuda/stage/chain"
)

//go:embed *.fx *.ptx *.png
var files embed.FS

const width, height = 32, 48

// The scene is two walls that face the camera, which meet at the middle column.
func getDistance(x int) float64 {
	if x < width/2 {
		return 5
	}
	return 30
}

// render runs a preset on each backend. It omits the display stages, so that results are linear.
func render(t *testing.T, preset string, color reference.Image, check func(t *testing.T, result reference.Image)) {
	directory := t.TempDir()
	expect.OK(t, os.CopyFS(directory, files))
	stages := expect.Must(chain.Load(filepath.Join(directory, preset)))(t)
	for _, backend := range []pipeline.Backend{pipeline.BackendCUDA, pipeline.BackendGL} {
		t.Run(backend.String(), func(t *testing.T) {
			bridge := gltest.Bridge(t)
			upload := func(image reference.Image, format gltex.Format) *gltex.Texture {
				texture := expect.Must(bridge.NewTexture(width, height, format))(t)
				expect.OK(t, texture.UploadBytes(stagetest.Pack(image, format.ArrayFormat()), 0))
				return texture
			}
			projection := mgl32.Perspective(0.2, float32(width)/height, 1, 100)
			depth := reference.Generate(width, height, func(x, _ int) reference.Pixel {
				return reference.Gray(0.5 + (float64(projection[14])/getDistance(x)-float64(projection[10]))/2)
			})
			frame := pipeline.Frame{
				Color: upload(color, gltex.RGBA16F), Depth: upload(depth, gltex.R32F), Camera: stage.Camera{Projection: projection},
				Extras: map[string]*gltex.Texture{"normal": upload(reference.Flat(width, height, reference.Pixel{0, 0, 1}), gltex.RGBA16F)},
			}
			p := expect.Must(pipeline.New(bridge, stages...))(t)
			defer func() { expect.OK(t, p.Close()) }()
			expect.OK(t, p.SetBackend(backend))
			var result *gltex.Texture
			for _, linear := range []bool{false, true} {
				for _, s := range stages {
					name := stage.EffectName(s)
					s.Common().Disabled = linear && (name == "tonemap" || name == "fxaa" || name == "dither")
				}
				result = expect.Must(p.Run(frame))(t)
			}
			texels := make([]byte, width*height*cudart.RGBA16F.Bytes())
			expect.OK(t, result.DownloadBytes(texels, 0))
			check(t, stagetest.Unpack(texels, width, height, cudart.RGBA16F))
		})
	}
}

func expectRed(t *testing.T, result reference.Image, x, y int, expected, tolerance float64) {
	t.Helper()
	if got := result.Pixels[y*width+x][0]; !(math.Abs(got-expected) <= tolerance) {
		t.Errorf("red at (%d, %d) is %.4f, expected %.4f", x, y, got, expected)
	}
}

func TestDepthFog_AttenuatesByDistance(t *testing.T) {
	render(t, "depth-fog.fx", reference.Flat(width, height, reference.Gray(1)), func(t *testing.T, result reference.Image) {
		for _, x := range []int{width/2 - 1, width / 2} {
			expectRed(t, result, x, height/2, 0.2+0.8*math.Exp(-0.04*(getDistance(x)-2)), 0.002)
		}
	})
}

func TestOutline_MarksOnlyDepthStep(t *testing.T) {
	render(t, "outline.fx", reference.Flat(width, height, reference.Gray(0.5)), func(t *testing.T, result reference.Image) {
		for x := range width {
			expected := 0.5
			if x == width/2-1 || x == width/2 {
				expected = 0
			}
			expectRed(t, result, x, 0, expected, 0)
		}
	})
}

func TestMaskedBlur_KeepsCenterSharp(t *testing.T) {
	checker := reference.Generate(width, height, func(x, y int) reference.Pixel { return reference.Gray(float64((x + y) % 2)) })
	blurred := stagetest.NewImage(checker, cudart.RGBA16F).Reference(&stage.Blur{Sigma: 8})
	render(t, "masked-blur.fx", checker, func(t *testing.T, result reference.Image) {
		expectRed(t, result, width/2, height/2, 0, 0.001)
		expectRed(t, result, width/2+1, height/2, 1, 0.001)
		expectRed(t, result, 0, 0, blurred.Pixels[0][0], 0.002)
		expectRed(t, result, 1, 0, blurred.Pixels[1][0], 0.002)
	})
}

func TestLensDirt_AddsDirtTimesHighlights(t *testing.T) {
	if testing.Short() {
		t.Skip("the dirt has 640×360 pixels")
	}
	dirt := expect.Must(png.Decode(expect.Must(files.Open("dirt.png"))(t)))(t).(*image.Gray)
	meanDirt := 0.0
	for _, code := range dirt.Pix {
		meanDirt += math.Pow((float64(code)/255+0.055)/1.055, 2.4) / float64(len(dirt.Pix))
	}
	render(t, "lens-dirt.fx", reference.Flat(width, height, reference.Gray(3)), func(t *testing.T, result reference.Image) {
		mean, peak := 0.0, 0.0
		for _, c := range result.Pixels {
			mean, peak = mean+c[0]/(width*height), max(peak, c[0])
		}
		if expected := 3 + (3-1)*10*meanDirt; math.Abs(mean-expected) > 0.01 || peak < mean+1 {
			t.Errorf("the mean is %.4f and the peak %.4f, expected a mean of %.4f and brighter spots", mean, peak, expected)
		}
	})
}
