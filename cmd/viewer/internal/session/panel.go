package session

import (
	"fmt"
	"slices"
	"time"

	"github.com/glcuda/glcuda/cmd/viewer/internal/overlay"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/stage"
)

// cursor is a position in the panel: a stage's own row is line 0, and its parameters follow.
type cursor struct{ stage, line int }

type panel struct {
	cursor
	hidden     bool
	expanded   bool           // the selected stage shows its parameters; initially false, so that the panel covers little of the image
	rowCursors map[int]cursor // of the rows last drawn

	timings   []engine.Timing
	frameCost time.Duration // of the whole frame that timings are from
	rate      float64       // frames per second
	frames    int           // since the last update of rate
	interval  time.Duration
}

// updateRate samples the frame rate at a readable interval.
func (p *panel) updateRate(elapsed time.Duration, processed bool) {
	if processed {
		p.frames++
	}
	if p.interval += elapsed; p.interval >= 400*time.Millisecond {
		p.rate, p.frames, p.interval = float64(p.frames)/p.interval.Seconds(), 0, 0
	}
}

func formatDuration(d time.Duration) string {
	if d < time.Millisecond {
		return fmt.Sprintf("%d µs", d.Microseconds())
	}
	if d >= time.Second {
		return fmt.Sprintf("%.1f s", d.Seconds())
	}
	return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
}

// formatStageTime attributes each pass's duration to its first stage, and marks the others as fused.
func (p *panel) formatStageTime(s stage.Stage) string {
	var sum time.Duration
	text := ""
	for _, timing := range p.timings {
		if index := slices.Index(timing.Stages, s); index == 0 {
			sum += timing.Duration
			text = formatDuration(sum)
		} else if index > 0 && text == "" {
			text = "fused ↑"
		}
	}
	return text
}

func (s *Session) buildRows() []overlay.Row {
	p := &s.panel
	p.rowCursors = map[int]cursor{}
	if s.menu != nil {
		return s.menu.buildRows()
	}
	if p.hidden {
		return nil
	}
	status, size := fmt.Sprintf("%.0f fps", p.rate), ""
	if s.paused {
		status = "paused"
	}
	if s.result != nil {
		size = fmt.Sprintf("%d×%d, ", s.result.Width(), s.result.Height())
	}
	rows := []overlay.Row{
		{Kind: overlay.Heading, Label: s.Title(), Value: size + status},
		s.newBackendRow(),
	}
	add := func(position cursor, row overlay.Row) {
		p.rowCursors[len(rows)], row.Selected = position, position == p.cursor
		rows = append(rows, row)
	}
	for i, st := range s.chain.Stages {
		row := overlay.Row{Kind: overlay.Checkbox, Label: fmt.Sprintf("%d %s", i+1, stage.NameOf(st)), On: !st.Common().Disabled}
		if row.On {
			row.Value = p.formatStageTime(st)
		}
		add(cursor{i, 0}, row)
		if i == p.stage && p.expanded {
			for j, c := range s.listControls() {
				add(cursor{i, j + 1}, c.buildRow())
			}
		}
	}
	var total time.Duration
	for _, timing := range p.timings {
		total += timing.Duration
	}
	return append(rows,
		overlay.Row{Kind: overlay.Note, Label: "passes", Value: formatDuration(total)},
		overlay.Row{Kind: overlay.Note, Label: "? for help", Value: "whole frame " + formatDuration(p.frameCost)})
}

// newBackendRow names the processor and the backend of the last frame.
func (s *Session) newBackendRow() overlay.Row {
	if s.pipeline.LastBackend() == pipeline.BackendGL {
		return overlay.Row{Kind: overlay.Note, Label: s.bridge.Renderer(), Value: "GL"}
	}
	return overlay.Row{Kind: overlay.Note, Label: s.bridge.Context().Device().Info().Name, Value: "CUDA, " + s.bridge.Route().String()}
}

// NextStage moves the selection by offset stages, wrapping around.
func (s *Session) NextStage(offset int) {
	count := max(len(s.chain.Stages), 1)
	s.panel.cursor, s.panel.expanded, s.needsRedraw = cursor{stage: (s.panel.stage + offset + count) % count}, true, true
}

// MoveCursor selects the row below, for 1, or above, for -1.
func (s *Session) MoveCursor(direction int) {
	s.panel.expanded, s.needsRedraw = true, true
	if s.panel.line += direction; s.panel.line < 0 || s.panel.line > len(s.listControls()) {
		s.NextStage(direction)
	}
}

// applyEdit changes the running stages, and undoes the change if they fail validation.
func (s *Session) applyEdit(change, undo func()) {
	change()
	if _, _, err := s.pipeline.OutputSize(s.frame); err != nil {
		undo()
		s.reportError(err)
	} else if s.retry == nil {
		s.errorMessage = ""
	}
	s.Invalidate()
}

// ToggleStage enables or disables the stage at index.
func (s *Session) ToggleStage(index int) {
	if index >= len(s.chain.Stages) {
		return
	}
	if index != s.panel.stage {
		s.panel.cursor = cursor{stage: index}
	}
	base := s.chain.Stages[index].Common()
	flip := func() { base.Disabled = !base.Disabled }
	s.applyEdit(flip, flip)
}

// ToggleSelected enables or disables the selected stage.
func (s *Session) ToggleSelected() { s.ToggleStage(s.panel.stage) }
