package gltest

import "github.com/go-gl/gl/v4.6-core/gl"

// Objects counts the current context's objects by kind. GL cannot list them, so it tries names until 5000 in a row are free.
// Mesa does not reuse names, so that gap counts only above the newest texture and buffer.
func Objects() map[string]int {
	var texture, buffer uint32
	gl.GenTextures(1, &texture)
	gl.GenBuffers(1, &buffer)
	gl.DeleteTextures(1, &texture)
	gl.DeleteBuffers(1, &buffer)
	counts := map[string]int{}
	for kind, is := range map[string]func(uint32) bool{
		"texture": gl.IsTexture, "buffer": gl.IsBuffer, "framebuffer": gl.IsFramebuffer, "renderbuffer": gl.IsRenderbuffer,
		"program": gl.IsProgram, "shader": gl.IsShader, "sampler": gl.IsSampler, "vertex array": gl.IsVertexArray,
	} {
		for name, gap := uint32(1), 0; gap < 5000 || name < max(texture, buffer); name, gap = name+1, gap+1 {
			if is(name) {
				counts[kind]++
				gap = 0
			}
		}
	}
	return counts
}
