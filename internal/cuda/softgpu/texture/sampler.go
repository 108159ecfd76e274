package texture

import (
	"math"

	"github.com/glcuda/glcuda/internal/cuda/driver"
)

// Sampler is a texture object.
type Sampler struct {
	levels     []level
	desc       driver.TextureDesc
	normalized bool
	direct     bool // a coordinate inside the image truncates to its texel index
	border     Texel
	decode     func([]byte) Texel
}

// level is an Image in the form that sampling needs.
type level struct {
	storage *Storage
	offset  int
	size    [3]int
	stride  [3]int
}

// NewSampler samples an image, or the levels of a mipmapped one.
func NewSampler(images []*Image, desc driver.TextureDesc) *Sampler {
	format := images[0].Desc
	s := &Sampler{
		desc:       desc,
		normalized: desc.Flags&driver.NormalizedCoordinates != 0,
		decode:     makeDecoder(format.Element, format.Channels, desc.Flags),
	}
	s.direct = !s.normalized && desc.Filter == driver.FilterPoint && len(images) == 1
	s.border = Texel{
		math.Float32bits(desc.Border[0]), math.Float32bits(desc.Border[1]),
		math.Float32bits(desc.Border[2]), math.Float32bits(desc.Border[3]),
	}
	for axis, mode := range desc.Address {
		if format.Flags&driver.ArrayCubemap != 0 || !s.normalized && mode != driver.AddressBorder {
			s.desc.Address[axis] = driver.AddressClamp
		}
	}
	for _, m := range images {
		s.levels = append(s.levels, level{
			storage: m.Storage, offset: m.Offset,
			size:   [3]int{m.Desc.Width, m.Rows(), m.Slices()},
			stride: [3]int{m.TexelBytes(), m.Pitch, m.Pitch * m.Rows()},
		})
	}
	return s
}

// Freed reports whether the texture's memory was freed.
func (s *Sampler) Freed() bool { return s.levels[0].storage.Bytes == nil }

// SamplePoint holds the coordinates of a texture fetch.
type SamplePoint struct {
	Axes        int // 1 to 3
	Coordinates [3]float32
	Offset      [3]int // in texels
	Layer       int    // counts faces in a cube map
	Cube        bool
}

// borderOffset is the memory offset that denotes a border texel. Sums of three stay negative.
const borderOffset = math.MinInt64 / 4

// getTexelOffset returns the memory offset of a texel along one axis.
func (s *Sampler) getTexelOffset(l *level, axis, i int) int {
	if uint(i) >= uint(l.size[axis]) {
		return s.getOutOfRangeOffset(l, axis, i)
	}
	return i * l.stride[axis]
}

func (s *Sampler) getOutOfRangeOffset(l *level, axis, i int) int {
	n := l.size[axis]
	switch s.desc.Address[axis] {
	case driver.AddressBorder:
		return borderOffset
	case driver.AddressWrap:
		i = (i%n + n) % n
	case driver.AddressMirror:
		i = (i%(2*n) + 2*n) % (2 * n)
		i = min(i, 2*n-1-i)
	case driver.AddressClamp:
		i = min(max(i, 0), n-1)
	}
	return i * l.stride[axis]
}

func (s *Sampler) readTexel(l *level, offset int) Texel {
	if offset < 0 {
		return s.border
	}
	return s.decode(l.storage.Bytes[offset:])
}

// getLayerOffset returns the memory offset of a point's layer, with the layer index clamped.
func (l *level) getLayerOffset(p *SamplePoint) int {
	if p.Cube {
		return l.offset + min(min(p.Layer/6, max(l.size[2]/6-1, 0))*6+p.Layer%6, l.size[2]-1)*l.stride[2]
	}
	return l.offset + min(p.Layer, l.size[2]-1)*l.stride[2]
}

// Fetch reads the texel at integer coordinates, unfiltered. Out of range it returns zero in every address mode.
func (s *Sampler) Fetch(x, y, z, levelIndex int) Texel {
	if uint(levelIndex) >= uint(len(s.levels)) {
		return Texel{}
	}
	l := &s.levels[levelIndex]
	if uint(x) >= uint(l.size[0]) || uint(y) >= uint(l.size[1]) || uint(z) >= uint(l.size[2]) {
		return Texel{}
	}
	return s.readTexel(l, l.offset+x*l.stride[0]+y*l.stride[1]+z*l.stride[2])
}

// weightSteps is the resolution of a filter's weights, which have eight fractional bits.
const weightSteps = 256

// getTexelCoordinate returns a coordinate in texels, clamped to the range of an int. NaN counts as 0.
func (s *Sampler) getTexelCoordinate(l *level, p *SamplePoint, axis int) float64 {
	x := float64(p.Coordinates[axis])
	if s.normalized || p.Cube {
		x *= float64(l.size[axis])
	}
	switch {
	case math.Abs(x) < 1<<40:
		return x
	case math.IsNaN(x):
		return 0
	}
	return math.Copysign(1<<40, x)
}

// findNeighbors returns the two texels around a point along one axis, and the weight of the second.
func (s *Sampler) findNeighbors(l *level, p *SamplePoint, axis int) (first, second int, weight float32) {
	fixed := int(math.Floor((s.getTexelCoordinate(l, p, axis)-0.5)*weightSteps + 0.5))
	i := fixed>>8 + p.Offset[axis]
	return s.getTexelOffset(l, axis, i), s.getTexelOffset(l, axis, i+1), float32(fixed&(weightSteps-1)) / weightSteps
}

func (s *Sampler) sampleLevel(l *level, p *SamplePoint) Texel {
	start := l.getLayerOffset(p)
	if s.desc.Filter == driver.FilterPoint {
		for axis := range p.Axes {
			start += s.getTexelOffset(l, axis, int(math.Floor(s.getTexelCoordinate(l, p, axis)))+p.Offset[axis])
		}
		return s.readTexel(l, start)
	}
	left, right, alpha := s.findNeighbors(l, p, 0)
	row := func(start int) Texel { return s.readTexel(l, start+left).lerp(s.readTexel(l, start+right), alpha) }
	if p.Axes == 1 {
		return row(start)
	}
	low, high, beta := s.findNeighbors(l, p, 1)
	plane := func(start int) Texel { return row(start+low).lerp(row(start+high), beta) }
	if p.Axes == 2 {
		return plane(start)
	}
	near, far, gamma := s.findNeighbors(l, p, 2)
	return plane(start+near).lerp(plane(start+far), gamma)
}

// Sample filters the texture at a point and level of detail.
func (s *Sampler) Sample(p *SamplePoint, lod float32) Texel {
	if len(s.levels) == 1 {
		return s.sampleLevel(&s.levels[0], p)
	}
	lod = min(max(lod+s.desc.LevelBias, s.desc.MinLevel), s.desc.MaxLevel, float32(len(s.levels)-1))
	if !(lod > 0) {
		lod = 0
	}
	fixed := int(lod * weightSteps)
	if s.desc.MipmapFilter == driver.FilterPoint {
		return s.sampleLevel(&s.levels[(fixed+weightSteps/2)/weightSteps], p)
	}
	fine, coarse := &s.levels[fixed/weightSteps], &s.levels[(fixed+weightSteps-1)/weightSteps]
	return s.sampleLevel(fine, p).lerp(s.sampleLevel(coarse, p), float32(fixed%weightSteps)/weightSteps)
}

// Sample2D is Sample for the finest level of a 2D texture, with a fast path for an unfiltered texel.
func (s *Sampler) Sample2D(x, y float32) Texel {
	if l := &s.levels[0]; s.direct && x >= 0 && y >= 0 && x < float32(l.size[0]) && y < float32(l.size[1]) {
		return s.decode(l.storage.Bytes[l.offset+int(x)*l.stride[0]+int(y)*l.stride[1]:])
	}
	return s.Sample(&SamplePoint{Axes: 2, Coordinates: [3]float32{x, y}}, 0)
}

// ComputeLOD is the level of detail for a footprint with the given two gradients. It ignores anisotropy.
func (s *Sampler) ComputeLOD(axes int, gradients [2][3]float32) float32 {
	var longest float64
	for _, g := range gradients {
		var length float64
		for axis := range axes {
			length = math.Hypot(length, s.getTexelCoordinate(&s.levels[0], &SamplePoint{Coordinates: g}, axis))
		}
		longest = max(longest, length)
	}
	return float32(math.Log2(longest))
}

// Gather returns one channel of the four texels that a bilinear filter would read, in the order of tld4.
func (s *Sampler) Gather(p *SamplePoint, channel int) Texel {
	l := &s.levels[0]
	left, right, _ := s.findNeighbors(l, p, 0)
	low, high, _ := s.findNeighbors(l, p, 1)
	readChannel := func(offset int) uint32 { return s.readTexel(l, l.getLayerOffset(p)+offset).Channel(channel) }
	return Texel{readChannel(left + high), readChannel(right + high), readChannel(right + low), readChannel(left + low)}
}

// ProjectToFace converts a direction and a cube index to a face index and coordinates on that face.
func (p *SamplePoint) ProjectToFace() {
	x, y, z := p.Coordinates[0], p.Coordinates[1], p.Coordinates[2]
	ax, ay, az := max(x, -x), max(y, -y), max(z, -z)
	var face int
	var major, s, t float32
	switch {
	case az >= ax && az >= ay:
		face, major, s, t = 4, z, x/z, -y/az
	case ay >= ax:
		face, major, s, t = 2, y, x/ay, z/y
	default:
		major, s, t = x, -z/x, -y/ax
	}
	if major < 0 {
		face++
	}
	p.Axes, p.Cube, p.Layer, p.Coordinates = 2, true, p.Layer*6+face, [3]float32{(s + 1) / 2, (t + 1) / 2}
}
