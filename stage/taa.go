package stage

import (
	"math"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/compiler/builtin"
)

// TAA is temporal antialiasing: it averages frames that were rendered with [Jitter]. It needs the frame's depth and camera,
// and its motion or the camera's view matrices. It belongs before [Bloom] and [Tonemap].
// With a Width or a Height it also upsamples, from frames that were rendered with [UpsamplingJitter].
type TAA struct {
	Base
	Stationary float32 `range:"0.01,0.99" default:"0.95" help:"the weight of history in a stationary pixel"`
	Moving     float32 `range:"0.01,0.99" default:"0.88" help:"the weight of history in a moving pixel; a lower one is sharper"`
	White      float32 `range:"0.01,1e9" default:"1" help:"luminance above this has less weight, which stabilizes thin highlights and dims them"`
	Width      int     `range:"0,32768" help:"of the output, at least the input's; 0 keeps the aspect ratio, or with height 0 the size"`
	Height     int     `range:"0,32768" help:"of the output, as width"`
}

// thinContrastDecay is the part of a thin feature's contrast that is remembered for each sample that misses it.
const thinContrastDecay = 0.9

// Declare implements [Stage].
func (t *TAA) Declare(g *Graph) {
	if g.Redirect(t) {
		return
	}
	s, color := WithDefaults(t), g.Color(Linear)
	depth, view := g.sceneDepth()
	motion, scale := g.sceneMotion(depth, view)
	jitter := g.camera.Jitter
	if !(max(jitter[0], -jitter[0], jitter[1], -jitter[1]) <= 1) {
		g.Fail(invalidf("Camera.Jitter (%v, %v) must be within one pixel on each axis", jitter[0], jitter[1]))
	}
	metadata, nextMetadata, valid := g.ResizableHistory("metadata", color.Width, color.Height, cudart.RGBA16F)
	out := g.newEnlargedImage(color, s.Width, s.Height)
	args := builtin.TAAArgs{
		Depth: view.depth, Jitter: jitter, MotionScale: scale, HistoryScale: sizeRatio(metadata, color), OutputScale: sizeRatio(out, color)[1],
		StillFrames: 1 / (1 - s.Stationary), MovingFrames: 1 / (1 - s.Moving), ContrastDecay: thinContrastDecay, White: s.White,
	}
	if s.Width != 0 || s.Height != 0 {
		g.upsampleTemporally(args, valid, [4]Resource{color, depth, motion, metadata}, nextMetadata, out)
	} else {
		history, nextHistory, hasHistory := g.ResizableHistory("color", color.Width, color.Height, g.working)
		if valid && hasHistory {
			args.Valid = 1
		}
		kernel := builtin.TAA
		if g.working == cudart.RGBA16F {
			kernel = builtin.TAAHalf
		}
		g.Launch(kernel, args, Pass{Reads: []Resource{color, depth, motion, metadata, history}, Writes: []Resource{nextMetadata, out, nextHistory}})
	}
	g.setColor(out)
}

// upsampleTemporally declares the passes of a TAA with an output size. The inputs are the color, depth, motion and previous metadata.
func (g *Graph) upsampleTemporally(args builtin.TAAArgs, hasMetadata bool, inputs [4]Resource, nextMetadata, out Resource) {
	color := inputs[0]
	history, nextHistory, hasHistory := g.ResizableHistory("upsampled color", out.Width, out.Height, g.working)
	weight, nextWeight, _ := g.ResizableHistory("weight", out.Width, out.Height, cudart.R16F)
	if hasMetadata && hasHistory {
		args.Valid = 1
	}
	// An output pixel receives ratio² samples a frame. A moving one averages as many frames as without upsampling,
	// since each resampling blurs, and a stationary one 1 / ratio times as many.
	ratios := sizeRatio(color, out)
	ratio := float32(math.Sqrt(float64(ratios[0] * ratios[1])))
	args.ContrastDecay = 1 - (1-thinContrastDecay)*ratio
	var low, high, guide Resource
	for _, image := range [...]*Resource{&low, &high, &guide} {
		*image = g.NewImage(color.Width, color.Height, cudart.Format{})
	}
	g.Launch(builtin.TAAAnalyze, args, Pass{Reads: inputs[:], Writes: []Resource{nextMetadata, low, high, guide}})

	upsample := builtin.TAAUpsampleArgs{
		Jitter: args.Jitter, Ratio: ratios, Scale: sizeRatio(out, color), HistoryScale: sizeRatio(history, out),
		StillWeight: (args.StillFrames - 1) * ratio, MovingWeight: (args.MovingFrames - 1) * ratio * ratio, White: args.White,
	}
	if g.working == cudart.RGBA16F {
		upsample.Rounding = 0x1p-10
	}
	g.Launch(builtin.TAAUpsample, upsample, Pass{Reads: []Resource{color, low, high, guide, history, weight}, Writes: []Resource{out, nextHistory, nextWeight}})
}
