package session

import (
	"image"
	"math"
)

// Distances in logical pixels.
const (
	splitHitRadius  = 12
	pixelsPerStep   = 8
	pixelsPerRadian = 250
)

type mouse struct {
	drag  func(to image.Point) // nil unless the button is down
	wheel float64              // the fractional scroll steps accumulated from a touchpad
}

// takeWholeSteps adds steps to the wheel, and removes the integer part of the sum.
func (m *mouse) takeWholeSteps(steps float64) int {
	steps, m.wheel = math.Modf(m.wheel + steps)
	return int(steps)
}

// PressMouse handles a button press: it clicks the panel, or starts dragging a parameter, the split or the camera.
func (s *Session) PressMouse(point image.Point) {
	s.needsRedraw = true
	row, onCheckbox, onPanel := s.overlay.RowAt(point)
	position, onStage := s.panel.rowCursors[row]
	switch {
	case s.menu != nil && onPanel && row >= menuHeadingRows && row-menuHeadingRows < len(s.menu.effects):
		s.menu.selected = row - menuHeadingRows
		s.AddSelectedEffect()
	case s.menu != nil:
		s.CloseMenu()
	case onPanel && (!onStage || !s.selectRow(position)):
	case onPanel && position.line == 0 && onCheckbox:
		s.ToggleSelected()
	case onPanel && position.line > 0:
		appliedSteps := 0
		s.mouse.drag = func(to image.Point) {
			if steps := int(float64(to.X-point.X) / (pixelsPerStep * s.screen.Scale)); steps != appliedSteps {
				s.AdjustParam(steps - appliedSteps)
				appliedSteps = steps
			}
		}
	case onPanel:
	case s.showSplit && (!s.file.IsScene() || math.Abs(float64(point.X-s.splitColumn())) < splitHitRadius*s.screen.Scale):
		s.mouse.drag = func(to image.Point) {
			s.split, s.needsRedraw = min(max(float64(to.X)/float64(s.screen.Size.X), 0), 1), true
		}
		s.mouse.drag(point)
	case s.file.IsScene():
		s.mouse.drag = func(to image.Point) {
			perPixel := float32(1 / (pixelsPerRadian * s.screen.Scale))
			s.request.Orbit.Rotate(float32(point.X-to.X)*perPixel, float32(to.Y-point.Y)*perPixel)
			point = to
			s.Invalidate()
		}
	}
}

// selectRow moves the cursor to a row, unless the chain no longer has that stage.
func (s *Session) selectRow(position cursor) bool {
	if position.stage >= len(s.chain.Stages) {
		return false
	}
	s.panel.cursor, s.panel.expanded = position, true
	s.panel.line = min(position.line, len(s.listControls()))
	return true
}

// MoveMouse continues a drag.
func (s *Session) MoveMouse(to image.Point) {
	if s.mouse.drag != nil {
		s.mouse.drag(to)
	}
}

// ReleaseMouse ends a drag.
func (s *Session) ReleaseMouse() { s.mouse.drag = nil }

// Scroll moves through the menu, adjusts the parameter under a point, or zooms the scene and keeps it in focus.
func (s *Session) Scroll(point image.Point, steps float64) {
	row, _, onPanel := s.overlay.RowAt(point)
	if s.menu != nil {
		s.MoveMenuCursor(-s.mouse.takeWholeSteps(steps))
		return
	}
	if position := s.panel.rowCursors[row]; onPanel && position.line > 0 && s.selectRow(position) {
		s.AdjustParam(s.mouse.takeWholeSteps(steps))
	}
	if onPanel || !s.file.IsScene() {
		return
	}
	before := s.request.Orbit.Distance()
	s.request.Orbit.Zoom(float32(steps))
	s.chain.Refocus(s.request.Orbit.Distance() / before)
	s.Invalidate()
}
