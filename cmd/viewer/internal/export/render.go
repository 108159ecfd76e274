package export

import (
	"cmp"
	"context"
	"errors"
	"image"
	"io"
	"os"
	"slices"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/glcuda/glcuda/cmd/viewer/internal/colorspace"
	"github.com/glcuda/glcuda/cmd/viewer/internal/device"
	"github.com/glcuda/glcuda/cmd/viewer/internal/imagefile"
	"github.com/glcuda/glcuda/cmd/viewer/internal/input"
	"github.com/glcuda/glcuda/cmd/viewer/internal/video"
	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/pipeline/yuv"
)

// renderer runs a conversion's chain on each input frame.
type renderer struct {
	*conversion
	pipeline   *device.Pipeline
	inputColor pixel.Color // without alpha
	info       video.Info  // of the input

	source      input.Source // nil for a video
	videoSource yuv.Source

	// The current input frame.
	index   int
	frame   pipeline.Frame
	decoded video.Frame // has no pixels unless the input is a video
}

// render calls work with the first frame loaded.
func (c *conversion) render(work func(*renderer) error) (err error) {
	r := &renderer{conversion: c, info: c.describeInput()}
	if c.Input.Video == nil {
		if r.source, err = c.Input.Source(c.bridge, false); err != nil {
			return err
		}
		defer r.source.Close()
	}
	if r.pipeline, err = c.Device.NewPipeline(c.bridge); err != nil {
		return err
	}
	defer r.pipeline.Close()
	if err := r.setConversion(colorspace.Conversion{}); err != nil {
		return err
	}
	if err := r.loadFrame(); err != nil {
		return err
	}
	return work(r)
}

// describeInput describes any input as a video.
func (c *conversion) describeInput() video.Info {
	if c.Input.Video != nil {
		return c.Input.Video.Info
	}
	still := c.Input.Image
	hasAlpha := still != nil && slices.Contains(imagefile.JPEG.Losses(still), "alpha") // false if every pixel is opaque
	info := video.NewRGBInfo(video.Ratio{Num: framesPerSecond, Den: 1}, hasAlpha)
	if info.Width, info.Height = c.Size.X, c.Size.Y; still != nil {
		info.PixelAspect, info.Space = video.ApproximateRatio(still.Resolution.PixelAspect()), still.Space
	}
	return info
}

// loadFrame makes frame r.index current. It returns io.EOF after a video's last frame.
func (r *renderer) loadFrame() (err error) {
	if r.source != nil {
		r.decoded.Time = r.info.Interval(r.index)
		r.frame, err = r.source.Frame(input.FrameRequest{Index: r.index, Size: r.Size, Jitter: r.Chain.GetJitter(r.index, r.Size), Time: float64(r.index) / framesPerSecond})
		return err
	}
	decoded, err := r.Input.NextVideoFrame()
	if err == nil {
		r.decoded, r.videoSource.Image = decoded, r.info.Packed(cudart.Host(decoded.Pixels))
		r.frame = pipeline.Frame{Time: decoded.Time.Seconds()}
	}
	return err
}

// runField runs the chain on one of the current frame's r.info.Fields().
func (r *renderer) runField(fieldIndex int, output *gltex.Texture) error {
	frame, fields := r.frame, r.info.Fields()
	frame.Output, frame.Seed = output, uint32(r.index*len(fields)+fieldIndex)
	frame.Time += float64(fieldIndex) * r.info.Interval(1).Seconds() / 2
	r.videoSource.Image.Field, r.videoSource.Image.Color = fields[fieldIndex], r.inputColor
	if still := r.Input.Image; still != nil {
		color := r.inputColor
		color.Alpha = still.Alpha
		frame.Color.SetColor(color)
	}
	_, err := r.pipeline.Run(frame)
	return err
}

// forEachFrame calls process for every frame of a video. Other inputs have Job.Frames frames, or else defaultCount.
// A terminal gets a progress bar.
func (r *renderer) forEachFrame(ctx context.Context, defaultCount int, process func() error) error {
	total := cmp.Or(r.Frames, defaultCount)
	if r.source == nil {
		total = cmp.Or(r.info.FrameCount, -1) // an estimate
	}
	r.Started()
	bar := progressbar.NewOptions(total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionSetVisibility(total != 1 && term.IsTerminal(int(os.Stderr.Fd()))),
		progressbar.OptionShowCount(), progressbar.OptionShowIts(), progressbar.OptionSetItsString("frames"), progressbar.OptionClearOnFinish())
	defer func() { _ = bar.Finish() }()
	for ctx.Err() == nil {
		if err := process(); err != nil {
			return err
		}
		_ = bar.Add(1) // fails only past an estimated total
		if r.index++; r.source != nil && r.index == total {
			return nil
		}
		if err := r.loadFrame(); errors.Is(err, io.EOF) {
			if warning := r.Input.Video.Warning(); warning != "" {
				r.notices = append(r.notices, warning)
			}
			return nil
		} else if err != nil {
			return err
		}
	}
	return ctx.Err()
}

// describeResult returns r.info with the size and pixel aspect of the chain's result.
func (r *renderer) describeResult() (info video.Info, err error) {
	width, height, err := r.pipeline.OutputSize(r.frame)
	if err != nil {
		return info, err
	}
	info = r.info
	inputAspect := info.PixelAspect.Float()
	if aspect := r.Chain.ResultPixelAspect(inputAspect, image.Pt(info.Width, info.Height), image.Pt(width, height)); aspect != inputAspect {
		info.PixelAspect = video.ApproximateRatio(aspect)
	}
	info.Width, info.Height = width, height
	return info, imagefile.CheckSize(width, height)
}
