package stage_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/compiler/builtin"
	"github.com/glcuda/glcuda/internal/framegraph"
	"github.com/glcuda/glcuda/internal/testutil/reference"
	"github.com/glcuda/glcuda/internal/testutil/stagetest"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/stage"
)

// parent is a user's stage, with two fields that can be children.
type parent struct {
	stage.Base
	declare       func(*stage.Graph)
	first, second stage.AutoExposure
}

func (p *parent) Declare(g *stage.Graph) { p.declare(g) }

// waysToDeclare are the ways in which a stage can use another.
var waysToDeclare = map[string]func(*stage.Graph, stage.Stage){
	"Run":     func(g *stage.Graph, s stage.Stage) { g.Run(s) },
	"Declare": func(g *stage.Graph, s stage.Stage) { s.Declare(g) },
}

func newParent(declare func(*stage.Graph, stage.Stage), children ...stage.Stage) *parent {
	return &parent{declare: func(g *stage.Graph) {
		for _, child := range children {
			declare(g, child)
		}
	}}
}

func newFlatImage(c reference.Pixel) stagetest.Image {
	return stagetest.NewImage(reference.Generate(8, 4, func(int, int) reference.Pixel { return c }), cudart.RGBA32F)
}

// colorOnly describes a frame that has no image but Color.
type colorOnly struct{}

func (colorOnly) Shape(name string) (shape framegraph.Shape, _ error) {
	if name == framegraph.ColorInput {
		shape = framegraph.Shape{Width: 8, Height: 4, Format: cudart.RGBA16F}
	}
	return shape, nil
}

func (colorOnly) DescribeOutput(string) (shape framegraph.Shape, color pixel.Color, _ error) {
	return shape, color, nil
}

func newRecorder() *stage.Recorder { return &stage.Recorder{Inputs: colorOnly{}, Outputs: colorOnly{}} }

func expectFrameRejection(t *testing.T, expected string, stages ...stage.Stage) {
	t.Helper()
	if err := newRecorder().Record(stages, stage.Camera{}); !errors.Is(err, cudart.ErrInvalid) || !strings.Contains(err.Error(), expected) {
		t.Errorf("got %v, expected ErrInvalid with %q", err, expected)
	}
}

func TestRun_ValidatesChildren(t *testing.T) {
	for _, declare := range waysToDeclare {
		expectFrameRejection(t, "stage 1 (parent): child stage bloom: levels=40", newParent(declare, &stage.Bloom{Levels: 40}))
		expectFrameRejection(t, "child stage parent: child stage soft: radius=5000",
			&parent{declare: func(g *stage.Graph) { g.Run(newParent(declare, &stage.Blur{Name: "soft", Sigma: 1, Radius: 5000})) }})
		expectFrameRejection(t, "child stage autoexposure: Low (0.6)", newParent(declare, &stage.AutoExposure{Low: 0.6, High: 0.5}))
	}
	type embedding struct{ stage.Bloom }
	expectFrameRejection(t, "levels=40", &embedding{stage.Bloom{Levels: 40}})
	expectFrameRejection(t, "non-nil pointer", newParent(waysToDeclare["Run"], nil))
}

func TestRun_BoundsRecursion(t *testing.T) {
	endless := &parent{}
	endless.declare = func(g *stage.Graph) { g.Run(endless, endless) }
	expectFrameRejection(t, "deeper than the limit of 16", endless)

	var tree stage.Stage = &stage.Exposure{Disabled: true}
	for range stage.MaxDepth - 1 {
		tree = newParent(waysToDeclare["Run"], tree, tree, tree, tree)
	}
	expectFrameRejection(t, "exceeds the limit of 1024", tree)
}

func TestDeclare_SkipsEveryDisabledEffect(t *testing.T) {
	for _, effect := range stage.Effects() {
		child := effect.New()
		child.Common().Disabled = true
		for way, declare := range waysToDeclare {
			recorder, visited := newRecorder(), false
			// The limit on children shows that the stage was handled as one, even if it would declare nothing.
			repeated := &parent{declare: func(g *stage.Graph) {
				declare(g, child)
				visited = len(recorder.Nodes) > 0
				for range stage.MaxChildStages {
					declare(g, child)
				}
			}}
			if err := recorder.Record([]stage.Stage{repeated}, stage.Camera{}); visited || err == nil || !strings.Contains(err.Error(), "number of child stages") {
				t.Errorf("%s through %s: got %v; its Declare must start with Graph.Redirect", effect.Name, way, err)
			}
		}
	}
}

func TestRun_GivesEachChildItsOwnState(t *testing.T) {
	rig, in := stagetest.New(t), newFlatImage(reference.Gray(0.5))
	first, second := &stage.AutoExposure{}, &stage.AutoExposure{Stops: 1}
	expected := rig.Apply(in, first, second)
	if got := expected.Pixels[0][0]; math.Abs(got-0.36) > 0.02 {
		t.Fatalf("the chain gives %v, expected 0.36", got)
	}
	for way, declare := range waysToDeclare {
		expectImage(t, way, rig.Apply(in, newParent(declare, first, second)), expected.Image, stagetest.Rounding(cudart.RGBA32F))
	}
	nested := newParent(waysToDeclare["Run"], newParent(waysToDeclare["Run"], first), newParent(waysToDeclare["Run"], second))
	expectImage(t, "nested", rig.Apply(in, nested), expected.Image, stagetest.Rounding(cudart.RGBA32F))
}

func TestRun_KeepsChildStateBetweenFrames(t *testing.T) {
	rig := stagetest.New(t)
	dark, bright := rig.Upload(newFlatImage(reference.Gray(0.05))), rig.Upload(newFlatImage(reference.Gray(2)))
	frame := 0
	runFrames := func(s stage.Stage) stagetest.Image {
		if err := rig.SetStages(s); err != nil {
			t.Fatal(err)
		}
		frame = 0
		rig.Frame(engine.Frame{Color: dark})
		frame = 1
		return rig.Frame(engine.Frame{Color: bright})
	}
	expected := runFrames(&stage.AutoExposure{})
	if got := expected.Pixels[0][0]; got < 1 {
		t.Fatalf("the second frame is %v, expected it to be still overexposed", got)
	}
	fields := &parent{}
	fields.declare = func(g *stage.Graph) {
		if color := g.Color(stage.Linear); frame == 0 {
			fields.first.Stops = -4
			g.Run(&fields.first)
			g.SetColor(color)
		}
		g.Run(&fields.second)
	}
	temporary := &parent{declare: func(g *stage.Graph) { g.Run(&stage.AutoExposure{Disabled: true}, &stage.AutoExposure{}) }}
	expectImage(t, "a field", runFrames(fields), expected.Image, stagetest.Rounding(cudart.RGBA32F))
	expectImage(t, "a temporary value", runFrames(temporary), expected.Image, stagetest.Rounding(cudart.RGBA32F))
}

func TestRun_ScopesNames(t *testing.T) {
	rig, in := stagetest.New(t), newFlatImage(reference.Gray(0.25))
	brighten := &stage.Exposure{Stops: 1}
	inner := newParent(waysToDeclare["Run"], brighten, &stage.Save{As: "a"}, brighten, &stage.Load{From: "a"})
	publisher := &parent{declare: func(g *stage.Graph) { g.Save("b") }}
	got := rig.Apply(in, &stage.Save{As: "a"}, inner, publisher, &stage.Load{From: "a"}, &stage.Blend{With: "b", Mode: stage.BlendAdd, Opacity: 1})
	expectImage(t, "0.25 + 0.5", got, newFlatImage(reference.Gray(0.75)).Image, stagetest.Rounding(cudart.RGBA32F))
}

// checked is a user's stage with a rule of its own.
type checked struct {
	stage.Base
	Low, High float32
}

var errReversed = errors.New("the field Low exceeds High")

func (c *checked) Declare(*stage.Graph) {}

func (c *checked) Check() error {
	if c.Low > c.High {
		return errReversed
	}
	return nil
}

func TestCheck_CallsChecker(t *testing.T) {
	expectRejection(t, errReversed.Error(), &checked{Low: 1})
	expectFrameRejection(t, "child stage checked: the field Low exceeds High", newParent(waysToDeclare["Run"], &checked{Low: 1}))
	if err := stage.Check(&checked{High: 1}, &checked{Low: 1, Disabled: true}); err != nil {
		t.Error(err)
	}
}

func TestSetColor_RestoresSpaceOfEarlierImage(t *testing.T) {
	rig, in := stagetest.New(t), newFlatImage(reference.Gray(0.5))
	for name, c := range map[string]struct {
		derive   func(g *stage.Graph, saved stage.Resource) stage.Resource
		expected float64
	}{
		"itself": {func(_ *stage.Graph, saved stage.Resource) stage.Resource { return saved }, 0.5},
		"derived": {func(g *stage.Graph, saved stage.Resource) stage.Resource {
			return g.Map(builtin.Exposure, builtin.ExposureArgs{Gain: 0.5}, saved)
		}, 0.25},
		"after another Color": {func(g *stage.Graph, saved stage.Resource) stage.Resource {
			g.Color(stage.EncodedStraight)
			return g.Store(saved, cudart.RGBA32F)
		}, 0.5},
		"named": {func(g *stage.Graph, _ stage.Resource) stage.Resource { return g.Input("a") }, 0.5},
	} {
		got := rig.Apply(in, &stage.Save{As: "a"}, &parent{declare: func(g *stage.Graph) {
			saved := g.Color(stage.Linear)
			g.Run(&stage.FXAA{})
			g.SetColor(c.derive(g, saved))
		}})
		expectImage(t, name, got, newFlatImage(reference.Gray(c.expected)).Image, stagetest.Rounding(cudart.RGBA32F))
	}
	expectFrameRejection(t, "has no color space", &stage.FXAA{}, &parent{declare: func(g *stage.Graph) {
		previous, _, _ := g.History("a", 8, 4, cudart.Format{})
		g.SetColor(previous)
	}})
}
