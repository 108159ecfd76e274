// Package gl is the backend that runs linked PTX as compute shaders in the host's GL context.
package gl

import (
	"fmt"
	"time"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/compiler/glsl"
	"github.com/glcuda/glcuda/internal/framegraph"
	"github.com/glcuda/glcuda/internal/gl/glstate"
	"github.com/glcuda/glcuda/pipeline/internal/backend"
)

// minVersion is the oldest OpenGL that the shaders compile on, as 10·major + minor.
const minVersion = 45

// Backend dispatches only inside [Textures.Access], which restores the host's state.
type Backend struct {
	bridge *gltex.Bridge
	// marker outlives the bridge's, so that objects can be deleted after the bridge has closed.
	marker                        *glstate.Marker
	features                      glsl.Features
	uniformAlignment              int
	nearestSampler, linearSampler uint32
	statusBuffer                  uint32  // for glsl.Status
	status                        *uint32 // receives its contents
	copyPrograms                  map[int]uint32

	hostState glstate.ComputeState
	bindings  glstate.BindingCounts // the maximum over all programs
	queried   int32                 // GL's results must be on the heap
}

func newBackend(bridge *gltex.Bridge) (*Backend, error) {
	if glstate.Version() < minVersion {
		return nil, fmt.Errorf("the GL backend needs OpenGL 4.5, but the context is %q: %w", glstate.String(gl.VERSION), backend.ErrNeedsCUDA)
	}
	return &Backend{
		bridge: bridge, marker: glstate.Mark(), features: queryFeatures(queryExtensions()), uniformAlignment: glstate.Int(gl.UNIFORM_BUFFER_OFFSET_ALIGNMENT),
		nearestSampler: createSampler(gl.NEAREST), linearSampler: createSampler(gl.LINEAR),
		bindings: glstate.BindingCounts{TextureUnits: 1, ImageUnits: 2, UniformBuffers: 1}, copyPrograms: map[int]uint32{},
	}, nil
}

func createSampler(filter int32) uint32 {
	sampler := glstate.Create(gl.CreateSamplers)
	gl.SamplerParameteri(sampler, gl.TEXTURE_MIN_FILTER, filter)
	gl.SamplerParameteri(sampler, gl.TEXTURE_MAG_FILTER, filter)
	gl.SamplerParameteri(sampler, gl.TEXTURE_WRAP_S, gl.CLAMP_TO_EDGE)
	gl.SamplerParameteri(sampler, gl.TEXTURE_WRAP_T, gl.CLAMP_TO_EDGE)
	return sampler
}

// Caps implements backend.Backend.
func (b *Backend) Caps() framegraph.Caps {
	const minUniformBlockBytes = 16 << 10
	caps := framegraph.Caps{
		SharedBytes: b.features.SharedBytes, HalfArithmetic: b.features.HalfArithmetic != "",
		Limits: framegraph.Usage{ArgsBytes: minUniformBlockBytes, Textures: b.features.MaxTextures, Buffers: b.features.MaxStorageBuffers},
	}
	if b.features.LimitsLoops {
		caps.Limits.Buffers-- // for glsl.Status
	}
	if b.features.SubgroupShuffle {
		caps.SubgroupSize = 32
	}
	return caps
}

// Synchronize implements backend.Backend.
func (b *Backend) Synchronize() error {
	gl.Finish()
	return nil
}

// deleteObjects deletes objects unless their context is gone, which has deleted them.
func (b *Backend) deleteObjects(remove func(int32, *uint32), names ...uint32) {
	if b.marker.Current() {
		for _, name := range names {
			glstate.Delete(remove, name)
		}
	}
}

// Close implements backend.Backend.
func (b *Backend) Close() error {
	b.deleteObjects(gl.DeleteSamplers, b.nearestSampler, b.linearSampler)
	b.deleteObjects(gl.DeleteBuffers, b.statusBuffer)
	if b.marker.Current() {
		for _, program := range b.copyPrograms {
			gl.DeleteProgram(program)
		}
		b.marker.Delete()
	}
	return nil
}

type timestamp struct {
	backend *Backend
	query   uint32
	result  uint64
}

// NewTimestamp implements backend.Backend.
func (b *Backend) NewTimestamp() (backend.Timestamp, error) {
	return &timestamp{backend: b, query: glstate.Create(gl.GenQueries)}, nil
}

func (t *timestamp) Record() error {
	gl.QueryCounter(t.query, gl.TIMESTAMP)
	return nil
}

func (t *timestamp) Done() (bool, error) {
	if err := t.backend.bridge.Check(); err != nil {
		return false, err
	}
	return t.read(gl.QUERY_RESULT_AVAILABLE) != 0, nil
}

func (t *timestamp) Since(start backend.Timestamp) (time.Duration, error) {
	return time.Duration(t.read(gl.QUERY_RESULT) - start.(*timestamp).read(gl.QUERY_RESULT)), nil
}

func (t *timestamp) read(parameter uint32) uint64 {
	// With a query buffer bound, GL would take the address for an offset into it.
	if gl.GetIntegerv(gl.QUERY_BUFFER_BINDING, &t.backend.queried); t.backend.queried != 0 {
		gl.BindBuffer(gl.QUERY_BUFFER, 0)
		defer gl.BindBuffer(gl.QUERY_BUFFER, uint32(t.backend.queried))
	}
	gl.GetQueryObjectui64v(t.query, parameter, &t.result)
	return t.result
}

func (t *timestamp) Close() error {
	t.backend.deleteObjects(gl.DeleteQueries, t.query)
	return nil
}
