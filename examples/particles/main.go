// Command particles simulates a fountain in a GL vertex buffer with CUDA, draws it with GL, and writes particles.png.
package main

import (
	_ "embed"
	"image"
	"log"
	"unsafe"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/examples/internal/offscreen"
	"github.com/glcuda/glcuda/gltex"
)

//go:generate go run github.com/glcuda/glcuda/internal/cmd/kernelgen

//go:embed fountain.ptx
var ptx string

// particle is the kernel's struct, and a vertex. Its zero value is ready to be thrown.
type particle struct {
	Position, Velocity [2]float32
	Life, _            float32
}

const particleBytes = int(unsafe.Sizeof(particle{}))

func main() {
	err := offscreen.Save("particles.png", func(bridge *gltex.Bridge) (image.Image, error) { return render(bridge, 20000, 70) })
	if err != nil {
		log.Fatal(err)
	}
}

// render makes things that go with the bridge and the GL context.
func render(bridge *gltex.Bridge, count, frames int) (image.Image, error) {
	module, err := bridge.Context().LoadModule(ptx)
	if err != nil {
		return nil, err
	}
	fountain, err := module.Function("fountain")
	if err != nil {
		return nil, err
	}
	vertices, err := bridge.NewBuffer(count * particleBytes)
	if err != nil {
		return nil, err
	}
	screen, err := bridge.NewRenderTarget(gltex.RenderTargetOptions{Width: 256, Height: 256})
	if err != nil {
		return nil, err
	}
	if err := screen.Bind(); err != nil {
		return nil, err
	}
	preparePoints(vertices.Name())

	grid := cudart.Grid{Blocks: cudart.Dim{X: (count + 255) / 256}, Threads: cudart.Dim{X: 256}}
	for range frames {
		err := vertices.Process(func(memory cudart.Buffer, stream cudart.Stream) error {
			particles, err := memory.Elements[particle]()
			if err != nil {
				return err
			}
			return fountain.Launch(stream, grid, particles, int32(particles.Len()), float32(1.0/30))
		})
		if err != nil {
			return nil, err
		}
		gl.Clear(gl.COLOR_BUFFER_BIT)
		gl.DrawArrays(gl.POINTS, 0, int32(count))
	}
	return screen.Color().Download()
}

// preparePoints sets GL up to draw a buffer of particles as glowing points.
func preparePoints(buffer uint32) {
	offscreen.UseShaders(`
		layout(location = 0) in vec2 position;
		out gl_PerVertex { vec4 gl_Position; };
		void main() { gl_Position = vec4(position, 0, 1); }`, `
		out vec4 emission;
		void main() { emission = vec4(0.03, 0.1, 0.3, 1); }`)

	var array uint32
	gl.CreateVertexArrays(1, &array)
	gl.BindVertexArray(array)
	gl.BindVertexBuffer(0, buffer, 0, int32(particleBytes))
	gl.VertexAttribFormat(0, 2, gl.FLOAT, false, 0)
	gl.EnableVertexAttribArray(0)
	gl.Enable(gl.BLEND)
	gl.BlendFunc(gl.ONE, gl.ONE)
}
