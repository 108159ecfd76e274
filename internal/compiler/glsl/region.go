package glsl

import (
	"fmt"
	"slices"

	"github.com/glcuda/glcuda/internal/compiler/ir"
	"github.com/glcuda/glcuda/internal/compiler/link"
)

const (
	wordBytes   = 4
	vectorBytes = 16 // the size of a uvec4, the widest access
	// firstAddress keeps null distinct from the address of every variable.
	firstAddress = 256
)

// region is something that an address or handle can refer to: a PTX variable, or one use of a resource.
//
// A variable's address has the high word 0, and a low word in a range that no other variable has.
// The high word of a resource's address or handle is its tag, and the low word is the offset.
type region struct {
	space    ir.Space
	variable *ir.Variable  // nil for a resource
	key      link.ParamKey // of a resource, or of a variable in ir.Param
	tag      uint32
	base     uint32
	// handle is the resource whose handle a variable in ir.Param holds, if any.
	handle *region

	// Set by analyzePointers.
	written, volatile bool
	elementBytes      int        // the size of the narrowest access, at least a word
	contents          provenance // of the pointers stored in it

	// views are the GLSL arrays, or the opaque uniform, that declare the region, by element size.
	views map[int]*variable
	name  string
}

// memory has the regions of a kernel.
type memory struct {
	regions  []*region
	regionOf map[*ir.Variable]*region
	// addresses has the provenance of each instruction's address or handle.
	addresses map[*ir.Instruction]provenance
	// params is the layout of the uniform block, and paramBytes its size without padding.
	params     []link.Param
	paramBytes int
}

func (r *region) address(offset int64) []value {
	return []value{uintLiteral(r.base + uint32(offset)), uintLiteral(r.tag)}
}

// view returns the array that has elements of this size, or with 0 the sampler or image.
func (r *region) view(elementBytes int) value {
	if r.views[elementBytes] == nil {
		name := r.name
		if r.key.Kind == link.BufferParam {
			name = fmt.Sprintf("%s_%d", name, elementBytes)
		}
		r.views[elementBytes] = &variable{name: name, global: true}
	}
	v := r.views[elementBytes].value()
	v.accessesMemory = r.written
	return v
}

// isLive reports whether any statement that removeDeadCode kept refers to r.
func (r *region) isLive() bool {
	for _, view := range r.views {
		if view.live {
			return true
		}
	}
	return false
}

func (t *translator) addRegion(r *region, prefix string) *region {
	r.name, r.views, r.elementBytes = fmt.Sprint(prefix, len(t.regions)), map[int]*variable{}, vectorBytes
	t.regions = append(t.regions, r)
	return r
}

var resourcePrefixes = map[link.ParamKind]string{
	link.TextureParam: "texels", link.SamplerParam: "filtered", link.SurfaceParam: "image", link.BufferParam: "storage",
}

// resourceRegion returns the region for one use of a resource.
func (t *translator) resourceRegion(key link.ParamKey) *region {
	if i := slices.IndexFunc(t.regions, func(r *region) bool { return r.variable == nil && r.key == key }); i >= 0 {
		return t.regions[i]
	}
	r := &region{key: key, tag: uint32(len(t.regions) + 1)}
	if key.Kind == link.BufferParam {
		r.space, r.contents.uncertain = ir.Global, true
	}
	return t.addRegion(r, resourcePrefixes[key.Kind])
}

func (t *translator) createRegions() {
	t.regionOf = map[*ir.Variable]*region{}
	next := firstAddress
	for _, v := range slices.Concat(t.kernel.Params, t.kernel.Shared, t.kernel.Local, t.kernel.Globals) {
		next = roundUp(next, max(v.Alignment, vectorBytes))
		t.regionOf[v] = t.addRegion(&region{space: v.Space, variable: v, base: uint32(next)}, v.Space.String())
		// A gap keeps the address of a variable's end distinct from that of the next one.
		if next += v.Size + 1; next >= 1<<31 {
			t.rejectKernel("variable %s has %d bytes; all variables together must have less than 2 GiB", v.Name, v.Size)
		}
		// A relocation's target would need an address in the initializer.
		t.regionOf[v].contents.uncertain = v.Space == ir.Param || len(v.Relocations) > 0
	}
	for i, v := range t.kernel.Params {
		r := t.regionOf[v]
		if r.key = t.linked.Params[i]; r.key.Kind.IsHandle() {
			r.handle = t.resourceRegion(r.key)
			r.contents = provenance{regions: []*region{r.handle}}
		} else {
			t.findParam(r.key, v.Size)
		}
	}
}

// findParam returns the offset of a parameter in the uniform block, and allocates it on first use.
func (t *translator) findParam(key link.ParamKey, size int) int {
	if i := slices.IndexFunc(t.params, func(p link.Param) bool { return p.ParamKey == key }); i >= 0 {
		return t.params[i].Offset
	}
	alignment := wordBytes
	if key.Kind == link.ValueParam {
		alignment = vectorBytes
	}
	offset := roundUp(t.paramBytes, alignment)
	t.params, t.paramBytes = append(t.params, link.Param{ParamKey: key, Offset: offset, Bytes: size}), offset+size
	return offset
}

func (t *translator) writesBuffers() bool {
	return slices.ContainsFunc(t.regions, func(r *region) bool { return r.key.Kind == link.BufferParam && r.written })
}

// countSharedBytes returns the size of the kernel's own shared arrays that are live.
func (t *translator) countSharedBytes() (size int) {
	for _, r := range t.regions {
		if r.space == ir.Shared && r.isLive() {
			size = roundUp(size, r.elementBytes) + roundUp(r.variable.Size, r.elementBytes)
		}
	}
	return size
}
