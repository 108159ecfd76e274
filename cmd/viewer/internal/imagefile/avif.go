package imagefile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"maps"
	"slices"

	"github.com/glcuda/glcuda/cmd/viewer/internal/colorspace"
)

// avifScaleMatrices names the H.273 matrices for ffmpeg's scale filter.
var avifScaleMatrices = map[int]string{0: "auto", 1: "bt709", 2: "bt601", 4: "fcc", 5: "bt601", 6: "bt601", 7: "smpte240m", 9: "bt2020"}

// avifOrientations is indexed by the irot angle, and then by 0 without imir or else 1 plus its axis.
var avifOrientations = [4][3]orientation{{1, 4, 2}, {8, 5, 7}, {3, 2, 4}, {6, 7, 5}}

// decodeAVIF reads the container itself, and has ffmpeg decode only AV1: ffmpeg 5.1 ignores alpha, grids and transforms.
func decodeAVIF(ctx context.Context, r io.Reader) (*Image, error) {
	file, err := io.ReadAll(r)
	if err != nil {
		return nil, err
	}
	items, primary, err := parseHEIF(file)
	if err != nil {
		return nil, err
	}
	c := newContainer()
	alpha := c.parseAVIFItems(items, primary)
	scaleOptions, err := c.parseAVIFColor(primary)
	if err != nil {
		return nil, err
	}
	grid, err := newAV1Grid(primary)
	if err != nil {
		return nil, err
	}
	crop, err := c.parseAVIFTransforms(primary, grid.bounds)
	if err != nil {
		return nil, err
	}
	sampleBytes := grid.sampleBytes
	pix := bytes.Repeat([]byte{0xff}, 4*sampleBytes*crop.Dx()*crop.Dy())
	if err := grid.decodeChannels(ctx, scaleOptions, pix, crop, 0, 3); err != nil {
		return nil, err
	}
	if alpha != nil {
		if grid, err = newAV1Grid(alpha); err != nil {
			return nil, err
		}
		if grid.sampleBytes = sampleBytes; !crop.In(grid.bounds) {
			return nil, unsupportedf("an alpha image of another size (%v)", grid.bounds.Size())
		}
		if err := grid.decodeChannels(ctx, "", pix, crop, 3, 1); err != nil {
			return nil, err
		}
	}
	return c.newImage(wrapRGBA(pix, crop.Dx(), crop.Dy(), 8*sampleBytes, primary.references["prem"] != nil), false), nil
}

// parseAVIFItems reads the metadata that describes primary, and returns its alpha image or nil.
func (c *container) parseAVIFItems(items heifItems, primary *heifItem) (alpha *heifItem) {
	for _, id := range slices.Sorted(maps.Keys(items)) {
		item := items[id]
		describesPrimary := slices.Contains(item.references["cdsc"], primary)
		switch auxiliaryType := item.findProperty("auxC"); {
		case slices.Contains(item.references["auxl"], primary) && auxiliaryType != nil && bytes.Contains(auxiliaryType.data, []byte("auxiliary:alpha")):
			alpha = item
		case slices.Contains(item.references["auxl"], primary):
			c.omit("an auxiliary image")
		case item.itemType == "tmap":
			c.omit("the gain map")
		case item.itemType == "Exif" && describesPrimary:
			exif := fieldReader{data: item.data}
			exif.readBytes(exif.readInt(4))
			c.parseEXIF(exif.data)
		case item.itemType == "mime" && describesPrimary:
			c.xmp = c.readBlock(bytes.NewReader(item.data), "XMP")
		}
	}
	return alpha
}

// parseAVIFColor reads the color tags, and returns the scale filter's options for the matrix and the range.
func (c *container) parseAVIFColor(item *heifItem) (scaleOptions string, err error) {
	var profile []byte
	for _, property := range item.properties {
		colr := fieldReader{data: property.data}
		switch colorType := string(colr.readBytes(4)); {
		case property.boxType != "colr":
		case colorType == "nclx":
			codes, matrix, isFullRange := colorspace.CICP{Primaries: uint8(colr.readInt(2)), Transfer: uint8(colr.readInt(2))}, colr.readInt(2), colr.readInt(1)>>7
			if avifScaleMatrices[matrix] == "" {
				return "", unsupportedf("the matrix with H.273 code %d", matrix)
			}
			scaleOptions = ":in_color_matrix=" + avifScaleMatrices[matrix] + ":in_range=" + []string{"tv", "pc"}[isFullRange]
			if codes.Transfer == 2 { // unspecified
				codes.Transfer = colorspace.SRGB.Transfer
			}
			peak := 0
			if clli := item.findProperty("clli"); clli != nil {
				peak = clli.readInt(2)
			}
			c.ColorTags, err = NewColorTags(codes, float64(peak))
		default:
			profile = colr.data
		}
	}
	if profile != nil && !c.Space.Color.IsHDR() {
		c.ColorTags, err = ColorTags{Profile: profile}, nil
	}
	return scaleOptions, err
}

// parseAVIFTransforms reads the orientation, which overrides EXIF's, and the pixel aspect. It returns the clean aperture.
func (c *container) parseAVIFTransforms(item *heifItem, bounds image.Rectangle) (image.Rectangle, error) {
	angle, mirror := 0, 0
	if irot := item.findProperty("irot"); irot != nil {
		angle = irot.readInt(1) & 3
	}
	if imir := item.findProperty("imir"); imir != nil {
		mirror = 1 + imir.readInt(1)&1
	}
	c.orientation = avifOrientations[angle][mirror]
	if pasp := item.findProperty("pasp"); pasp != nil && c.Resolution == (Resolution{}) {
		c.Resolution = ResolutionForPixelAspect(pasp.readInt(4), pasp.readInt(4))
	}
	clap := item.findProperty("clap")
	if clap == nil {
		return bounds, nil
	}
	readFraction := func() float64 { return float64(int32(clap.readInt(4))) / float64(max(clap.readInt(4), 1)) }
	width, height := readFraction(), readFraction()
	origin := image.Pt(int(readFraction()+(float64(bounds.Dx())-width)/2), int(readFraction()+(float64(bounds.Dy())-height)/2)) // offsets of the center
	crop := image.Rectangle{Max: image.Pt(int(width), int(height))}.Add(origin)
	if crop.Empty() || !crop.In(bounds) {
		return crop, fmt.Errorf("the clean aperture %v is outside the image %v", crop, bounds)
	}
	return crop, nil
}

// av1Grid is an image of one or more equally sized AV1 tiles.
type av1Grid struct {
	bounds      image.Rectangle
	tiles       []*heifItem // row by row
	tileSize    image.Point
	columnCount int
	sampleBytes int
}

func readHEIFSize(item *heifItem) (size image.Point, err error) {
	if ispe := item.findProperty("ispe"); ispe != nil {
		ispe.readVersion()
		size = image.Pt(ispe.readInt(4), ispe.readInt(4))
	}
	return size, CheckSize(size.X, size.Y)
}

func newAV1Grid(item *heifItem) (g av1Grid, err error) {
	if g.bounds.Max, err = readHEIFSize(item); err != nil {
		return g, err
	}
	g.tiles, g.columnCount = []*heifItem{item}, 1
	if item.itemType == "grid" && len(item.data) >= 4 && item.references["dimg"] != nil {
		g.tiles, g.columnCount = item.references["dimg"], 1+int(item.data[3])
	}
	if g.tileSize, err = readHEIFSize(g.tiles[0]); err != nil {
		return g, err
	}
	const highBitDepthFlag = 0x40
	configuration := g.tiles[0].findProperty("av1C")
	if configuration == nil {
		return g, unsupportedf("the item type %q", g.tiles[0].itemType)
	}
	if g.sampleBytes = 1; configuration.readInt(3)&highBitDepthFlag != 0 {
		g.sampleBytes = 2
	}
	columnCount, rowCount := (g.bounds.Dx()+g.tileSize.X-1)/g.tileSize.X, (g.bounds.Dy()+g.tileSize.Y-1)/g.tileSize.Y
	if g.columnCount != columnCount || len(g.tiles) != columnCount*rowCount {
		return g, fmt.Errorf("%d tiles of %v do not cover an image of %v", len(g.tiles), g.tileSize, g.bounds.Size())
	}
	return g, nil
}

// decodeChannels decodes crop as RGB or as one channel, into the channels of pix that start at firstChannel.
func (g av1Grid) decodeChannels(ctx context.Context, scaleOptions string, pix []byte, crop image.Rectangle, firstChannel, channelCount int) error {
	const temporalDelimiter = "\x12\x00"
	var stream []byte
	for _, tile := range g.tiles {
		stream = append(append(stream, temporalDelimiter...), bytes.TrimPrefix(tile.data, []byte(temporalDelimiter))...)
	}
	pixelBytes := channelCount * g.sampleBytes
	samples, err := decodeWithFFmpeg(ctx, stream, "obu", "-vf", "scale=flags=bilinear+accurate_rnd+full_chroma_int"+scaleOptions, "-fps_mode", "passthrough",
		"-pix_fmt", map[int]string{1: "gray", 2: "gray16be", 3: "rgb24", 6: "rgb48be"}[pixelBytes])
	if err != nil {
		return err
	}
	tileBytes := pixelBytes * g.tileSize.X * g.tileSize.Y
	if len(samples) != tileBytes*len(g.tiles) {
		return errors.New("the AV1 frames do not have the declared size")
	}
	forEachBand(crop.Dy(), func(from, to int) {
		for row := from; row < to; row++ {
			for column := range crop.Dx() {
				x, y := crop.Min.X+column, crop.Min.Y+row
				tile := samples[tileBytes*(y/g.tileSize.Y*g.columnCount+x/g.tileSize.X):]
				copy(pix[g.sampleBytes*(4*(row*crop.Dx()+column)+firstChannel):][:pixelBytes], tile[pixelBytes*(y%g.tileSize.Y*g.tileSize.X+x%g.tileSize.X):])
			}
		}
	})
	return nil
}
