package video

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/glcuda/glcuda/cmd/viewer/internal/colorspace"
	"github.com/glcuda/glcuda/cmd/viewer/internal/ffmpeg"
	"github.com/glcuda/glcuda/pipeline/yuv"
)

// Encode starts writing the file at path with ffmpeg. Errors name displayPath instead.
func (p *Plan) Encode(ctx context.Context, path, displayPath string) (*Writer, error) {
	process, err := ffmpeg.Command(ctx, "ffmpeg", slices.Concat(p.inputArgs(), p.outputArgs(), []string{"-y", ffmpeg.FileURL(path)})...)
	if err != nil {
		return nil, err
	}
	pipe, err := process.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := process.Start(); err != nil {
		return nil, err
	}
	end := func(frameCount int) error {
		_ = pipe.Close() // ffmpeg's status reports a failure
		err := process.Wait()
		if err == nil && p.container == APNG {
			err = insertPNGChunks(path, p.Info.animation.pngChunks, p.pngColorChunks)
		}
		if err == nil {
			err = verifyOutput(ctx, path, frameCount)
		}
		if err != nil {
			return fmt.Errorf("cannot write %s: %s", displayPath, strings.NewReplacer(ffmpeg.FileURL(path), displayPath, path, displayPath).Replace(err.Error()))
		}
		return nil
	}
	header, write := newNUTMuxer(p.Info)
	return startWriter(pipe, p.Info, header, write, end, func() { _ = process.Process.Kill() }), nil
}

// verifyOutput demuxes the file at path to its end and counts the frames, because ffmpeg can exit with status 0 after a failed write.
func verifyOutput(ctx context.Context, path string, frameCount int) error {
	output, err := ffmpeg.Output(ctx, nil, "ffprobe", append(inputArgs(path),
		"-count_packets", "-select_streams", "v:0", "-show_entries", "stream=nb_read_packets", "-of", "default=nw=1:nk=1")...)
	if err != nil {
		return fmt.Errorf("the encoded file is incomplete: %w", err)
	}
	// A stream that belongs to a group is listed more than once.
	if count, _, _ := strings.Cut(string(output), "\n"); strings.TrimSpace(count) != strconv.Itoa(frameCount) {
		return fmt.Errorf("the encoded file is incomplete: %s of %d frames", strings.TrimSpace(count), frameCount)
	}
	return nil
}

// inputArgs declares the processed frames as input 0 and, if streams or metadata are carried, the source file as input 1.
func (p *Plan) inputArgs() []string {
	info := p.Info
	frames := append(p.listHDROptions(),
		"-f", "nut", "-color_range", rangeNames[info.Range], "-colorspace", strings.Replace(matrixNames[info.Matrix], "gbr", "rgb", 1),
		"-chroma_sample_location", sitingNames[info.Siting], "-i", "pipe:0",
	)
	if p.streamArgs == nil {
		return frames
	}
	if len(info.file.otherStreams()) > 0 {
		frames = append([]string{"-itsoffset", fmt.Sprintf("%f", info.timing.start.Seconds())}, frames...)
	}
	if info.timing.cut > 0 {
		frames = append(frames, "-t", fmt.Sprintf("%f", (info.timing.start+info.timing.cut).Seconds()))
	}
	return slices.Concat(frames, inputArgs(info.file.path), info.file.syncArgs(1))
}

func (p *Plan) outputArgs() []string {
	info := p.Info
	options := []string{"filter", p.tagFilters(), "enc_time_base", fmt.Sprintf("1:%d", cmp.Or(p.container.ticksPerSecond, info.ticksPerSecond()))}
	if info.isSubsampled() {
		options = append(options, "chroma_sample_location", sitingNames[info.Siting])
	}
	if info.Field != yuv.Progressive {
		options = append(options, "field_order", map[yuv.Field]string{yuv.TopField: "tb", yuv.BottomField: "bt"}[info.Field]) // the fields are interleaved
	}
	if p.codesFields() {
		options = append(options, strings.Fields(p.encoder.fieldOptions)...)
	}
	if params := p.listCodecParams(); len(params) > 0 {
		options = append(options, p.encoder.paramsOption, strings.Join(params, ":"))
	}
	if p.encoder == x265 && p.container.muxer != "matroska" {
		options = append(options, "tag", "hvc1") // Apple's players reject hev1
	}
	if p.encoder.hasBFrames && info.hasIrregularEnds() {
		options = append(options, "bf", "0")
	}
	muxerArgs := strings.Fields(p.container.options)
	if p.container == APNG {
		muxerArgs = []string{"-plays", strconv.Itoa(min(info.animation.playCount, 0xFFFF)), "-final_delay", fmt.Sprintf("%f", info.LastFrameDuration().Seconds())}
	} else {
		options = append(options, "bsf", p.bitstreamFilters())
	}
	return slices.Concat([]string{"-map", "0:v"}, p.encoder.codecArgs(0, options...), p.streamArgs,
		[]string{"-fps_mode", "passthrough", "-f", p.container.muxer}, muxerArgs)
}

// listHDROptions returns the input options that attach HDR metadata for an encoder without parameters of its own. Old versions of ffmpeg lack them.
func (p *Plan) listHDROptions() []string {
	if p.encoder.paramsOption != "" {
		return nil
	}
	return p.Info.HDR.listOptions("-mastering_display", "-content_light")
}

// listCodecParams returns the name=value entries of the encoder's paramsOption.
func (p *Plan) listCodecParams() []string {
	e := p.encoder
	if e.paramsOption == "" {
		return nil
	}
	params := strings.Fields(e.params)
	if p.codesFields() && p.Info.Field == yuv.BottomField {
		params = append(params, "bff=1") // the sequence header is written before the first frame
	}
	for pair := range slices.Chunk(p.Info.HDR.listOptions(e.hdrParams[0], e.hdrParams[1]), 2) {
		params = append(params, strings.Join(pair, "="))
	}
	return params
}

// tagFilters returns a filter chain that sets the frames' properties without changing their samples.
func (p *Plan) tagFilters() string {
	info := p.Info
	if p.container == APNG { // its color chunks are inserted afterward
		info.Codes = colorspace.CICP{}
	}
	filters := fmt.Sprintf("setparams=field_mode=%s:range=%s:colorspace=%s:color_primaries=%s:color_trc=%s",
		map[yuv.Field]string{yuv.Progressive: "prog", yuv.TopField: "tff", yuv.BottomField: "bff"}[info.Field],
		rangeNames[info.Range], matrixNames[info.Matrix], cmp.Or(primariesNames[info.Codes.Primaries], "unknown"), cmp.Or(transferNames[info.Codes.Transfer], "unknown"))
	if info.PixelAspect.isKnown() {
		filters += fmt.Sprintf(",setsar=%d/%d:max=65535", info.PixelAspect.Num, info.PixelAspect.Den)
	}
	return filters
}

// bitstreamFilters sets what ffmpeg does not pass through an encoder: packet durations, and H.264's siting for 4:2:2.
func (p *Plan) bitstreamFilters() string {
	info := p.Info
	duration := fmt.Sprintf("%.9f/TB+0.5", info.Interval(1).Seconds())
	if info.hasIrregularEnds() {
		duration = fmt.Sprintf(`if(eq(NEXT_PTS\,NOPTS)\,%.9f/TB+0.5\,NEXT_PTS-PTS)`, info.LastFrameDuration().Seconds())
	}
	filters := "setts=pts=PTS:dts=DTS:duration=floor(" + duration + ")"
	if p.encoder.isH264 && info.isSubsampled() && info.Siting != yuv.Left {
		filters += fmt.Sprintf(",h264_metadata=chroma_sample_loc_type=%d", map[yuv.Siting]int{yuv.Center: 1, yuv.TopLeft: 2}[info.Siting])
	}
	return filters
}
