// Command pathtracer refines an image over many frames, as a source stage, and writes pathtracer.png.
package main

import (
	_ "embed"
	"flag"
	"image"
	"log"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/examples/internal/offscreen"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/kernels"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/stage"
)

//go:generate go run github.com/glcuda/glcuda/internal/cmd/kernelgen

//go:embed trace.ptx
var ptx string

type traceArgs struct{ First int32 }

// tracer keeps the mean of its frames in a history, so a resize or the pipeline's Reset starts it again.
type tracer struct {
	stage.Base
	trace kernels.Typed[traceArgs]
}

func (t *tracer) Declare(g *stage.Graph) {
	width, height := g.Size()
	previous, next, valid := g.History("mean", width, height, cudart.RGBA32F)
	var args traceArgs
	if !valid {
		args.First = 1
	}
	g.Launch(t.trace, args, stage.Pass{Reads: []stage.Resource{previous}, Writes: []stage.Resource{next}})
	g.SetSource(next, pixel.Color{Encoding: pixel.Linear})
}

func main() {
	width, height := flag.Int("width", 320, "in pixels"), flag.Int("height", 180, "in pixels")
	paths := flag.Uint("paths", 100, "for each pixel")
	flag.Parse()
	err := offscreen.Save("pathtracer.png", func(bridge *gltex.Bridge) (image.Image, error) {
		return render(bridge, *width, *height, max(*paths, 1))
	})
	if err != nil {
		log.Fatal(err)
	}
}

func render(bridge *gltex.Bridge, width, height int, paths uint) (image.Image, error) {
	module, err := kernels.Load(ptx)
	if err != nil {
		return nil, err
	}
	trace, err := module.Bind[traceArgs]("trace")
	if err != nil {
		return nil, err
	}
	p, err := pipeline.New(bridge, &tracer{trace: trace}, &stage.Tonemap{}, &stage.Dither{})
	if err != nil {
		return nil, err
	}
	defer p.Close()

	var output *gltex.Texture
	for range paths {
		if output, err = p.Run(pipeline.Frame{Width: width, Height: height, Format: gltex.RGBA8}); err != nil {
			return nil, err
		}
	}
	return output.Download()
}
