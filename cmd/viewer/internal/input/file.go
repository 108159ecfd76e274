// Package input opens the viewer's input, and converts it to frames for the pipeline.
package input

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/glcuda/glcuda/cmd/viewer/internal/colorspace"
	"github.com/glcuda/glcuda/cmd/viewer/internal/imagefile"
	"github.com/glcuda/glcuda/cmd/viewer/internal/video"
	"github.com/glcuda/glcuda/pipeline"
)

// File is an image, a video or, with neither, the built-in scene. It is not safe for concurrent use.
type File struct {
	Image *imagefile.Image
	Video *video.Reader

	Backend pipeline.Backend // of the conversions in Source

	path    string
	options video.Options
	stream  *os.File
	reopen  func() (*File, error) // nil for a pipe
}

var imageExtensions = []string{".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff", ".hdr", ".exr"}

// Open decodes an image or starts a video, which it identifies by content. The path "" is the scene, and "-" the standard input.
func Open(ctx context.Context, path string, options video.Options) (*File, error) {
	f := &File{path: path, options: options, stream: os.Stdin}
	if path == "" {
		return &File{}, nil
	}
	// Reading a pipe or decoding a large image cannot be canceled, so the goroutine is abandoned instead.
	opened := make(chan error, 1)
	go func() { opened <- f.open(ctx) }()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case err := <-opened:
		if err != nil {
			f.Close()
			return nil, f.wrapError(err)
		}
		return f, nil
	}
}

func (f *File) open(ctx context.Context) (err error) {
	if f.path != "-" {
		if f.stream, err = os.Open(f.path); err != nil {
			return err
		}
	}
	info, err := f.stream.Stat()
	if err != nil {
		return err
	}
	if f.path != "-" && info.Mode().IsRegular() {
		f.reopen = func() (*File, error) { return Open(ctx, f.path, f.options) }
	}
	r := bufio.NewReader(f.stream)
	head, err := r.Peek(imagefile.SniffLength)
	switch {
	case len(head) == 0 && errors.Is(err, io.EOF):
		return errors.New("the file is empty")
	case len(head) == 0:
		return err
	case video.IsY4M(head):
		f.Video, err = video.ReadY4M(ctx, r, info.Size(), f.options)
	case imagefile.Recognize(head) || slices.Contains(imageExtensions, strings.ToLower(filepath.Ext(f.path))):
		f.Image, err = imagefile.Decode(ctx, r)
		if errors.Is(err, imagefile.ErrAnimated) {
			if f.reopen == nil {
				return errors.New("an animated image cannot be read from a pipe: pass the file's path")
			}
			f.Video, err = video.Open(ctx, f.path, f.options)
		} else if err == nil && f.options.Codes != (colorspace.CICP{}) {
			return video.ErrNotVideo
		}
	case f.reopen == nil:
		return errors.New("a pipe must carry Y4M video or a still image")
	default:
		f.Video, err = video.Open(ctx, f.path, f.options)
	}
	return err
}

// wrapError adds the file's name to a read error. It returns nil and io.EOF unchanged.
func (f *File) wrapError(err error) error {
	if err == nil || errors.Is(err, io.EOF) {
		return err
	}
	if cause, ok := err.(*fs.PathError); ok { //nolint:errorlint // a wrapped one has context to keep
		err = cause.Err
	}
	if f.path == "-" {
		return fmt.Errorf("standard input: %w", err)
	}
	return fmt.Errorf("%s: %w", f.path, err)
}

// Close stops a video's decoding.
func (f *File) Close() {
	if f.Video != nil {
		f.Video.Close()
	}
	if f.stream != nil {
		_ = f.stream.Close() // it was only read
	}
}

// IsScene reports whether this is the built-in scene.
func (f *File) IsScene() bool { return f.path == "" }

// Name returns a short title.
func (f *File) Name() string {
	switch f.path {
	case "":
		return "scene"
	case "-":
		return "standard input"
	}
	return filepath.Base(f.path)
}

// Size returns the size of the image or video, or the scene's default, which is small on the software device.
func (f *File) Size(software bool) image.Point {
	switch {
	case f.Image != nil:
		return image.Pt(f.Image.Width, f.Image.Height)
	case f.Video != nil:
		return image.Pt(f.Video.Info.Width, f.Video.Info.Height)
	case software:
		return image.Pt(640, 360)
	}
	return image.Pt(1920, 1080)
}

// PixelAspect returns a pixel's width divided by its height.
func (f *File) PixelAspect() float64 {
	switch {
	case f.Image != nil:
		return f.Image.Resolution.PixelAspect()
	case f.Video != nil:
		return cmp.Or(f.Video.Info.PixelAspect.Float(), 1)
	}
	return 1
}

// rewind restarts a video. It fails if the file no longer holds one.
func (f *File) rewind() error {
	reopened, err := f.reopen()
	if err != nil {
		return err
	}
	if reopened.Video == nil {
		reopened.Close()
		return f.wrapError(errors.New("the file is no longer a video"))
	}
	f.Close()
	f.Video, f.stream = reopened.Video, reopened.stream
	return nil
}
