package imagefile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/glcuda/glcuda/cmd/viewer/internal/ffmpeg"
)

// Errors that [Decode] wraps.
var (
	ErrTruncated   = errors.New("truncated")
	ErrUnsupported = errors.New("not supported")
	ErrAnimated    = errors.New("the file is animated") // and must be opened as a video
)

// unsupportedf returns an error that wraps [ErrUnsupported] and names a feature.
func unsupportedf(format string, args ...any) error {
	return fmt.Errorf("%s is %w", fmt.Sprintf(format, args...), ErrUnsupported)
}

// SniffLength is the number of bytes that [Recognize] needs.
const SniffLength = 12

type decoder struct {
	name   string
	magic  *regexp.Regexp // over the file's first bytes, in hexadecimal
	decode func(ctx context.Context, r io.Reader) (*Image, error)
}

// decoders has a nil decode for the formats that are recognized only to be named in an error.
var decoders = []decoder{
	{"PNG", regexp.MustCompile(`^89504e47`), decodePNG},
	{"JPEG", regexp.MustCompile(`^ffd8ff`), decodeJPEG},
	{"GIF", regexp.MustCompile(`^474946383[79]61`), decodeGIF},
	{"WebP", regexp.MustCompile(`^52494646.{8}57454250`), decodeWebP},
	{"TIFF", regexp.MustCompile(`^(49492a00|4d4d002a)`), decodeTIFF},
	{"Radiance", regexp.MustCompile(`^233f`), decodeRadiance},
	{"OpenEXR", regexp.MustCompile(`^762f3101`), decodeEXR},
	{"AVIF", regexp.MustCompile(fmt.Sprintf(`^.{8}%x`, "ftypavif")), decodeAVIF},
	{"BigTIFF", regexp.MustCompile(`^(49492b00|4d4d002b)`), nil},
	{"HEIC/HEIF", regexp.MustCompile(fmt.Sprintf(`^.{8}%x(%x|%x|%x|%x|%x)`, "ftyp", "heic", "heix", "heim", "heis", "mif1")), nil},
}

func findDecoder(head []byte) *decoder {
	hex := fmt.Sprintf("%x", head[:min(len(head), SniffLength)])
	for i := range decoders {
		if decoders[i].magic.MatchString(hex) {
			return &decoders[i]
		}
	}
	return nil
}

// Recognize reports whether a file that starts with head is in an image format that [Decode] reads or names.
func Recognize(head []byte) bool { return findDecoder(head) != nil }

// Decode reads a PNG, JPEG, GIF, WebP, AVIF, TIFF, Radiance or OpenEXR file, which it identifies by content.
func Decode(ctx context.Context, r io.Reader) (*Image, error) {
	head, err := io.ReadAll(io.LimitReader(r, SniffLength))
	if err != nil {
		return nil, err
	}
	format := findDecoder(head)
	if format == nil {
		return nil, errors.New("not a PNG, JPEG, GIF, WebP, AVIF, TIFF, Radiance or OpenEXR image")
	}
	if format.decode == nil {
		return nil, fmt.Errorf("%w: convert the file to PNG or JPEG", unsupportedf("the %s format", format.name))
	}
	m, err := format.decode(ctx, io.MultiReader(bytes.NewReader(head), r))
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("the %s file is %w", format.name, ErrTruncated)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot decode the %s file: %w", format.name, err)
	}
	return m, nil
}

// readWithinLimits reads all of r, unless the size that decodeConfig finds in the header fails [CheckSize].
func readWithinLimits(r io.Reader, decodeConfig func(io.Reader) (image.Config, error)) ([]byte, error) {
	var file bytes.Buffer
	config, err := decodeConfig(io.TeeReader(r, &file))
	if err != nil {
		return nil, err
	}
	if err := CheckSize(config.Width, config.Height); err != nil {
		return nil, err
	}
	_, err = file.ReadFrom(r)
	return file.Bytes(), err
}

// decodePixels runs a Go image decoder. These report most truncated files as malformed.
func decodePixels(file []byte, decode func(io.Reader) (image.Image, error)) (image.Image, error) {
	r := bytes.NewReader(file)
	stored, err := decode(r)
	if err != nil && r.Len() == 0 {
		return nil, fmt.Errorf("the data is %w or corrupt (%w)", ErrTruncated, err)
	}
	return stored, err
}

// decodeWithFFmpeg returns the raw samples of the image in file. Any logged error is a failure,
// because ffmpeg fills a corrupt block with black and exits with status 0.
func decodeWithFFmpeg(ctx context.Context, file []byte, demuxer string, outputOptions ...string) ([]byte, error) {
	args := []string{"-noautorotate", "-f", demuxer}
	if strings.HasSuffix(demuxer, "_pipe") { // one packet, without a parser
		args = append(args, "-frame_size", fmt.Sprint(len(file)))
	}
	process, err := ffmpeg.Command(ctx, "ffmpeg", slices.Concat(args, []string{"-i", "pipe:0", "-f", "rawvideo"}, outputOptions, []string{"pipe:1"})...)
	if err != nil {
		return nil, err
	}
	var samples, log bytes.Buffer
	process.Stdin, process.Stdout, process.Stderr = bytes.NewReader(file), &samples, io.MultiWriter(process.Stderr, &log)
	if err := process.Start(); err != nil {
		return nil, err
	}
	if err := process.Wait(); err != nil {
		return nil, err
	}
	if log.Len() > 0 {
		return nil, errors.New("the compressed data is corrupt, or this version of ffmpeg cannot decompress it")
	}
	return samples.Bytes(), nil
}
