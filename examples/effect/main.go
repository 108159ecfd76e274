// Command effect adds a per-pixel effect of its own to a chain, and writes effect.png.
package main

import (
	_ "embed"
	"fmt"
	"image"
	"image/color"
	"log"
	"math"

	"github.com/glcuda/glcuda/examples/internal/offscreen"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/kernels"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/stage"
)

//go:generate go run github.com/glcuda/glcuda/internal/cmd/kernelgen

//go:embed halftone.ptx
var ptx string

// halftoneArgs is HalftoneArgs in halftone.cu.
type halftoneArgs struct{ Pitch, Sine, Cosine float32 }

// Halftone is a stage. Fields with a help tag are its parameters, and each frame checks their range.
type Halftone struct {
	stage.Base
	Pitch   float32 `range:"2,100" default:"8" help:"the distance between dots, in pixels"`
	Degrees float32 `range:"-90,90" help:"the angle of the screen"`

	function kernels.Typed[halftoneArgs]
}

func newHalftone() (*Halftone, error) {
	module, err := kernels.Load(ptx)
	if err != nil {
		return nil, err
	}
	function, err := module.Bind[halftoneArgs]("halftone")
	return &Halftone{Degrees: 45, function: function}, err
}

// Declare implements [stage.Stage].
func (h *Halftone) Declare(g *stage.Graph) {
	sine, cosine := math.Sincos(float64(h.Degrees) * math.Pi / 180)
	args := halftoneArgs{stage.WithDefaults(h).Pitch, float32(sine), float32(cosine)}
	g.SetColor(g.Map(h.function, args, g.Color(stage.LinearStraight)))
}

func main() {
	err := offscreen.Save("effect.png", func(bridge *gltex.Bridge) (image.Image, error) {
		img, plan, err := render(bridge, gradient(320, 180))
		fmt.Print(plan)
		return img, err
	})
	if err != nil {
		log.Fatal(err)
	}
}

// render also returns the plan, which shows the three stages in one kernel.
func render(bridge *gltex.Bridge, img image.Image) (image.Image, string, error) {
	halftone, err := newHalftone()
	if err != nil {
		return nil, "", err
	}
	p, err := pipeline.New(bridge, &stage.Vignette{Strength: 0.5}, halftone, &stage.Dither{})
	if err != nil {
		return nil, "", err
	}
	defer p.Close()

	input, err := bridge.NewTexture(1, 1, gltex.RGBA8)
	if err != nil {
		return nil, "", err
	}
	if err := input.Upload(img); err != nil {
		return nil, "", err
	}
	output, err := p.Run(pipeline.Frame{Color: input})
	if err != nil {
		return nil, "", err
	}
	img, err = output.Download()
	return img, p.Explain(), err
}

func gradient(width, height int) image.Image {
	img := image.NewRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			img.SetRGBA(x, y, color.RGBA{uint8(255 * x / width), uint8(255 * y / height), 128, 255})
		}
	}
	return img
}
