package session

import (
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/glcuda/glcuda/cmd/viewer/internal/overlay"
	"github.com/glcuda/glcuda/stage"
)

// control is a row of the selected stage: a parameter, or one component of a list of numbers.
type control struct {
	stage.Param
	component int // wholeParam, or an index
}

const wholeParam = -1

// maxComponentRows is the length of the longest list whose components get rows.
const maxComponentRows = 25

// isAdjustable reports whether the panel can change a parameter.
func isAdjustable(p stage.Param) bool {
	return p.Kind != stage.File && p.Kind != stage.Text && p.Kind != stage.Texts && (p.Kind != stage.Numbers || len(p.Floats()) > 0)
}

// listControls returns the rows of the selected stage. An empty name or list has none.
func (s *Session) listControls() (controls []control) {
	if len(s.chain.Stages) == 0 {
		return nil
	}
	for _, p := range stage.Params(s.chain.Stages[s.panel.stage]) {
		if text := p.Get(); text == "" || text == "[]" {
			continue
		}
		controls = append(controls, control{p, wholeParam})
		if values := p.Floats(); len(values) <= maxComponentRows {
			for i := range values {
				controls = append(controls, control{p, i})
			}
		}
	}
	return controls
}

func (c control) buildRow() overlay.Row {
	row, value := overlay.Row{Kind: overlay.Slider, Label: c.Name, Value: c.Get()}, c.Float()
	switch {
	case c.Kind == stage.File:
		row.Value = filepath.Base(row.Value)
		return row
	case c.component != wholeParam:
		value = c.Floats()[c.component]
		row.Label, row.Value = fmt.Sprintf("  [%d]", c.component), strconv.FormatFloat(value, 'g', -1, 32)
	case c.Kind != stage.Number && c.Kind != stage.Integer:
		return row
	}
	if c.Max > c.Min {
		row.Fill = (value - c.Min) / (c.Max - c.Min)
	}
	return row
}

// editControl changes the selected control or, on a stage's own row, its first adjustable one.
func (s *Session) editControl(change func(control)) {
	for i, c := range s.listControls() {
		if isAdjustable(c.Param) && (s.panel.line == 0 || s.panel.line == i+1) {
			old := c.Get()
			s.panel.expanded = true
			s.applyEdit(func() { change(c) }, func() { _ = c.Set(old) })
			s.panel.line = min(s.panel.line, len(s.listControls())) // a list may have become shorter
			return
		}
	}
}

// AdjustParam moves the selected parameter or component by a number of its steps.
func (s *Session) AdjustParam(steps int) {
	s.editControl(func(c control) {
		if c.component == wholeParam {
			c.Step(steps)
		} else {
			c.StepComponent(c.component, steps)
		}
	})
}

// ResetParam sets the selected parameter or component to its default.
func (s *Session) ResetParam() {
	s.editControl(func(c control) {
		values := c.Floats()
		if _ = c.Set(c.Default); c.component == wholeParam {
			return
		}
		if defaults := c.Floats(); c.component < len(defaults) {
			values[c.component] = defaults[c.component]
		}
		_ = c.SetFloats(values...)
	})
}
