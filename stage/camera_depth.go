package stage

import "math"

// frustum is a camera in the form that the kernels take.
type frustum struct {
	depth       [5]float32 // as depth.cuh describes
	perspective bool
	// The image spans center ± halfSize in view space: at a distance of 1, if it is a perspective.
	center, halfSize [2]float32
}

// farthest represents an infinite distance, in units of the near plane's.
const farthest = 1e9

func (c *Camera) computeFrustum() (frustum, error) {
	var p [16]float64
	var sum float64
	for i, v := range c.Projection {
		p[i] = float64(v)
		sum += math.Abs(p[i])
	}
	f := frustum{perspective: p[11] != 0}
	switch {
	case sum == 0:
		return f, invalidf("Camera.Projection is the zero matrix")
	case c.Depth > ZeroToOne:
		return f, invalidf("Camera.Depth (%d) must be MinusOneToOne or ZeroToOne", c.Depth)
	case math.IsNaN(sum) || math.IsInf(sum, 0), p[0] == 0, p[5] == 0, [6]float64{p[1], p[2], p[3], p[4], p[6], p[7]} != [6]float64{},
		f.perspective && ([3]float64{p[12], p[13], p[15]} != [3]float64{} || p[14] == 0),
		!f.perspective && (p[8] != 0 || p[9] != 0 || p[10] == 0 || p[15] <= 0):
		return f, invalidf("Camera.Projection (%v) is not a perspective or orthographic projection: it must be column-major, with no view matrix or oblique plane", c.Projection)
	}

	// Normalized depth is low at the depth value 0, and 1 at the value 1.
	low := -1.0
	if c.Depth == ZeroToOne {
		low = 0
	}
	// The distance at the depth value v is (a + b·v) / (d + e·v).
	a, b, d, e, w := (p[14]-low*p[15])/p[10], (low-1)*p[15]/p[10], 1.0, 0.0, p[15]
	reversed := b < 0
	if f.perspective {
		w = math.Abs(p[11])
		a, b, d, e = 1, 0, (low*w-p[10]*p[11]/w)/p[14], (1-low)*w/p[14]
		reversed = e > 0
		for axis := range f.center {
			f.center[axis] = float32(-p[8+axis] * p[11] / w / math.Abs(p[5*axis]))
		}
	}
	if !reversed {
		f.depth[0], a, b, d, e = 1, a+b, -b, d+e, -e
	}
	if d+e <= 0 {
		return f, invalidf("Camera.Projection (%v) has its near plane behind the camera", c.Projection)
	}
	f.depth[1], f.depth[2], f.depth[3], f.depth[4] = float32(a), float32(b), float32(max(d, e/farthest)), float32(e)
	f.halfSize = [2]float32{float32(w / math.Abs(p[0])), float32(w / math.Abs(p[5]))}
	return f, nil
}

// sceneDepth is the frame's depth and camera.
func (g *Graph) sceneDepth() (Resource, frustum) { return g.sceneInput("depth"), g.sceneFrustum() }

func (g *Graph) sceneFrustum() frustum {
	f, err := g.camera.computeFrustum()
	if err != nil {
		g.Fail(err)
	}
	return f
}

// sceneInput is an input that has a texel for each pixel of the color.
func (g *Graph) sceneInput(name string) Resource {
	g.checkAligned(name)
	input := g.Input(name)
	if g.err == nil && g.size != [2]int{input.Width, input.Height} {
		g.Fail(invalidf("input %q is %d×%d, but the current image is %d×%d", name, input.Width, input.Height, g.size[0], g.size[1]))
	}
	return input
}
