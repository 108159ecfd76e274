package main

import (
	"errors"
	"fmt"
	"image"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"golang.org/x/term"

	"github.com/glcuda/glcuda/cmd/viewer/internal/device"
	"github.com/glcuda/glcuda/cmd/viewer/internal/export"
	"github.com/glcuda/glcuda/cmd/viewer/internal/imagefile"
	"github.com/glcuda/glcuda/cmd/viewer/internal/input"
	"github.com/glcuda/glcuda/cmd/viewer/internal/video"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/stage/chain"
)

const description = `Runs CUDA effects on a 3D scene, an image or a video.

    viewer [flags] [INPUT]   show the result in a window, or write it with -o
    viewer effects           list the effects, with their parameters, defaults and ranges
    viewer doctor            check the driver, the GPUs and OpenGL, and list remedies`

type commandLine struct {
	Input      string            `arg:"" optional:"" help:"An image, a video, or - for Y4M or an image on standard input. Without it, the built-in scene."`
	Fx         []string          `sep:"none" placeholder:"CHAIN" help:"Effects, such as 'exposure(stops=1) blur(sigma=2)'. An empty chain is none; @FILE reads a preset."`
	Out        string            `short:"o" placeholder:"FILE" help:"Open no window, and write ${outputs}."`
	Size       size              `placeholder:"WxH" help:"The size of the window, or of the scene with -o."`
	Frames     int               `placeholder:"N" help:"Stop after N frames. An image as --out gets the last."`
	Device     device.Request    `placeholder:"auto|soft|N" help:"The GPU with this index, or the software device. auto takes a GPU if there is one."`
	Backend    *pipeline.Backend `placeholder:"cuda|gl|auto" help:"The API that runs the kernels. The default is cuda, or gl without an NVIDIA GPU. auto takes the faster one."`
	Split      bool              `help:"Start the window with the before/after split."`
	Screenshot string            `placeholder:"FILE" help:"Save the window as a PNG file when it closes."`
	Color      colorFlags        `embed:""`
}

func parseCommandLine(args []string) (*commandLine, error) {
	var cli commandLine
	parser, err := kong.New(&cli, kong.Name("viewer"), kong.Description(description), kong.Vars{"outputs": export.Formats},
		kong.KindMapper(reflect.String, kong.MapperFunc(decodeRawString)))
	if err != nil {
		return nil, err
	}
	parsed, err := parser.Parse(args)
	if err != nil {
		return nil, err
	}
	for _, flag := range parsed.Flags() {
		if flag.Set && flag.Target.IsZero() && (flag.Name == "out" || flag.Name == "frames") {
			return nil, fmt.Errorf("--%s must not be empty or 0", flag.Name)
		}
	}
	if cli.Input == "" && slices.ContainsFunc(parsed.Path, func(p *kong.Path) bool { return p.Positional != nil }) {
		return nil, errors.New("INPUT is empty: omit it to render the scene")
	}
	return &cli, cli.validate()
}

// decodeRawString preserves a string's bytes. Kong's default mapper replaces invalid UTF-8, which file names may contain.
func decodeRawString(ctx *kong.DecodeContext, target reflect.Value) error {
	token, err := ctx.Scan.PopValue("string")
	target.SetString(token.String())
	return err
}

func (c *commandLine) validate() error {
	screenshot, _ := imagefile.FormatOf(c.Screenshot)
	switch {
	case len(c.Fx) > 1:
		return fmt.Errorf("--fx is set %d times: set it once with every effect, as in --fx 'blur sharpen'", len(c.Fx))
	case c.Frames < 0:
		return fmt.Errorf("--frames (%d) must be at least 1", c.Frames)
	case c.Screenshot != "" && screenshot != imagefile.PNG:
		return fmt.Errorf("--screenshot (%q) must end in .png", c.Screenshot)
	case c.Out == "" && c.Color.OutColor != nil:
		return errors.New("--out-color requires -o")
	case c.Out == "":
		return nil
	case c.Input != "" && c.Size != size{}:
		return errors.New("--size sets the scene's size: for a file, use --fx 'resize(width=W, height=H)'")
	case c.Out == "-" && term.IsTerminal(int(os.Stdout.Fd())):
		return errors.New("-o - writes video to standard output, which is a terminal: pipe it or redirect it")
	case c.Split || c.Screenshot != "":
		return errors.New("--split and --screenshot require a window, so they cannot be combined with -o")
	}
	return export.CheckPath(c.Out, c.Color.getOutputColor())
}

// loadChain returns nil without --fx.
func (c *commandLine) loadChain() (*input.Chain, error) {
	if len(c.Fx) == 0 {
		return nil, nil
	}
	if preset, ok := strings.CutPrefix(c.Fx[0], "@"); ok {
		return input.LoadChain(preset)
	}
	stages, err := chain.Parse(c.Fx[0])
	if _, isSyntaxError := errors.AsType[*chain.Error](err); isSyntaxError {
		if file, statErr := os.Stat(c.Fx[0]); statErr == nil && !file.IsDir() {
			err = fmt.Errorf(`%q is a file: write @FILE for a preset, or lut(file="FILE") for a LUT`, c.Fx[0])
		}
		err = usageError{fmt.Errorf("--fx: %w", err)}
	}
	return &input.Chain{Stages: stages}, err
}

func (c *commandLine) videoOptions() video.Options {
	options := c.Color.newVideoOptions()
	if c.Out != "" {
		options.Frames, options.Timed = c.Frames, true
	}
	return options
}

type size struct{ image.Point }

func (s *size) UnmarshalText(text []byte) error {
	if _, err := fmt.Sscanf(strings.ToLower(string(text))+"\n", "%dx%d\n", &s.X, &s.Y); err != nil {
		return fmt.Errorf("%q is not a size such as 1280x720", text)
	}
	return imagefile.CheckSize(s.X, s.Y)
}
