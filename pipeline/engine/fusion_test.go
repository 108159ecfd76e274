package engine_test

import (
	"math/rand/v2"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
	"github.com/glcuda/glcuda/internal/testutil/teststage"
	"github.com/glcuda/glcuda/kernels"
	"github.com/glcuda/glcuda/stage"
)

// modeledImage is an image in a graph, and what it must hold.
type modeledImage struct {
	stage.Resource
	teststage.Image
}

// declareRandomGraph declares random work, in which an image may have several readers and a buffer changes between reads.
// It returns what the result must be, if the work runs in the order declared.
func declareRandomGraph(g *stage.Graph, random *rand.Rand, input teststage.Image, adder *teststage.Adder) teststage.Image {
	images := []modeledImage{{g.Color(stage.Linear), input}}
	pick := func() modeledImage { return images[max(0, len(images)-1-random.IntN(4)/2*random.IntN(4))] }
	state, count := g.State("count", 4), float32(0)
	for range 2 + random.IntN(10) {
		a, b := pick(), pick()
		made := modeledImage{Resource: g.NewImage(input.Width, input.Height, cudart.Format{})}
		pass := stage.Pass{Reads: list(a.Resource, b.Resource), Writes: list(made.Resource)}
		switch random.IntN(8) {
		case 0, 1:
			made = modeledImage{g.Map(teststage.AffineFunction, [2]float32{2, 1}, a.Resource), a.Affine(2, 1)}
		case 2:
			made = modeledImage{g.Map(teststage.CountedFunction, kernels.NoArgs{}, a.Resource, state), a.Red(count)}
		case 3:
			g.Launch(teststage.CountKernel, 3, stage.Pass{Reads: list(state), Width: 1, Height: 1})
			count += 3
			continue
		case 4:
			g.Launch(teststage.SumKernel, 1, pass)
			made.Image = a.Plus(b.Image)
		case 5:
			g.Launch(teststage.ShiftKernel, 1, pass)
			made.Image = a.Shift(1)
		case 6:
			made = modeledImage{g.Map(teststage.MaskedFunction, kernels.NoArgs{}, a.Resource, images[len(images)/4].Resource), a.Masked(images[len(images)/4].Image)}
		case 7:
			g.Call(runner(func(call *stage.Call) error {
				return adder.Add(call.Stream, call.Reads[0].Array, call.Writes[0].Array)
			}), pass)
			made.Image = a.Affine(1, adder.Amount)
		}
		images = append(images, made)
	}
	g.SetColor(images[len(images)-1].Resource)
	return images[len(images)-1].Image
}

func TestFusion_PreservesRandomGraphs(t *testing.T) {
	graphs := 150
	if testdevice.GPU || testing.Short() {
		graphs = 20
	}
	r := newRig(t)
	image := teststage.Generate(6, 2, func(x, y int) [4]float32 { return [4]float32{float32(x % 3), float32(y), float32(x), 1} })
	frame, adder := r.frame(image), teststage.NewAdder(t, r.ctx, 1)
	for seed := range graphs {
		var expected teststage.Image
		expect.OK(t, r.SetStages(custom(func(g *stage.Graph) {
			expected = declareRandomGraph(g, rand.New(rand.NewPCG(uint64(seed), 0)), image, adder)
		})))
		output := r.run(frame)
		if r.expectImage(output, expected); t.Failed() {
			t.Fatalf("seed %d:\n%s", seed, r.Explain())
		}
	}
}

// Such a run splits into passes that work in place, but for one whose input is read again.
func TestFusion_PreservesSplitRuns(t *testing.T) {
	r := newRig(t)
	image := teststage.Generate(9, 67, func(x, y int) [4]float32 { return [4]float32{float32(x), float32(y), 0, 1} })
	for kept := 28; kept < 36; kept++ {
		var expected teststage.Image
		expect.OK(t, r.SetStages(custom(func(g *stage.Graph) {
			images := []modeledImage{{g.Color(stage.Linear), image}}
			for i := range 130 {
				images = append(images, modeledImage{g.Map(teststage.AffineFunction, [2]float32{1, 1}, images[i].Resource), images[i].Affine(1, 1)})
			}
			g.SetColor(g.Map(teststage.MaskedFunction, kernels.NoArgs{}, images[130].Resource, images[kept].Resource))
			expected = images[130].Masked(images[kept].Image)
		})))
		output := r.run(r.frame(image))
		r.expectImage(output, expected)
	}
}

func TestFusion_PreservesFormatClamping(t *testing.T) {
	image := teststage.Noise(5, 3, 1)
	for format, keep := range map[cudart.Format]func(c [4]float32) [4]float32{
		cudart.RGBA8: func(c [4]float32) [4]float32 { return [4]float32{min(c[0], 1), min(c[1], 1), min(c[2], 1), 0} },
		cudart.R32F:  func(c [4]float32) [4]float32 { return [4]float32{c[0]} },
	} {
		r := newRig(t, custom(func(g *stage.Graph) {
			narrow := g.NewImage(5, 3, format)
			g.Launch(teststage.ShiftKernel, 0, stage.Pass{Reads: list(g.Color(stage.Linear)), Writes: list(narrow)})
			g.SetColor(g.Map(teststage.AffineFunction, [2]float32{2, 0}, narrow))
		}))
		got := r.read(r.run(r.frame(image)))
		for i := range got.Pixels {
			got.Pixels[i][3] = 0
		}
		expect.Equal(t, got.Pixels, teststage.Generate(5, 3, func(x, y int) [4]float32 { return keep(image.At(x, y)) }).Affine(2, 0).Pixels)
	}
}
