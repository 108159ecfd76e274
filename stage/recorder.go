package stage

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/compiler/link"
	"github.com/glcuda/glcuda/internal/framegraph"
)

// Recorder collects what a chain declares for one frame. It serves the frame driver of
// packages pipeline and engine, which fills in the request and reads the declarations; stages never use it.
type Recorder struct {
	framegraph.Recording
	// Runners and GLStages are the operands of the Call and GLPass nodes.
	Runners  []Runner
	GLStages []Stage
	// ReadCaps is set if a stage's declarations depended on Caps.
	ReadCaps bool

	graph Graph
}

// Record calls each stage's Declare, and stores the final image in the frame's output. It reuses the last frame's storage.
func (r *Recorder) Record(stages []Stage, camera Camera) error {
	if err := Check(stages...); err != nil {
		return err
	}
	r.Clear()
	clear(r.Runners)
	clear(r.GLStages)
	r.Runners, r.GLStages, r.ReadCaps = r.Runners[:0], r.GLStages[:0], false
	g := &r.graph
	*g = Graph{
		rec: r, frame: g.frame + 1, camera: camera, stage: -1, sourceStage: -1, working: cudart.RGBA16F, storage: g.storage.reuse(),
		size: [2]int{cmp.Or(r.Width, r.DestinationRect.Dx(), r.Output.Width), cmp.Or(r.Height, r.DestinationRect.Dy(), r.Output.Height)},
	}
	defer g.removeUnusedTables()
	g.declareInput()
	g.needOutputPrecision(stages)
	if g.err != nil {
		return g.err
	}
	for i, s := range stages {
		if s.Common().Disabled {
			continue
		}
		if g.declareStage(stages, i); g.err != nil {
			return &Error{i, NameOf(s), g.err}
		}
	}
	g.stage = -1
	if !g.ended || r.Output.Width != 0 {
		shape, color := g.chooseResult()
		r.Result, r.ResultColor = g.declareOutput("", shape, color, r.DestinationRect)
	}
	return g.err
}

func (g *Graph) declareStage(stages []Stage, index int) {
	s, firstNode, input := stages[index], len(g.rec.Nodes), g.color.image.id
	g.stage, g.loaded = index, false
	g.declareInScope(s, framegraph.Owner{Stage: s.Common(), Occurrence: countEqual(stages[:index], s)}, 0)
	if g.loaded {
		g.sourceStage = -1
	} else {
		g.checkSource(stages, input, g.rec.Nodes[firstNode:])
	}
}

// checkSource rejects a stage that replaces the image of a source which nothing has saved or written to an output.
func (g *Graph) checkSource(stages []Stage, input framegraph.ID, nodes []framegraph.Node) {
	if output := g.color.image.id; output == 0 || output == input || readsResource(nodes, input) {
		return
	}
	if input != 0 && g.sourceStage >= 0 {
		g.Fail(invalidf("a second source would discard the image of stage %d (%s): save it first", g.sourceStage+1, NameOf(stages[g.sourceStage])))
	}
	g.sourceStage = g.stage
}

func readsResource(nodes []framegraph.Node, id framegraph.ID) bool {
	for i := range nodes {
		if slices.Contains(nodes[i].ReadIDs(), id) {
			return true
		}
	}
	return false
}

// checkWritten verifies that a stage's nodes write its histories, and the image that it made current.
func (g *Graph) checkWritten(firstResource int, nodes []framegraph.Node) {
	for id := framegraph.ID(firstResource); int(id) < len(g.rec.Resources); id++ {
		r := &g.rec.Resources[id]
		switch required := r.Role == framegraph.Next || r.Role == framegraph.Transient && id == g.color.image.id; {
		case !required || slices.ContainsFunc(nodes, func(n framegraph.Node) bool { return slices.Contains(n.Writes[:], id) }):
		case r.Role == framegraph.Next:
			g.Fail(invalidf("no pass writes the history %q", r.Name))
		default:
			g.Fail(invalidf("no pass writes the image given to SetColor"))
		}
	}
}

// declareInput makes Frame.Color the current image.
func (g *Graph) declareInput() {
	format, color := g.rec.Output.Format, g.rec.OutputColor
	if err := errors.Join(color.Check(), g.rec.Color.Check()); err != nil {
		g.Fail(err)
	}
	g.colorInput, _ = g.rec.Inputs.Shape(framegraph.ColorInput) // HasInput reports the error
	if err := cmp.Or(checkRect("SourceRect", g.rec.SourceRect, "Color", g.colorInput), checkRect("DestinationRect", g.rec.DestinationRect, "Output", g.rec.Output)); err != nil {
		g.Fail(err)
	}
	if g.HasInput(framegraph.ColorInput) {
		g.SetSource(g.Input(framegraph.ColorInput), g.rec.Color)
	}
	if err := link.CheckFormat(cmp.Or(format, g.working)); err != nil {
		g.Fail(fmt.Errorf("the output format is %v: %w", format, err))
	}
	g.needPrecision(format)
}
