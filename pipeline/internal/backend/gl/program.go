package gl

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/internal/compiler/glsl"
	"github.com/glcuda/glcuda/internal/compiler/link"
	"github.com/glcuda/glcuda/internal/gl/glstate"
	"github.com/glcuda/glcuda/pipeline/internal/backend"
)

// program is translated on another goroutine, and then compiled by the driver.
type program struct {
	*glsl.Shader
	pass        *link.Pass
	translation *backend.Job
	name        uint32
}

// Device implements backend.Backend.
func (b *Backend) Device() any { return b.bridge }

// CompilesInBackground implements backend.Backend. Even with ARB_parallel_shader_compile, NVIDIA's and Mesa's drivers
// spend tens of milliseconds on the calling thread, and on NVIDIA's a second context that compiles blocks this one.
func (*Backend) CompilesInBackground() bool { return false }

// Compile implements backend.Backend. GL overlaps the frames of a batch by itself, since no barrier separates them.
func (b *Backend) Compile(pass *link.Pass, _ bool) backend.Program {
	p := &program{pass: pass}
	p.translation = backend.StartJob(func() (err error) {
		if p.Shader, err = glsl.Translate(*pass, b.features); errors.Is(err, glsl.ErrUnsupported) {
			return fmt.Errorf("%w: %w", err, backend.ErrNeedsCUDA)
		}
		return err
	})
	return p
}

// DeleteProgram implements backend.Backend.
func (b *Backend) DeleteProgram(p backend.Program) error {
	if b.marker.Current() {
		gl.DeleteProgram(p.(*program).name)
	}
	return nil
}

func (p *program) IsReady() bool { return p.name != 0 }

// Wait compiles on the calling thread. Threads that ARB_parallel_shader_compile adds bypass NVIDIA's disk cache.
func (p *program) Wait() (err error) {
	if err = p.translation.Wait(); err == nil && p.name == 0 {
		if p.name, err = compileShader(p.Shader.Source); err == nil {
			glstate.UploadProgram(p.name)
		}
	}
	return err
}

func (p *program) Source() (ptx, glsl string) { return p.PTX, p.Shader.Source }

func compileShader(source string) (uint32, error) {
	text, free := gl.Strs(source + "\x00")
	defer free()
	name := gl.CreateShaderProgramv(gl.COMPUTE_SHADER, 1, text)
	var linked int32
	if gl.GetProgramiv(name, gl.LINK_STATUS, &linked); linked == gl.TRUE {
		return name, nil
	}
	var log [2048]byte
	gl.GetProgramInfoLog(name, int32(len(log)), nil, &log[0])
	gl.DeleteProgram(name)
	return 0, fmt.Errorf("the GL driver rejected the compute shader (%s): %w", strings.TrimSpace(gl.GoStr(&log[0])), backend.ErrNeedsCUDA)
}
