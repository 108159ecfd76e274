package gl

import (
	"fmt"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/pipeline/internal/backend"
)

// Copies are shaders, since glCopyImageSubData takes 1.3 ms for a 4K image on an H200.
const (
	copyGroupSide = 8
	// sampleShader reads any texture, but may change a NaN's bits.
	sampleShader = `#version 450
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform sampler2D source;
layout(binding = 0) writeonly uniform image2D destination;
layout(location = 0) uniform ivec2 size;
void main() {
  ivec2 at = ivec2(gl_GlobalInvocationID.xy);
  if (all(lessThan(at, size))) imageStore(destination, at, texelFetch(source, at, 0));
}`
	// bitsShader takes the qualifier of a rawFormat.
	bitsShader = `#version 450
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 1, %s) readonly uniform uimage2D source;
layout(binding = 0) writeonly uniform uimage2D destination;
layout(location = 0) uniform ivec2 size;
void main() {
  ivec2 at = ivec2(gl_GlobalInvocationID.xy);
  if (all(lessThan(at, size))) imageStore(destination, at, imageLoad(source, at));
}`
)

// rawFormats has an integer format for each texel size in bytes. An image unit accepts any texture of that size.
var rawFormats = map[int]struct {
	internal  uint32
	qualifier string
}{1: {gl.R8UI, "r8ui"}, 2: {gl.R16UI, "r16ui"}, 4: {gl.R32UI, "r32ui"}, 8: {gl.RG32UI, "rg32ui"}, 16: {gl.RGBA32UI, "rgba32ui"}}

// sampleProgram is sampleShader's key in Backend.copyPrograms. The other keys are those of rawFormats.
const sampleProgram = 0

func (b *Backend) getCopyProgram(key int) (_ uint32, err error) {
	if b.copyPrograms[key] == 0 {
		source := sampleShader
		if key != sampleProgram {
			source = fmt.Sprintf(bitsShader, rawFormats[key].qualifier)
		}
		b.copyPrograms[key], err = compileShader(source)
	}
	return b.copyPrograms[key], err
}

// PrepareCopy implements backend.Backend.
func (b *Backend) PrepareCopy(format cudart.Format) error {
	_, err := b.getCopyProgram(sampleProgram)
	if err == nil {
		_, err = b.getCopyProgram(format.Bytes())
	}
	return err
}

// canCopyBits reports whether a texture has its image's own format and is complete, as the access scope makes an integer one.
func (b *Backend) canCopyBits(source backend.Memory) bool {
	if gl.GetTextureLevelParameteriv(source.Name, 0, gl.TEXTURE_INTERNAL_FORMAT, &b.queried); uint32(b.queried) != formats[source.Format].Internal {
		return false
	}
	gl.GetTextureParameteriv(source.Name, gl.TEXTURE_IMMUTABLE_FORMAT, &b.queried)
	return b.queried == gl.TRUE || source.Format.IsInteger()
}

// Copy implements backend.Backend.
func (b *Backend) Copy(destination, source backend.Memory) error {
	key, format := sampleProgram, formats[source.Format].Internal
	if b.canCopyBits(source) {
		key = source.Format.Bytes()
		format = rawFormats[key].internal
		gl.BindImageTexture(1, source.Name, 0, false, 0, gl.READ_ONLY, format)
	} else {
		gl.BindTextureUnit(0, source.Name)
		gl.BindSampler(0, b.nearestSampler)
	}
	program, err := b.getCopyProgram(key)
	if err != nil {
		return err
	}
	gl.MemoryBarrier(dispatchBarriers)
	gl.UseProgram(program)
	gl.Uniform2i(0, int32(source.Width), int32(source.Height))
	gl.BindImageTexture(0, destination.Name, 0, false, 0, gl.WRITE_ONLY, format)
	gl.DispatchCompute(uint32(source.Width+copyGroupSide-1)/copyGroupSide, uint32(source.Height+copyGroupSide-1)/copyGroupSide, 1)
	return nil
}
