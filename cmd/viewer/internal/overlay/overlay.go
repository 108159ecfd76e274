// Package overlay draws the viewer's panel, messages and split line over the image.
// Positions are in framebuffer pixels from the top left.
package overlay

import (
	_ "embed"
	"image"
	"slices"

	"github.com/go-gl/gl/v4.6-core/gl"
	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gomono"
	"golang.org/x/image/font/opentype"

	"github.com/glcuda/glcuda/internal/gl/glshader"
)

//go:embed overlay.glsl
var source string

// Screen is a framebuffer's size, and its pixels per logical pixel. It is a plain value.
type Screen struct {
	Size  image.Point
	Scale float64
}

// Content is everything that the overlay draws. It is a plain value.
type Content struct {
	Rows    []Row
	Message string
	IsError bool // the message is an error
	Split   int  // the x coordinate of the before/after line; negative for none
}

// Overlay caches rasterized text in textures, and updates them only when their text changes.
// It belongs to the thread of the GL context that created it.
type Overlay struct {
	program, vertexArray uint32
	font                 *opentype.Font
	text                 textRenderer
	screen               Screen
	content              Content
	firstRow             int // rows before it are scrolled out of view
	sprites              [spriteCount]sprite
}

type sprite struct {
	texture uint32
	size    image.Point
}

const (
	panelSprite = iota
	messageSprite
	beforeSprite
	afterSprite
	lineSprite
	spriteCount
)

// New creates an overlay in the current GL context.
func New() (*Overlay, error) {
	typeface, err := opentype.Parse(gomono.TTF)
	if err != nil {
		return nil, err
	}
	program, err := glshader.Link(map[uint32]string{gl.VERTEX_SHADER: "#define VERTEX\n" + source, gl.FRAGMENT_SHADER: source})
	if err != nil {
		return nil, err
	}
	o := &Overlay{program: program, font: typeface}
	gl.CreateVertexArrays(1, &o.vertexArray)
	return o, nil
}

// Close deletes the overlay's GL objects.
func (o *Overlay) Close() {
	for i := range o.sprites {
		o.sprites[i].upload(nil)
	}
	gl.DeleteVertexArrays(1, &o.vertexArray)
	gl.DeleteProgram(o.program)
}

func (c *sprite) upload(canvas *image.RGBA) {
	gl.DeleteTextures(1, &c.texture)
	*c = sprite{}
	if canvas == nil {
		return
	}
	c.size = canvas.Rect.Size()
	gl.CreateTextures(gl.TEXTURE_2D, 1, &c.texture)
	gl.TextureStorage2D(c.texture, 1, gl.RGBA8, int32(c.size.X), int32(c.size.Y))
	gl.TextureSubImage2D(c.texture, 0, 0, 0, int32(c.size.X), int32(c.size.Y), gl.RGBA, gl.UNSIGNED_BYTE, gl.Ptr(canvas.Pix))
}

func (o *Overlay) update(screen Screen, content Content) error {
	resized := screen != o.screen
	if screen.Scale != o.screen.Scale {
		face, err := opentype.NewFace(o.font, &opentype.FaceOptions{Size: fontPixels * screen.Scale, DPI: 72, Hinting: font.HintingFull})
		if err != nil {
			return err
		}
		o.text = newTextRenderer(face)
		o.sprites[beforeSprite].upload(o.text.renderMessage("before", image.Pt(1<<16, 0), backgroundColor))
		o.sprites[afterSprite].upload(o.text.renderMessage("after", image.Pt(1<<16, 0), backgroundColor))
		line := image.NewRGBA(image.Rect(0, 0, 1, 1))
		line.SetRGBA(0, 0, primaryTextColor)
		o.sprites[lineSprite].upload(line)
	}
	maxSize := screen.Size.Sub(image.Pt(2*o.text.column, 3*o.text.column))
	if resized || !slices.Equal(content.Rows, o.content.Rows) {
		visibleRowCount := min(len(content.Rows), max(maxSize.Y/o.text.line, 1))
		selected := slices.IndexFunc(content.Rows, func(r Row) bool { return r.Selected })
		o.firstRow = max(0, min(selected-visibleRowCount+2, len(content.Rows)-visibleRowCount))
		o.sprites[panelSprite].upload(nil)
		if visibleRowCount > 0 {
			o.sprites[panelSprite].upload(o.text.renderPanel(content.Rows[o.firstRow:][:visibleRowCount]))
		}
	}
	if resized || content.Message != o.content.Message || content.IsError != o.content.IsError {
		background := backgroundColor
		if content.IsError {
			background = errorColor
		}
		o.sprites[messageSprite].upload(nil)
		if content.Message != "" {
			o.sprites[messageSprite].upload(o.text.renderMessage(content.Message, image.Pt(maxSize.X, maxSize.Y/2), background))
		}
	}
	o.screen, o.content = screen, content
	return nil
}

// Draw blends the content over the bound framebuffer. The overlay keeps content.Rows, which must not change afterwards.
func (o *Overlay) Draw(screen Screen, content Content) error {
	if err := o.update(screen, content); err != nil {
		return err
	}
	gl.Viewport(0, 0, int32(screen.Size.X), int32(screen.Size.Y))
	gl.Enable(gl.BLEND)
	gl.BlendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA)
	gl.UseProgram(o.program)
	gl.BindVertexArray(o.vertexArray)
	margin := o.text.column
	if x := content.Split; x >= 0 {
		half := max(int(screen.Scale), 1)
		o.drawScaledSprite(lineSprite, image.Pt(x-half, 0), image.Pt(2*half, screen.Size.Y))
		label := o.sprites[beforeSprite].size
		o.drawSprite(beforeSprite, image.Pt(x-margin, screen.Size.Y-margin).Sub(label))
		o.drawSprite(afterSprite, image.Pt(x+margin, screen.Size.Y-margin-label.Y))
	}
	o.drawSprite(panelSprite, image.Pt(margin, margin))
	o.drawSprite(messageSprite, image.Pt(margin, screen.Size.Y-margin-o.sprites[messageSprite].size.Y))
	gl.Disable(gl.BLEND)
	return nil
}

func (o *Overlay) drawSprite(index int, position image.Point) {
	o.drawScaledSprite(index, position, o.sprites[index].size)
}

func (o *Overlay) drawScaledSprite(index int, position, size image.Point) {
	clipX := func(x int) float32 { return 2*float32(x)/float32(o.screen.Size.X) - 1 }
	clipY := func(y int) float32 { return 1 - 2*float32(y)/float32(o.screen.Size.Y) }
	gl.BindTextureUnit(0, o.sprites[index].texture)
	gl.Uniform4f(glshader.Uniform(o.program, "corners"), clipX(position.X), clipY(position.Y), clipX(position.X+size.X), clipY(position.Y+size.Y))
	gl.DrawArrays(gl.TRIANGLE_STRIP, 0, 4)
}

// RowAt finds the row that was last drawn under a point, and whether the point is on its checkbox.
func (o *Overlay) RowAt(point image.Point) (row int, onCheckbox, ok bool) {
	point = point.Sub(image.Pt(o.text.column, o.text.column))
	if !point.In(image.Rectangle{Max: o.sprites[panelSprite].size}) {
		return 0, false, false
	}
	row = o.firstRow + (point.Y-o.text.lineTop(0))/o.text.line
	return min(row, len(o.content.Rows)-1), point.X < 3*o.text.column, true
}
