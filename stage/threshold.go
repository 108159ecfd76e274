package stage

import "github.com/glcuda/glcuda/internal/compiler/builtin"

// ThresholdMode selects what [Threshold] makes of a value v. The modes are OpenCV's.
type ThresholdMode uint8

const (
	// ThresholdBinary is Value if v > Level, and otherwise 0.
	ThresholdBinary ThresholdMode = iota
	// ThresholdBinaryInverse is 0 if v > Level, and otherwise Value.
	ThresholdBinaryInverse
	// ThresholdTruncate is Level if v > Level, and otherwise v.
	ThresholdTruncate
	// ThresholdToZero is v if v > Level, and otherwise 0.
	ThresholdToZero
	// ThresholdToZeroInverse is 0 if v > Level, and otherwise v.
	ThresholdToZeroInverse
)

// Choices implements [Chooser].
func (ThresholdMode) Choices() []string {
	return []string{"binary", "binary_inverse", "truncate", "to_zero", "to_zero_inverse"}
}

// Threshold compares each channel with a level. The alpha of a color image is unchanged.
type Threshold struct {
	Base
	Level   float32       `range:"-1e9,1e9" default:"0.5" help:"a value must exceed it to count as above"`
	Mode    ThresholdMode `help:"what becomes of the values above the level, and of the others"`
	Value   float32       `range:"1e-9,1e9" default:"1" help:"the nonzero result of the binary modes"`
	Encoded bool          `help:"color is compared as sRGB-encoded values, not linear RGB"`
}

// Declare implements [Stage].
func (t *Threshold) Declare(g *Graph) {
	if g.Redirect(t) {
		return
	}
	s := WithDefaults(t)
	args := [...]builtin.ThresholdArgs{
		ThresholdBinary:        {Above: s.Value},
		ThresholdBinaryInverse: {Below: s.Value},
		ThresholdTruncate:      {Above: s.Level, KeepsBelow: 1},
		ThresholdToZero:        {KeepsAbove: 1},
		ThresholdToZeroInverse: {KeepsBelow: 1},
	}[s.Mode]
	args.Level, args.IncludesAlpha = s.Level, toFlag(g.IsData() && g.color.channels == 4)
	g.recolor(chooseStraightSpace(s.Encoded), builtin.Threshold, args)
}

func chooseStraightSpace(encoded bool) Space {
	if encoded {
		return EncodedStraight
	}
	return LinearStraight
}
