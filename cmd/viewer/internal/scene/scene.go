// Package scene draws the viewer's built-in scene: an armillary sphere in a rotunda on a lake, at dusk.
package scene

import (
	_ "embed"
	"errors"
	"fmt"
	"unsafe"

	"github.com/go-gl/gl/v4.6-core/gl"
	"github.com/go-gl/mathgl/mgl32"

	"github.com/glcuda/glcuda/internal/gl/glshader"
)

//go:embed scene.glsl
var source string

// Scene holds the scene's GL objects. It belongs to the thread of the GL context that created it.
type Scene struct {
	skyProgram, objectProgram uint32
	vertexArray               uint32
	buffers                   [bufferCount]uint32
	starts                    [shapeCount + 1]int
	current, previous         world
	instances                 []instance
}

const (
	vertexBuffer = iota
	indexBuffer
	instanceBuffer
	frameBuffer
	drawBuffer
	bufferCount
)

// The layouts of scene.glsl.
type (
	instance struct {
		object
		previousModel mgl32.Mat4
	}
	frameUniforms struct {
		jittered, current, previous, clipToWorld, view mgl32.Mat4
		eye                                            mgl32.Vec4
		lamps                                          [lampCount]lamp
	}
)

// drawCommand is GL's DrawElementsIndirectCommand.
type drawCommand struct{ indices, instances, firstIndex, _, firstInstance int32 }

func linkProgram(defines string) (uint32, error) {
	return glshader.Link(map[uint32]string{gl.VERTEX_SHADER: "#define VERTEX\n" + defines + source, gl.FRAGMENT_SHADER: defines + source})
}

// New builds the scene in the current GL context.
func New() (*Scene, error) {
	defines := fmt.Sprintf("#define LAMP_COUNT %d\n#define COLUMN_COUNT %d\n#define COLONNADE_RADIUS %v\n#define COLUMN_RADIUS %v\n",
		lampCount, columnCount, colonnadeRadius, columnRadius)
	m := buildMeshes()
	s := &Scene{starts: m.starts}
	var skyErr, objectErr error
	s.skyProgram, skyErr = linkProgram("#define SKY\n" + defines)
	s.objectProgram, objectErr = linkProgram(defines)
	if err := errors.Join(skyErr, objectErr); err != nil {
		s.Close()
		return nil, err
	}
	gl.CreateBuffers(bufferCount, &s.buffers[0])
	uploadBuffer(s.buffers[vertexBuffer], m.vertices, gl.STATIC_DRAW)
	uploadBuffer(s.buffers[indexBuffer], m.indices, gl.STATIC_DRAW)
	gl.CreateVertexArrays(1, &s.vertexArray)
	gl.VertexArrayElementBuffer(s.vertexArray, s.buffers[indexBuffer])
	next := s.bindAttributes(0, vertexBuffer, unsafe.Sizeof(vertex{}), 3)
	s.bindAttributes(next, instanceBuffer, unsafe.Sizeof(instance{}), 4)
	gl.VertexArrayBindingDivisor(s.vertexArray, instanceBuffer, 1)
	return s, nil
}

// bindAttributes binds a buffer of structs, as float vectors, to the attribute locations from first. It returns the next free location.
func (s *Scene) bindAttributes(first, buffer uint32, stride uintptr, floats int32) uint32 {
	gl.VertexArrayVertexBuffer(s.vertexArray, buffer, s.buffers[buffer], 0, int32(stride))
	location := first
	for offset := uint32(0); offset < uint32(stride); offset, location = offset+4*uint32(floats), location+1 {
		gl.EnableVertexArrayAttrib(s.vertexArray, location)
		gl.VertexArrayAttribFormat(s.vertexArray, location, floats, gl.FLOAT, false, offset)
		gl.VertexArrayAttribBinding(s.vertexArray, location, buffer)
	}
	return location
}

func uploadBuffer[T any](buffer uint32, data []T, usage uint32) {
	gl.NamedBufferData(buffer, len(data)*int(unsafe.Sizeof(data[0])), unsafe.Pointer(&data[0]), usage)
}

// Close deletes the scene's GL objects.
func (s *Scene) Close() {
	gl.DeleteProgram(s.skyProgram)
	gl.DeleteProgram(s.objectProgram)
	gl.DeleteVertexArrays(1, &s.vertexArray)
	gl.DeleteBuffers(bufferCount, &s.buffers[0])
}

// Draw renders current into the bound framebuffer, which needs depth. Its first color attachment receives linear RGB,
// and its second the motion vectors from previous, in UV units and without the sub-pixel offset that jittered adds to projection.
// A third receives unit normals in view space.
func (s *Scene) Draw(current, previous FrameState, projection, jittered mgl32.Mat4) {
	s.update(projection, jittered, current, previous)
	gl.Clear(gl.DEPTH_BUFFER_BIT)
	gl.Enable(gl.DEPTH_TEST)
	gl.DepthFunc(gl.LEQUAL)
	gl.BindVertexArray(s.vertexArray)
	gl.BindBuffer(gl.DRAW_INDIRECT_BUFFER, s.buffers[drawBuffer])
	gl.BindBufferBase(gl.UNIFORM_BUFFER, 0, s.buffers[frameBuffer])

	gl.UseProgram(s.objectProgram)
	gl.Enable(gl.CULL_FACE)
	s.drawObjects(1, gl.BACK)
	s.drawObjects(-1, gl.FRONT)
	gl.Disable(gl.CULL_FACE)
	gl.UseProgram(s.skyProgram)
	gl.DrawArrays(gl.TRIANGLES, 0, 3)

	gl.Disable(gl.DEPTH_TEST)
}

func (s *Scene) update(projection, jittered mgl32.Mat4, current, previous FrameState) {
	s.current.build(current.Time)
	s.previous.build(previous.Time)
	s.instances = s.instances[:0]
	var draws [shapeCount]drawCommand
	for kind, objects := range s.current.objects {
		start, end := int32(s.starts[kind]), int32(s.starts[kind+1])
		draws[kind] = drawCommand{indices: end - start, instances: int32(len(objects)), firstIndex: start, firstInstance: int32(len(s.instances))}
		for i, o := range objects {
			s.instances = append(s.instances, instance{o, s.previous.objects[kind][i].model})
		}
	}
	uploadBuffer(s.buffers[instanceBuffer], s.instances, gl.STREAM_DRAW)
	uploadBuffer(s.buffers[drawBuffer], draws[:], gl.STREAM_DRAW)
	worldToClip := jittered.Mul4(current.view())
	uploadBuffer(s.buffers[frameBuffer], []frameUniforms{{
		jittered: worldToClip, current: projection.Mul4(current.view()), previous: projection.Mul4(previous.view()),
		clipToWorld: worldToClip.Inv(), view: current.view(), eye: current.eye().Vec4(1), lamps: s.current.lamps,
	}}, gl.STREAM_DRAW)
}

func (s *Scene) drawObjects(mirror float32, culledFace uint32) {
	gl.Uniform1f(glshader.Uniform(s.objectProgram, "mirror"), mirror)
	gl.CullFace(culledFace)
	gl.MultiDrawElementsIndirect(gl.TRIANGLES, gl.UNSIGNED_INT, nil, int32(shapeCount), 0)
}
