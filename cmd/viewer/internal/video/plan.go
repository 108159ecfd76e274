package video

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/glcuda/glcuda/cmd/viewer/internal/colorspace"
	"github.com/glcuda/glcuda/cmd/viewer/internal/ffmpeg"
	"github.com/glcuda/glcuda/cmd/viewer/internal/imagefile"
	"github.com/glcuda/glcuda/pipeline/yuv"
)

// Plan is the format in which a video will be written.
type Plan struct {
	Info   Info     // of the frames to write
	Losses []string // the parts of the source that the output cannot hold
	// Caveat describes a property that is written, but that other programs may ignore, or is "".
	Caveat string

	container      *Container
	encoder        *encoder
	streamArgs     []string
	pngColorChunks []byte
}

// Plan selects the working encoder that loses least of source, which has the output's size and pixel aspect.
func (c *Container) Plan(ctx context.Context, source Info) (*Plan, error) {
	if source.Height < minInterlacedHeight {
		source.Field = yuv.Progressive
	}
	if c == Y4M {
		return planY4M(source), nil
	}
	var plans []*Plan
	for _, e := range c.encoders {
		if info, ok := e.fitFormat(source); ok {
			plans = append(plans, c.newPlan(source, info, e))
			if plans[len(plans)-1].listHDROptions() != nil {
				info.HDR = HDRMetadata{}
				plans = append(plans, c.newPlan(source, info, e))
			}
		}
	}
	// Losing alpha outweighs every other loss.
	cost := func(p *Plan) int {
		if p.Info.Format.Alpha != source.Format.Alpha {
			return len(p.Losses) + 100
		}
		return len(p.Losses)
	}
	slices.SortStableFunc(plans, func(a, b *Plan) int { return cost(a) - cost(b) })
	var firstErr error
	for _, p := range plans {
		err := p.encoder.test(ctx, p.Info, p.listHDROptions())
		if err == nil || errors.Is(err, ffmpeg.ErrMissing) {
			return p, err
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return nil, fmt.Errorf("ffmpeg has no working video encoder for %s (%w)", c.Name, firstErr)
}

// SetPNGColor sets the color space of an animated PNG.
func (p *Plan) SetPNGColor(tags imagefile.ColorTags) {
	p.Info.Space, p.pngColorChunks = tags.Space, tags.EncodePNGChunks()
}

// EncoderName returns ffmpeg's name for the selected encoder, or "" for Y4M.
func (p *Plan) EncoderName() string {
	if p.encoder == nil {
		return ""
	}
	return p.encoder.name
}

func planY4M(source Info) *Plan {
	info := source
	assumed := guessMatrix(info.Width, info.Height)
	if info.Matrix == yuv.GBR {
		info.Matrix, info.Range = info.assumeMatrix(), yuv.Limited
	}
	// Few programs read Y4M with alpha, so only a Y4M source keeps it.
	info.Format.Alpha = info.Format.Alpha && source.Matrix != yuv.GBR && source.file == nil
	p := Y4M.newPlan(source, info, nil)
	if source.timing.boundaries != nil {
		p.Losses = append(p.Losses, "variable frame rate")
	}
	var tags []string
	if info.Matrix != assumed && info.Format.Sampling != yuv.Gray {
		tags = append(tags, "matrix is "+matrixNames[info.Matrix])
	}
	if info.Space != (colorspace.Space{}) {
		tags = append(tags, "primaries are "+cmp.Or(primariesNames[info.Codes.Primaries], "bt709"), "transfer function is "+cmp.Or(transferNames[info.Codes.Transfer], "bt709"))
	}
	if tags != nil {
		p.Caveat = "Y4M has no standard color tags: other programs must be told that this stream's " + strings.Join(tags, ", ")
	}
	if flags := info.HDR.listOptions("--mastering-display", "--content-light"); flags != nil {
		p.Caveat += "; to restore its HDR metadata, give the viewer"
		for pair := range slices.Chunk(flags, 2) {
			p.Caveat += fmt.Sprintf(" %s '%s'", pair[0], pair[1])
		}
	}
	return p
}

func (c *Container) newPlan(source, info Info, e *encoder) *Plan {
	p := &Plan{Info: info, container: c, encoder: e}
	addLoss := func(lost bool, name string) {
		if lost {
			p.Losses = append(p.Losses, name)
		}
	}
	addLoss(source.Format.Alpha && !info.Format.Alpha, "alpha")
	addLoss(source.Codes.IsHDR() && !info.Codes.IsHDR(), "HDR")
	addLoss(source.HDR != info.HDR, "HDR mastering metadata")
	// ffmpeg decodes ProRes 4444 to 12 bits, but encodes it from 10. RGB has no YUV codes to preserve.
	isYUV := source.Matrix != yuv.GBR
	addLoss(info.Format.Bits < source.Format.Bits && (isYUV || info.Format.Bits == 8) && (e != proRes || source.file == nil || source.file.video.Codec != "prores"),
		fmt.Sprintf("%d-bit depth", source.Format.Bits))
	addLoss(isYUV && source.Format.Sampling != yuv.Gray && info.Format.Sampling < source.Format.Sampling,
		strings.Join(strings.Split(samplingNames[source.Format.Sampling], ""), ":")+" chroma")
	addLoss(source.Field != yuv.Progressive && (!c.hasFieldOrder || c.muxer == "mp4" && !p.codesFields()), "field order")
	if source.animation != nil {
		p.Losses = append(p.Losses, source.animation.omitted...)
	}
	if source.file != nil {
		args, losses := c.mapStreams(source.file, e)
		p.streamArgs, p.Losses = args, append(p.Losses, losses...)
	}
	return p
}

// codesFields reports whether the bitstream itself is interlaced.
func (p *Plan) codesFields() bool {
	return p.Info.Field != yuv.Progressive && p.encoder.fieldOptions != "" && p.Info.Height%2 == 0
}

// StillLosses names the metadata of an animation that is missing from still images of its frames.
func (i Info) StillLosses() []string { return i.animation.omitted }
