package yuv_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/pipeline/yuv"
	"github.com/glcuda/glcuda/stage"
)

// The 100% bars, and their 8-bit codes.
var (
	barColors = [8][4]float32{{1, 1, 1, 1}, {1, 1, 0, 1}, {0, 1, 1, 1}, {0, 1, 0, 1}, {1, 0, 1, 1}, {1, 0, 0, 1}, {0, 0, 1, 1}, {0, 0, 0, 1}}
	barCodes  = []struct {
		yuv.Matrix
		yuv.Range
		codes [8][3]int
	}{
		{yuv.BT601, yuv.Limited, [8][3]int{{235, 128, 128}, {210, 16, 146}, {170, 166, 16}, {145, 54, 34}, {106, 202, 222}, {81, 90, 240}, {41, 240, 110}, {16, 128, 128}}},
		{yuv.BT709, yuv.Limited, [8][3]int{{235, 128, 128}, {219, 16, 138}, {188, 154, 16}, {173, 42, 26}, {78, 214, 230}, {63, 102, 240}, {32, 240, 118}, {16, 128, 128}}},
		{yuv.BT2020, yuv.Limited, [8][3]int{{235, 128, 128}, {222, 16, 137}, {177, 159, 16}, {164, 47, 25}, {87, 209, 231}, {74, 97, 240}, {29, 240, 119}, {16, 128, 128}}},
		{yuv.BT601, yuv.Full, [8][3]int{{255, 128, 128}, {226, 0, 149}, {179, 171, 0}, {150, 44, 21}, {105, 212, 235}, {76, 85, 255}, {29, 255, 107}, {0, 128, 128}}},
		{yuv.BT709, yuv.Full, [8][3]int{{255, 128, 128}, {237, 0, 140}, {201, 157, 0}, {182, 30, 12}, {73, 226, 244}, {54, 99, 255}, {18, 255, 116}, {0, 128, 128}}},
	}
)

func TestSourceAndSink_MatchColorBarCodes(t *testing.T) {
	const barWidth, width = 8, 64
	r := newFixture(t)
	pixels := make([][4]float32, 2*width)
	for i := range pixels {
		pixels[i] = barColors[i%width/barWidth]
	}
	for _, bars := range barCodes {
		for _, format := range []yuv.Format{yuv.NV12, yuv.I420} {
			f := newFrame(yuv.Image{Width: width, Height: 2, Format: format, Matrix: bars.Matrix, Range: bars.Range})
			f.forEachSample(func(channel, x, y int) {
				step, _ := f.step(channel)
				f.setCode(channel, x, y, bars.codes[x*step/barWidth][channel])
			})
			decoded, encoded := r.decode(f.Image), r.encode(f.Image, pixels, pixel.Ignored)
			for bar, expected := range barColors {
				x := bar*barWidth + barWidth/2
				for channel := range 3 {
					step, _ := f.step(channel)
					if got := decoded[x][channel]; !(math.Abs(float64(got-expected[channel])) <= 2.0/255) {
						t.Errorf("matrix %d, range %d: bar %d decodes to %v, expected %v", bars.Matrix, bars.Range, bar, decoded[x], expected)
					}
					if got, code := encoded.code(channel, x/step, 0), bars.codes[bar][channel]; math.Abs(got-float64(code)) > 1 {
						t.Errorf("matrix %d, range %d: channel %d of bar %d encodes to %v, expected %d", bars.Matrix, bars.Range, channel, bar, got, code)
					}
				}
			}
		}
	}
}

// The reference follows ITU-T H.273, one value at a time.

func (f frame) weights() (kr, kb float64) {
	k := map[yuv.Matrix][2]float64{yuv.BT601: {0.299, 0.114}, yuv.BT709: {0.2126, 0.0722}, yuv.BT2020: {0.2627, 0.0593}}[f.Matrix]
	return k[0], k[1]
}

func (f frame) codeOf(channel int, value float64) float64 {
	maxCode := math.Ldexp(1, f.Format.Bits) - 1
	switch {
	case f.Range == yuv.Full && channel == 0:
		return maxCode * value
	case f.Range == yuv.Full:
		return maxCode*value + (maxCode+1)/2
	case channel == 0:
		return math.Ldexp(219*value+16, f.Format.Bits-8)
	}
	return math.Ldexp(224*value+128, f.Format.Bits-8)
}

// weight is the filter weight between a channel's sample (i, j) and pixel (x, y): a tent two steps wide,
// or a box when encoding a sample sited between two pixels.
func (f frame) weight(channel, i, j, x, y int, encoding bool) float64 {
	axis := func(sample, pixel, step int, between bool) float64 {
		position := float64(sample * step)
		if between && step == 2 {
			position += 0.5
		}
		distance := math.Abs(position - float64(pixel))
		if encoding && distance > 1 {
			return 0
		}
		return max(0, 1-distance/float64(step))
	}
	stepX, stepY := f.step(channel)
	return axis(i, x, stepX, f.Siting == yuv.Center) * axis(j, y, stepY, f.Siting != yuv.TopLeft)
}

func clamp[T int | float64](v, high T) T { return min(max(v, 0), high) }

func (f frame) referenceRGB(x, y int) [3]float64 {
	var v [3]float64
	for channel := range v {
		width, height := f.size(channel)
		stepX, stepY := f.step(channel)
		for n := 0; n < 9 && width > 0; n++ {
			i, j := x/stepX+n%3-1, y/stepY+n/3-1
			code := f.code(channel, clamp(i, width-1), clamp(j, height-1))
			v[channel] += f.weight(channel, i, j, x, y, false) * (code - f.codeOf(channel, 0)) / (f.codeOf(channel, 1) - f.codeOf(channel, 0))
		}
	}
	kr, kb := f.weights()
	red, blue := v[0]+2*(1-kr)*v[2], v[0]+2*(1-kb)*v[1]
	return [3]float64{red, (v[0] - kr*red - kb*blue) / (1 - kr - kb), blue}
}

func (f frame) referenceCode(pixels [][4]float32, channel, i, j int) float64 {
	kr, kb := f.weights()
	stepX, stepY := f.step(channel)
	var sum, total float64
	for n := range 9 {
		x, y := i*stepX+n%3-1, j*stepY+n/3-1
		p := pixels[(f.Height-1-clamp(y, f.Height-1))*f.Width+clamp(x, f.Width-1)]
		red, green, blue := float64(p[0]), float64(p[1]), float64(p[2])
		luma := kr*red + (1-kr-kb)*green + kb*blue
		weight := f.weight(channel, i, j, x, y, true)
		sum, total = sum+weight*[3]float64{luma, (blue - luma) / (2 - 2*kb), (red - luma) / (2 - 2*kr)}[channel], total+weight
	}
	return clamp(f.codeOf(channel, sum/total), math.Ldexp(1, f.Format.Bits)-1)
}

// listTestImages has each sampling, depth and siting at odd and minimal sizes, with the matrices and ranges in turn.
func listTestImages() (images []yuv.Image) {
	formats := []yuv.Format{yuv.I420, yuv.NV12, yuv.P010, {Sampling: yuv.Chroma444, Bits: 16, Interleaved: true}, {Sampling: yuv.Gray, Bits: 8}}
	sizes := [][2]int{{13, 7}}
	if !testing.Short() {
		sizes = append(sizes, [2]int{1, 1}, [2]int{1, 6}, [2]int{2, 67}, [2]int{127, 3})
		for _, sampling := range []yuv.Sampling{yuv.Chroma420, yuv.Chroma422, yuv.Chroma444, yuv.Gray} {
			for _, bits := range []int{8, 9, 12, 16} {
				formats = append(formats, yuv.Format{Sampling: sampling, Bits: bits})
			}
		}
	}
	for _, format := range formats {
		for _, size := range sizes {
			n := len(images)
			images = append(images, yuv.Image{
				Width: size[0], Height: size[1], Format: format,
				Siting: yuv.Siting(n % 3), Range: yuv.Limited + yuv.Range(n%2), Matrix: yuv.BT601 + yuv.Matrix(n/2%3),
			})
		}
	}
	return images
}

func newNoiseFrame(image yuv.Image, seed uint64) frame {
	f, random := newFrame(image), rand.New(rand.NewPCG(seed, 1))
	f.forEachSample(func(channel, x, y int) { f.setCode(channel, x, y, random.IntN(1<<image.Format.Bits)) })
	return f
}

func TestSource_MatchesReference(t *testing.T) {
	r := newFixture(t)
	for _, image := range listTestImages() {
		f, tolerance := newNoiseFrame(image, 1), 0.05/255
		if f.Format.Bits > 8 {
			// The texture unit rounds filtered chroma to 16 bits, and the matrix magnifies half of that step by up to 2.2.
			tolerance += math.Ldexp(1.1, -f.Format.Bits-f.shift())
		}
		for i, got := range r.decode(f.Image) {
			x, y := i%f.Width, f.Height-1-i/f.Width
			for channel, expected := range f.referenceRGB(x, y) {
				if !(math.Abs(float64(got[channel])-expected) <= tolerance) || got[3] != 1 {
					t.Fatalf("%+v: (%d, %d) is %v, expected %v", image, x, y, got, f.referenceRGB(x, y))
				}
			}
		}
	}
}

func TestSink_MatchesReference(t *testing.T) {
	r, random := newFixture(t), rand.New(rand.NewPCG(2, 1))
	for _, image := range listTestImages() {
		pixels := make([][4]float32, image.Width*image.Height)
		for i := range pixels {
			pixels[i] = [4]float32{random.Float32(), random.Float32(), random.Float32(), random.Float32()}
		}
		f := r.encode(image, pixels, pixel.Ignored)
		// Chroma is rounded to 16 bits before and after it is filtered.
		tolerance := 0.51 + math.Ldexp(1, f.Format.Bits-16)
		f.forEachSample(func(channel, x, y int) {
			if got, expected := f.code(channel, x, y), f.referenceCode(pixels, channel, x, y); math.Abs(got-expected) > tolerance || got != math.Round(got) {
				t.Fatalf("%+v: channel %d at (%d, %d) is %v, expected %v", image, channel, x, y, got, expected)
			}
		})
	}
}

func TestRoundTrip_PreservesGrayCodes(t *testing.T) {
	r := newFixture(t)
	for _, format := range []yuv.Format{yuv.NV12, yuv.P010, {Sampling: yuv.Chroma422, Bits: 12}} {
		in := newFrame(yuv.Image{Width: 1 << format.Bits / 16, Height: 16, Format: format, Matrix: yuv.BT709, Range: yuv.Full})
		in.forEachSample(func(channel, x, y int) {
			in.setCode(channel, x, y, [3]int{y*in.Width + x, 1 << format.Bits / 2, 1 << format.Bits / 2}[channel])
		})
		out := newFrame(in.Image)
		must(r.run(engine.Frame{}, &yuv.Source{Image: in.Image}, &stage.Exposure{}, &stage.Dither{}, &yuv.Sink{Image: out.Image}))
		in.forEachSample(func(channel, x, y int) {
			if got, expected := out.code(channel, x, y), in.code(channel, x, y); got != expected {
				t.Fatalf("%+v: channel %d at (%d, %d) went from %v to %v", format, channel, x, y, expected, got)
			}
		})
	}
}

func TestSink_CompositesOverBlackAndZeroesNaN(t *testing.T) {
	image := yuv.Image{Width: 3, Height: 1, Format: yuv.Format{Sampling: yuv.Gray, Bits: 8}, Matrix: yuv.BT709, Range: yuv.Full}
	nan := float32(math.NaN())
	got := newFixture(t).encode(image, [][4]float32{{1, 1, 1, 0}, {1, 1, 1, 0.2}, {nan, nan, nan, 1}}, pixel.Straight).bytes
	if [3]byte(got) != [3]byte{0, 51, 0} {
		t.Errorf("got %v, expected [0 51 0]", got)
	}
}
