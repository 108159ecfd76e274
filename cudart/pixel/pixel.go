// Package pixel describes how to interpret an image's values: as color, with primaries, a transfer function and
// an alpha mode, or as data.
package pixel

import (
	"fmt"
	"strings"

	"github.com/glcuda/glcuda/cudart"
)

// Luminances in cd/m².
const (
	// ReferenceWhite is the luminance of SDR white, whose linear value is 1 (ITU-R BT.2408).
	ReferenceWhite = 203
	// HLGPeak is the luminance of the display that HLG is rendered for if Color.Peak is 0.
	HLGPeak = 1000
	// MaxPeak is the luminance of PQ's largest code.
	MaxPeak = 10000
)

// Color is the interpretation of an image's channels. It is comparable, and its zero value suits a render target.
type Color struct {
	Encoding Encoding
	Alpha    Alpha
	// Primaries are those of BT.709 and sRGB by default.
	Primaries Primaries
	// Gamma is the exponent of the Gamma encoding, from 0.1 to 10. With any other encoding it is 0.
	Gamma float32
	// Peak is a luminance in cd/m², up to MaxPeak: for an input that of its brightest channel value, as in MaxCLL,
	// and for an output that of the display. Content is tone mapped to an output whose peak is lower.
	// 0 means unknown: PQ content is then measured, and HLG has HLGPeak.
	Peak float32
}

// Encoding is the transfer function of the color channels, or Data.
type Encoding uint8

const (
	// ByFormat is Data for integer formats and for one or two channels of more than 8 bits or with a sign.
	// Otherwise it is SRGB for normalized formats and Linear for floats.
	ByFormat Encoding = iota
	// Linear values are proportional to radiance. 1 is ReferenceWhite.
	Linear
	// SRGB values follow the transfer function of IEC 61966-2-1.
	SRGB
	// BT1886 is the transfer function of an SDR video display with a black level of 0: an exponent of 2.4.
	BT1886
	// Gamma values are linear when raised to the power of Color.Gamma.
	Gamma
	// PQ is the perceptual quantizer of ITU-R BT.2100 and SMPTE ST 2084.
	PQ
	// HLG is the hybrid log-gamma of ITU-R BT.2100. Its linear values are display light: the OOTF is included.
	HLG
	// Data values are not color. They are never converted, clamped or replaced, and the other fields have no effect.
	Data
	// Integer is Data whose unsigned 8- and 16-bit channels are read and written as integers, not as fractions from 0 to 1.
	// It is the default of GL's integer formats. Signed and 32-bit integer channels are integers with either encoding.
	Integer
)

// Alpha is the interpretation of the fourth channel.
type Alpha uint8

const (
	// Ignored alpha is passed through, and color never depends on it.
	Ignored Alpha = iota
	// Straight alpha is coverage that color is not multiplied by, as in PNG and image.NRGBA.
	Straight
	// Premultiplied alpha scales linear RGB, as GL's blending does. Color at zero alpha is additive.
	Premultiplied
	// PremultipliedEncoded alpha scales the encoded values, as in image.RGBA.
	PremultipliedEncoded
)

// Resolve replaces ByFormat with the encoding of color in a float or a normalized format. See also [Color.ResolveFormat].
func (c Color) Resolve(float bool) Color {
	if c.Encoding == ByFormat {
		c.Encoding = SRGB
		if float {
			c.Encoding = Linear
		}
	}
	return c
}

// ResolveFormat replaces ByFormat with the default of a format, which may be Data.
func (c Color) ResolveFormat(format cudart.Format) Color {
	scalar := format.Channels == 1 || format.Channels == 2
	if c.Encoding == ByFormat && (format.IsInteger() || scalar && format.Element != cudart.Uint8) {
		c.Encoding = Data
	}
	return c.Resolve(format.IsFloat())
}

// IsData reports whether the encoding is Data or Integer.
func (c Color) IsData() bool { return c.Encoding == Data || c.Encoding == Integer }

// IsHDR reports whether the encoding is PQ or HLG, or Peak is above ReferenceWhite.
func (c Color) IsHDR() bool {
	return c.Encoding == PQ || c.Encoding == HLG || !c.IsData() && c.Peak > ReferenceWhite
}

// Check returns an error that wraps [cudart.ErrInvalid] if a field is out of range.
func (c Color) Check() error {
	switch {
	case c.Encoding > Integer || c.Alpha > PremultipliedEncoded:
		return invalidf("pixel.Color has an unknown Encoding or Alpha: %v, %v", c.Encoding, c.Alpha)
	case c.Encoding == Gamma && !(c.Gamma >= 0.1 && c.Gamma <= 10):
		return invalidf("pixel.Color.Gamma (%v) must be from 0.1 to 10", c.Gamma)
	case c.Encoding != Gamma && c.Gamma != 0:
		return invalidf("pixel.Color.Gamma (%v) must be 0 unless Encoding (%v) is Gamma", c.Gamma, c.Encoding)
	case c.Peak != 0 && !(c.Peak >= 1 && c.Peak <= MaxPeak):
		return invalidf("pixel.Color.Peak (%v) must be 0, or from 1 to %d cd/m²", c.Peak, MaxPeak)
	}
	return nil
}

func invalidf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), cudart.ErrInvalid)
}

// String lists the encoding, the alpha mode, and any other field that is set.
func (c Color) String() string {
	fields := []string{c.Encoding.String(), c.Alpha.String()}
	if c.Gamma != 0 {
		fields[0] += fmt.Sprint(" ", c.Gamma)
	}
	if c.Primaries != BT709 {
		fields = append(fields, c.Primaries.String())
	}
	if c.Peak != 0 {
		fields = append(fields, fmt.Sprint(c.Peak, " cd/m²"))
	}
	return "{" + strings.Join(fields, " ") + "}"
}

func (e Encoding) String() string {
	return enumName(uint8(e), "encoding", "by format", "linear", "sRGB", "BT.1886", "gamma", "PQ", "HLG", "data", "integer")
}

func (a Alpha) String() string {
	return enumName(uint8(a), "alpha", "ignored", "straight", "premultiplied", "premultiplied after encoding")
}

func enumName(value uint8, kind string, names ...string) string {
	if int(value) < len(names) {
		return names[value]
	}
	return fmt.Sprintf("%s %d", kind, value)
}
