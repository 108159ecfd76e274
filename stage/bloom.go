package stage

import (
	"math"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/compiler/builtin"
)

// Bloom scatters part of each pixel's energy into a wide glow, and conserves the total. It belongs before [Tonemap].
// Where alpha is coverage, it rises with the glow.
type Bloom struct {
	Base
	Strength  float32    `range:"0,1" default:"0.05" help:"the fraction of energy that is scattered"`
	Threshold float32    `range:"0,1000" help:"only the part of a color above this is scattered"`
	Scatter   float32    `range:"0.01,1" default:"0.7" help:"the fraction of the glow that passes to each wider level"`
	Levels    int        `range:"1,12" default:"6" help:"the number of half-size levels; each doubles the radius"`
	Firefly   float32    `range:"0.1,1e6" default:"16" help:"about the most luminance that an isolated pixel scatters"`
	Radius    float32    `range:"0,0.5" help:"the widest level's texel, as a fraction of the image's height, for the same look at any size; 0 means 2^levels pixels"`
	Tint      [3]float32 `range:"-1,4" help:"multiplies the glow by 1 + tint, for red, green and blue"`
}

const (
	// bloomDownLevels is the number of levels that bloom_down_3 writes.
	bloomDownLevels = 3
	// bloomUpLevels is the number of coarser levels that one launch of bloom_up mixes into a level.
	bloomUpLevels = 5
	// bloomMaxLevel is the coarsest level of a pyramid.
	bloomMaxLevel = 12
)

// computeScatter returns the pyramid's coarsest level, and for each finer one the fraction of its glow that passes to the next.
// With a Radius, the levels' weights move along the pyramid, and each is divided between the two levels around it.
func (b *Bloom) computeScatter(height int) (coarsest int, scatter [bloomMaxLevel]float32) {
	widest := float64(b.Levels)
	if b.Radius > 0 {
		widest = min(max(math.Log2(float64(b.Radius)*float64(height)), 1), bloomMaxLevel)
	}
	// passed is the fraction of the glow that is wider than a level. Level 1 also takes what would be finer.
	passed := func(level int) float64 {
		position := max(float64(level+b.Levels)-widest, 0)
		whole, fraction := math.Modf(position)
		next := float64(b.Scatter)
		if int(whole) == b.Levels-1 {
			next = 0
		}
		return math.Pow(float64(b.Scatter), whole) * (1 + fraction*(next-1))
	}
	coarsest = int(math.Ceil(widest))
	for level, finer := 1, 1.0; level < coarsest; level++ {
		wider := passed(level)
		scatter[level], finer = float32(wider/finer), wider
	}
	return coarsest, scatter
}

// Declare implements [Stage].
func (b *Bloom) Declare(g *Graph) {
	if g.Redirect(b) {
		return
	}
	s, color := WithDefaults(b), g.Color(Linear)
	levelCount, scatter := s.computeScatter(color.Height)
	var levels [bloomMaxLevel + bloomDownLevels - 1]Resource // level i has 1/2^i of the size; the last launch may write unused ones
	newLevel := func(i int) Resource {
		return g.NewImage((color.Width-1)>>i+1, (color.Height-1)>>i+1, cudart.Format{})
	}
	extentOf := func(i int) [2]float32 {
		return [2]float32{float32(color.Width) / float32(int(1)<<i), float32(color.Height) / float32(int(1)<<i)}
	}

	levels[0], levels[1] = color, newLevel(1)
	g.Launch(builtin.BloomPrefilter, builtin.BloomPrefilterArgs{Threshold: s.Threshold, Damping: 1 / s.Firefly},
		Pass{Reads: levels[:1], Writes: levels[1:2], averages: true})
	for i := 1; i < levelCount; {
		kernel, outputs := builtin.BloomDown3, levels[i+1:][:bloomDownLevels]
		if i == 1 {
			kernel, outputs = builtin.BloomDown2, outputs[:2]
		}
		for j := range outputs {
			outputs[j] = newLevel(i + 1 + j)
		}
		g.Launch(kernel, builtin.BloomDownArgs{Extent: extentOf(i)}, Pass{Reads: levels[i : i+1], Writes: outputs})
		i += len(outputs)
	}
	for coarsest := levelCount; coarsest > 1; {
		finest := (coarsest-2)/bloomUpLevels*bloomUpLevels + 1
		args := builtin.BloomUpArgs{Extent: extentOf(finest)}
		copy(args.Scatter[:], scatter[finest:coarsest])
		var inputs [1 + bloomUpLevels]Resource
		for i := range inputs {
			inputs[i] = levels[min(finest+i, coarsest)] // a repeated input has a scatter of 0
		}
		levels[finest] = newLevel(finest)
		g.Launch(builtin.BloomUp, args, Pass{Reads: inputs[:], Writes: levels[finest : finest+1]})
		coarsest = finest
	}

	if s.Tint != [3]float32{} {
		levels[1] = g.Map(builtin.Matrix, builtin.MatrixArgs{Rows: [12]float32{0: 1 + s.Tint[0], 5: 1 + s.Tint[1], 10: 1 + s.Tint[2]}}, levels[1])
		g.recordGain(float64(1 + max(s.Tint[0], s.Tint[1], s.Tint[2], 0)))
	}
	mix := builtin.BloomMixCoverage
	if g.color.alpha == pixel.Ignored {
		if mix = builtin.BloomMix; s.Threshold == 0 {
			mix = builtin.BloomMixAll
		}
	}
	g.recolor(Linear, mix, builtin.BloomMixArgs{Threshold: s.Threshold, Strength: s.Strength}, levels[1])
}
