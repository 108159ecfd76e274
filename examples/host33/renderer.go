package main

import "github.com/go-gl/gl/v3.3-core/gl"

// renderer stands for a program's own GL 3.3 code. It knows nothing of glcuda.
type renderer struct {
	framebuffer, texture, program, array uint32
	width, height                        int32
}

const vertexShader = `#version 330
uniform float angle;
out vec3 emission;
void main() {
	float a = angle + 2.0944 * gl_VertexID;
	gl_Position = vec4(0.6 * sin(a), 0.6 * cos(a), 0, 1);
	emission = vec3(0.1);
	emission[gl_VertexID] = 8;
}`

const fragmentShader = `#version 330
in vec3 emission;
out vec4 color;
void main() { color = vec4(emission, 1); }`

func newRenderer() *renderer {
	r := &renderer{program: gl.CreateProgram()}
	for kind, source := range map[uint32]string{gl.VERTEX_SHADER: vertexShader, gl.FRAGMENT_SHADER: fragmentShader} {
		shader := gl.CreateShader(kind)
		text, free := gl.Strs(source + "\x00")
		gl.ShaderSource(shader, 1, text, nil)
		free()
		gl.CompileShader(shader)
		gl.AttachShader(r.program, shader)
	}
	gl.LinkProgram(r.program)
	gl.UseProgram(r.program)
	gl.GenVertexArrays(1, &r.array)
	gl.BindVertexArray(r.array)
	gl.GenFramebuffers(1, &r.framebuffer)
	gl.GenTextures(1, &r.texture)
	r.resize(1, 1)
	return r
}

func (r *renderer) resize(width, height int32) {
	r.width, r.height = width, height
	gl.BindTexture(gl.TEXTURE_2D, r.texture)
	gl.TexImage2D(gl.TEXTURE_2D, 0, gl.RGBA16F, width, height, 0, gl.RGBA, gl.FLOAT, nil)
	gl.Viewport(0, 0, width, height)
}

// draw renders a bright triangle into the texture, and leaves the window's framebuffer bound.
func (r *renderer) draw(width, height int32, angle float32) {
	if width != r.width || height != r.height {
		r.resize(width, height)
	}
	gl.BindFramebuffer(gl.FRAMEBUFFER, r.framebuffer)
	gl.FramebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, r.texture, 0)
	gl.Clear(gl.COLOR_BUFFER_BIT)
	gl.Uniform1f(gl.GetUniformLocation(r.program, gl.Str("angle\x00")), angle)
	gl.DrawArrays(gl.TRIANGLES, 0, 3)
	gl.BindFramebuffer(gl.FRAMEBUFFER, 0)
}

// show copies the texture to the window as it is.
func (r *renderer) show() {
	gl.BindFramebuffer(gl.READ_FRAMEBUFFER, r.framebuffer)
	gl.BlitFramebuffer(0, 0, r.width, r.height, 0, 0, r.width, r.height, gl.COLOR_BUFFER_BIT, gl.NEAREST)
	gl.BindFramebuffer(gl.READ_FRAMEBUFFER, 0)
}
