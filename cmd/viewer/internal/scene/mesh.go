package scene

import (
	"math"

	"github.com/go-gl/mathgl/mgl32"
)

// shape names a mesh. Each fills the cube from -1 to 1, with y as its axis.
type shape int

const (
	box shape = iota
	bead
	ball
	rod
	disc
	column
	hoop
	lintel
	shapeCount
)

type vertex struct{ position, normal mgl32.Vec3 }

// meshes holds every shape's triangles, to be drawn from one pair of buffers.
type meshes struct {
	vertices []vertex
	indices  []uint32
	starts   [shapeCount + 1]int // into indices
}

func buildMeshes() *meshes {
	cylinder := []mgl32.Vec2{{0, -1}, {1, -1}, {1, 1}, {0, 1}}
	m := &meshes{}
	for s, build := range [shapeCount]func(){
		box:    func() { m.lathe(4, faceted, []mgl32.Vec2{{0, -1}, {math.Sqrt2, -1}, {math.Sqrt2, 1}, {0, 1}}) },
		bead:   func() { m.lathe(6, smooth, arc(0, 1, math.Pi, 3)) },
		ball:   func() { m.lathe(20, smooth, arc(0, 1, math.Pi, 10)) },
		rod:    func() { m.lathe(4, round, cylinder[1:3]) },
		disc:   func() { m.lathe(56, round, cylinder[1:]) },
		column: func() { m.lathe(14, faceted, []mgl32.Vec2{{1, -1}, {0.98, -0.3}, {0.82, 1}}) },
		hoop:   func() { m.lathe(56, smooth, arc(1, 0.022, 2*math.Pi, 5)) },
		lintel: func() { m.lathe(56, round, []mgl32.Vec2{{0.87, -1}, {1, -1}, {1, 1}, {0.87, 1}, {0.87, -1}}) },
	} {
		build()
		m.starts[s+1] = len(m.indices)
	}
	return m
}

// arc returns a circular arc for a lathe's profile, from its lowest point.
func arc(offset, radius, sweep float64, segments int) (profile []mgl32.Vec2) {
	for i := range segments + 1 {
		sin, cos := math.Sincos(sweep * float64(i) / float64(segments))
		profile = append(profile, mgl32.Vec2{float32(offset + radius*sin), float32(-radius * cos)})
	}
	return profile
}

// shading selects the edges of a lathed mesh across which normals are interpolated.
type shading int

const (
	faceted shading = iota // none
	round                  // around the axis
	smooth                 // also along the profile, which must be an arc
)

// lathe revolves a profile of (radius, height) points around the y axis.
func (m *meshes) lathe(sides int, shade shading, profile []mgl32.Vec2) {
	step := 2 * math.Pi / float32(sides)
	arcCenter := mgl32.Vec2{profile[0].X(), 0}
	for i := range len(profile) - 1 {
		along := profile[i+1].Sub(profile[i])
		for side := range sides {
			first := uint32(len(m.vertices))
			m.indices = append(m.indices, first, first+1, first+2, first+2, first+1, first+3)
			for corner := range 4 {
				point, normal := profile[i+corner/2], mgl32.Vec2{along.Y(), -along.X()}
				turn := (float32(side+corner%2) + 0.5) * step
				facing := turn
				switch shade {
				case faceted:
					facing = float32(side+1) * step
				case smooth:
					normal = point.Sub(arcCenter)
				case round:
				}
				m.vertices = append(m.vertices, vertex{
					mgl32.Rotate3DY(turn).Mul3x1(point.Vec3(0)),
					mgl32.Rotate3DY(facing).Mul3x1(normal.Normalize().Vec3(0)),
				})
			}
		}
	}
}
