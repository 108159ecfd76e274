package window

import (
	"image"
	"slices"
	"unicode"

	"github.com/go-gl/glfw/v3.3/glfw"

	"github.com/glcuda/glcuda/cmd/viewer/internal/session"
)

// registerCallbacks forwards the window's events to the session.
func registerCallbacks(w *glfw.Window, s *session.Session) {
	w.SetRefreshCallback(func(*glfw.Window) { s.RequestRedraw() })
	w.SetDropCallback(func(_ *glfw.Window, paths []string) { s.Drop(paths) })
	w.SetKeyCallback(func(_ *glfw.Window, key glfw.Key, _ int, action glfw.Action, modifiers glfw.ModifierKey) {
		switch {
		case action == glfw.Release:
		case s.IsMenuOpen():
			handleMenuKey(s, key)
		case action == glfw.Repeat && slices.Contains([]glfw.Key{glfw.KeyEscape, glfw.KeyEnter, glfw.KeyKPEnter, glfw.KeyDelete}, key):
		default:
			handleKey(w, s, key, modifiers&glfw.ModShift != 0)
		}
	})
	// Letters and digits follow the keyboard layout, not the physical key.
	w.SetCharCallback(func(_ *glfw.Window, character rune) { handleCharacter(w, s, unicode.ToLower(character)) })

	var cursor image.Point
	w.SetCursorPosCallback(func(_ *glfw.Window, x, y float64) {
		window, pixels := image.Pt(w.GetSize()), image.Pt(w.GetFramebufferSize())
		cursor = image.Pt(int(x)*pixels.X/max(window.X, 1), int(y)*pixels.Y/max(window.Y, 1))
		s.MoveMouse(cursor)
	})
	w.SetMouseButtonCallback(func(_ *glfw.Window, button glfw.MouseButton, action glfw.Action, _ glfw.ModifierKey) {
		if button == glfw.MouseButtonLeft && action == glfw.Press {
			s.PressMouse(cursor)
		} else if button == glfw.MouseButtonLeft {
			s.ReleaseMouse()
		}
	})
	w.SetScrollCallback(func(_ *glfw.Window, _, steps float64) { s.Scroll(cursor, steps) })
}

func handleMenuKey(s *session.Session, key glfw.Key) {
	switch key {
	case glfw.KeyUp:
		s.MoveMenuCursor(-1)
	case glfw.KeyDown:
		s.MoveMenuCursor(1)
	case glfw.KeyEnter, glfw.KeyKPEnter:
		s.AddSelectedEffect()
	case glfw.KeyEscape:
		s.CloseMenu()
	default:
	}
}

func handleKey(w *glfw.Window, s *session.Session, key glfw.Key, shift bool) {
	steps, direction, move := 1, 1, s.MoveCursor
	if shift {
		steps, direction, move = 10, -1, s.MoveSelected
	}
	switch key {
	case glfw.KeyUp:
		move(-1)
	case glfw.KeyDown:
		move(1)
	case glfw.KeyTab:
		s.NextStage(direction)
	case glfw.KeyLeft:
		s.AdjustParam(-steps)
	case glfw.KeyRight:
		s.AdjustParam(steps)
	case glfw.KeyDelete:
		s.RemoveSelected()
	case glfw.KeyBackspace:
		s.ResetParam()
	case glfw.KeyEnter, glfw.KeyKPEnter:
		s.ToggleSelected()
	case glfw.KeyEscape:
		w.SetShouldClose(true)
	default:
	}
}

func handleCharacter(w *glfw.Window, s *session.Session, character rune) {
	if s.IsMenuOpen() {
		s.SelectByInitial(character)
		return
	}
	switch character {
	case ' ':
		s.TogglePause()
	case 'a':
		s.OpenMenu()
	case 'b':
		s.ToggleSplit()
	case 'g':
		s.SwitchBackend()
	case 'h':
		s.TogglePanel()
	case 'p':
		s.PrintChain()
	case 's':
		s.RequestScreenshot()
	case '?':
		s.ShowHelp()
	case 'q':
		w.SetShouldClose(true)
	default:
		if character >= '1' && character <= '9' {
			s.ToggleStage(int(character - '1'))
		}
	}
}
