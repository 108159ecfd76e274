package executor

import (
	"fmt"

	"github.com/glcuda/glcuda/pipeline/internal/backend"
	"github.com/glcuda/glcuda/stage"
)

func (c *Chain) getFirstView() *view {
	if len(c.views) == 0 || c.views[0].current == nil {
		return nil
	}
	return c.views[0]
}

// Explain describes the first view's last plan and its placement.
func (c *Chain) Explain() string {
	v := c.getFirstView()
	if v == nil {
		return "no frame has been planned\n"
	}
	return v.current.Explain(v.extents, newStageNamer(v.stages)) + fmt.Sprintf("backend: %v, %s\n", c.kind, c.explainPlacement())
}

// LastBackend is the backend of the last planned batch.
func (c *Chain) LastBackend() (kind backend.Kind, ok bool) { return c.kind, c.getFirstView() != nil }

// VisitPrograms calls visit for each compiled pass of the first view's last plan.
func (c *Chain) VisitPrograms(visit func(pass int, name, ptx, glsl string)) {
	v := c.getFirstView()
	if v == nil {
		return
	}
	for i, program := range v.current.programs {
		if program != nil && v.current.executable != nil {
			ptx, glsl := program.Source()
			visit(i, v.current.Title(&v.current.Passes[i], newStageNamer(v.stages)), ptx, glsl)
		}
	}
}

func newStageNamer(stages []stage.Stage) func(int) string {
	return func(i int) string { return stage.NameOf(stages[i]) }
}
