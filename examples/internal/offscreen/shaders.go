package offscreen

import "github.com/go-gl/gl/v4.6-core/gl"

// UseShaders binds a program pipeline of two GLSL 4.50 shaders.
func UseShaders(vertex, fragment string) {
	var pipeline uint32
	gl.CreateProgramPipelines(1, &pipeline)
	gl.UseProgramStages(pipeline, gl.VERTEX_SHADER_BIT, createProgram(gl.VERTEX_SHADER, vertex))
	gl.UseProgramStages(pipeline, gl.FRAGMENT_SHADER_BIT, createProgram(gl.FRAGMENT_SHADER, fragment))
	gl.BindProgramPipeline(pipeline)
}

func createProgram(kind uint32, source string) uint32 {
	text, free := gl.Strs("#version 450\n" + source + "\x00")
	defer free()
	return gl.CreateShaderProgramv(kind, 1, text)
}
