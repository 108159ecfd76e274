package scene

import (
	"math"

	"github.com/go-gl/mathgl/mgl32"
)

// Orbit is the user's offset to the camera position, which also oscillates with time. The zero value is the initial view.
// It is a plain value.
type Orbit struct{ yaw, pitch, zoom float32 }

const (
	initialYaw, initialPitch, initialDistance = 0.6, -0.01, 15.5
	minPitch, maxPitch                        = -0.04, 1.35
	minDistance, maxDistance                  = 3.2, 40
	yawAmplitude, yawRate                     = 0.17, 0.2 // small enough that no column occludes the center
)

// Rotate orbits the camera around the center by angles in radians. The pitch is clamped between the water and the zenith.
func (o *Orbit) Rotate(yaw, pitch float32) {
	o.yaw += yaw
	o.pitch = mgl32.Clamp(o.pitch+pitch, minPitch, maxPitch-initialPitch)
}

// Zoom moves the camera closer by a number of wheel steps.
func (o *Orbit) Zoom(steps float32) {
	o.zoom = mgl32.Clamp(o.zoom-steps/10, float32(math.Log(minDistance/initialDistance)), float32(math.Log(maxDistance/initialDistance)))
}

// Distance returns the camera's distance from the center, which is the focus distance.
func (o *Orbit) Distance() float32 { return initialDistance * float32(math.Exp(float64(o.zoom))) }

// FrameState is everything that a frame depends on. It is a plain value.
type FrameState struct {
	Time  float64 // seconds
	Orbit Orbit
}

// computePhase returns time×rate in radians, modulo 2π so that float32 precision does not degrade with time.
func computePhase(time, rate float64) float32 { return float32(math.Mod(time*rate, 2*math.Pi)) }

func (m FrameState) eye() mgl32.Vec3 {
	rotation := mgl32.Rotate3DY(initialYaw + m.Orbit.yaw + yawAmplitude*sin(computePhase(m.Time, yawRate))).Mul3(mgl32.Rotate3DX(-initialPitch - m.Orbit.pitch))
	return center.Add(rotation.Mul3x1(mgl32.Vec3{0, 0, m.Orbit.Distance()}))
}

func (m FrameState) view() mgl32.Mat4 {
	return mgl32.LookAtV(m.eye(), center.Sub(mgl32.Vec3{0, 0.85, 0}), mgl32.Vec3{0, 1, 0})
}

// Projection returns the projection matrix for a frame of this size, with GL's default depth range.
func Projection(width, height int) mgl32.Mat4 {
	return mgl32.Perspective(mgl32.DegToRad(38), float32(width)/float32(height), 0.3, 200)
}
