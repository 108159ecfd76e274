// Command pointcloud turns a depth camera's frame into a GL vertex buffer, draws it from another viewpoint, and writes pointcloud.png.
package main

import (
	"image"
	"log"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/examples/internal/offscreen"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/pipeline/pointcloud"
)

func main() {
	if err := offscreen.Save("pointcloud.png", func(bridge *gltex.Bridge) (image.Image, error) { return render(bridge, 320, 240) }); err != nil {
		log.Fatal(err)
	}
}

// render creates objects that the bridge and the GL context free. Its image has twice the camera's size.
func render(bridge *gltex.Bridge, width, height int) (image.Image, error) {
	camera := pointcloud.Intrinsics{Fx: float32(width), Fy: float32(width), Cx: float32(width-1) / 2, Cy: float32(height-1) / 2}
	color, depth, err := captureFrame(bridge, camera, width, height)
	if err != nil {
		return nil, err
	}
	vertices, err := bridge.NewBuffer(width * height * pointcloud.VertexBytes)
	if err != nil {
		return nil, err
	}
	p, err := pipeline.New(bridge, &pointcloud.Deproject{Depth: "range", Camera: camera, Buffer: vertices})
	if err != nil {
		return nil, err
	}
	defer p.Close()
	if _, err := p.Run(pipeline.Frame{Color: color, Extras: map[string]*gltex.Texture{"range": depth}}); err != nil {
		return nil, err
	}

	screen, err := bridge.NewRenderTarget(gltex.RenderTargetOptions{Width: 2 * width, Height: 2 * height, Color: gltex.RGBA8})
	if err != nil {
		return nil, err
	}
	if err := screen.Bind(); err != nil {
		return nil, err
	}
	drawPoints(vertices.Name(), width*height)
	return screen.Color().Download()
}

// drawPoints views the points from the right and from above.
func drawPoints(buffer uint32, count int) {
	offscreen.UseShaders(`
		layout(location = 0) in vec3 position;
		layout(location = 1) in vec4 color;
		out gl_PerVertex { vec4 gl_Position; };
		layout(location = 0) out vec4 pointColor;
		mat2 rotate(float angle) { return mat2(cos(angle), sin(angle), -sin(angle), cos(angle)); }
		void main() {
			vec3 p = position - vec3(0, 0, 2.5);
			p.xz = rotate(-0.6) * p.xz;
			p.yz = rotate(0.35) * p.yz;
			p.z += 4;
			gl_Position = color.a > 0 ? vec4(1.8 * p.x, -2.4 * p.y, p.z - 1, p.z) : vec4(2, 0, 0, 1);
			pointColor = color;
		}`, `
		layout(location = 0) in vec4 pointColor;
		out vec4 result;
		void main() { result = pointColor; }`)
	var array uint32
	gl.CreateVertexArrays(1, &array)
	gl.BindVertexArray(array)
	gl.BindVertexBuffer(0, buffer, 0, int32(pointcloud.VertexBytes))
	gl.VertexAttribFormat(0, 3, gl.FLOAT, false, 0)
	gl.VertexAttribFormat(1, 4, gl.UNSIGNED_BYTE, true, 12)
	gl.VertexAttribBinding(1, 0)
	gl.EnableVertexAttribArray(0)
	gl.EnableVertexAttribArray(1)
	gl.Enable(gl.DEPTH_TEST)
	gl.PointSize(2)
	gl.Clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT)
	gl.DrawArrays(gl.POINTS, 0, int32(count))
}
