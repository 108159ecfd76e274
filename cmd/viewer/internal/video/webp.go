package video

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"io"
	"os"
	"slices"
	"time"

	"golang.org/x/image/riff"

	"github.com/glcuda/glcuda/cmd/viewer/internal/imagefile"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/pipeline/yuv"
)

func isWebP(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	form, _, err := riff.NewReader(file)
	return err == nil && string(form[:]) == "WEBP"
}

// webpFrame is an ANMF chunk.
type webpFrame struct {
	bounds           image.Rectangle
	blends, disposes bool
	still            []byte // the frame's bitstream as a WebP file
}

// webpDecoder implements decoder for animated WebP, which ffmpeg 5.1 cannot decode.
type webpDecoder struct {
	decodeStill func(io.Reader) (*imagefile.Image, error)
	info        Info
	frames      []webpFrame
	times       []time.Duration
	index       int
	canvas      [][4]uint8 // straight RGBA, top row first
}

func openWebP(ctx context.Context, path string, options Options) (*Reader, error) {
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	d := &webpDecoder{
		decodeStill: func(r io.Reader) (*imagefile.Image, error) { return imagefile.Decode(ctx, r) },
		info:        Info{Format: yuv.Format{Sampling: yuv.Chroma444, Bits: 8}, Matrix: yuv.GBR, Range: yuv.Full, animation: &animation{}},
		times:       []time.Duration{0},
	}
	if err := d.parseChunks(file); err != nil {
		return nil, fmt.Errorf("%w (WebP: %w)", errDamaged, err)
	}
	if len(d.frames) == 0 {
		return nil, errNoFrames
	}
	if err := imagefile.CheckSize(d.info.Width, d.info.Height); err != nil {
		return nil, err
	}
	d.info.animation.readColorTags(file)
	if err := d.info.resolveColor(options); err != nil {
		return nil, err
	}
	d.canvas = make([][4]uint8, d.info.Width*d.info.Height)
	d.info.Rate = ApproximateRatio(float64(len(d.frames)) / d.times[len(d.frames)].Seconds())
	d.info.setBoundaries(d.times, Ratio{})
	return startReader(ctx, d.info, options, d), nil
}

func readUint24(data []byte) int { return int(data[0]) | int(data[1])<<8 | int(data[2])<<16 }

const webpAlphaFlag = 0x10

func (d *webpDecoder) parseChunks(file []byte) error {
	_, chunks, err := riff.NewReader(bytes.NewReader(file))
	for err == nil {
		var id riff.FourCC
		var body io.Reader
		if id, _, body, err = chunks.Next(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			break
		}
		var data []byte
		switch data, err = io.ReadAll(body); {
		case string(id[:]) == "VP8X" && len(data) >= 10 && d.info.Width == 0:
			d.info.Format.Alpha, d.info.Width, d.info.Height = data[0]&webpAlphaFlag != 0, readUint24(data[4:])+1, readUint24(data[7:])+1
		case string(id[:]) == "ANIM" && len(data) >= 6:
			d.info.animation.playCount = int(binary.LittleEndian.Uint16(data[4:]))
		case string(id[:]) == "ANMF" && err == nil:
			err = d.addFrame(data)
		case metadataChunkNames[string(id[:])] != "":
			d.info.animation.omitted = append(d.info.animation.omitted, metadataChunkNames[string(id[:])])
		}
	}
	return err
}

func (d *webpDecoder) addFrame(chunk []byte) error {
	const headerSize = 16
	if len(chunk) < headerSize {
		return errTruncatedFrame
	}
	origin, bitstream := image.Pt(2*readUint24(chunk), 2*readUint24(chunk[3:])), chunk[headerSize:]
	bounds := image.Rect(0, 0, readUint24(chunk[6:])+1, readUint24(chunk[9:])+1).Add(origin)
	if !bounds.In(image.Rect(0, 0, d.info.Width, d.info.Height)) {
		return fmt.Errorf("frame %d at %v is outside the %d×%d canvas", len(d.frames)+1, bounds, d.info.Width, d.info.Height)
	}
	if bytes.HasPrefix(bitstream, []byte("ALPH")) {
		bitstream = slices.Concat([]byte{'V', 'P', '8', 'X', 10, 0, 0, 0, webpAlphaFlag, 0, 0, 0}, chunk[6:12], bitstream)
	}
	still := slices.Concat(binary.LittleEndian.AppendUint32([]byte("RIFF"), uint32(4+len(bitstream))), []byte("WEBP"), bitstream)
	duration := time.Duration(readUint24(chunk[12:])) * time.Millisecond
	if duration <= 10*time.Millisecond { // as in browsers
		duration = 100 * time.Millisecond
	}
	d.times = append(d.times, d.times[len(d.frames)]+duration)
	d.frames = append(d.frames, webpFrame{bounds: bounds, blends: chunk[15]&2 == 0, disposes: chunk[15]&1 != 0, still: still})
	return nil
}

func (d *webpDecoder) decode(pixels []byte) (time.Duration, error) {
	if d.index == len(d.frames) {
		return 0, io.EOF
	}
	frame := d.frames[d.index]
	still, err := d.decodeStill(bytes.NewReader(frame.still))
	if err == nil && image.Pt(still.Width, still.Height) != frame.bounds.Size() {
		err = fmt.Errorf("the bitstream is %d×%d, expected %v", still.Width, still.Height, frame.bounds.Size())
	}
	if err != nil {
		return 0, fmt.Errorf("%w (frame %d: %v)", errDamaged, d.index+1, err) //nolint:errorlint // must not match io.EOF
	}
	canvasRow := func(y int) [][4]uint8 {
		return d.canvas[(frame.bounds.Min.Y+y)*d.info.Width+frame.bounds.Min.X:][:still.Width]
	}
	for y := range still.Height {
		row := canvasRow(y)
		for x, color := range imagefile.Texels[uint8](still)[(still.Height-1-y)*still.Width:][:still.Width] {
			if still.Alpha == pixel.Ignored {
				color[3] = 0xFF
			}
			if frame.blends {
				color = blendOver(color, row[x])
			}
			row[x] = color
		}
	}
	for plane, channel := range []int{1, 2, 0, 3}[:len(pixels)/len(d.canvas)] {
		for index, color := range d.canvas {
			pixels[plane*len(d.canvas)+index] = color[channel]
		}
	}
	for y := 0; frame.disposes && y < still.Height; y++ {
		clear(canvasRow(y))
	}
	d.index++
	return d.times[d.index-1], nil
}

// blendOver composites two straight-alpha colors.
func blendOver(source, destination [4]uint8) (result [4]uint8) {
	sourceWeight, destinationWeight := int(source[3])*0xFF, int(destination[3])*(0xFF-int(source[3]))
	total := sourceWeight + destinationWeight
	if total == 0 {
		return destination
	}
	for channel := range 3 {
		result[channel] = uint8((int(source[channel])*sourceWeight + int(destination[channel])*destinationWeight + total/2) / total)
	}
	result[3] = uint8((total + 0x7F) / 0xFF)
	return result
}

func (*webpDecoder) warning() string { return "" }

func (*webpDecoder) close() {}
