// Package glstate lets the library use a host's GL context and preserve its state.
//
// Nothing built on it calls glGetError, which would clear the host's pending error.
// Arguments are checked before a call and results are queried after it instead.
package glstate

import (
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/go-gl/gl/v4.6-core/gl"
)

// ErrNoContext is returned by Load on Windows, where functions can be loaded only while a context is current.
var ErrNoContext = errors.New("no GL context is current on this thread")

var (
	loadMutex  sync.Mutex
	loadedKeys = map[string]bool{}
)

// Load fills go-gl's function table, which the host may have left empty.
func Load() error {
	loadMutex.Lock()
	defer loadMutex.Unlock()
	key, err := functionTableKey()
	if err != nil || loadedKeys[key] {
		return err
	}
	if err := loadFunctions(); err != nil {
		return fmt.Errorf("OpenGL does not provide %w", err)
	}
	loadedKeys[key] = true
	return nil
}

// String is one of the current context's strings, or "" with no context.
func String(name uint32) string { return gl.GoStr(gl.GetString(name)) }

// Int is one integer of the context's state.
func Int(name uint32) int {
	var value int32
	gl.GetIntegerv(name, &value)
	return int(value)
}

// Version is the context's version as 10·major + minor.
func Version() int {
	var major, minor int
	if _, err := fmt.Sscanf(String(gl.VERSION), "%d.%d", &major, &minor); err != nil {
		return 0 // OpenGL ES, or no context
	}
	return 10*major + minor
}

// requiredExtensions lists what the library uses beyond 3.3. All of it is core in 4.5.
var requiredExtensions = []string{
	"GL_ARB_direct_state_access", "GL_ARB_get_texture_sub_image", "GL_ARB_buffer_storage", "GL_ARB_clear_texture",
	"GL_ARB_texture_storage", "GL_ARB_texture_storage_multisample", "GL_ARB_compute_shader",
	"GL_ARB_shader_image_load_store", "GL_ARB_separate_shader_objects", "GL_ARB_viewport_array",
	"GL_ARB_texture_cube_map_array", "GL_ARB_stencil_texturing", "GL_ARB_copy_image", "GL_KHR_debug",
}

// CheckVersion returns an error that names what the current context lacks, or nil.
func CheckVersion() error {
	switch version := Version(); {
	case version >= 45:
		return nil
	case version < 33:
		return fmt.Errorf("the context is %q, and desktop OpenGL 3.3 or later is needed", String(gl.VERSION))
	}
	available := map[string]bool{}
	for i := range Int(gl.NUM_EXTENSIONS) {
		available[gl.GoStr(gl.GetStringi(gl.EXTENSIONS, uint32(i)))] = true
	}
	var missing []string
	for _, name := range requiredExtensions {
		if !available[name] {
			missing = append(missing, name)
		}
	}
	if len(missing) > 0 {
		return errors.New("the context is older than OpenGL 4.5 and lacks " + strings.Join(missing, ", "))
	}
	return nil
}

// Marker identifies one context. Addresses of contexts and names of objects are both
// reused, so it is a random label on a framebuffer, which contexts never share.
type Marker struct {
	framebuffer uint32
	label       string
	found       [64]byte
}

// Mark marks the current context.
func Mark() *Marker {
	m := &Marker{label: "glcuda " + rand.Text()}
	m.framebuffer = Create(gl.CreateFramebuffers)
	gl.ObjectLabel(gl.FRAMEBUFFER, m.framebuffer, -1, gl.Str(m.label+"\x00"))
	return m
}

// Current reports whether the marked context is current on this thread. It does not allocate.
func (m *Marker) Current() bool {
	// Only OpenGL 1.1's functions are safe to call on Windows with no context.
	if gl.GetString(gl.VENDOR) == nil || !gl.IsFramebuffer(m.framebuffer) {
		return false
	}
	m.found[0] = 0
	gl.GetObjectLabel(gl.FRAMEBUFFER, m.framebuffer, int32(len(m.found)), nil, &m.found[0])
	return string(m.found[:len(m.label)]) == m.label
}

// Delete removes the mark.
func (m *Marker) Delete() { Delete(gl.DeleteFramebuffers, m.framebuffer) }

// Create creates one object with a function such as gl.CreateBuffers.
func Create(create func(int32, *uint32)) uint32 {
	var name uint32
	create(1, &name)
	return name
}

// Delete deletes one object, if there is one, with a function such as gl.DeleteBuffers.
func Delete(remove func(int32, *uint32), name uint32) {
	if name != 0 {
		remove(1, &name)
	}
}
