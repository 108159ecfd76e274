package machine

import (
	"math"
	"slices"
	"strings"

	"github.com/glcuda/glcuda/internal/compiler/ir"
	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/cuda/softgpu/alu"
	"github.com/glcuda/glcuda/internal/cuda/softgpu/texture"
)

// geometry is the shape that a texture or surface instruction expects.
type geometry struct {
	axes          int
	layered, cube bool
}

var geometries = map[string]geometry{
	"1d": {axes: 1}, "2d": {axes: 2}, "3d": {axes: 3}, "cube": {axes: 3, cube: true},
	"a1d": {axes: 1, layered: true}, "a2d": {axes: 2, layered: true}, "acube": {axes: 3, layered: true, cube: true},
}

// lowerImageAddress decodes "[handle, {coordinates}]" into the handle, the layer, then a value for each axis.
func (c *compiler) lowerImageAddress(address *ir.Address) (geometry, []alu.Value) {
	g := geometries[c.modifiers.TakeFunc(func(name string) bool { return geometries[name].axes > 0 })]
	if !c.require(g.axes > 0) {
		return g, nil
	}
	coordinates := address.Coordinates
	if !g.layered {
		coordinates = append([]ir.Operand{{Kind: ir.ImmediateOperand}}, coordinates...)
	}
	return g, append([]alu.Value{c.lowerSource(address.Base)}, c.lowerLeadingElements(coordinates, 1+g.axes)...)
}

// lowerLeadingElements returns the first n of a vector's members, which may be padded.
func (c *compiler) lowerLeadingElements(operands []ir.Operand, n int) []alu.Value {
	if !c.require(len(operands) >= n) {
		return nil
	}
	return c.lowerSources(operands[:n])
}

// The sources of a texture or surface step.
const (
	handleSource = iota
	layerSource
	firstAxisSource
)

// readCoordinates reads one thread's integer coordinates. The last is its layer, unless there are three axes.
func (g geometry) readCoordinates(in [][]uint64, i int) (x, y, z int) {
	x, z = int(int32(in[firstAxisSource][i])), int(uint32(in[layerSource][i]))
	if g.axes > 1 {
		y = int(int32(in[firstAxisSource+1][i]))
	}
	if g.axes > 2 {
		z = int(int32(in[firstAxisSource+2][i]))
	}
	return x, y, z
}

// textureLookup is a tex or tld4.
type textureLookup struct {
	geometry
	integer bool // coordinates
	gather  int  // the channel for tld4, or else -1
	// The first source of each optional operand, or 0.
	level, gradients, offsets int
}

func (c *compiler) lowerTexture(instruction *ir.Instruction) {
	g, in := c.lowerImageAddress(instruction.Address)
	resultType, coordinateType := c.modifiers.TakeType(), c.modifiers.TakeType()
	l := &textureLookup{geometry: g, integer: coordinateType == ir.S32, gather: -1}
	rest := instruction.Sources
	take := func(n int) (first int) {
		if first = len(in); c.require(len(rest) > 0) {
			in, rest = append(in, c.lowerLeadingElements(rest[0].Flatten(), n)...), rest[1:]
		}
		return first
	}
	switch mode := c.modifiers.Take("base", "level", "grad"); {
	case instruction.Op == ir.OpTld4:
		l.gather = slices.Index(strings.Split("rgba", ""), c.modifiers.Take("r", "g", "b", "a"))
		c.require(l.gather >= 0 && mode == "")
	case mode == "level":
		l.level = take(1)
	case mode == "grad" && c.require(!g.cube && !l.integer):
		l.gradients = take(g.axes)
		take(g.axes)
	}
	if len(rest) > 0 && c.require(rest[0].Kind == ir.VectorOperand) {
		l.offsets = take(g.axes)
	}
	results := c.lowerResults(c.checkVector(instruction.Results))
	if !c.require(len(rest) == 0 && len(results)<<boolToBit(resultType.Packed) == 4 && (coordinateType == ir.F32 || l.integer && !g.cube)) {
		return
	}
	if resultType.Width == 32 {
		c.emit(step{kind: access, in: in, out: results, access: l.run})
		return
	}
	c.require(resultType == ir.F16 || resultType == ir.F16x2)
	singles := []alu.Value{c.newValue(), c.newValue(), c.newValue(), c.newValue()}
	c.emit(step{kind: access, in: in, out: slices.Clone(singles), access: l.run})
	for i, result := range results {
		var halves []alu.Value
		for _, v := range singles[i*4/len(results) : (i+1)*4/len(results)] {
			halves = append(halves, c.Apply(alu.SingleToHalf, v))
		}
		c.Move(result, alu.Pack(c, 16, halves...))
	}
}

func decodeSingle(bits uint64) float32 { return math.Float32frombits(uint32(bits)) }

func (l *textureLookup) run(b *block, first int) {
	var sampler *texture.Sampler
	var current uint64
	handles := b.in[handleSource]
	red, green, blue, alpha := b.out[0][:len(handles)], b.out[1][:len(handles)], b.out[2][:len(handles)], b.out[3][:len(handles)]
	// Image kernels mostly make plain 2D fetches, which skip the general decoding.
	isPlain2D := l.geometry == geometry{axes: 2} && l.gather < 0 && l.level+l.gradients+l.offsets == 0
	xs, ys := b.in[firstAxisSource][:len(handles)], b.in[firstAxisSource+l.axes-1][:len(handles)]
	for i, handle := range handles {
		if sampler == nil || handle != current {
			if current, sampler = handle, b.device.Sampler(driver.Texture(handle)); sampler == nil {
				b.raiseFault(first+i, driver.IllegalAddress, "texture %#x or its memory was freed, or never existed", handle)
				return
			}
		}
		var t texture.Texel
		switch {
		case !isPlain2D:
			t = l.sampleTexel(sampler, b.in, i)
		case l.integer:
			t = sampler.Fetch(int(int32(xs[i])), int(int32(ys[i])), 0, 0)
		default:
			t = sampler.Sample2D(decodeSingle(xs[i]), decodeSingle(ys[i]))
		}
		red[i], green[i], blue[i], alpha[i] = uint64(t.R), uint64(t.G), uint64(t.B), uint64(t.A)
	}
}

func (l *textureLookup) sampleTexel(sampler *texture.Sampler, in [][]uint64, i int) texture.Texel {
	p := texture.SamplePoint{Axes: l.axes, Layer: int(uint32(in[layerSource][i]))}
	var level uint64
	if l.level != 0 {
		level = in[l.level][i]
	}
	for axis := range l.axes {
		p.Coordinates[axis] = decodeSingle(in[firstAxisSource+axis][i])
		if l.offsets != 0 {
			p.Offset[axis] = int(int32(in[l.offsets+axis][i]))
		}
	}
	if l.cube {
		p.ProjectToFace()
	}
	switch {
	case l.integer:
		x, y, z := l.readCoordinates(in, i)
		return sampler.Fetch(x+p.Offset[0], y+p.Offset[1], z+p.Offset[2], int(int32(level)))
	case l.gather >= 0:
		return sampler.Gather(&p, l.gather)
	case l.gradients != 0:
		var gradients [2][3]float32
		for k := range 2 * l.axes {
			gradients[k/l.axes][k%l.axes] = decodeSingle(in[l.gradients+k][i])
		}
		return sampler.Sample(&p, sampler.ComputeLOD(l.axes, gradients))
	}
	return sampler.Sample(&p, decodeSingle(level))
}

// surfaceAccess is a suld.b or sust.b.
type surfaceAccess struct {
	geometry
	size     int // of one element
	store    bool
	boundary string
}

func (c *compiler) lowerSurface(instruction *ir.Instruction) {
	store := instruction.Op == ir.OpSust
	data := c.takeData(instruction, store)
	g, in := c.lowerImageAddress(instruction.Address)
	a := &surfaceAccess{geometry: g, size: c.modifiers.TakeType().Bytes(), store: store, boundary: c.modifiers.Take("trap", "clamp", "zero")}
	c.require(c.modifiers.Has("b") && a.size > 0 && a.boundary != "" && !g.cube)
	if store {
		c.emit(step{kind: access, in: append(in, c.lowerSources(data)...), access: a.run})
	} else {
		c.emit(step{kind: access, in: in, out: c.lowerResults(data), access: a.run})
	}
}

func (a *surfaceAccess) run(b *block, first int) {
	rows := b.out
	if a.store {
		rows = b.in[firstAxisSource+a.axes:]
	}
	handles := b.in[handleSource]
	for start, end := 0, 0; start < len(handles); start = end {
		m := b.device.Surface(driver.Surface(handles[start]))
		if m == nil {
			b.raiseFault(first+start, driver.IllegalAddress, "surface %#x or its array was freed, or never existed", handles[start])
			return
		}
		offsets, extent := b.offsets[:0], [3]int{m.RowBytes(), m.Rows(), m.Slices()}
		for end = start; end < len(handles) && handles[end] == handles[start]; end++ {
			offsets = append(offsets, a.computeOffset(b, first, end, a.size*len(rows), &extent))
		}
		if b.err != nil {
			return
		}
		transferRows(rows, start, m.Storage.Bytes, offsets, a.size, a.store)
	}
}

// computeOffset returns the offset of one thread's n bytes in an array. The first coordinate and extent count bytes.
func (a *surfaceAccess) computeOffset(b *block, first, i, n int, extent *[3]int) int {
	column, row, slice := a.readCoordinates(b.in, i)
	x, y, z := column, row, slice
	inside := uint(x) < uint(extent[0]) && uint(y) < uint(extent[1]) && uint(z) < uint(extent[2])
	if !inside && a.boundary == "clamp" {
		x, y, z = min(max(x, 0), (extent[0]-1)&-n), min(max(y, 0), extent[1]-1), min(max(z, 0), extent[2]-1)
		inside = true
	}
	result, reason := driver.IllegalAddress, "is out of bounds"
	switch {
	case column&(n-1) != 0:
		result, reason = driver.MisalignedAddress, "is misaligned"
	case inside && x+n > extent[0]:
		reason = "straddles the end of a row"
	case inside:
		return (z*extent[1]+y)*extent[0] + x
	case a.boundary == "zero":
		return noOffset
	}
	b.raiseFault(first+i, result, "surface access of %d bytes at byte %d, row %d, slice %d %s: there are %d bytes, %d rows and %d slices",
		n, column, row, slice, reason, extent[0], extent[1], extent[2])
	return noOffset
}
