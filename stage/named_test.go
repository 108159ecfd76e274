package stage_test

import (
	"fmt"
	"image"
	"math/rand/v2"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/framegraph"
	"github.com/glcuda/glcuda/internal/testutil/reference"
	"github.com/glcuda/glcuda/internal/testutil/stagetest"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/stage"
)

func TestLoad_RestoresSizeAndColorSpace(t *testing.T) {
	rig := stagetest.New(t)
	for _, format := range []cudart.Format{cudart.RGBA32F, cudart.R8} {
		in := stagetest.Noise(9, 4, format)
		expected := in.Reference(&stage.Exposure{Stops: -1})
		for _, fused := range []bool{true, false} {
			rig.SetFusion(fused)
			for _, text := range []string{
				"exposure(stops=-1) save(as=a) fxaa resize(width=5) load(from=a)", "save(as=a) fxaa load(from=a) exposure(stops=-1)", "fxaa load(from=color) exposure(stops=-1)",
				"exposure(stops=-1) flip save(as=a) flip flip load(from=a) flip",
			} {
				expectImage(t, text, rig.Apply(in, parseChain(t, text)...), expected, stagetest.Rounding(format))
			}
		}
	}
}

func TestSave_SurvivesCallbackInPlace(t *testing.T) {
	rig, in := stagetest.NewOn(t, testdevice.Context(t)), newFlatImage(reference.Gray(0.5))
	keep := stage.Func(func(cudart.Array, cudart.Stream) error { return nil })
	erase := stage.Func(func(array cudart.Array, stream cudart.Stream) error {
		return array.Upload(stream, make([]byte, 16*array.Width()*array.Height()), 0)
	})
	expectImage(t, "saved", rig.Apply(in, keep, &stage.Save{As: "a"}, erase, &stage.Load{From: "a"}), in.Image, exact)
}

func TestInput_ConvertsSavedImageToReadersSpace(t *testing.T) {
	rig, masked := stagetest.New(t), userStage(t, "masked", nil)
	masked.Inputs = []string{"a"}
	in := newFlatImage(reference.Gray(0.5))
	in.Color.Encoding = pixel.SRGB
	for space, expected := range map[stage.Space]float64{stage.Encoded: 0.25, stage.Linear: 0.236967} {
		masked.Space = space
		expectImage(t, fmt.Sprint(space), rig.Apply(in, &stage.Save{As: "a"}, masked), newFlatImage(reference.Gray(expected)).Image, stagetest.Tolerance{Absolute: 1e-4})
	}
}

func TestSaveData_NamesMask(t *testing.T) {
	in := newFlatImage(reference.Pixel{0.5, 1, 0, 1})
	publisher := &parent{declare: func(g *stage.Graph) { g.SaveData("red", g.Store(g.Color(stage.Linear), cudart.R32F)) }}
	got := stagetest.New(t).Apply(in, publisher, &stage.Save{As: "a"}, &stage.Blend{With: "a", Mode: stage.BlendAdd, Opacity: 1, Mask: "red"})
	expectImage(t, "masked", got, newFlatImage(reference.Pixel{0.75, 1.5, 0, 1}).Image, stagetest.Rounding(cudart.RGBA32F))
}

func newSourceStage() stage.Stage {
	return &stage.Callback{Source: true, Process: func(*stage.Call) error { return nil }}
}

func TestNames_RejectInvalidUse(t *testing.T) {
	expectFrameRejection(t, `no "b" input, and earlier stages name only ["a"]`, parseChain(t, "save(as=a) blend(with=b)")...)
	expectFrameRejection(t, `no "a" input`, parseChain(t, "load(from=a) save(as=a)")...)
	expectFrameRejection(t, `no "a" input`, parseChain(t, "save(as=a, enabled=false) load(from=a)")...)
	expectFrameRejection(t, `no "m" input`, parseChain(t, "save(as=a) blend(with=a, mask=m)")...)
	expectFrameRejection(t, "has its own color space", parseChain(t, "save(as=a) load(from=a, kind=opaque)")...)
	expectFrameRejection(t, `no image named "preview"`, parseChain(t, "output(name=preview)")...)
	expectFrameRejection(t, "has no color space", &stage.Image{Image: image.NewGray(image.Rect(0, 0, 1, 1)), As: "a", Data: true}, &stage.Blend{With: "a"})
	expectFrameRejection(t, "is data, and the other is color", &stage.Image{Image: image.NewGray(image.Rect(0, 0, 1, 1)), As: "a", Data: true},
		&stage.Save{As: "b"}, &stage.Load{From: "a"}, &stage.Blend{With: "b"})
	expectRejection(t, "reserved", &stage.Save{As: "depth"})

	expectFrameRejection(t, "second source", newSourceStage(), newSourceStage())
	expectFrameRejection(t, "stage 3 (callback): save it first", newSourceStage(), &stage.Save{As: "a"}, newSourceStage(), newSourceStage())
	if err := newRecorder().Record([]stage.Stage{newSourceStage(), &stage.Save{As: "a"}, newSourceStage(), &stage.Blend{With: "a"}}, stage.Camera{}); err != nil {
		t.Errorf("a source after a save: %v", err)
	}
}

// appendBranches inserts save, load and blend stages into a chain, at seeded positions.
func appendBranches(branched, stages []stage.Stage, random *rand.Rand) []stage.Stage {
	names := []string{"input", "static"}
	pick := func() string { return names[random.IntN(len(names))] }
	// The other modes have steep slopes, which magnify rounding errors.
	modes := []stage.BlendMode{stage.BlendNormal, stage.BlendReplace, stage.BlendAdd, stage.BlendMultiply, stage.BlendDarken, stage.BlendDifference, stage.BlendScreen}
	for i, s := range stages {
		branched = append(branched, s)
		if random.IntN(2) == 0 {
			names = append(names, fmt.Sprint("saved", i))
			branched = append(branched, &stage.Save{As: names[len(names)-1]})
			if random.IntN(2) == 0 {
				branched = append(branched, &stage.Load{From: pick()})
			}
		}
		if random.IntN(2) == 0 || i == len(stages)-1 {
			blend := &stage.Blend{With: pick(), Mode: modes[random.IntN(len(modes))], Opacity: 0.2 + 0.5*random.Float32()}
			if random.IntN(3) == 0 {
				blend.Mask = pick()
			}
			branched = append(branched, blend)
		}
	}
	return branched
}

func TestFusion_PreservesResultOfRandomBranchedChains(t *testing.T) {
	chainCount := 18
	if testing.Short() {
		chainCount = 2
	}
	for seed := range chainCount {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			stages, in := randomChain(t, 100+seed)
			stages = appendBranches([]stage.Stage{&stage.Save{As: "input"}, &stage.Image{Image: newTranslucentImage(), As: "static"}}, stages, rand.New(rand.NewPCG(uint64(seed), 6)))
			expectFusionPreservesResult(t, stages, in, seed)
		})
	}
}

func TestOutput_WritesEachBranch(t *testing.T) {
	rig, in := stagetest.NewOn(t, testdevice.Context(t)), stagetest.Noise(8, 4, cudart.RGBA16F)
	deep, preview := rig.Upload(stagetest.Noise(8, 4, cudart.RGBA32F)), rig.Upload(stagetest.Noise(4, 2, cudart.RGBA16F))
	if err := rig.SetStages(parseChain(t, "save(as=a) blur sharpen output(name=deep) resize(width=4, filter=area) output(name=preview) load(from=a) exposure(stops=1)")...); err != nil {
		t.Fatal(err)
	}
	result := rig.Frame(engine.Frame{Color: rig.Upload(in), Outputs: map[string]engine.Image{"deep": deep, "preview": preview}})
	expectImage(t, "result", result, in.Reference(&stage.Exposure{Stops: 1}), stagetest.Rounding(cudart.RGBA16F))
	expectImage(t, "deep", rig.Download(deep), in.Reference(parseChain(t, "blur sharpen")...), stagetest.Rounding(cudart.RGBA32F))
	expectImage(t, "preview", rig.Download(preview), in.Reference(parseChain(t, "blur sharpen resize(width=4, filter=area)")...), stagetest.Rounding(cudart.RGBA16F))
}

func TestLoad_ContinuesAfterSinkWithDither(t *testing.T) {
	rig, in := stagetest.New(t), stagetest.Noise(8, 4, cudart.RGBA8)
	sink := &parent{declare: func(g *stage.Graph) { g.Deliver(pixel.Color{}, 8) }}
	dither, blur := &stage.Dither{Bits: 4}, &stage.Blur{Sigma: 1}
	expected := rig.Apply(in, dither, blur, blur)
	expectImage(t, "after the sink", rig.Apply(in, dither, &stage.Save{As: "a"}, sink, &stage.Load{From: "a"}, blur, blur), expected.Image, stagetest.Tolerance{})
}

func TestRecord_DoesNotAllocateForBranches(t *testing.T) {
	resize := &stage.Resize{Width: 20}
	stages := []stage.Stage{
		&stage.Image{Image: image.NewYCbCr(image.Rect(0, 0, 64, 64), image.YCbCrSubsampleRatio420), As: "static"}, &stage.Save{As: "a"},
		&parent{declare: func(g *stage.Graph) { g.Run(resize) }}, &stage.Blend{With: "a", Mask: "static"}, &stage.Blend{With: "static"}, &stage.Load{From: "a"},
	}
	recorder := newRecorder()
	var values []float32
	allocations := testing.AllocsPerRun(10, func() {
		resize.Width ^= 1
		if err := recorder.Record(stages, stage.Camera{}); err != nil {
			t.Fatal(err)
		}
		for id, resource := range recorder.Resources {
			if resource.Role == framegraph.Table && !resource.IsImage() {
				values = recorder.AppendTable(values[:0], framegraph.ID(id))
			}
		}
	})
	if allocations != 0 || len(values) == 0 {
		t.Errorf("a frame allocates %v times, and its last table has %d values", allocations, len(values))
	}
}
