package session

import (
	"slices"
	"strings"

	"github.com/glcuda/glcuda/cmd/viewer/internal/overlay"
	"github.com/glcuda/glcuda/stage"
)

// effectMenu lists the effects that can be added. It replaces the panel while it is open.
type effectMenu struct {
	effects  []stage.Effect
	selected int
}

// menuHeadingRows is the number of rows above the menu's first effect.
const menuHeadingRows = 1

func (m *effectMenu) buildRows() []overlay.Row {
	rows := []overlay.Row{{Kind: overlay.Heading, Label: "Add an effect", Value: "Enter or Esc"}}
	for i, effect := range m.effects {
		rows = append(rows, overlay.Row{Kind: overlay.Note, Label: effect.Name, Selected: i == m.selected})
	}
	return append(rows, overlay.Row{Kind: overlay.Note}, overlay.Row{Kind: overlay.Note}) // which the help may cover
}

// OpenMenu lists the effects to add, except those that need a file, a name or a list.
func (s *Session) OpenMenu() {
	effects := slices.DeleteFunc(stage.Effects(), func(e stage.Effect) bool {
		created := e.New()
		return stage.Check(created) != nil && slices.ContainsFunc(stage.Params(created), func(p stage.Param) bool { return !isAdjustable(p) })
	})
	slices.SortFunc(effects, func(a, b stage.Effect) int { return strings.Compare(a.Name, b.Name) })
	s.menu, s.notice, s.needsRedraw = &effectMenu{effects: effects}, "", true
}

// IsMenuOpen reports whether the keyboard belongs to the menu of effects.
func (s *Session) IsMenuOpen() bool { return s.menu != nil }

// CloseMenu returns to the panel.
func (s *Session) CloseMenu() { s.menu, s.needsRedraw = nil, true }

// MoveMenuCursor moves the menu's selection by offset effects, wrapping around.
func (s *Session) MoveMenuCursor(offset int) {
	count := len(s.menu.effects)
	s.menu.selected, s.needsRedraw = ((s.menu.selected+offset)%count+count)%count, true
}

// SelectByInitial selects the menu's next effect whose name starts with a letter.
func (s *Session) SelectByInitial(letter rune) {
	for range s.menu.effects {
		if s.MoveMenuCursor(1); strings.HasPrefix(s.menu.effects[s.menu.selected].Name, string(letter)) {
			return
		}
	}
}

// AddSelectedEffect closes the menu, and inserts its effect after the selected stage.
// An effect that is invalid with its defaults, such as resize, starts disabled.
func (s *Session) AddSelectedEffect() {
	added := s.menu.effects[s.menu.selected].New()
	added.Common().Disabled = stage.Check(added) != nil
	s.CloseMenu()
	index := min(s.panel.stage+1, len(s.chain.Stages))
	s.replaceStages(slices.Insert(slices.Clone(s.chain.Stages), index, added), index)
	s.panel.expanded = true
}

// RemoveSelected removes the selected stage.
func (s *Session) RemoveSelected() {
	if index := s.panel.stage; index < len(s.chain.Stages) {
		s.replaceStages(slices.Delete(slices.Clone(s.chain.Stages), index, index+1), index)
	}
}

// MoveSelected exchanges the selected stage with the one below, for 1, or above, for -1.
func (s *Session) MoveSelected(direction int) {
	from, to := s.panel.stage, s.panel.stage+direction
	if stages := slices.Clone(s.chain.Stages); to >= 0 && to < len(stages) {
		stages[from], stages[to] = stages[to], stages[from]
		s.replaceStages(stages, to)
	}
}

// replaceStages switches to stages and selects the one at index. If they cannot run, it shows the error and changes nothing.
func (s *Session) replaceStages(stages []stage.Stage, index int) {
	edited := s.copyChain(stages)
	if err := s.tryChain(s.source, edited); err != nil {
		s.reportError(err)
		return
	}
	s.panel.cursor = cursor{stage: index}
	s.commitChain(edited)
}
