package pointcloud_test

import (
	"encoding/binary"
	"math"
	"testing"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/pipeline/pointcloud"
)

const width, height, colorWidth, colorHeight = 19, 11, 57, 33

// newTexture takes a function of the column and of the row from the top.
func newTexture[T any](t *testing.T, bridge *gltex.Bridge, width, height int, format gltex.Format, getTexel func(x, y int) T) *gltex.Texture {
	var texels []byte
	for i := range width * height {
		texels = expect.Must(binary.Append(texels, binary.LittleEndian, getTexel(i%width, height-1-i/width)))(t)
	}
	texture := expect.Must(bridge.NewTexture(width, height, format))(t)
	expect.OK(t, texture.UploadBytes(texels, 0))
	return texture
}

// getMillimeters is 0, which is invalid, at every seventh pixel.
func getMillimeters(x, y int) uint16 { return uint16((x + 3*y) % 7 * (517 + 13*x + y)) }

// newFrame has a color image whose red and green are the pixel's coordinates.
func newFrame(t *testing.T, bridge *gltex.Bridge) pipeline.Frame {
	return pipeline.Frame{
		Color: newTexture(t, bridge, colorWidth, colorHeight, gltex.RGBA8, func(x, y int) [4]uint8 { return [4]uint8{uint8(x), uint8(y), 200, 255} }),
		Extras: map[string]*gltex.Texture{
			"millimeters": newTexture(t, bridge, width, height, gltex.R16, getMillimeters),
			"meters": newTexture(t, bridge, width, height, gltex.R32F, func(x, y int) float32 {
				if getMillimeters(x, y) == 0 {
					return []float32{float32(math.NaN()), float32(math.Inf(1)), -1}[y%3]
				}
				return float32(getMillimeters(x, y)) / 1000
			}),
		},
	}
}

func computeVertex(d *pointcloud.Deproject, column, row int) (v pointcloud.Vertex) {
	z := float64(getMillimeters(column, row)) / 1000
	if z == 0 || z < float64(d.MinDepth) || d.MaxDepth > 0 && z > float64(d.MaxDepth) {
		return v
	}
	x, y := (float64(column)-float64(d.Camera.Cx))*z/float64(d.Camera.Fx), (float64(row)-float64(d.Camera.Cy))*z/float64(d.Camera.Fy)
	v.Position = [3]float32{float32(x), float32(y), float32(z)}
	colorX, colorY := float64(3*column+1), float64(3*row+1)
	if c := d.ColorCamera; c.Fx != 0 {
		var p [3]float64
		for i, r := range d.Rotation {
			p[i] = float64(r[0])*x + float64(r[1])*y + float64(r[2])*z + float64(d.Translation[i])
		}
		colorX, colorY = math.Round(p[0]/p[2]*float64(c.Fx)+float64(c.Cx)), math.Round(p[1]/p[2]*float64(c.Fy)+float64(c.Cy))
	}
	if colorX >= 0 && colorX < colorWidth && colorY >= 0 && colorY < colorHeight {
		v.Color = [4]uint8{uint8(colorX), uint8(colorY), 200, 255}
	}
	return v
}

func TestDeproject_MatchesPinholeModel(t *testing.T) {
	gltest.EachRoute(t, func(t *testing.T, bridge *gltex.Bridge) {
		frame, camera := newFrame(t, bridge), pointcloud.Intrinsics{Fx: 15, Fy: 14, Cx: 9.2, Cy: 4.7}
		for _, backend := range []pipeline.Backend{pipeline.BackendCUDA, pipeline.BackendGL} {
			for _, d := range []*pointcloud.Deproject{
				{Depth: "meters", Camera: camera},
				{
					Depth: "millimeters", Camera: camera, MinDepth: 0.6005, MaxDepth: 4.0005, ColorCamera: pointcloud.Intrinsics{Fx: 50, Fy: 49, Cx: 27.1, Cy: 16.3},
					Rotation: [3][3]float32{{0.96, 0, 0.28}, {0, 1, 0}, {-0.28, 0, 0.96}}, Translation: [3]float32{-0.3, 0.05, 0.01},
				},
			} {
				vertices := make([]pointcloud.Vertex, width*height)
				d.Buffer = expect.Must(bridge.NewBuffer(len(vertices) * pointcloud.VertexBytes))(t)
				p := expect.Must(pipeline.New(bridge, d))(t)
				expect.OK(t, p.SetBackend(backend))
				expect.Must(p.Run(frame))(t)
				expect.OK(t, p.Close())
				gl.GetNamedBufferSubData(d.Buffer.Name(), 0, d.Buffer.Size(), gl.Ptr(&vertices[0].Position[0]))
				for i, got := range vertices {
					expected := computeVertex(d, i%width, i/width)
					for axis := range 3 {
						if !(math.Abs(float64(got.Position[axis]-expected.Position[axis])) < 1e-5) || got.Color != expected.Color {
							t.Fatalf("%s on %v: vertex %d is %v, expected %v", d.Depth, backend, i, got, expected)
						}
					}
				}
			}
		}
	})
}

func TestDeproject_RejectsInvalidInput(t *testing.T) {
	bridge := gltest.Bridge(t)
	frame, camera, small := newFrame(t, bridge), pointcloud.Intrinsics{Fx: 1, Fy: 1}, expect.Must(bridge.NewBuffer(64))(t)
	for message, d := range map[string]*pointcloud.Deproject{
		"Buffer is nil":               {Depth: "meters", Camera: camera},
		"positive Fx":                 {Depth: "meters", Buffer: small},
		`no "range" input`:            {Depth: "range", Camera: camera, Buffer: small},
		"smaller than the 3344 bytes": {Depth: "meters", Camera: camera, Buffer: small},
	} {
		p := expect.Must(pipeline.New(bridge, d))(t)
		expect.Error(t, expect.ErrorOf(p.Run(frame)), cudart.ErrInvalid, message)
		expect.OK(t, p.Close())
	}
}
