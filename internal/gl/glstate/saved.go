package glstate

import (
	"slices"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/internal/freelist"
)

// Saved changes GL state and records how to restore it:
//
//	state := glstate.Save()
//	defer state.Restore()
//	state.Enable(gl.DITHER, false)
//
// It runs in every frame of the converted route, so in a steady state it does not allocate.
type Saved struct {
	steps []step
	// GL writes query results here, since whatever is passed to it must be on the heap.
	ints   [6]int32
	floats [4]float32
	bools  [4]bool
}

// step is one change: the values to restore, and a function that captures nothing.
type step struct {
	undo   func(step)
	key    [2]uint32
	ints   [6]int32
	floats [4]float32
	bools  [4]bool
}

var savedPool = make(freelist.List[Saved], 16)

// Save starts a set of changes.
func Save() *Saved { return savedPool.Get() }

// Restore undoes every change, the last first. s must not be used afterwards.
func (s *Saved) Restore() {
	for _, change := range slices.Backward(s.steps) {
		change.undo(change)
	}
	s.steps = s.steps[:0]
	savedPool.Put(s)
}

// record appends an undo step with the latest query results.
func (s *Saved) record(key0, key1 uint32, undo func(step)) {
	s.steps = append(s.steps, step{undo, [2]uint32{key0, key1}, s.ints, s.floats, s.bools})
}

// change calls set with value, if that differs from the current value in s.ints[0].
func (s *Saved) change(key0, key1 uint32, value int32, set func(step)) {
	if s.ints[0] != value {
		s.record(key0, key1, set)
		set(step{key: [2]uint32{key0, key1}, ints: [6]int32{value}})
	}
}

// set changes the integer that query names. The setter gets it with key.
func (s *Saved) set(query, key, value uint32, set func(step)) {
	gl.GetIntegerv(query, &s.ints[0])
	s.change(key, 0, int32(value), set)
}

func (c step) name() uint32 { return uint32(c.ints[0]) }

// Bit converts a bool to GL's 0 or 1.
func Bit(on bool) int32 {
	if on {
		return 1
	}
	return 0
}

// Enable switches a capability.
func (s *Saved) Enable(capability uint32, on bool) {
	s.ints[0] = Bit(gl.IsEnabled(capability))
	s.change(capability, 0, Bit(on), func(c step) { [...]func(uint32){gl.Disable, gl.Enable}[c.name()](c.key[0]) })
}

// enableFirst switches a capability for the first viewport or draw buffer only.
func (s *Saved) enableFirst(capability uint32, on bool) {
	s.ints[0] = Bit(gl.IsEnabledi(capability, 0))
	s.change(capability, 0, Bit(on), func(c step) { [...]func(uint32, uint32){gl.Disablei, gl.Enablei}[c.name()](c.key[0], 0) })
}

func bindBuffer(c step) { gl.BindBuffer(c.key[0], c.name()) }

// Pack sets up pixel reads to be tightly packed into buffer.
func (s *Saved) Pack(buffer uint32) {
	s.set(gl.PIXEL_PACK_BUFFER_BINDING, gl.PIXEL_PACK_BUFFER, buffer, bindBuffer)
	s.PixelStore(1, gl.PACK_ALIGNMENT)
	s.PixelStore(0, gl.PACK_ROW_LENGTH, gl.PACK_IMAGE_HEIGHT, gl.PACK_SKIP_PIXELS, gl.PACK_SKIP_ROWS, gl.PACK_SKIP_IMAGES, gl.PACK_SWAP_BYTES)
}

// Unpack is Pack for writes.
func (s *Saved) Unpack(buffer uint32) {
	s.set(gl.PIXEL_UNPACK_BUFFER_BINDING, gl.PIXEL_UNPACK_BUFFER, buffer, bindBuffer)
	s.PixelStore(1, gl.UNPACK_ALIGNMENT)
	s.PixelStore(0, gl.UNPACK_ROW_LENGTH, gl.UNPACK_IMAGE_HEIGHT, gl.UNPACK_SKIP_PIXELS, gl.UNPACK_SKIP_ROWS, gl.UNPACK_SKIP_IMAGES, gl.UNPACK_SWAP_BYTES)
}

// PixelStore gives some parameters of pixel transfers one value.
func (s *Saved) PixelStore(value uint32, names ...uint32) {
	for _, name := range names {
		s.set(name, name, value, func(c step) { gl.PixelStorei(c.key[0], c.ints[0]) })
	}
}

// Program makes a program current.
func (s *Saved) Program(program uint32) {
	s.set(gl.CURRENT_PROGRAM, 0, program, func(c step) { useProgram(c.name()) })
}

// VertexArray binds a vertex array.
func (s *Saved) VertexArray(name uint32) {
	s.set(gl.VERTEX_ARRAY_BINDING, 0, name, func(c step) { gl.BindVertexArray(c.name()) })
}

// Texture binds a 2D texture and a sampler to unit 0.
func (s *Saved) Texture(texture, sampler uint32) {
	s.activateFirstUnit()
	s.set(gl.TEXTURE_BINDING_2D, 0, texture, func(c step) { gl.BindTexture(gl.TEXTURE_2D, c.name()) })
	s.set(gl.SAMPLER_BINDING, 0, sampler, func(c step) { gl.BindSampler(0, c.name()) })
}

// MultisampleTexture binds a multisample texture to unit 0.
func (s *Saved) MultisampleTexture(texture uint32) {
	s.activateFirstUnit()
	s.set(gl.TEXTURE_BINDING_2D_MULTISAMPLE, 0, texture, func(c step) { gl.BindTexture(gl.TEXTURE_2D_MULTISAMPLE, c.name()) })
}

func (s *Saved) activateFirstUnit() {
	s.set(gl.ACTIVE_TEXTURE, 0, gl.TEXTURE0, func(c step) { gl.ActiveTexture(c.name()) })
}

// CubeMap binds a cube map to the active unit.
func (s *Saved) CubeMap(texture uint32) {
	s.set(gl.TEXTURE_BINDING_CUBE_MAP, 0, texture, func(c step) { gl.BindTexture(gl.TEXTURE_CUBE_MAP, c.name()) })
}

// TextureParameter changes one parameter of a texture.
func (s *Saved) TextureParameter(texture, name uint32, value int32) {
	gl.GetTextureParameteriv(texture, name, &s.ints[0])
	s.change(texture, name, value, func(c step) { gl.TextureParameteri(c.key[0], c.key[1], c.ints[0]) })
}

// IdentitySwizzle is the initial value of GL_TEXTURE_SWIZZLE_RGBA. Do not modify it.
var IdentitySwizzle = [4]int32{gl.RED, gl.GREEN, gl.BLUE, gl.ALPHA}

// ResetSwizzle gives a texture the identity swizzle.
func (s *Saved) ResetSwizzle(texture uint32) {
	if gl.GetTextureParameteriv(texture, gl.TEXTURE_SWIZZLE_RGBA, &s.ints[0]); [4]int32(s.ints[:4]) == IdentitySwizzle {
		return
	}
	s.record(texture, 0, func(c step) {
		for i, channel := range c.ints[:4] {
			gl.TextureParameteri(c.key[0], gl.TEXTURE_SWIZZLE_R+uint32(i), channel)
		}
	})
	gl.TextureParameteriv(texture, gl.TEXTURE_SWIZZLE_RGBA, &IdentitySwizzle[0])
}

// Image binds level 0 of a texture to image unit 0, for writing.
func (s *Saved) Image(texture, format uint32) {
	(*imageBinding)(&s.ints).save(0)
	s.record(0, 0, func(c step) { imageBinding(c.ints).bind(0) })
	gl.BindImageTexture(0, texture, 0, false, 0, gl.WRITE_ONLY, format)
}

// Draw makes the next draw replace every pixel of the first draw buffer within a
// viewport of this size, whatever tests, masks and blending the host left on.
func (s *Saved) Draw(width, height int) {
	for _, capability := range [...]uint32{
		gl.DEPTH_TEST, gl.STENCIL_TEST, gl.CULL_FACE, gl.RASTERIZER_DISCARD, gl.FRAMEBUFFER_SRGB, gl.DITHER,
		gl.COLOR_LOGIC_OP, gl.POLYGON_SMOOTH, gl.SAMPLE_ALPHA_TO_COVERAGE, gl.SAMPLE_COVERAGE, gl.SAMPLE_MASK,
	} {
		s.Enable(capability, false)
	}
	for i := range Int(gl.MAX_CLIP_DISTANCES) {
		s.Enable(gl.CLIP_DISTANCE0+uint32(i), false)
	}
	s.enableFirst(gl.BLEND, false)
	s.enableFirst(gl.SCISSOR_TEST, false)
	s.set(gl.POLYGON_MODE, 0, gl.FILL, func(c step) { gl.PolygonMode(gl.FRONT_AND_BACK, c.name()) })

	gl.GetFloati_v(gl.VIEWPORT, 0, &s.floats[0])
	gl.GetBooleani_v(gl.COLOR_WRITEMASK, 0, &s.bools[0])
	s.record(0, 0, func(c step) {
		gl.ViewportIndexedf(0, c.floats[0], c.floats[1], c.floats[2], c.floats[3])
		gl.ColorMaski(0, c.bools[0], c.bools[1], c.bools[2], c.bools[3])
	})
	gl.ViewportIndexedf(0, 0, 0, float32(width), float32(height))
	gl.ColorMaski(0, true, true, true, true)
}

// Scissor confines drawing to a box.
func (s *Saved) Scissor(x, y, width, height int) {
	gl.GetIntegeri_v(gl.SCISSOR_BOX, 0, &s.ints[0])
	s.record(0, 0, func(c step) { gl.ScissorIndexed(0, c.ints[0], c.ints[1], c.ints[2], c.ints[3]) })
	gl.ScissorIndexed(0, int32(x), int32(y), int32(width), int32(height))
	s.enableFirst(gl.SCISSOR_TEST, true)
}

// Blit copies between framebuffers without scaling. With linear set, sRGB
// attachments are decoded and encoded, so that samples are averaged in linear RGB.
func Blit(from, to uint32, width, height int, mask uint32, linear bool) {
	state := Save()
	defer state.Restore()
	state.enableFirst(gl.SCISSOR_TEST, false)
	state.Enable(gl.RASTERIZER_DISCARD, false)
	state.Enable(gl.FRAMEBUFFER_SRGB, linear)
	w, h := int32(width), int32(height)
	gl.BlitNamedFramebuffer(from, to, 0, 0, w, h, 0, 0, w, h, mask, gl.NEAREST)
}
