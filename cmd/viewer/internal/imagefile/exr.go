package imagefile

import (
	"context"
	"encoding/binary"
	"fmt"
	"image"
	"io"
	"math"
	"slices"

	"github.com/x448/float16"

	"github.com/glcuda/glcuda/cmd/viewer/internal/colorspace"
	"github.com/glcuda/glcuda/cudart/pixel"
)

// decodeEXR returns the display window of the file's main layer. ffmpeg only decompresses:
// its handling of windows, layers and mixed pixel types is incomplete and differs between versions.
func decodeEXR(ctx context.Context, r io.Reader) (*Image, error) {
	var layer *exrLayer
	var omitted []string
	file, err := readWithinLimits(r, func(r io.Reader) (image.Config, error) {
		parts, err := readEXRParts(r)
		if err != nil {
			return image.Config{}, err
		}
		if layer, omitted, err = selectEXRLayer(parts); err != nil {
			return image.Config{}, err
		}
		data, display := layer.part.getWindow("dataWindow"), layer.part.getWindow("displayWindow")
		return image.Config{Width: display.Dx(), Height: display.Dy()}, CheckSize(data.Dx(), data.Dy())
	})
	if err != nil {
		return nil, err
	}
	part := layer.part
	planes, err := part.decodePlanes(ctx, file, layer.findRGBA())
	if err != nil {
		return nil, err
	}
	data, display := part.getWindow("dataWindow"), part.getWindow("displayWindow")
	visible := data.Intersect(display)
	m := assembleImage(display.Dx(), display.Dy(), upright, func(y int, row [][4]float32) {
		if planes[3].data == nil {
			for x := range row {
				row[x][3] = 1
			}
		}
		if y += display.Min.Y; y < visible.Min.Y || y >= visible.Max.Y {
			return
		}
		start := (y-data.Min.Y)*data.Dx() + visible.Min.X - data.Min.X
		for c, plane := range planes {
			plane.copyTo(row[visible.Min.X-display.Min.X:][:visible.Dx()], c, start)
		}
	})
	if planes[3].data != nil {
		m.Alpha = pixel.Premultiplied
	}
	if m.Omitted = omitted; visible != data {
		m.Omitted = append(m.Omitted, "pixels outside the display window")
	}
	if aspect := part.attributes["pixelAspectRatio"]; aspect != nil {
		m.Resolution = newResolution(1, float64(math.Float32frombits(binary.LittleEndian.Uint32(aspect))), Unitless)
	}
	m.exrAttributes = part.metadata
	if chromaticities := part.attributes["chromaticities"]; chromaticities != nil {
		var coordinates [8]float64
		for i := range coordinates {
			coordinates[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(chromaticities[4*i:])))
		}
		if m.Space.Color.Primaries, err = colorspace.NewPrimaries(coordinates); err != nil {
			m.Omitted = append(m.Omitted, "invalid chromaticities")
		}
	}
	return m, nil
}

// floatPlane is one channel's little-endian samples. The zero value is a missing channel.
type floatPlane struct {
	data        []byte
	sampleBytes int // 2 or 4
}

// copyTo sets channel c of texels to the samples from index start.
func (p floatPlane) copyTo(texels [][4]float32, c, start int) {
	switch p.sampleBytes {
	case 2:
		for x := range texels {
			texels[x][c] = float16.Frombits(binary.LittleEndian.Uint16(p.data[2*(start+x):])).Float32()
		}
	case 4:
		for x := range texels {
			texels[x][c] = math.Float32frombits(binary.LittleEndian.Uint32(p.data[4*(start+x):]))
		}
	}
}

// decodePlanes decodes the channels with the indexes rgba, where -1 is a missing channel.
// ffmpeg decodes RGB or RGBA of one pixel type in one run, and any other channel alone as luminance.
func (p *exrPart) decodePlanes(ctx context.Context, file []byte, rgba [4]int) (planes [4]floatPlane, err error) {
	if i := slices.IndexFunc(p.channels, exrChannel.isSubsampled); i >= 0 {
		return planes, unsupportedf("subsampling (channel %.40q)", p.channels[i].name)
	}
	var group []int // the leading channels that are distinct and have red's type
	for c, index := range rgba {
		if index < 0 {
			continue
		}
		channel := p.channels[index]
		if channel.pixelType() != exrHalf && channel.pixelType() != exrFloat {
			return planes, unsupportedf("an integer pixel type (channel %.40q)", channel.name)
		}
		if len(group) == c && !slices.Contains(group, index) && channel.pixelType() == p.channels[rgba[0]].pixelType() {
			group = append(group, index)
		}
	}
	if p.isDWA() && (len(group) < 3 || len(group) != len(p.channels)) { // ffmpeg assumes this layout
		return planes, unsupportedf("DWA compression of channels other than one RGB or RGBA layer")
	}
	if p.isFloatDWA() && (len(group) > 3 || p.tiled) {
		return planes, unsupportedf("DWA compression of 32-bit alpha or tiles")
	}
	decoded := map[int]floatPlane{-1: {}}
	if len(group) >= 3 {
		if err := p.decodeChannels(ctx, file, slices.Concat(group[1:3], group[:1], group[3:]), "GBRA", decoded); err != nil {
			return planes, err
		}
	}
	for c, index := range rgba {
		if _, done := decoded[index]; !done {
			if err := p.decodeChannels(ctx, file, []int{index}, "Y", decoded); err != nil {
				return planes, err
			}
		}
		planes[c] = decoded[index]
	}
	return planes, nil
}

// decodeChannels adds the channels with indexes to decoded. Each is renamed to its letter in letters, which is in ffmpeg's plane order.
func (p *exrPart) decodeChannels(ctx context.Context, file []byte, indexes []int, letters string, decoded map[int]floatPlane) error {
	names := map[int]string{}
	for i, index := range indexes {
		names[index] = letters[i : i+1]
	}
	extracted, err := p.extract(file, names)
	if err != nil {
		return err
	}
	// No pixel format is requested, since a conversion clamps to 1. Half samples arrive as half or float, depending on ffmpeg's version.
	samples, err := decodeWithFFmpeg(ctx, extracted, "exr_pipe")
	if err != nil {
		return err
	}
	size := p.getWindow("dataWindow").Size()
	sampleCount := size.X * size.Y * len(indexes)
	if len(samples) != 2*sampleCount && len(samples) != 4*sampleCount {
		return fmt.Errorf("ffmpeg returned %d bytes for %d samples", len(samples), sampleCount)
	}
	planeBytes := len(samples) / len(indexes)
	for i, index := range indexes {
		decoded[index] = floatPlane{samples[i*planeBytes:][:planeBytes], len(samples) / sampleCount}
	}
	return nil
}
