package stage

import (
	"math"

	"github.com/glcuda/glcuda/internal/compiler/builtin"
)

// Exposure multiplies linear RGB by 2^Stops.
type Exposure struct {
	Base
	Stops float32 `range:"-32,32" help:"each stop doubles the value"`
}

// Declare implements [Stage].
func (e *Exposure) Declare(g *Graph) {
	if g.Redirect(e) {
		return
	}
	gain := math.Exp2(float64(e.Stops))
	g.recolor(anyLinear, builtin.Exposure, builtin.ExposureArgs{Gain: float32(gain)})
	g.recordGain(gain)
}

// AutoExposure brings the geometric mean of luminance to 0.18, measured by a histogram on the GPU.
// Black and nearly black pixels do not count. The first frame is exposed at once, and later ones follow the frame's time,
// across a resize too.
type AutoExposure struct {
	Base
	Stops float32 `range:"-16,16" help:"compensation: the target, in stops above middle gray"`
	Low   float32 `range:"0,1" default:"0.1" help:"the darkest fraction of pixels, which is excluded"`
	High  float32 `range:"0,1" default:"0.05" help:"the brightest fraction of pixels, which is excluded"`
	Limit float32 `range:"0.1,32" default:"12" help:"the most stops to add or subtract"`
	Speed float32 `range:"0.01,1000" default:"2" help:"the rate of adaptation, per second"`
}

// meterBytes is the size of Meter in autoexposure.cu.
const meterBytes = 4 * (256 + 3)

func (a *AutoExposure) check() error {
	if a.Low+a.High >= 1 {
		return invalidf("Low (%v) + High (%v) must be less than 1", a.Low, a.High)
	}
	return nil
}

// Declare implements [Stage].
func (a *AutoExposure) Declare(g *Graph) {
	if g.Redirect(a) {
		return
	}
	s, color, meter := WithDefaults(a), g.Color(Linear), g.persistentState("meter", meterBytes)
	g.Launch(builtin.MeterCount, noArgs, Pass{Reads: []Resource{color, meter}, Width: color.Width, Height: color.Height})
	g.Launch(builtin.MeterAdapt, builtin.MeterArgs{
		Low: s.Low, High: 1 - s.High, Target: float32(math.Log2(middleGray)) + s.Stops, MinStops: -s.Limit, MaxStops: s.Limit,
		Rate: float32(-math.Expm1(-g.Elapsed() * float64(s.Speed))),
	}, Pass{Reads: []Resource{meter}, Width: 1, Height: 1})
	g.recolor(Linear, builtin.MeterExpose, noArgs, meter)
	g.recordGain(math.Exp2(float64(s.Limit)))
}
