package stage

import (
	_ "embed"
	"encoding/hex"
	"strings"

	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/compiler/builtin"
)

// Palette is the table of a [Colormap]: Matplotlib's of the same name.
type Palette uint8

// The palettes.
const (
	Viridis Palette = iota
	Magma
	Inferno
	Plasma
	Cividis
	Turbo
	Coolwarm
	Grayscale
)

// Choices implements [Chooser].
func (Palette) Choices() []string {
	return []string{"viridis", "magma", "inferno", "plasma", "cividis", "turbo", "coolwarm", "gray"}
}

//go:embed palettes.txt
var palettesText string

// paletteTable is the key of a palette's 256 colors, each as sRGB values and alpha.
type paletteTable Palette

func (p paletteTable) AppendTable(table []float32) []float32 {
	_, rest, _ := strings.Cut(palettesText, "\n"+Viridis.Choices()[p]+"\n")
	for _, color := range strings.Fields(rest)[:256] {
		codes, _ := hex.DecodeString(color) // a test checks the file
		table = append(table, float32(codes[0])/255, float32(codes[1])/255, float32(codes[2])/255, 1)
	}
	return table
}

// Colormap shows one channel of data, or the luminance of a color image, through a palette. Its result is color.
type Colormap struct {
	Base
	Map      Palette    `help:"the palette"`
	Min      float32    `help:"the value that gets the first color"`
	Max      float32    `help:"the value that gets the last color; if both are 0, they are each frame's finite extremes"`
	Reverse  bool       `help:"reverses the palette"`
	Channel  int        `range:"0,3" help:"of data, from 0"`
	NaNColor [4]float32 `param:"nan_color" range:"0,1" help:"the color of NaN: linear RGB and alpha"`
}

func (c *Colormap) check() error { return checkInterval(c.Min, c.Max) }

func checkInterval(low, high float32) error {
	if low >= high && (low != 0 || high != 0) {
		return invalidf("Min (%v) must be less than Max (%v), or both must be 0", low, high)
	}
	return nil
}

// Declare implements [Stage].
func (c *Colormap) Declare(g *Graph) {
	if g.Redirect(c) {
		return
	}
	values, alpha := g.Color(LinearStraight), g.color.alpha
	args := builtin.ColormapArgs{Low: c.Min, High: c.Max, Channel: int32(c.Channel), Reversed: toFlag(c.Reverse), NanColor: c.NaNColor}
	switch {
	case !g.IsData() && c.Channel != 0:
		g.Fail(invalidf("Channel (%d) must be 0 for a color image, which shows its luminance", c.Channel))
	case !g.IsData():
		values, args.KeepsAlpha = g.Map(builtin.TakeLuminance, noArgs, values), 1
	case c.Channel >= g.color.channels:
		g.Fail(invalidf("Channel (%d) must be less than the data's number of channels (%d)", c.Channel, g.color.channels))
	}
	table, movedBy := g.Table("palette", paletteTable(c.Map)), g.color.movedBy
	if g.IsData() {
		alpha = pixel.Straight // NaNColor may be transparent
	}
	if c.Min == c.Max {
		_, statistics := g.measure(values, builtin.MeasureArgs{})
		values = g.Map(builtin.ColormapMeasured, args, values, table, statistics)
	} else {
		values = g.Map(builtin.ColormapFixed, args, values, table)
	}
	g.SetSource(values, pixel.Color{Encoding: pixel.SRGB, Alpha: pixel.Straight})
	g.color.alpha, g.color.needsSanitize, g.color.movedBy = alpha, false, movedBy
}
