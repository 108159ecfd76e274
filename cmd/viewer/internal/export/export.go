// Package export runs a chain without a window, and writes the result to a file.
package export

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"os"
	"strings"
	"time"

	"github.com/glcuda/glcuda/cmd/viewer/internal/colorspace"
	"github.com/glcuda/glcuda/cmd/viewer/internal/device"
	"github.com/glcuda/glcuda/cmd/viewer/internal/imagefile"
	"github.com/glcuda/glcuda/cmd/viewer/internal/input"
	"github.com/glcuda/glcuda/cmd/viewer/internal/video"
	"github.com/glcuda/glcuda/gltex"
)

// Formats lists the supported outputs, for help and errors.
const Formats = "a .png, .jpg, .tif, .exr or .hdr image (frame%04d.png for a sequence), an .mp4, .mov, .mkv, .webm or .y4m video, or - for Y4M on standard output"

// Job is one conversion. [Runner.Run] takes ownership of it.
type Job struct {
	Input  *input.File
	Chain  *input.Chain // nil for the input's default
	Device device.Choice
	Path   string
	Size   image.Point // of the scene; zero for its default
	Frames int         // of the scene or an image; 0 for the default

	OutputColor colorspace.CICP // SDRVideo, PQ or HLG; zero to keep the input's where the format can hold it

	Started func() // called before the first frame runs
}

// The frame rate of the scene and of images, and the default length of their videos and sequences.
const (
	framesPerSecond   = 60
	defaultFrameCount = 5 * framesPerSecond
)

func findContainer(path string) (*video.Container, bool) {
	if path == "-" {
		return video.Y4M, true
	}
	return video.ContainerOf(path)
}

// CheckPath rejects a path whose format is not among [Formats], or cannot hold color, which is as in [Job].
func CheckPath(path string, color colorspace.CICP) error {
	format, isImage := imagefile.FormatOf(path)
	if _, isVideo := findContainer(path); !isImage && !isVideo {
		return fmt.Errorf("cannot write %s: the output must be %s", path, Formats)
	}
	if color.IsHDR() && isImage && format != imagefile.PNG {
		return fmt.Errorf("cannot write %s: --out-color pq and hlg need a video or a PNG file", path)
	}
	return nil
}

// Runner performs one Job. It opens its GL and CUDA contexts in advance, which takes about as long as decoding a photograph.
type Runner struct {
	work chan func(*gltex.Bridge) error
	done chan error
}

// Start opens the contexts on the chosen device in the background.
func Start(chooseDevice func() (device.Choice, error)) *Runner {
	r := &Runner{work: make(chan func(*gltex.Bridge) error, 1), done: make(chan error, 1)}
	go func() {
		choice, err := chooseDevice()
		if err == nil {
			err = choice.Headless(func(bridge *gltex.Bridge) error { return (<-r.work)(bridge) })
		}
		r.done <- err
	}()
	return r
}

// Run performs the job, whose Device is the one chosen. If it fails or ctx ends, the file that it was writing keeps its previous contents.
func (r *Runner) Run(ctx context.Context, job Job) (err error) {
	c := &conversion{Job: job}
	defer c.output.close()
	r.work <- func(bridge *gltex.Bridge) error {
		c.bridge = bridge
		return c.write(ctx)
	}
	err = waitCancelable(ctx, r.done)
	if err != nil {
		return err
	}
	for _, notice := range c.notices {
		fmt.Fprintln(os.Stderr, "viewer:", notice)
	}
	return nil
}

// conversion is a running Job.
type conversion struct {
	Job
	bridge  *gltex.Bridge
	output  outputFile
	notices []string // printed on success
}

// write applies the job's defaults, and writes the output.
func (c *conversion) write(ctx context.Context) (err error) {
	format, _ := imagefile.FormatOf(c.Path)
	runsOnCPU := c.Device.RunsOnCPU(c.bridge)
	if c.Chain == nil {
		chainFormat := format
		if c.OutputColor.IsHDR() {
			chainFormat = imagefile.EXR // likewise needs no tone mapping
		}
		if c.Chain, err = c.Input.DefaultChain(runsOnCPU, chainFormat); err != nil {
			return err
		}
	}
	c.Size = cmp.Or(c.Size, c.Input.Size(runsOnCPU))
	if container, ok := findContainer(c.Path); ok {
		return c.writeVideo(ctx, container)
	}
	if c.keepsAnimation(format) {
		return c.writeVideo(ctx, video.APNG)
	}
	return c.writeImages(ctx, format)
}

// keepsAnimation reports whether the output is an animated PNG.
func (c *conversion) keepsAnimation(format imagefile.Format) bool {
	return format == imagefile.PNG && c.Input.Video != nil && c.Input.Video.Info.IsAnimation() && c.Frames == 0 && !isSequence(c.Path)
}

// checkOverwrite rejects writing to path if that is the input, and would lose the named parts of it.
func (c *conversion) checkOverwrite(path string, losses []string) error {
	if len(losses) == 0 || !c.Input.IsStoredAt(path) {
		return nil
	}
	return fmt.Errorf("cannot overwrite %s: the result would lose its %s; write to another file", path, strings.Join(losses, ", "))
}

func (c *conversion) reportLosses(losses []string) {
	if len(losses) > 0 {
		name := c.Path
		if name == "-" {
			name = "standard output"
		}
		c.notices = append(c.notices, fmt.Sprintf("%s omits what its format cannot hold: %s", name, strings.Join(losses, ", ")))
	}
}

// waitCancelable returns the result of a job, but soon after ctx ends even if the job does not: a kernel or an encoder cannot be interrupted.
func waitCancelable(ctx context.Context, done <-chan error) error {
	const exitTimeout = 300 * time.Millisecond // for ffmpeg to exit, so that it writes nothing more
	select {
	case err := <-done:
		if err == nil {
			return nil // the output is committed
		}
		return cmp.Or(ctx.Err(), err)
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		if err == nil {
			return nil
		}
	case <-time.After(exitTimeout):
	}
	return ctx.Err()
}
