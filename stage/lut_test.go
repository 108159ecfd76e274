package stage_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/testutil/reference"
	"github.com/glcuda/glcuda/internal/testutil/stagetest"
	"github.com/glcuda/glcuda/stage"
	"github.com/glcuda/glcuda/stage/cube"
)

func lattice(size int, point func(r, g, b float32) [3]float32) *cube.Table {
	l, last := &cube.Lattice{Max: [3]float32{1, 1, 1}, Size: size}, float32(size-1)
	for i := range size * size * size {
		l.Values = append(l.Values, point(float32(i%size)/last, float32(i/size%size)/last, float32(i/size/size)/last))
	}
	return &cube.Table{Cube: l}
}

func identity(r, g, b float32) [3]float32 { return [3]float32{r, g, b} }

// randomTable deviates from the identity at each point, also outside 0 to 1. A size of 0 omits that part.
func randomTable(curveSize, latticeSize int) *cube.Table {
	random := rand.New(rand.NewPCG(uint64(curveSize), uint64(latticeSize)))
	perturb := func(size int, v [3]float32) [3]float32 {
		for i := range v {
			v[i] += (random.Float32() - 0.5) / float32(size)
		}
		return v
	}
	table := &cube.Table{}
	if latticeSize > 0 {
		table = lattice(latticeSize, func(r, g, b float32) [3]float32 { return perturb(latticeSize, identity(r, g, b)) })
		table.Cube.Min, table.Cube.Max = [3]float32{0, -0.25, 0.1}, [3]float32{1, 1.5, 0.9}
	}
	if curveSize > 0 {
		table.Shaper = &cube.Curve{Min: [3]float32{0.1, 0, -0.5}, Max: [3]float32{2, 0.8, 1}}
		for i := range curveSize {
			v := float32(i) / float32(curveSize-1)
			table.Shaper.Values = append(table.Shaper.Values, perturb(curveSize, identity(v, v, v)))
		}
	}
	return table
}

func TestLUT_MatchesReference(t *testing.T) {
	for f, format := range append(commonFormats, cudart.RGBA16, cudart.R8, cudart.RG16F) {
		t.Run(format.String(), func(t *testing.T) {
			t.Parallel()
			rig := stagetest.New(t)
			for i, sizes := range [][2]int{{2, 0}, {4096, 0}, {0, 2}, {0, 17}, {9, 5}} {
				lut := &stage.LUT{Table: randomTable(sizes[0], sizes[1]), Linear: (i+f)%3 == 0}
				for _, s := range thinSizes {
					expectReference(t, rig, stagetest.Noise(s.width, s.height, format), exact, lut)
				}
			}
		})
	}
}

// Where two or three channels are equal, a color lies on a face between tetrahedra.
func TestLUT_MatchesReferenceOnTetrahedronFaces(t *testing.T) {
	table := randomTable(0, 3)
	table.Cube.Min, table.Cube.Max = [3]float32{}, [3]float32{1, 1, 1}
	levels := []float64{0, 0.125, 0.375, 0.5, 0.625, 1}
	in := stagetest.NewImage(reference.Generate(36, 6, func(x, y int) reference.Pixel {
		return reference.Pixel{levels[x%6], levels[x/6], levels[y], 1}
	}), cudart.RGBA32F)
	expectReference(t, stagetest.New(t), in, exact, &stage.LUT{Table: table, Linear: true})
}

func TestLUT_IdentityPreservesEveryCode(t *testing.T) {
	rig, in, largest := stagetest.New(t), allCodesImage(), 65
	if testing.Short() {
		largest = 5
	}
	for size := 2; size <= largest; size++ {
		expectImage(t, fmt.Sprint("size ", size), rig.Apply(in, &stage.LUT{Table: lattice(size, identity)}), in.Image, exact)
	}
}

func TestLUT_IndexesRedFastest(t *testing.T) {
	// Each row is (green, blue, red) of its lattice position.
	table, err := cube.Parse(strings.NewReader("LUT_3D_SIZE 2\n0 0 0\n0 0 1\n1 0 0\n1 0 1\n0 1 0\n0 1 1\n1 1 0\n1 1 1\n"))
	if err != nil {
		t.Fatal(err)
	}
	in := allCodesImage()
	expected := in.Map(func(c reference.Pixel) reference.Pixel { return reference.Pixel{c[1], c[2], c[0], c[3]} })
	expectImage(t, "swap", stagetest.New(t).Apply(in, &stage.LUT{Table: table}), expected, exact)
}

func TestLUT_UploadsReplacedTable(t *testing.T) {
	rig, in, lut := stagetest.New(t), stagetest.Noise(9, 3, cudart.RGBA8), &stage.LUT{}
	for _, lut.Table = range []*cube.Table{lattice(3, identity), randomTable(0, 3), randomTable(3, 0)} {
		expectReference(t, rig, in, exact, lut)
	}
}
