package video

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/glcuda/glcuda/cmd/viewer/internal/ffmpeg"
)

// timing is what an encoder needs before the first frame. Each frame's own timestamp comes from the decoder.
type timing struct {
	start      time.Duration   // of the first decoded frame, relative to the file's other streams
	boundaries []time.Duration // each packet's start, then the last one's end, from 0; nil at a constant rate
	cut        time.Duration   // the duration up to Options.Frames; 0 if all frames are read
}

// timestampPrecision is the coarsest time base in common use, Matroska's.
const timestampPrecision = time.Millisecond

// setBoundaries sets FrameCount from boundaries, and keeps them unless they follow Rate or alternativeRate.
func (i *Info) setBoundaries(boundaries []time.Duration, alternativeRate Ratio) {
	i.FrameCount = len(boundaries) - 1
	for _, rate := range []Ratio{i.Rate, alternativeRate} {
		if rate.isKnown() && followsRate(boundaries, rate) {
			i.Rate = rate
			return
		}
	}
	i.timing.boundaries = boundaries
}

// followsRate reports whether every time is within a third of a frame of its position at a constant rate.
func followsRate(times []time.Duration, rate Ratio) bool {
	for index, t := range times {
		if offset := (t-times[0]).Seconds()*rate.Float() - float64(index); max(offset, -offset) > 1.0/3 {
			return false
		}
	}
	return true
}

// limitFrames describes only the first frameCount frames.
func (i *Info) limitFrames(frameCount int) {
	i.StopsEarly, i.FrameCount, i.timing.cut = true, frameCount, i.Interval(frameCount)
	if frameCount < len(i.timing.boundaries) {
		i.timing.boundaries, i.timing.cut = i.timing.boundaries[:frameCount+1], i.timing.boundaries[frameCount]
	}
}

// hasIrregularEnds reports whether the first or last frames depart from Rate. A container derives its duration from
// decoding timestamps, which frame reordering shifts by up to three frames, so such a video cannot have B-frames.
func (i Info) hasIrregularEnds() bool {
	const reorderDepth = 3
	times := i.timing.boundaries
	count := min(len(times), reorderDepth+1)
	return !followsRate(times[:count], i.Rate) || !followsRate(times[len(times)-count:], i.Rate)
}

// timestampFilter turns decoded timestamps into strictly increasing times from 0.
type timestampFilter struct {
	info            Info
	frameCount      int
	offset          time.Duration // added to decoded timestamps
	decoded, output time.Duration // of the previous frame
	lastAdvance     time.Duration // the output time of the last frame whose timestamp advanced
	stalledCount    int           // of consecutive frames whose timestamp has not advanced
}

func (f *timestampFilter) next(decoded time.Duration) time.Duration {
	const maxRepeatCount = 2 // a longer run means that the timestamps restarted, as where streams are concatenated
	minStep := min(timestampPrecision, f.info.Interval(1)/2)
	if f.stalledCount++; decoded-f.decoded > minStep/2 {
		f.stalledCount = 0
	}
	if f.frameCount++; f.frameCount == 1 {
		f.offset, f.decoded, f.stalledCount = -decoded, decoded, 0
		return 0
	}
	t := decoded + f.offset
	switch nearest := f.info.Interval(int(t.Seconds()*f.info.Rate.Float() + 0.5)); {
	case f.stalledCount > maxRepeatCount:
		t = f.lastAdvance + f.info.Interval(f.stalledCount)
		f.offset = t - decoded
	case (t - nearest).Abs() <= minStep: // undo the container's rounding
		t = nearest
	}
	f.decoded, f.output = decoded, max(t, f.output+minStep)
	if f.stalledCount == 0 {
		f.lastAdvance = f.output
	}
	return f.output
}

var packetLine = regexp.MustCompile(`^pts=([^|]*)\|duration=([^|]*)\|flags=([^|\s]*)`)

// scanPackets reads the video's packets without decoding them, to count the frames and to detect a variable rate.
func (f *probedFile) scanPackets(ctx context.Context, info *Info) error {
	output, err := ffmpeg.Output(ctx, nil, "ffprobe", append(inputArgs(f.path),
		"-select_streams", strconv.Itoa(f.video.Index), "-show_entries", "packet=pts,duration,flags", "-of", "compact=p=0")...)
	if err != nil {
		return fmt.Errorf("%w (%w)", errDamaged, err)
	}
	var times []time.Duration
	var keyframeTime, lastTime, end time.Duration
	afterKeyframe, hasTimes := false, !f.allowsDiscontinuities()
	for line := range strings.Lines(string(output)) {
		fields := packetLine.FindStringSubmatch(line)
		if fields == nil {
			continue
		}
		t, flags := toDuration(parseNumber(fields[1])*f.video.TimeBase.Float()), fields[3]
		if hasTimes = hasTimes && fields[1] != "N/A"; !afterKeyframe && strings.Contains(flags, "K") {
			afterKeyframe, keyframeTime = true, t
		}
		switch {
		case strings.Contains(flags, "D"): // discarded by an edit list
		case !afterKeyframe, fields[1] != "N/A" && t < keyframeTime && len(times) < 2:
			f.startsInsideGOP = true
		default:
			if times = append(times, t); t >= lastTime {
				lastTime, end = t, t+toDuration(parseNumber(fields[2])*f.video.TimeBase.Float())
			}
		}
	}
	if f.packetCount = len(times); len(times) > 0 {
		info.FrameCount = len(times)
	}
	if !hasTimes || len(times) == 0 {
		return nil
	}
	if declared := f.declaredEnd(); declared > lastTime+timestampPrecision {
		end = declared
	} else if end <= lastTime {
		end = lastTime + info.Interval(1)
	}
	slices.Sort(times)
	times = append(times, max(end, times[len(times)-1]+timestampPrecision))
	for index := range slices.Backward(times) {
		times[index] -= times[0]
	}
	info.setBoundaries(times, f.video.AverageRate)
	return nil
}

// declaredEnd returns the video's end time from the header, where that is more reliable than the last packet's duration, or 0.
func (f *probedFile) declaredEnd() time.Duration {
	switch {
	case f.hasDemuxer("mov"):
		return toDuration(parseNumber(f.video.Start) + parseNumber(f.video.Duration))
	case f.hasDemuxer("matroska") && len(f.Streams) == 1:
		return toDuration(parseNumber(f.Format.Duration))
	}
	return 0
}
