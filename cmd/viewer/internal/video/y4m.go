package video

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/glcuda/glcuda/cmd/viewer/internal/colorspace"
	"github.com/glcuda/glcuda/cmd/viewer/internal/imagefile"
	"github.com/glcuda/glcuda/pipeline/yuv"
)

const y4mMagic = "YUV4MPEG2"

var y4mFrameHeader = []byte("FRAME\n")

// IsY4M reports whether a file that starts with head is Y4M.
func IsY4M(head []byte) bool { return bytes.HasPrefix(head, []byte(y4mMagic)) }

var (
	y4mColorSpace  = regexp.MustCompile(`^(?:(420)(?:jpeg|mpeg2|paldv)|(420|422|444|mono)(?:p?(9|1[0-6]))?|(444)alpha)$`)
	y4mSitings     = map[string]yuv.Siting{"420": yuv.Center, "420jpeg": yuv.Center, "420paldv": yuv.TopLeft}
	y4m420Names    = map[yuv.Siting]string{yuv.Center: "420jpeg", yuv.Left: "420mpeg2", yuv.TopLeft: "420paldv"}
	y4mFieldOrders = map[yuv.Field]string{yuv.Progressive: "p", yuv.TopField: "t", yuv.BottomField: "b"}
)

// findKey returns the key of value in names, or the zero key.
func findKey[K comparable](names map[K]string, value string) (zero K) {
	for key, name := range names {
		if name == value {
			return key
		}
	}
	return zero
}

// ReadY4M starts reading Y4M. size is the stream's length in bytes, or 0 if that is unknown.
func ReadY4M(ctx context.Context, source io.Reader, size int64, options Options) (*Reader, error) {
	stream := bufio.NewReader(source)
	line, err := stream.ReadSlice('\n')
	switch {
	case len(line) == 0 && errors.Is(err, io.EOF):
		return nil, errNoVideo
	case len(line) > 0 && !IsY4M(line), errors.Is(err, bufio.ErrBufferFull):
		return nil, errors.New("the stream is not Y4M")
	case errors.Is(err, io.EOF):
		return nil, errors.New("the Y4M header is truncated")
	case err != nil:
		return nil, err
	}
	info, err := parseY4MHeader(string(line[len(y4mMagic):]))
	if err != nil {
		return nil, err
	}
	if err := info.resolveColor(options); err != nil {
		return nil, err
	}
	info.FrameCount = max(int(size)-len(line), 0) / (info.Bytes() + len(y4mFrameHeader))
	return startReader(ctx, info, options, &y4mDecoder{stream: stream, info: info}), nil
}

func parseY4MHeader(header string) (info Info, err error) {
	colorSpace, extensions := "420jpeg", map[string]string{}
	for field := range strings.FieldsSeq(header) {
		value, ok := field[1:], true
		switch field[0] {
		case 'W':
			info.Width, err = strconv.Atoi(value)
		case 'H':
			info.Height, err = strconv.Atoi(value)
		case 'F':
			info.Rate, ok = parseRatio(value, ":")
		case 'A':
			info.PixelAspect, ok = parseRatio(value, ":")
		case 'I':
			info.Field = findKey(y4mFieldOrders, value)
		case 'C':
			colorSpace = value
		case 'X':
			name, setting, _ := strings.Cut(value, "=")
			extensions[name] = strings.ToLower(setting)
		}
		if err != nil || !ok {
			return Info{}, fmt.Errorf("the Y4M header has an invalid field %.40q", field)
		}
	}
	parts := y4mColorSpace.FindStringSubmatch(colorSpace)
	if parts == nil {
		return Info{}, fmt.Errorf("the Y4M color space %.40q is not supported: use 420, 422, 444 or mono", colorSpace)
	}
	info.Format = yuv.Format{Sampling: findKey(samplingNames, parts[1]+parts[2]+parts[4]), Alpha: parts[4] != ""}
	info.Format.Bits, _ = strconv.Atoi(cmp.Or(parts[3], "8"))
	info.Siting = cmp.Or(sitingsByName[extensions["CHROMALOC"]], y4mSitings[colorSpace])
	info.Matrix = matricesByName[extensions["COLORMATRIX"]]
	if codes, ok := extensions["CICP"]; ok {
		if _, err := fmt.Sscanf(codes+"\n", "%d,%d\n", &info.Codes.Primaries, &info.Codes.Transfer); err != nil {
			return Info{}, fmt.Errorf("the Y4M header has an invalid field XCICP=%.40q", codes)
		}
	}
	if info.Range = yuv.Limited; extensions["COLORRANGE"] == "full" || extensions["COLORRANGE"] == "" && info.Format.Sampling == yuv.Gray {
		info.Range = yuv.Full
	}
	if !info.Rate.isKnown() {
		info.Rate = defaultRate
	}
	return info, imagefile.CheckSize(info.Width, info.Height)
}

// y4mDecoder implements decoder.
type y4mDecoder struct {
	stream     *bufio.Reader
	info       Info
	frameCount int
}

func (d *y4mDecoder) decode(pixels []byte) (time.Duration, error) {
	line, err := d.stream.ReadSlice('\n')
	switch d.frameCount++; {
	case len(line) == 0:
		return 0, err
	case !errors.Is(err, io.EOF) && (err != nil || !bytes.HasPrefix(line, []byte("FRAME"))):
		return 0, fmt.Errorf("frame %d does not start with FRAME, so the header's size or color space is wrong", d.frameCount)
	}
	if _, err = io.ReadFull(d.stream, pixels); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("frame %d: %w", d.frameCount, errTruncatedFrame)
	}
	return d.info.Interval(d.frameCount - 1), err
}

func (*y4mDecoder) warning() string { return "" }

func (*y4mDecoder) close() {}

// WriteY4M starts writing Y4M.
func WriteY4M(stream io.Writer, info Info) *Writer {
	write := func(w io.Writer, frame Frame) error { return writeAll(w, y4mFrameHeader, frame.Pixels) }
	return startWriter(stream, info, formatY4MHeader(info), write, func(int) error { return nil }, func() {})
}

// formatY4MHeader adds an extension field for a color space, a matrix or a siting only if a reader would otherwise assume another.
func formatY4MHeader(info Info) []byte {
	const maxHeaderBytes = 95 // that ffmpeg 5.1 reads
	colorSpace := samplingNames[info.Format.Sampling]
	switch {
	case info.Format.Alpha:
		colorSpace += "alpha"
	case info.Format.Bits > 8 && info.Format.Sampling == yuv.Gray:
		colorSpace += strconv.Itoa(info.Format.Bits)
	case info.Format.Bits > 8:
		colorSpace += "p" + strconv.Itoa(info.Format.Bits)
	case info.Format.Sampling == yuv.Chroma420:
		colorSpace = y4m420Names[info.Siting]
	}
	header := fmt.Sprintf("%s W%d H%d F%d:%d I%s A%d:%d C%s", y4mMagic, info.Width, info.Height,
		info.Rate.Num, info.Rate.Den, y4mFieldOrders[info.Field], info.PixelAspect.Num, info.PixelAspect.Den, colorSpace)
	const limitedRange = " XCOLORRANGE=LIMITED"
	header += map[yuv.Range]string{yuv.Limited: limitedRange, yuv.Full: " XCOLORRANGE=FULL"}[info.Range]
	if info.Space != (colorspace.Space{}) {
		header += fmt.Sprintf(" XCICP=%d,%d", info.Codes.Primaries, info.Codes.Transfer)
	}
	if info.Matrix != info.assumeMatrix() {
		header += " XCOLORMATRIX=" + strings.ToUpper(matrixNames[info.Matrix])
	}
	siting := ""
	if info.isSubsampled() && info.Siting != y4mSitings[colorSpace] {
		siting = " XCHROMALOC=" + strings.ToUpper(sitingNames[info.Siting])
	}
	if len(header+siting) > maxHeaderBytes && info.Format.Sampling != yuv.Gray {
		header = strings.Replace(header, limitedRange, "", 1) // the default
	}
	if len(header+siting) > maxHeaderBytes {
		siting = ""
	}
	return []byte(header + siting + "\n")
}
