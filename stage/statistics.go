package stage

import (
	"unsafe"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/compiler/builtin"
)

// Statistics measures each channel's finite values on the GPU, and leaves the image unchanged.
// Color is measured as linear RGB that is not multiplied by alpha, and as its alpha.
type Statistics struct {
	Base
	Bins    int     `range:"0,1024" default:"256" help:"of the histogram; 0 omits it"`
	Min     float32 `help:"the lower edge of the first bin"`
	Max     float32 `help:"the upper edge of the last bin; if both are 0, they are each channel's extremes"`
	Encoded bool    `help:"color is measured as sRGB-encoded values"`
	As      string  `help:"if set, later stages read the result as a data image of this name"`
	// OnResult, if set, gets each frame's result: in frame order, inside a later Run or a Flush, on its goroutine.
	OnResult func(Measurement)
}

// Measurement is one frame's result from [Statistics].
type Measurement struct {
	// Time, Seed and Index are the frame's.
	Time  float64
	Seed  uint32
	Index int
	// Channels beyond those of a data image are zero.
	Channels [4]ChannelStatistics
}

// ChannelStatistics describes the finite values of one channel.
type ChannelStatistics struct {
	// Min, Max and Mean are NaN if Count is 0.
	Min, Max, Mean float32
	Count          uint32
	// Histogram is valid until OnResult returns. Values outside its range are in no bin.
	Histogram []uint32
}

// These match statistics.cu.
const (
	maxBinCount     = 1024
	measureTileSide = 32
	partialBytes    = 16
)

// maxMeasureBlocks is enough to fill any GPU.
const maxMeasureBlocks = 1024

// statisticsBuffer is the struct Statistics of statistics.cu.
type statisticsBuffer struct {
	channels [4]struct {
		min, max, mean float32
		count          uint32
	}
	binCount, channelCount int32
	_                      [2]int32
	histograms             [4][maxBinCount]uint32
}

func (s *Statistics) check() error { return checkInterval(s.Min, s.Max) }

// Declare implements [Stage].
func (s *Statistics) Declare(g *Graph) {
	if g.Redirect(s) {
		return
	}
	state := g.color // a copy, so that the current image is not converted
	values, channelCount := state.convertTo(g, chooseStraightSpace(s.Encoded)), 4
	if g.IsData() {
		channelCount = g.color.channels
	}
	args, result := g.measure(values, builtin.MeasureArgs{BinCount: int32(s.Bins), ChannelCount: int32(channelCount), Low: s.Min, High: s.Max})
	if s.Bins > 0 {
		g.Launch(builtin.CountBins, args, Pass{Reads: []Resource{values, result}, Width: int(args.BlockCount), Height: 1})
	}
	if s.As != "" {
		drawn := g.NewImage(4+s.Bins, 1, cudart.RGBA32F)
		g.Launch(builtin.DrawStatistics, noArgs, Pass{Reads: []Resource{result}, Writes: []Resource{drawn}})
		g.SaveData(s.As, drawn)
	}
	if s.OnResult != nil {
		g.ReadBack(result, statisticsReceiver(s.OnResult))
	}
}

// measure declares the kernels that fill a statisticsBuffer, except for its histograms. It also returns args with their BlockCount.
func (g *Graph) measure(values Resource, args builtin.MeasureArgs) (builtin.MeasureArgs, Resource) {
	countTiles := func(pixels int) int { return (pixels + measureTileSide - 1) / measureTileSide }
	blockCount := min(countTiles(values.Width)*countTiles(values.Height), maxMeasureBlocks)
	partials := g.persistentState("partial statistics", maxMeasureBlocks*4*partialBytes)
	result := g.persistentState("statistics", int(unsafe.Sizeof(statisticsBuffer{})))
	args.BlockCount = int32(blockCount)
	g.Launch(builtin.MeasureTiles, args, Pass{Reads: []Resource{values, partials}, Width: blockCount, Height: 1})
	g.Launch(builtin.MeasureTotal, args, Pass{Reads: []Resource{partials, result}, Width: 1, Height: 1})
	return args, result
}

// statisticsReceiver takes the layout from the buffer, since the stage's parameters may have changed since its frame.
type statisticsReceiver func(Measurement)

func (onResult statisticsReceiver) Receive(data []byte, time float64, seed uint32, index int) {
	buffer, m := (*statisticsBuffer)(unsafe.Pointer(&data[0])), Measurement{Time: time, Seed: seed, Index: index}
	for i, c := range buffer.channels[:buffer.channelCount] {
		m.Channels[i] = ChannelStatistics{c.min, c.max, c.mean, c.count, buffer.histograms[i][:buffer.binCount]}
	}
	onResult(m)
}
