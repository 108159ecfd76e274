// Package pointcloud has the stage that turns a depth camera's image into colored points in a GL vertex buffer.
package pointcloud

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"unsafe"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/compiler/builtin"
	"github.com/glcuda/glcuda/stage"
)

// Vertex is one point. A pixel without a valid depth gives the zero Vertex.
type Vertex struct {
	// Position is in the depth camera's space, as in OpenCV: x is right, y is down, and z is forward.
	Position [3]float32
	// Color is sRGB. Its alpha is 255, or 0 if the point is outside the color image.
	Color [4]uint8
}

// VertexBytes is the size of a [Vertex].
const VertexBytes = int(unsafe.Sizeof(Vertex{}))

// Intrinsics is a pinhole camera, in pixels. As in OpenCV, (0, 0) is the center of the top left pixel.
type Intrinsics struct{ Fx, Fy, Cx, Cy float32 }

// Deproject writes a vertex for each pixel of a depth image, top row first, with the nearest color of the current image.
// It runs on either backend, and leaves the current image unchanged.
type Deproject struct {
	stage.Base
	// Depth names the image in Frame.Extras whose first channel is the distance along the camera's axis.
	Depth string
	// Unit is the length of one step of an integer image, or of the value 1 in a float image.
	// The default is 0.001 for integers, which turns millimeters into meters, and 1 for floats.
	Unit float32
	// MinDepth and MaxDepth bound the valid depths, which are also positive and finite. A MaxDepth of 0 is no bound.
	MinDepth, MaxDepth float32
	// Camera is the depth image's. The zero ColorCamera is Camera, scaled to the size of the current image.
	Camera, ColorCamera Intrinsics
	// A point p of the depth camera is Rotation·p + Translation for the color camera. The zero Rotation is the identity.
	Rotation    [3][3]float32
	Translation [3]float32
	// Buffer receives the vertices, from its start.
	Buffer *gltex.Buffer
}

// Declare implements [stage.Stage].
func (d *Deproject) Declare(g *stage.Graph) {
	if g.Redirect(d) {
		return
	}
	if err := d.validate(g.BatchSize()); err != nil {
		g.Fail(fmt.Errorf("%w: %w", err, cudart.ErrInvalid))
		return
	}
	depth, color := g.Input(d.Depth), g.PeekSDRColor(stage.EncodedStraight)
	if depth.Width*depth.Height > math.MaxInt32/VertexBytes {
		g.Fail(fmt.Errorf("the depth image (%d×%d) has more than %d pixels: %w", depth.Width, depth.Height, math.MaxInt32/VertexBytes, cudart.ErrInvalid))
	}
	colorCamera := cmp.Or(d.ColorCamera, d.Camera.scale(float32(color.Width)/float32(depth.Width), float32(color.Height)/float32(depth.Height)))
	args := builtin.PointCloudArgs{
		DepthCamera: d.Camera.toArray(), ColorCamera: colorCamera.toArray(),
		DepthScale: d.getDepthScale(g.Format(depth)), MinDepth: d.MinDepth, MaxDepth: cmp.Or(d.MaxDepth, math.MaxFloat32),
	}
	for i, row := range cmp.Or(d.Rotation, [3][3]float32{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}) {
		*(*[4]float32)(args.Transform[4*i:]) = [4]float32{row[0], row[1], row[2], d.Translation[i]}
	}
	vertices := stage.DeclareGLBuffer(g, "vertices", d.Buffer, depth.Width*depth.Height*VertexBytes)
	g.Launch(builtin.PointCloud, args, stage.Pass{Reads: []stage.Resource{vertices, depth, color}, Width: depth.Width, Height: depth.Height})
}

// getDepthScale returns the depth of the texel value 1.
func (d *Deproject) getDepthScale(format cudart.Format) float32 {
	if format.IsFloat() {
		return cmp.Or(d.Unit, 1)
	}
	unit := cmp.Or(d.Unit, 0.001)
	if format.IsNormalized() {
		unit *= float32(int(1)<<(8*format.Element.Bytes()) - 1)
	}
	return unit
}

func (d *Deproject) validate(batchSize int) error {
	switch r := &d.Rotation; {
	case d.Buffer == nil:
		return errors.New("Deproject.Buffer is nil")
	case batchSize > 1:
		return fmt.Errorf("the %d frames of the batch would overwrite each other in Deproject.Buffer", batchSize)
	case d.Depth == "":
		return errors.New("Deproject.Depth is empty: expected the name of an image in Frame.Extras")
	case !d.Camera.isValid() || d.ColorCamera != Intrinsics{} && !d.ColorCamera.isValid():
		return fmt.Errorf("Deproject.Camera (%+v) and any ColorCamera (%+v) must be finite, with positive Fx and Fy", d.Camera, d.ColorCamera)
	case !areFinite(d.Unit, d.MinDepth, d.MaxDepth) || min(d.Unit, d.MinDepth) < 0 || d.MaxDepth != 0 && d.MaxDepth < d.MinDepth:
		return fmt.Errorf("Deproject.Unit (%g), MinDepth (%g) and MaxDepth (%g) must be finite and not negative, and MinDepth at most MaxDepth", d.Unit, d.MinDepth, d.MaxDepth)
	case !areFinite(r[0][:]...) || !areFinite(r[1][:]...) || !areFinite(r[2][:]...) || !areFinite(d.Translation[:]...):
		return fmt.Errorf("Deproject.Rotation (%v) and Translation (%v) must be finite", d.Rotation, d.Translation)
	}
	return nil
}

func (c Intrinsics) isValid() bool { return areFinite(c.Fx, c.Fy, c.Cx, c.Cy) && c.Fx > 0 && c.Fy > 0 }

func (c Intrinsics) toArray() [4]float32 { return [4]float32{c.Fx, c.Fy, c.Cx, c.Cy} }

func (c Intrinsics) scale(x, y float32) Intrinsics {
	return Intrinsics{c.Fx * x, c.Fy * y, (c.Cx+0.5)*x - 0.5, (c.Cy+0.5)*y - 0.5}
}

func areFinite(values ...float32) bool {
	for _, v := range values {
		if math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) {
			return false
		}
	}
	return true
}
