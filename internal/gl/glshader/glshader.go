// Package glshader builds the library's own GL programs.
package glshader

import (
	"fmt"
	"strings"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/internal/gl/glstate"
)

// Link builds a program from sources by shader type. It adds their #version line.
func Link(sources map[uint32]string) (uint32, error) {
	program := gl.CreateProgram()
	var log strings.Builder
	for kind, source := range sources {
		shader := gl.CreateShader(kind)
		text, free := gl.Strs(header(kind) + source + "\x00")
		gl.ShaderSource(shader, 1, text, nil)
		free()
		gl.CompileShader(shader)
		log.WriteString(infoLog(gl.GetShaderInfoLog, shader))
		gl.AttachShader(program, shader)
		gl.DeleteShader(shader)
	}
	gl.LinkProgram(program)
	var linked int32
	if gl.GetProgramiv(program, gl.LINK_STATUS, &linked); linked == gl.FALSE {
		log.WriteString(infoLog(gl.GetProgramInfoLog, program))
		gl.DeleteProgram(program)
		return 0, fmt.Errorf("building a shader: %s", strings.TrimSpace(log.String()))
	}
	return program, nil
}

// Uniform is the location of a program's uniform.
func Uniform(program uint32, name string) int32 {
	return gl.GetUniformLocation(program, gl.Str(name+"\x00"))
}

func header(kind uint32) string {
	switch {
	case kind != gl.COMPUTE_SHADER:
		return "#version 330\n"
	case glstate.Version() >= 43:
		return "#version 430\n"
	}
	return "#version 330\n#extension GL_ARB_compute_shader : require\n#extension GL_ARB_shader_image_load_store : require\n"
}

func infoLog(get func(uint32, int32, *int32, *uint8), object uint32) string {
	var text [4096]byte
	get(object, int32(len(text)), nil, &text[0])
	return gl.GoStr(&text[0])
}
