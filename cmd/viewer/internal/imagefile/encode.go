package imagefile

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/glcuda/glcuda/cudart/pixel"
)

// Format is an output file format.
type Format int

// The output formats.
const (
	PNG Format = iota + 1
	JPEG
	Radiance
	TIFF
	EXR
)

var formatsByExtension = map[string]Format{".png": PNG, ".jpg": JPEG, ".jpeg": JPEG, ".hdr": Radiance, ".tif": TIFF, ".tiff": TIFF, ".exr": EXR}

// IsFloat reports whether f holds linear values above 1.
func (f Format) IsFloat() bool { return f == Radiance || f == EXR }

// HoldsAlpha reports whether f has an alpha channel.
func (f Format) HoldsAlpha() bool { return f == PNG || f == TIFF || f == EXR }

// FormatOf returns the format for path's extension.
func FormatOf(path string) (Format, bool) {
	format, ok := formatsByExtension[strings.ToLower(filepath.Ext(path))]
	return format, ok
}

// Layout returns the depth and alpha mode in which f encodes a result computed from source, which is nil for video and the scene.
func (f Format) Layout(source *Image) (Depth, pixel.Alpha) {
	depth, alpha := Uint8, pixel.Straight
	switch {
	case f.IsFloat():
		depth, alpha = Float32, pixel.Premultiplied
	case source != nil && (f == PNG && source.Depth == Uint16 || f == TIFF && source.Depth != Uint8):
		depth = Uint16
	}
	if source == nil || source.Alpha == pixel.Ignored {
		alpha = pixel.Ignored
	}
	return depth, alpha
}

// Encode writes m, which must be in the format's [Format.Layout]. JPEG composites on white, and Radiance on black.
func (f Format) Encode(w io.Writer, m *Image) error {
	if depth, alpha := f.Layout(m); depth != m.Depth || alpha != m.Alpha {
		return fmt.Errorf("cannot encode %d-bit channels with %v alpha", 8*m.Depth, m.Alpha)
	}
	encoders := map[Format]func(*Image) [][]byte{PNG: encodePNG, JPEG: encodeJPEG, Radiance: encodeRadiance, TIFF: encodeTIFF, EXR: encodeEXR}
	for _, part := range encoders[f](m) {
		if _, err := w.Write(part); err != nil {
			return err
		}
	}
	return nil
}

// bandHeight is the height of the bands that are encoded independently: about a quarter of a megapixel, in whole JPEG blocks.
// It does not depend on the CPU count, so the output is reproducible.
func (m *Image) bandHeight() int { return 16 * min(max(1<<14/m.Width, 1), 64) }

// encodeBands encodes the bands concurrently, and returns the results from the top.
func encodeBands[T any](m *Image, encode func(from, to int) T) []T {
	rows := m.bandHeight()
	results := make([]T, (m.Height+rows-1)/rows)
	forEachBand(len(results), func(first, end int) {
		for i := first; i < end; i++ {
			results[i] = encode(i*rows, min((i+1)*rows, m.Height))
		}
	})
	return results
}
