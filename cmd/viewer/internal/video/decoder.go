package video

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/glcuda/glcuda/cmd/viewer/internal/ffmpeg"
	"github.com/glcuda/glcuda/cmd/viewer/internal/imagefile"
	"github.com/glcuda/glcuda/pipeline/yuv"
)

// Open starts decoding a video file or an animated image.
func Open(ctx context.Context, path string, options Options) (*Reader, error) {
	if isWebP(path) {
		return openWebP(ctx, path, options)
	}
	file, err := probeFile(ctx, path)
	if err != nil {
		return nil, err
	}
	info, err := file.describe(ctx)
	if err != nil {
		return nil, err
	}
	info.Width, info.Height = file.video.Width, file.video.Height // before rotation, for the assumed matrix
	if err := info.resolveColor(options); err != nil {
		return nil, err
	}
	if options.Timed || info.IsAnimation() {
		if err := file.scanPackets(ctx, &info); err != nil {
			return nil, err
		}
	}
	// These formats decode with an alpha channel whether or not the file uses it.
	if options.Timed && info.Format.Alpha && (info.IsAnimation() || file.video.PixelFormat == "pal8") {
		info.Format.Alpha = file.hasTransparency(ctx)
	}
	ctx, cancel := context.WithCancel(ctx)
	d, err := startDecoder(ctx, cancel, info)
	if err != nil {
		cancel()
		return nil, err
	}
	return startReader(ctx, d.info, options, d), nil
}

// process is a running ffmpeg whose standard output is being read.
type process struct {
	*ffmpeg.Process
	output *bufio.Reader
	wait   func() error
}

func startProcess(ctx context.Context, args []string) (*process, error) {
	p, err := ffmpeg.Command(ctx, "ffmpeg", append([]string{"-nostdin"}, args...)...)
	if err != nil {
		return nil, err
	}
	pipe, err := p.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &process{p, bufio.NewReader(pipe), sync.OnceValue(p.Wait)}, p.Start()
}

// hasTransparency decodes the alpha channel up to its first value below opaque. It reports true if it cannot tell.
func (f *probedFile) hasTransparency(ctx context.Context) bool {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	p, err := startProcess(ctx, append(inputArgs(f.path), "-map", fmt.Sprintf("0:%d", f.video.Index),
		"-vf", "format=rgba,alphaextract", "-fps_mode", "passthrough", "-f", "rawvideo", "pipe:1"))
	if err != nil {
		return true
	}
	for chunk := make([]byte, 1<<16); ; {
		count, err := p.output.Read(chunk)
		if bytes.Count(chunk[:count], []byte{0xFF}) < count {
			cancel()
			_ = p.wait() // it was killed
			return true
		}
		if err != nil {
			return p.wait() != nil
		}
	}
}

// ffmpegDecoder implements decoder.
type ffmpegDecoder struct {
	*process
	cancel     context.CancelFunc
	info       Info
	nut        *nutReader
	timestamps timestampFilter
	first      []byte // the first frame, until it is consumed
}

// startDecoder decodes the first frame, whose size and timestamp complete info.
func startDecoder(ctx context.Context, cancel context.CancelFunc, info Info) (d *ffmpegDecoder, err error) {
	d = &ffmpegDecoder{cancel: cancel, info: info, timestamps: timestampFilter{info: info}}
	if d.process, err = startProcess(ctx, info.file.decoderArgs(info)); err != nil {
		return nil, err
	}
	if d.nut, err = newNUTReader(d.output); err == nil {
		d.info.Width, d.info.Height, d.info.PixelAspect = d.nut.width, d.nut.height, d.nut.pixelAspect
		err = imagefile.CheckSize(d.info.Width, d.info.Height)
	}
	if err == nil {
		d.first = make([]byte, d.info.Bytes())
		d.info.timing.start, err = d.nut.readFrame(d.first)
	}
	if err != nil {
		defer d.close()
		if err = d.diagnose(err); errors.Is(err, io.EOF) {
			return nil, errNoFrames
		}
		return nil, err
	}
	return d, nil
}

func (f *probedFile) decoderArgs(info Info) (args []string) {
	if decoder := f.alphaDecoder(); decoder != "" {
		args = []string{fmt.Sprintf("-c:%d", f.video.Index), decoder}
	}
	args = slices.Concat(args, inputArgs(f.path), f.syncArgs(0), []string{"-map", fmt.Sprintf("0:%d", f.video.Index)})
	switch format := info.pixelFormatName(); {
	case format == strings.Replace(f.video.PixelFormat, "yuvj", "yuv", 1):
		args = append(args, "-pix_fmt", f.video.PixelFormat)
	case format == "gbrap": // the scaler would convert through YUV, which rounds
		args = append(args, "-vf", "format=rgba,extractplanes=r+g+b+a[r][g][b][a];[g][b][r][a]mergeplanes=0x00102030:gbrap")
	case format == "gbrp":
		args = append(args, "-vf", "format=rgb24", "-pix_fmt", format)
	default:
		args = append(args, "-vf", fmt.Sprintf("scale=in_range=%[1]s:out_range=%[1]s:interl=-1", rangeNames[info.Range]), "-pix_fmt", format)
	}
	return append(args, "-map_metadata", "-1", "-map_chapters", "-1", "-fps_mode", "passthrough", "-enc_time_base", fmt.Sprintf("1:%d", info.ticksPerSecond()),
		"-c:v", "rawvideo", "-f", "nut", "-write_index", "0", "pipe:1")
}

func (d *ffmpegDecoder) decode(pixels []byte) (timestamp time.Duration, err error) {
	if d.first != nil {
		copy(pixels, d.first)
		d.first, timestamp = nil, d.info.timing.start
	} else if timestamp, err = d.nut.readFrame(pixels); err != nil {
		return 0, d.diagnose(err)
	}
	return d.timestamps.next(timestamp), nil
}

// diagnose returns ffmpeg's own failure, if its output has ended, in preference to the read error that it caused.
func (d *ffmpegDecoder) diagnose(readErr error) error {
	if _, err := d.output.Peek(1); err == nil {
		return readErr
	}
	err := d.wait()
	if err == nil && d.FirstError() != "" && d.hasMissingFrames() {
		err = fmt.Errorf("%d of %d frames decoded; ffmpeg: %s", d.timestamps.frameCount, d.info.file.packetCount, d.FirstError())
	}
	switch {
	case err == nil:
		return readErr
	case strings.Contains(err.Error(), "Not yet implemented"):
		return fmt.Errorf("the %s stream uses a feature that ffmpeg cannot decode (%w)", d.info.file.video.Codec, err)
	}
	return fmt.Errorf("%w (%w)", errDamaged, err)
}

// hasMissingFrames reports whether fewer frames were decoded than the packets account for.
func (d *ffmpegDecoder) hasMissingFrames() bool {
	const maxLeadingFrames = 16 // that follow the first keyframe, but refer to frames before it
	file := d.info.file
	decodedCount, expectedCount := d.timestamps.frameCount, file.packetCount
	if d.info.Field != yuv.Progressive && 4*decodedCount < 3*expectedCount { // each field is a packet
		expectedCount /= 2
	}
	if file.startsInsideGOP {
		expectedCount -= maxLeadingFrames
	}
	if file.allowsDiscontinuities() { // a capture can end inside a frame
		expectedCount--
	}
	return decodedCount < expectedCount
}

func (d *ffmpegDecoder) close() {
	d.cancel()
	_ = d.wait() // it was killed, or its failure has been reported
}

func (d *ffmpegDecoder) warning() string {
	if d.info.file.startsInsideGOP || d.FirstError() == "" {
		return ""
	}
	return "the input is damaged, and the decoder concealed the errors (ffmpeg: " + d.FirstError() + ")"
}
