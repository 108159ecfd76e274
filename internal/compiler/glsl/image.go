package glsl

import (
	"slices"
	"strings"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/compiler/ir"
	"github.com/glcuda/glcuda/internal/compiler/link"
)

// quantizeFunctions has the library's functions that saturate and round a color for an image's element type.
var quantizeFunctions = map[cudart.Element]string{
	cudart.Uint8: "quantizeUnorm8", cudart.Uint16: "quantizeUnorm16", cudart.Float16: "quantizeHalf", cudart.Float32: "quantizeFloat",
	cudart.Int8: "quantizeInt8", cudart.Int16: "quantizeInt16", cudart.Int32: "quantizeInt32", cudart.Uint32: "quantizeUint32",
}

// unclampedFunctions replace those for a link.Resource that is Unclamped.
var unclampedFunctions = map[cudart.Element]string{cudart.Float16: "roundUnclampedHalf", cudart.Float32: "vec4"}

// getTypePrefix returns the prefix of the sampler and image types for a format.
func getTypePrefix(format cudart.Format) string {
	switch {
	case format.Element == cudart.Uint32:
		return "u"
	case format.IsInteger():
		return "i"
	}
	return ""
}

func (t *translator) selectQuantizer(resource link.Resource) string {
	element := resource.Format.Element
	if resource.Unclamped && resource.Format.IsFloat() {
		return unclampedFunctions[element]
	}
	if t.features.ExactFloats && element != cudart.Float32 && !resource.Format.IsInteger() {
		return quantizeFunctions[element] + "Natively"
	}
	return quantizeFunctions[element]
}

// translateIntrinsic translates the calls that target.Lower emits. Their first argument is the resource's index.
func (t *translator) translateIntrinsic() {
	in := t.instruction
	resource := int(t.sourceOperand(0).Bits)
	switch strings.TrimPrefix(in.Callee, ir.IntrinsicPrefix) {
	case "wide_width":
		t.require(in.Results[0].Kind == ir.RegisterOperand)
		t.setResult(ir.U32, uintLiteral(0))
		state := &t.registers[in.Results[0].Register.Index]
		state.isWideWidth = state.variables == nil
	case "fetch4":
		x, y := t.define(t.source(1, ir.S32)), t.define(t.source(2, ir.S32))
		for i := range 4 {
			texel := t.fetchTexel(t.resourceRegion(link.ParamKey{Kind: link.TextureParam, Index: resource}), add(x, intLiteral(i)), y)
			for channel, v := range texel {
				t.write(in.Results[4*i+channel], ir.F32, v)
			}
		}
	case "put":
		t.storeTexel(resource, 0)
	case "put4":
		t.storeTexel(resource, 0)
		remaining := t.define(expr(intType, "%s - %s", t.readSize(link.WidthParam, resource).as(intType), t.source(1, ir.S32)))
		for i := 1; i < 4; i++ {
			t.emitIf(expr(boolType, "%s > %d", remaining, i), func() { t.storeTexel(resource, i) })
		}
	default:
		t.require(false)
	}
}

// readSize returns the width or height of a resource.
func (t *translator) readSize(kind link.ParamKind, resource int) value {
	offset := t.findParam(link.ParamKey{Kind: kind, Index: resource}, wordBytes)
	return t.readUniformWord(location{base: intLiteral(0), displacement: offset})
}

// storeTexel stores color number index of put or put4, whose arguments are the resource, x, y and the colors.
func (t *translator) storeTexel(resource, index int) {
	format := t.resources[resource].Format
	channels := slices.Repeat([]value{floatLiteral(0)}, 4)
	for i := range format.Channels {
		channels[i] = t.source(3+4*index+i, ir.F32)
	}
	image := t.resourceRegion(link.ParamKey{Kind: link.SurfaceParam, Index: resource}).view(0)
	position := call("ivec2", "ivec2", add(t.source(1, ir.S32), intLiteral(index)), t.source(2, ir.S32))
	t.emitEffect(call("", "imageStore", image, position, call(vec4Type, t.selectQuantizer(t.resources[resource]), call(vec4Type, "vec4", channels...))))
}

// translateTextureRead translates the two forms of tex that glcuda.cuh uses.
func (t *translator) translateTextureRead() {
	in := t.instruction
	coordinateType := t.typeAt(1)
	t.require(t.takeModifier("2d") && t.takeModifier("v4") && t.typeAt(0) == ir.F32 && len(in.Results) == 4 && len(in.Sources) == 0)
	t.require(in.Address != nil && len(in.Address.Coordinates) == 2)
	x, y := t.read(in.Address.Coordinates[0], coordinateType), t.read(in.Address.Coordinates[1], coordinateType)
	texel := t.emitForEachRegion(func(r *region) []value {
		if r.variable == nil && r.key.Kind == link.TextureParam && coordinateType == ir.S32 {
			return t.fetchTexel(r, x, y)
		}
		t.require(r.variable == nil && r.key.Kind == link.SamplerParam && coordinateType == ir.F32)
		size := call("ivec2", "textureSize", r.view(0), intLiteral(0)) // the texture may be larger than the image
		position := expr(vec2Type, "%s * %s", call(vec2Type, "vec2", x, y), t.define(expr(vec2Type, "1.0 / %s", size)))
		return t.splitTexel(r, call(vec4Type, "textureLod", r.view(0), position, floatLiteral(0)))
	})
	for i, result := range in.Results {
		t.write(result, ir.F32, texel[i])
	}
}

func (t *translator) fetchTexel(r *region, x, y value) []value {
	texel := call(vec4Type, "texelFetch", r.view(0), call("ivec2", "ivec2", x, y), intLiteral(0))
	if t.resources[r.key.Index].Format.IsInteger() {
		texel = call(vec4Type, "vec4", texel)
	}
	return t.splitTexel(r, texel)
}

// splitTexel returns the four channels of a texel. Those that the format lacks are 0 as in CUDA, where GL's alpha is 1.
func (t *translator) splitTexel(r *region, texel value) []value {
	texel = t.define(texel)
	channels := slices.Repeat([]value{floatLiteral(0)}, 4)
	for i := range t.resources[r.key.Index].Format.Channels {
		channels[i] = texel.component(floatType, i)
	}
	return channels
}
