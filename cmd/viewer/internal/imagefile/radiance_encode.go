package imagefile

import (
	"fmt"
	"math"
	"strings"

	"github.com/glcuda/glcuda/cmd/viewer/internal/colorspace"
)

func encodeRadiance(m *Image) [][]byte {
	header := []byte("#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n")
	if aspect := m.Resolution.PixelAspect(); aspect != 1 {
		header = fmt.Appendf(header, "PIXASPECT=%g\n", 1/aspect)
	}
	if m.hasRadiancePrimaries {
		header = fmt.Appendf(header, "PRIMARIES=%s\n", strings.Trim(fmt.Sprint(colorspace.ListCoordinates(m.Space.Color.Primaries)), "[]"))
	}
	header = fmt.Appendf(header, "\n-Y %d +X %d\n", m.Height, m.Width)
	return append([][]byte{header}, encodeBands(m, m.encodeRadianceScanlines)...)
}

func (m *Image) encodeRadianceScanlines(from, to int) (out []byte) {
	planes := make([]byte, 4*m.Width)
	for y := from; y < to; y++ {
		for x, texel := range getRowFromTop[float32](m, y) {
			rgbe := toRGBE(texel)
			if m.Width < minRunWidth {
				out = append(out, rgbe[:]...)
			}
			for c, value := range rgbe {
				planes[c*m.Width+x] = value
			}
		}
		if m.Width >= minRunWidth {
			out = append(out, 2, 2, byte(m.Width>>8), byte(m.Width))
			for c := range 4 {
				out = appendRuns(out, planes[c*m.Width:][:m.Width])
			}
		}
	}
	return out
}

// toRGBE rounds to the nearest value. The format has no negative numbers, NaN or infinity.
func toRGBE(texel [4]float32) (rgbe [4]uint8) {
	const largest, smallest = 255 * 0x1p119, 0x1p-128
	var rgb [3]float64
	peak := 0.0
	for c := range rgb {
		if value := float64(texel[c]); value > largest {
			rgb[c] = largest
		} else if value > 0 {
			rgb[c] = value
		}
		if rgb[c] > peak {
			peak = rgb[c]
		}
	}
	if peak < smallest {
		return rgbe
	}
	fraction, exponent := math.Frexp(peak)
	if fraction*256 >= 255.5 {
		exponent++
	}
	scale := math.Float64frombits(uint64(1023+8-exponent) << 52) // 256 / 2^exponent
	for c, value := range rgb {
		rgbe[c] = uint8(value*scale + 0.5)
	}
	rgbe[3] = uint8(exponent + 128)
	return rgbe
}

func appendRuns(out, values []byte) []byte {
	const shortestRun, longestRun, longestLiteral = 4, 127, 128
	measureRun := func(start int) (length int) {
		for length < longestRun && start+length < len(values) && values[start+length] == values[start] {
			length++
		}
		return length
	}
	for start := 0; start < len(values); {
		if length := measureRun(start); length >= shortestRun {
			out = append(out, byte(128+length), values[start])
			start += length
			continue
		}
		end := start + 1
		for end < len(values) && end-start < longestLiteral && measureRun(end) < shortestRun {
			end++
		}
		out = append(append(out, byte(end-start)), values[start:end]...)
		start = end
	}
	return out
}
