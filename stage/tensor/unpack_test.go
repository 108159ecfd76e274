package tensor_test

import (
	"cmp"
	"image"
	"image/color"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/stage"
	"github.com/glcuda/glcuda/stage/tensor"
)

var palette = []color.NRGBA{{}, {255, 0, 0, 255}, {0, 255, 102, 51}}

// compositeClass returns one channel of a class's color over a background.
func compositeClass(background float64, class, channel int) float64 {
	if class < 0 {
		return background
	}
	c := palette[class%len(palette)]
	alpha := float64(c.A) / 255
	return background*(1-alpha) + alpha*float64([]uint8{c.R, c.G, c.B}[channel])/255
}

// newLetterbox packs into 16×16, where an image of 2:1 covers rows 4 to 11.
func newLetterbox() *tensor.Pack {
	return &tensor.Pack{Tensor: &tensor.Tensor{Type: tensor.Float16, Shape: []int{3, 16, 16}}, Fit: tensor.Letterbox}
}

func TestUnpack_RemovesLetterbox(t *testing.T) {
	forEachBackend(t, func(f *fixture) {
		rasters, pack := []raster{newNoise(16, 8), newNoise(10, 16)}, newLetterbox()
		frames := f.newFrames(rasters...)
		for i, result := range f.run(frames, pack, &tensor.Unpack{Tensor: pack.Tensor}) {
			f.expectRaster(f.download(result), rasters[i], 0)
		}
		for i, result := range f.run(frames, pack, &tensor.Unpack{Tensor: pack.Tensor, Width: 37, Height: 21}) {
			f.expectRaster(f.download(result), resizeRegion(rasters[i], image.Rectangle{Max: rasters[i].Point}, image.Pt(37, 21), false), 0.7/255)
		}
	})
}

func TestClassMap_ColorsIndexesAndScores(t *testing.T) {
	forEachBackend(t, func(f *fixture) {
		source, random := newNoise(32, 16), rand.New(rand.NewPCG(3, 4))
		frames := f.newFrames(source, source)
		// The network's output has half the resolution of its input.
		indexes, scores := make([]int64, 2*8*8), make([]float32, 2*8*8*3)
		for i := range indexes {
			indexes[i] = int64(random.IntN(6) - 1)
		}
		for i := range scores {
			scores[i] = random.Float32() - 2
		}
		classMap := &tensor.ClassMap{Tensor: &tensor.Tensor{Type: tensor.Int64, Shape: []int{8, 8}, Memory: cudart.Host(indexes)}, Palette: palette}
		for i, result := range f.run(frames, newLetterbox(), classMap) {
			f.expectRaster(f.download(result), newRaster(source.Point, func(x, y, c int) float64 {
				return compositeClass(source.at(x, y)[c], int(indexes[64*i+8*(2+y/4)+x/4]), c)
			}), 0.51/255)
		}
		classMap.Tensor = &tensor.Tensor{Layout: tensor.NHWC, Shape: []int{8, 8, 3}, Memory: cudart.Host(scores)}
		for i, result := range f.run(frames, newLetterbox(), classMap) {
			item := newRaster(image.Pt(8, 8), func(x, y, c int) float64 { return float64(scores[3*(64*i+8*y+x)+c]) })
			enlarged := resizeRegion(item, image.Rect(0, 2, 8, 6), source.Point, false)
			f.expectRaster(f.download(result), newRaster(source.Point, func(x, y, c int) float64 {
				s := enlarged.at(x, y)
				return compositeClass(source.at(x, y)[c], slices.Index(s[:], slices.Max(s[:])), c)
			}), 0.51/255)
		}
	})
}

func TestBoxes_DrawsOutlinesInImageCoordinates(t *testing.T) {
	forEachBackend(t, func(f *fixture) {
		const boxCount, scale, lineWidth = 300, 5, 3
		source, boxes := newNoise(16*scale, 8*scale), make([][6]float32, 2*boxCount)
		nan := float32(math.NaN())
		copy(boxes, [][6]float32{{1, 5, 9, 11, 0.9, 2}, {2, 6, 14, 9, 0.5, 1}, {0, 4, 16, 12, 0.2, 1}, {3, 5, 5, 7, 1, -1}, {nan, 5, 9, 9, 1, 1}, {9, 9, 3, 5, 1, 1}})
		boxes[2*boxCount-1] = [6]float32{-4, 6, 13, 40, 0.3, 4}
		draw := &tensor.Boxes{Tensor: &tensor.Tensor{Shape: []int{boxCount, 6}, Memory: cudart.Host(boxes)}, MinScore: 0.25, LineWidth: lineWidth, Palette: palette}
		visible := [][][6]float32{boxes[:2], boxes[2*boxCount-1:]}
		for i, result := range f.run(f.newFrames(source, source), newLetterbox(), draw) {
			f.expectRaster(f.download(result), newRaster(source.Point, func(x, y, c int) float64 {
				for _, b := range visible[i] {
					outer := image.Rect(int(b[0])*scale, int(b[1]-4)*scale, int(b[2])*scale, int(b[3]-4)*scale)
					if p := image.Pt(x, y); p.In(outer) && !p.In(outer.Inset(lineWidth)) {
						return compositeClass(source.at(x, y)[c], int(b[5]), c)
					}
				}
				return source.at(x, y)[c]
			}), 0.51/255)
		}
	})
}

func TestMask_BlendsTwoImages(t *testing.T) {
	forEachBackend(t, func(f *fixture) {
		source, logits := newNoise(32, 16), newNoise(8, 8)
		values := make([]float32, 2*8*8) // the mask is the second plane
		for i := range logits.pixels {
			logits.pixels[i][0] = 8*logits.pixels[i][0] - 4
			values[64+i] = float32(logits.pixels[i][0])
		}
		mask := &tensor.Mask{Tensor: &tensor.Tensor{Shape: []int{2, 8, 8}, Memory: cudart.Host(values)}, As: "person", Channel: 1, Sigmoid: true}
		frames := f.newFrames(source)
		frames[0].Color.SetColor(pixel.Color{Encoding: pixel.Linear})
		result := f.run(frames, newLetterbox(), mask, &stage.Save{As: "original"}, &stage.Exposure{Stops: -1}, &stage.Blend{With: "original", Opacity: 1, Mask: "person"})[0]
		enlarged := resizeRegion(logits, image.Rect(0, 2, 8, 6), source.Point, false)
		f.expectRaster(f.download(result), newRaster(source.Point, func(x, y, c int) float64 {
			return source.at(x, y)[c] * (0.5 + 0.5/(1+math.Exp(-enlarged.at(x, y)[0])))
		}), 0.6/255)
	})
}

func TestUnpack_KeepsData(t *testing.T) {
	forEachBackend(t, func(f *fixture) {
		depths := []float32{-20, 1e9, float32(math.NaN()), 0.5}
		input := &tensor.Tensor{Shape: []int{2, 2}, Memory: cudart.Host(depths)}
		output, data := newHostTensor(tensor.Float32, tensor.NCHW, 1, image.Pt(2, 2), 1)
		f.run(f.newFrames(newNoise(3, 3)), &tensor.Unpack{Tensor: input, Encoding: pixel.Data}, &tensor.Pack{Tensor: output}, &tensor.Discard{})
		for i, expected := range depths {
			if got := decodeElement(tensor.Float32, data, i); cmp.Compare(got, float64(expected)) != 0 {
				f.Errorf("element %d is %g, expected %g", i, got, expected)
			}
		}
	})
}

func TestBoxes_InImageIgnoresPack(t *testing.T) {
	f := newFixture(t, pipeline.BackendCUDA)
	source, pack := newNoise(8, 4), newLetterbox()
	pack.Regions = [][]image.Rectangle{{image.Rect(1, 1, 3, 3)}}
	draw := &tensor.Boxes{Tensor: &tensor.Tensor{Type: tensor.Int32, Shape: []int{1, 4}, Memory: cudart.Host([]int32{2, 0, 5, 3})}, InImage: true, Palette: palette[1:]}
	f.expectRaster(f.download(f.run(f.newFrames(source), pack, draw)[0]), newRaster(source.Point, func(x, y, c int) float64 {
		if image.Pt(x, y).In(image.Rect(2, 0, 5, 3)) {
			return compositeClass(0, 1, c)
		}
		return source.at(x, y)[c]
	}), 0)
}
