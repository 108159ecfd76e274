package export

import (
	"context"
	"fmt"
	"os"

	"github.com/glcuda/glcuda/cmd/viewer/internal/atomicfile"
	"github.com/glcuda/glcuda/cmd/viewer/internal/colorspace"
	"github.com/glcuda/glcuda/cmd/viewer/internal/imagefile"
	"github.com/glcuda/glcuda/cmd/viewer/internal/video"
	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/pipeline/yuv"
)

func (c *conversion) writeVideo(ctx context.Context, container *video.Container) error {
	if c.Path == "-" {
		return c.encodeVideo(ctx, container, func(plan *video.Plan) (*video.Writer, error) { return video.WriteY4M(os.Stdout, plan.Info), nil })
	}
	return c.output.replace(ctx, c.Path, func(file *atomicfile.File) error {
		return c.encodeVideo(ctx, container, func(plan *video.Plan) (*video.Writer, error) {
			if container == video.Y4M {
				return video.WriteY4M(file, plan.Info), nil
			}
			return plan.Encode(ctx, file.TemporaryPath(), c.Path)
		})
	})
}

func (c *conversion) encodeVideo(ctx context.Context, container *video.Container, startWriter func(*video.Plan) (*video.Writer, error)) error {
	return c.render(func(r *renderer) error {
		plan, err := r.planVideo(ctx, container)
		if err != nil {
			return err
		}
		fill, err := r.newFrameFiller(plan.Info)
		if err != nil {
			return err
		}
		writer, err := startWriter(plan)
		if err != nil {
			return err
		}
		defer writer.Close()
		if err := r.forEachFrame(ctx, defaultFrameCount, func() error { return writer.Write(r.decoded.Time, fill) }); err != nil {
			return err
		}
		return writer.Finish()
	})
}

// planVideo selects the output's format, and rejects or reports what that loses.
func (r *renderer) planVideo(ctx context.Context, container *video.Container) (*video.Plan, error) {
	result, err := r.describeResult()
	if err != nil {
		return nil, err
	}
	if container != video.APNG {
		result = result.ConvertColor(r.OutputColor)
	} else if r.OutputColor.IsHDR() {
		result.Format.Bits = 16
	}
	plan, err := container.Plan(ctx, result)
	if err != nil {
		return nil, err
	}
	losses := plan.Losses
	if container == video.APNG {
		// An animated PNG is always RGB, so it cannot keep the profiles that only an unchanged still image keeps.
		source := r.newSourceTemplate()
		tags, _ := imagefile.PNG.SelectColorTags(source, true)
		if r.OutputColor != (colorspace.CICP{}) {
			tags, _ = r.selectColorTags(imagefile.PNG, source)
		} else if source.Profile != nil && tags.Profile == nil {
			losses = append(losses, "ICC profile")
		}
		plan.SetPNGColor(tags)
	}
	if r.Input.Image != nil {
		losses = append(losses, imagefile.Format(0).Losses(r.Input.Image)...)
	}
	if r.reportLosses(losses); plan.Caveat != "" {
		r.notices = append(r.notices, plan.Caveat)
	}
	if r.info.StopsEarly {
		losses = append(losses, fmt.Sprintf("frames after frame %d", r.info.FrameCount))
	}
	return plan, r.checkOverwrite(r.Path, losses)
}

// newFrameFiller returns a function that fills pixels, in the format of output, with the result for the current frame.
func (r *renderer) newFrameFiller(output video.Info) (func(pixels []byte) error, error) {
	isSameColor := output.Codes == r.info.Codes && (output.Space == r.info.Space || output.Codes.IsHDR())
	if r.source == nil && !r.hasEffects() && isSameColor && output.Format == r.info.Format && output.Matrix == r.info.Matrix && output.Range == r.info.Range {
		return func(pixels []byte) error { // a round trip through RGB would filter subsampled chroma
			copy(pixels, r.decoded.Pixels)
			return nil
		}, nil
	}
	sink, conversion := new(yuv.Sink), r.info.NewConversion(output)
	output.Color = conversion.Output
	return func(pixels []byte) error {
		sink.Image = output.Packed(cudart.Host(pixels))
		for index, field := range output.Fields() {
			sink.Image.Field = field
			if err := r.runField(index, nil); err != nil {
				return err
			}
		}
		return nil
	}, r.setConversion(conversion, sink)
}
