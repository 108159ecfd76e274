package scene

import (
	"math"

	"github.com/go-gl/mathgl/mgl32"
)

// The shader's shadows use the colonnade's dimensions, which it receives as defines.
const (
	columnCount     = 10
	colonnadeRadius = 4.1
	columnRadius    = 0.2
	floorHeight     = 0.54
	columnHeight    = 3.7
	lampCount       = 4
)

// center is the position of the armillary sphere and the camera's target.
var center = mgl32.Vec3{0, 2.45, 0}

type material struct {
	albedo   mgl32.Vec3
	metal    float32
	emission mgl32.Vec3
	paving   float32 // 1 for stone with joints
}

var (
	stone  = material{albedo: mgl32.Vec3{0.62, 0.58, 0.52}}
	paving = material{albedo: mgl32.Vec3{0.5, 0.47, 0.44}, paving: 1}
	brass  = material{albedo: mgl32.Vec3{0.95, 0.62, 0.22}, metal: 1}
	iron   = material{albedo: mgl32.Vec3{0.03, 0.03, 0.035}}
)

func newEmissiveMaterial(color mgl32.Vec3, strength float32) material {
	return material{emission: color.Mul(strength)}
}

type object struct {
	model mgl32.Mat4
	material
}

type lamp struct{ position, color mgl32.Vec4 }

// world is everything in the scene at one time. Objects keep their order from one time to the next.
type world struct {
	objects [shapeCount][]object
	lamps   [lampCount]lamp
}

func (w *world) add(s shape, m material, transform mgl32.Mat4, x, y, z float32) {
	w.objects[s] = append(w.objects[s], object{transform.Mul4(mgl32.Scale3D(x, y, z)), m})
}

// addRod adds a rod between two points.
func (w *world) addRod(m material, from, to mgl32.Vec3, radius float32) {
	axis := to.Sub(from)
	w.add(rod, m, translate(from.Add(to).Mul(0.5)).Mul4(mgl32.QuatBetweenVectors(mgl32.Vec3{0, 1, 0}, axis).Mat4()), radius, axis.Len()/2, radius)
}

func translate(p mgl32.Vec3) mgl32.Mat4 { return mgl32.Translate3D(p[0], p[1], p[2]) }

// cylindricalTransform returns the transform to cylindrical coordinates about the y axis, facing outward.
func cylindricalTransform(azimuth, radius, height float32) mgl32.Mat4 {
	return mgl32.HomogRotate3DY(azimuth).Mul4(mgl32.Translate3D(radius, height, 0))
}

func getTranslation(transform mgl32.Mat4) mgl32.Vec3 { return transform.Col(3).Vec3() }

func sin(x float32) float32 { return float32(math.Sin(float64(x))) }

// hashToUnit returns a deterministic pseudorandom number from 0 to 1 for each i and salt.
func hashToUnit(i int, salt float64) float32 {
	_, fraction := math.Modf(float64(i*i+1)*salt*math.Phi + float64(i)*math.Sqrt2)
	return float32(fraction)
}

func (w *world) build(time float64) {
	for s := range w.objects {
		w.objects[s] = w.objects[s][:0]
	}
	w.addRotunda()
	w.addArmillary(time)
	w.addGarlands(time)
	w.addLanterns(time)
}

func (w *world) addRotunda() {
	const top = floorHeight + columnHeight
	for i := range 3 {
		half := floorHeight / 6 * float32(i+1)
		w.add(disc, paving, cylindricalTransform(0, 0, half), 5.7-0.45*float32(i), half, 5.7-0.45*float32(i))
		w.add(disc, stone, cylindricalTransform(0, 0, floorHeight+0.07+0.14*float32(i)), 1.25-0.33*float32(i), 0.07, 1.25-0.33*float32(i))
	}
	w.add(lintel, stone, cylindricalTransform(0, 0, top+0.15), colonnadeRadius+0.28, 0.15, colonnadeRadius+0.28)
	w.add(lintel, stone, cylindricalTransform(0, 0, top+0.35), colonnadeRadius+0.42, 0.05, colonnadeRadius+0.42)
	for i := range columnCount {
		azimuth := float32(i) * 2 * math.Pi / columnCount
		w.add(box, stone, cylindricalTransform(azimuth, colonnadeRadius, floorHeight+0.09), 0.33, 0.09, 0.33)
		w.add(box, stone, cylindricalTransform(azimuth, colonnadeRadius, floorHeight+0.22), 0.25, 0.04, 0.25)
		w.add(column, stone, cylindricalTransform(azimuth, colonnadeRadius, floorHeight+columnHeight/2), columnRadius, columnHeight/2, columnRadius)
		w.add(box, stone, cylindricalTransform(azimuth, colonnadeRadius, top-0.06), 0.26, 0.06, 0.26)
	}
	for i := range 44 { // stepping stones and broken piers in the water
		half, height := 0.22+0.25*hashToUnit(i, 3.1), 0.05+0.22*hashToUnit(i, 5.3)*hashToUnit(i, 1.7)
		transform := cylindricalTransform(float32(i)*2.4, 6.3+2.2*hashToUnit(i, 7.7)*hashToUnit(i, 2.9), height)
		w.add(box, stone, transform.Mul4(mgl32.HomogRotate3DY(hashToUnit(i, 9.1))), half, height, half)
	}
}

var lampColors = [lampCount]mgl32.Vec3{{1, 0.52, 0.18}, {0.05, 0.6, 1}, {1, 0.08, 0.35}, {0.1, 1, 0.55}}

func (w *world) addArmillary(time float64) {
	w.addRod(brass, mgl32.Vec3{0, floorHeight, 0}, center.Sub(mgl32.Vec3{0, 1.42, 0}), 0.09)
	w.add(ball, newEmissiveMaterial(lampColors[0], 45), translate(center), 0.24, 0.24, 0.24)
	w.lamps[0] = lamp{center.Vec4(1), lampColors[0].Mul(9).Vec4(0)}
	gimbal := translate(center).Mul4(mgl32.HomogRotate3DY(0.5 + computePhase(time, 0.12))).Mul4(mgl32.HomogRotate3DX(math.Pi / 2))
	for ring := range 6 {
		radius := 1.42 - 0.17*float32(ring)
		w.add(hoop, brass, gimbal, radius, 2.2, radius)
		for i := range 24 * (1 - ring%2) { // graduations
			azimuth := float32(i) * math.Pi / 12
			w.addRod(brass, getTranslation(gimbal.Mul4(cylindricalTransform(azimuth, radius, 0))), getTranslation(gimbal.Mul4(cylindricalTransform(azimuth, radius+0.11, 0))), 0.009)
		}
		gimbal = gimbal.Mul4(mgl32.HomogRotate3DY(1.2)).Mul4(mgl32.HomogRotate3DX(0.9 + computePhase(time, 0.2+0.07*float64(ring))))
	}
	for i := 1; i < lampCount; i++ {
		n := float32(i)
		orbit := translate(center).Mul4(mgl32.HomogRotate3DY(2.1 * n)).Mul4(mgl32.HomogRotate3DX(0.5 - 0.06*n))
		radius := 1.75 + 0.42*n
		transform := orbit.Mul4(cylindricalTransform(0.7+0.25*n+computePhase(time, 0.75-0.15*float64(i)), radius, 0))
		w.add(hoop, brass, orbit, radius, 0.4, radius)
		w.add(ball, newEmissiveMaterial(lampColors[i], 30), transform, 0.11, 0.11, 0.11)
		w.lamps[i] = lamp{transform.Col(3), lampColors[i].Mul(2.6).Vec4(0)}
	}
}

// addGarlands adds swaying strings of bulbs from the rotunda to posts in the water.
func (w *world) addGarlands(time float64) {
	const bulbs, postRadius, postHeight = 12, 12.5, 3.4
	for i := range columnCount {
		azimuth := float32(i) * 2 * math.Pi / columnCount
		w.addRod(iron, getTranslation(cylindricalTransform(azimuth, postRadius, 0)), getTranslation(cylindricalTransform(azimuth, postRadius, postHeight)), 0.03)
		sway := 0.012 * sin(computePhase(time, 0.9)+float32(i))
		var last mgl32.Vec3
		for j := range bulbs + 1 {
			t := float32(j) / bulbs
			sag := 4 * t * (1 - t)
			point := getTranslation(cylindricalTransform(azimuth+sway*sag, colonnadeRadius+0.3+t*(postRadius-colonnadeRadius-0.3), (floorHeight+columnHeight+0.2)*(1-t)+postHeight*t-0.75*sag))
			if j > 0 {
				w.addRod(iron, last, point, 0.008)
				w.add(bead, newEmissiveMaterial(mgl32.Vec3{1, 0.55, 0.2}, 22), translate(point.Sub(mgl32.Vec3{0, 0.04, 0})), 0.035, 0.042, 0.035)
			}
			last = point
		}
	}
}

// addLanterns adds lanterns on the water and in the air.
func (w *world) addLanterns(time float64) {
	for i := range 130 {
		azimuth, bob := float32(i)*2.4+computePhase(time, 0.004), sin(computePhase(time, 0.5)+float32(i))
		emissive := newEmissiveMaterial(mgl32.Vec3{1, 0.22 + 0.25*hashToUnit(i, 4.3), 0.06}, 5+12*hashToUnit(i, 6.1))
		if i%2 == 0 {
			w.add(box, emissive, cylindricalTransform(azimuth, 9+26*hashToUnit(i, 1.3), 0.075+0.01*bob), 0.05, 0.065, 0.05)
		} else {
			w.add(bead, emissive, cylindricalTransform(azimuth, 20+25*hashToUnit(i, 1.3), 2.5+13*hashToUnit(i, 8.9)+0.25*bob), 0.08, 0.12, 0.08)
		}
	}
}
