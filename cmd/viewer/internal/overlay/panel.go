package overlay

import (
	"image"
	"image/color"
	"image/draw"
	"strings"

	"golang.org/x/image/font"
	"golang.org/x/image/math/fixed"
)

// Kind is a row's widget type.
type Kind int

// The kinds of row.
const (
	Heading Kind = iota
	Note
	Checkbox // a box that is filled when On
	Slider   // indented, over a bar that is filled by Fill
)

// Row is one line of the panel.
type Row struct {
	Kind         Kind
	Label, Value string
	On, Selected bool
	Fill         float64 // from 0 to 1
}

// Colors are premultiplied and sRGB-encoded.
var (
	backgroundColor    = color.RGBA{9, 11, 17, 205}
	errorColor         = color.RGBA{150, 20, 30, 255}
	highlightColor     = color.RGBA{30, 34, 42, 42}
	sliderColor        = color.RGBA{72, 50, 18, 72}
	accentColor        = color.RGBA{255, 184, 84, 255}
	primaryTextColor   = color.RGBA{240, 242, 247, 255}
	secondaryTextColor = color.RGBA{160, 168, 184, 255}
)

const (
	fontPixels   = 12
	panelColumns = 36
)

// textRenderer draws monospaced text at one scale.
type textRenderer struct {
	face                   font.Face
	column, line, baseline int // in pixels; a column is also the margin
}

func newTextRenderer(face font.Face) textRenderer {
	advance, _ := face.GlyphAdvance('0')
	metrics := face.Metrics()
	line := metrics.Height.Ceil() * 5 / 4
	return textRenderer{face, advance.Ceil(), line, (line + (metrics.Ascent - metrics.Descent).Round()) / 2}
}

func fillRect(canvas *image.RGBA, r image.Rectangle, c color.Color) {
	draw.Draw(canvas, r, image.NewUniform(c), image.Point{}, draw.Over)
}

// newCanvas returns a background for text, with margins.
func (t textRenderer) newCanvas(columns, lines int, c color.Color) *image.RGBA {
	canvas := image.NewRGBA(image.Rect(0, 0, (columns+2)*t.column, lines*t.line+t.column))
	fillRect(canvas, canvas.Rect, c)
	return canvas
}

func (t textRenderer) lineTop(line int) int { return t.column/2 + line*t.line }

func (t textRenderer) drawText(canvas *image.RGBA, column, line int, text []rune, c color.Color) {
	drawer := font.Drawer{Dst: canvas, Src: image.NewUniform(c), Face: t.face}
	for i, character := range text {
		drawer.Dot = fixed.P((1+column+i)*t.column, t.lineTop(line)+t.baseline)
		drawer.DrawString(string(character))
	}
}

func truncateText(text string, columns int) []rune {
	runes := []rune(text)
	if len(runes) > columns {
		return append(runes[:columns-1], '…')
	}
	return runes
}

func (t textRenderer) renderPanel(rows []Row) *image.RGBA {
	canvas := t.newCanvas(panelColumns, len(rows), backgroundColor)
	for line, row := range rows {
		rowBounds := image.Rect(0, t.lineTop(line), canvas.Rect.Dx(), t.lineTop(line+1))
		if row.Selected {
			fillRect(canvas, rowBounds, highlightColor)
			fillRect(canvas, image.Rect(0, rowBounds.Min.Y, t.column/3, rowBounds.Max.Y), accentColor)
		}
		indent, labelColor, valueColor := 0, secondaryTextColor, secondaryTextColor
		switch row.Kind {
		case Heading:
			labelColor = primaryTextColor
		case Checkbox:
			indent = 2
			side := t.column * 5 / 4
			box := image.Rect(0, 0, side, side).Add(image.Pt(t.column, rowBounds.Min.Y+(t.line-side)/2))
			fillRect(canvas, box, highlightColor)
			if row.On {
				labelColor = primaryTextColor
				fillRect(canvas, box, accentColor)
			}
		case Slider:
			indent, valueColor = 4, primaryTextColor
			length := int(row.Fill * float64((panelColumns-indent+1)*t.column))
			fillRect(canvas, image.Rect(0, rowBounds.Min.Y+1, length, rowBounds.Max.Y-1).Add(image.Pt(indent*t.column+t.column/2, 0)), sliderColor)
		case Note:
		}
		value := truncateText(row.Value, panelColumns*3/5)
		t.drawText(canvas, panelColumns-len(value), line, value, valueColor)
		t.drawText(canvas, indent, line, truncateText(row.Label, panelColumns-indent-len(value)-min(len(value), 1)), labelColor)
	}
	return canvas
}

// renderMessage wraps text to fit maxSize, in pixels.
func (t textRenderer) renderMessage(text string, maxSize image.Point, background color.Color) *image.RGBA {
	limit, columns := max(maxSize.X/t.column-2, 1), 0
	var lines [][]rune
	for paragraph := range strings.Lines(text) {
		for rest := []rune(strings.ReplaceAll(strings.TrimRight(paragraph, "\r\n"), "\t", " ")); len(rest) > 0; {
			end := min(len(rest), limit)
			for space := end; end < len(rest) && space > limit/2; space-- {
				if rest[space-1] == ' ' {
					end = space
					break
				}
			}
			lines, rest, columns = append(lines, rest[:end]), rest[end:], max(columns, end)
		}
	}
	lines = lines[:min(len(lines), max(maxSize.Y/t.line, 1))]
	canvas := t.newCanvas(columns, len(lines), background)
	for i, line := range lines {
		t.drawText(canvas, 0, i, line, primaryTextColor)
	}
	return canvas
}
