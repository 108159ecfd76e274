package stage

import (
	"cmp"
	"math"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/glcuda/glcuda/internal/compiler/builtin"
)

// sceneMotion returns the frame's motion, and the number of pixels in one of its units.
// Without a motion buffer, it derives the motion from the depth and the camera.
func (g *Graph) sceneMotion(depth Resource, view frustum) (motion Resource, scale [2]float32) {
	if !g.HasInput("motion") {
		args, err := g.camera.computeReprojection(view, depth.Width, depth.Height)
		if err != nil {
			g.Fail(err)
		}
		return g.Map(builtin.CameraMotion, args, depth), [2]float32{1, 1}
	}
	motion = g.Input("motion")
	if g.err == nil && (motion.Width != depth.Width || motion.Height != depth.Height) {
		g.Fail(invalidf(`input "motion" is %d×%d, but input "depth" is %d×%d`, motion.Width, motion.Height, depth.Width, depth.Height))
	}
	if format := g.Format(motion); g.err == nil && (!format.IsFloat() || format.Channels < 2) {
		g.Fail(invalidf("the format of Frame.Motion (%v) must have at least two float channels, as RG16F does", format))
	}
	switch width, height := float32(motion.Width), float32(motion.Height); g.camera.Motion {
	case MotionUV:
		scale = [2]float32{width, height}
	case MotionPixels:
		scale = [2]float32{1, 1}
	case MotionNDC:
		scale = [2]float32{width / 2, height / 2}
	default:
		g.Fail(invalidf("Camera.Motion (%d) must be MotionUV, MotionPixels or MotionNDC", g.camera.Motion))
	}
	return motion, scale
}

func toMatrix(values [16]float32) (m mgl64.Mat4) {
	for i, v := range values {
		m[i] = float64(v)
	}
	return m
}

// computeReprojection returns the map from a pixel and its nearness to its position in the previous frame.
func (c *Camera) computeReprojection(view frustum, width, height int) (builtin.CameraMotionArgs, error) {
	args := builtin.CameraMotionArgs{Depth: view.depth}
	if c.View == [16]float32{} || c.PreviousView == [16]float32{} {
		return args, invalidf(`the frame has no "motion" input, and Camera.View or Camera.PreviousView is the zero matrix`)
	}
	// Normalized depth at the values 0 and 1 of the depth buffer, and then at the nearness 0 and 1.
	far, near := -1.0, 1.0
	if c.Depth == ZeroToOne {
		far = 0
	}
	if view.depth[0] != 0 {
		far, near = near, far
	}
	toClip := mgl64.Translate3D(-1, -1, far).Mul4(mgl64.Scale3D(2/float64(width), 2/float64(height), near-far)).
		Mul4(mgl64.Translate3D(0.5-float64(c.Jitter[0]), 0.5-float64(c.Jitter[1]), 0))
	previous := toMatrix(cmp.Or(c.PreviousProjection, c.Projection)).Mul4(toMatrix(c.PreviousView))
	m := invertMatrix(toClip).Mul4(previous).Mul4(invertMatrix(toMatrix(c.View))).Mul4(invertMatrix(toMatrix(c.Projection))).Mul4(toClip)
	for i := range args.Rows {
		v := m.At([...]int{0, 1, 3}[i/4], i%4)
		if !(math.Abs(v) <= math.MaxFloat32) {
			return args, invalidf("Camera.View (%v) must be invertible, and Camera.PreviousView (%v) and Camera.PreviousProjection (%v) finite", c.View, c.PreviousView, c.PreviousProjection)
		}
		args.Rows[i] = float32(v)
	}
	return args, nil
}

// invertMatrix is Mat4.Inv without its threshold on the determinant. A singular matrix gives values that are not finite.
func invertMatrix(m mgl64.Mat4) mgl64.Mat4 {
	scale := math.Pow(math.Abs(m.Det()), -0.25)
	return m.Mul(scale).Inv().Mul(scale)
}
