package stage

// Camera describes how the frame was rendered, for the effects that read depth and motion. It is a plain value.
type Camera struct {
	// Projection is the column-major projection matrix, without jitter. An mgl32.Mat4 converts to it.
	Projection [16]float32
	// Jitter is how far the image was moved in this frame, in pixels: see [Jitter].
	Jitter [2]float32
	Depth  DepthRange
	Motion MotionUnits
	// View and PreviousView are the column-major world-to-view matrices of this frame and the previous one.
	// Only a frame without a motion buffer needs them: its motion is then that of a static scene.
	View, PreviousView [16]float32
	// PreviousProjection accompanies PreviousView. The zero matrix means Projection.
	PreviousProjection [16]float32
}

// DepthRange describes how clip-space depth reached the depth buffer.
type DepthRange uint8

const (
	// MinusOneToOne is GL's default.
	MinusOneToOne DepthRange = iota
	// ZeroToOne is glClipControl's GL_ZERO_TO_ONE, as reversed depth uses. The reversal itself is read from the projection.
	ZeroToOne
)

// MotionUnits is the unit of a motion vector, which is a point's current position minus its position in the previous frame,
// with y up and without jitter.
type MotionUnits uint8

const (
	// MotionUV counts the image as 1 wide and 1 high.
	MotionUV MotionUnits = iota
	// MotionPixels counts pixels.
	MotionPixels
	// MotionNDC counts the image as 2 wide and 2 high.
	MotionNDC
)

// Jitter is a frame's offset for temporal antialiasing, within half a pixel: the Halton (2, 3) sequence, 16 frames long.
func Jitter(frame int) [2]float32 { return UpsamplingJitter(frame, 1) }

// UpsamplingJitter is [Jitter] for a [TAA] whose output is scale times as high as the rendered image, from 1 to 8.
// Its sequence is 16·scale² frames long, so that each output pixel receives 16 samples. The offset is in rendered pixels.
func UpsamplingJitter(frame int, scale float32) [2]float32 {
	period := 16
	if scale > 1 {
		period = int(16 * min(scale*scale, 64))
	}
	halton := func(base int) (v float32) {
		for i, weight := (frame%period+period)%period+1, float32(1); i > 0; i /= base {
			weight /= float32(base)
			v += weight * float32(i%base)
		}
		return v - 0.5
	}
	return [2]float32{halton(2), halton(3)}
}

// Jittered is a projection that moves an image of the given size by jitter pixels.
func Jittered(projection [16]float32, jitter [2]float32, width, height int) [16]float32 {
	for column := 0; column < 16; column += 4 {
		projection[column] += projection[column+3] * 2 * jitter[0] / float32(width)
		projection[column+1] += projection[column+3] * 2 * jitter[1] / float32(height)
	}
	return projection
}
