package colorspace

import (
	"fmt"
	"slices"

	"github.com/glcuda/glcuda/cudart/pixel"
)

// CICP holds the code points of ITU-T H.273. The codes 0 and 2 are unspecified.
type CICP struct{ Primaries, Transfer uint8 }

// The code points of the outputs that the viewer converts to.
var (
	SRGB     = CICP{1, 13}
	SDRVideo = CICP{1, 1}
	PQ       = CICP{9, 16}
	HLG      = CICP{9, 18}
)

// NewPrimaries is [pixel.NewPrimaries] for the x and y of red, green, blue and white.
func NewPrimaries(xy [8]float64) (pixel.Primaries, error) {
	getPoint := func(i int) pixel.Chromaticity { return pixel.Chromaticity{X: xy[2*i], Y: xy[2*i+1]} }
	return pixel.NewPrimaries(getPoint(0), getPoint(1), getPoint(2), getPoint(3))
}

// ListCoordinates is the inverse of [NewPrimaries].
func ListCoordinates(p pixel.Primaries) [8]float64 {
	red, green, blue, white := p.Chromaticities()
	return [8]float64{red.X, red.Y, green.X, green.Y, blue.X, blue.Y, white.X, white.Y}
}

// coordinatesByCode is table 2 of H.273.
var coordinatesByCode = map[uint8][8]float64{
	0:  ListCoordinates(pixel.BT709),
	1:  ListCoordinates(pixel.BT709),
	2:  ListCoordinates(pixel.BT709),
	4:  {0.67, 0.33, 0.21, 0.71, 0.14, 0.08, 0.310, 0.316},
	5:  {0.64, 0.33, 0.29, 0.60, 0.15, 0.06, 0.3127, 0.3290},
	6:  {0.630, 0.340, 0.310, 0.595, 0.155, 0.070, 0.3127, 0.3290},
	7:  {0.630, 0.340, 0.310, 0.595, 0.155, 0.070, 0.3127, 0.3290},
	8:  {0.681, 0.319, 0.243, 0.692, 0.145, 0.049, 0.310, 0.316},
	9:  ListCoordinates(pixel.BT2020),
	10: {1, 0, 0, 1, 0, 0, 1.0 / 3, 1.0 / 3},
	11: {0.680, 0.320, 0.265, 0.690, 0.150, 0.060, 0.314, 0.351},
	12: ListCoordinates(pixel.P3),
	22: {0.630, 0.340, 0.295, 0.605, 0.155, 0.077, 0.3127, 0.3290},
}

// IsHDR reports whether the transfer function is PQ or HLG.
func (c CICP) IsHDR() bool { return c.Transfer == PQ.Transfer || c.Transfer == HLG.Transfer }

// IsSDRVideo reports whether the transfer function is unspecified, or that of a camera whose display follows BT.1886.
func (c CICP) IsSDRVideo() bool {
	return slices.Contains([]uint8{0, 1, 2, 6, 7, 11, 12, 14, 15}, c.Transfer)
}

// NewSpace returns the space of the code points. peak is the content's largest luminance in cd/m², or 0 if that is unknown.
func (c CICP) NewSpace(peak float64) (s Space, err error) {
	coordinates, ok := coordinatesByCode[c.Primaries]
	if !ok {
		return s, fmt.Errorf("the color primaries with H.273 code %d are not supported", c.Primaries)
	}
	if s.Color.Primaries, err = NewPrimaries(coordinates); err != nil {
		return s, err
	}
	if c.IsSDRVideo() {
		if s.Color.Primaries != pixel.BT709 { // BT.709 codes are shown as sRGB codes
			s.Color.Encoding = pixel.BT1886
		}
		return s, nil
	}
	switch c.Transfer {
	case 4:
		s.Color.Encoding, s.Color.Gamma = pixel.Gamma, 2.2
	case 5:
		s.Color.Encoding, s.Color.Gamma = pixel.Gamma, 2.8
	case 8:
		s.Color.Encoding = pixel.Linear
	case SRGB.Transfer:
	case PQ.Transfer:
		if s.Color.Encoding = pixel.PQ; peak >= 1 {
			s.Color.Peak = float32(min(peak, pixel.MaxPeak))
		}
	case HLG.Transfer:
		s.Color.Encoding = pixel.HLG
	default:
		return s, fmt.Errorf("the transfer function with H.273 code %d is not supported", c.Transfer)
	}
	return s, nil
}
