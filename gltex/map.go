package gltex

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/gl/globject"
)

// Access is what CUDA does with a resource. It decides which copies the converted and copied routes make.
type Access uint8

const (
	// ReadWrite reads the contents and may change them.
	ReadWrite Access = iota
	// ReadOnly declares that nothing is written. Nothing is copied back.
	ReadOnly
	// WriteOnly declares that every texel is written. Nothing is copied in, so any other texel is undefined.
	WriteOnly
	// ReadColor is ReadOnly for color that will be tone mapped. A multisampled texture of linear float RGB is then resolved with
	// the weight 1 / max(luminance, 1) for each sample, so that bright edges stay antialiased. Alpha is a plain mean.
	ReadColor
)

var mapFlags = [...]cudart.MapFlags{ReadWrite: cudart.MapReadWrite, ReadOnly: cudart.MapReadOnly, WriteOnly: cudart.MapWriteDiscard}

// Use is one resource of a map. A resource listed twice is mapped once, for both uses.
type Use struct {
	Resource Resource
	Access   Access
}

// Mapping is resources that CUDA holds until [Mapping.Unmap]. It belongs to its bridge's thread.
type Mapping struct {
	bridge        *Bridge
	stream        cudart.Stream
	uses          []Use
	registrations []cudart.Resource
	scoped        bool
	forShaders    bool // the scope is a WithShaderAccess
	held          bool // the map succeeded
}

// Map maps resources for the duration of fn, with one map and one unmap call, on the bridge's stream.
// It unmaps on return, error, panic and Goexit.
//
// Inside fn the thread is locked and the CUDA context is current. Work queued on the stream comes after
// GL's earlier commands and before its later ones; make the stream wait for any others that fn uses.
// A resource's first map registers it. On the direct route, later maps neither allocate nor wait for the GPU.
func (b *Bridge) Map(uses []Use, fn func(cudart.Stream) error) error {
	return b.MapOn(b.Stream(), uses, fn)
}

// MapOn is [Bridge.Map] on another stream of the bridge's context.
func (b *Bridge) MapOn(stream cudart.Stream, uses []Use, fn func(cudart.Stream) error) (err error) {
	m, err := b.beginScope(fn == nil)
	if err != nil {
		return wrapError("map", "resources", err)
	}
	defer func() {
		if failure := m.finish(); failure != nil {
			err = errors.Join(err, failure)
		}
		b.endScope(m)
	}()
	if err := m.prepare(stream, uses); err != nil {
		return err
	}
	err = cudart.WithMapped(stream, m.registrations, func() error {
		m.held = true
		return fn(stream)
	})
	if err != nil && !m.held {
		return wrapError("map", m.describe(), err)
	}
	return err
}

// beginScope returns an empty Mapping for the duration of a callback.
func (b *Bridge) beginScope(callbackIsNil bool) (m *Mapping, err error) {
	if err := b.check(); err != nil {
		return nil, err
	}
	if callbackIsNil {
		return nil, invalidf("the callback is nil")
	}
	if last := len(b.freeMappings) - 1; last >= 0 {
		m, b.freeMappings = b.freeMappings[last], b.freeMappings[:last]
	} else {
		m = &Mapping{bridge: b, scoped: true}
	}
	b.scopeDepth++
	return m, nil
}

func (b *Bridge) endScope(m *Mapping) {
	b.scopeDepth--
	b.freeMappings = append(b.freeMappings, m)
}

// Hold maps resources on a stream of the bridge's context, until the mapping's Unmap.
// It is for work that does not fit in a callback: prefer [Bridge.Map].
func (b *Bridge) Hold(stream cudart.Stream, uses []Use) (*Mapping, error) {
	if err := b.check(); err != nil {
		return nil, wrapError("map", "resources", err)
	}
	m := &Mapping{bridge: b}
	err := m.prepare(stream, uses)
	if err == nil {
		err = wrapError("map", m.describe(), cudart.Map(stream, m.registrations...))
	}
	if err != nil {
		return nil, errors.Join(err, m.finish())
	}
	m.held = true
	return m, nil
}

// Unmap returns the resources to GL. It is idempotent. Closing any of them also unmaps them all.
func (m *Mapping) Unmap() error {
	if m == nil || !m.held || m.bridge.closed {
		return nil
	}
	name := m.describe()
	err := m.bridge.check()
	if err == nil {
		err = m.unmap()
	}
	return wrapError("unmap", name, err)
}

func (m *Mapping) unmap() error {
	stream := m.stream
	if stream.Handle() == 0 { // it is the default stream, or was closed meanwhile
		stream = m.bridge.context.DefaultStream()
	}
	err := cudart.Unmap(stream, m.registrations...)
	return errors.Join(err, m.finish())
}

func (m *Mapping) describe() string {
	switch len(m.uses) {
	case 0:
		return "no resources"
	case 1:
		return m.uses[0].Resource.String()
	}
	return fmt.Sprintf("%v and %d more", m.uses[0].Resource, len(m.uses)-1)
}

// prepare claims the resources and does GL's work before the map.
func (m *Mapping) prepare(stream cudart.Stream, uses []Use) error {
	if err := m.bridge.checkCUDA(); err != nil {
		return wrapError("map", "resources", err)
	}
	m.stream = stream
	converts := false
	for _, use := range uses {
		err := m.claim(use)
		if err == nil {
			err = use.Resource.register()
		}
		if err != nil {
			return wrapError("map", use.Resource, err)
		}
		converts = converts || use.Resource.isConverted()
	}
	if converts { // the copies must come after the host's imageStore
		gl.MemoryBarrier(globject.TextureBarriers)
	}
	for _, use := range m.uses {
		r, s := use.Resource, use.Resource.state()
		// Map flags do not speed up interop, so only the copied route sets them.
		if flags := mapFlags[use.Access]; m.bridge.copier != nil && flags != s.mapFlags {
			if err := r.registration().SetMapFlags(flags); err != nil {
				return wrapError("map", r, err)
			}
			s.mapFlags = flags
		}
		if use.Access != WriteOnly {
			r.copyIn()
		}
		m.registrations = append(m.registrations, r.registration())
	}
	return nil
}

func (m *Mapping) claim(use Use) error {
	r := use.Resource
	if r == nil || r.state() == nil {
		return invalidf("the resource is nil")
	}
	s := r.state()
	switch {
	case s.closed:
		return cudart.ErrClosed
	case s.bridge != m.bridge:
		return invalidf("the resource belongs to another bridge")
	case use.Access > ReadColor:
		return invalidf("Access (%d) must be ReadWrite, ReadOnly, WriteOnly or ReadColor", use.Access)
	case s.mapping != nil && s.mapping != m:
		return ErrMapped
	}
	if s.mapping == nil {
		if err := r.refresh(); err != nil {
			return err
		}
	}
	if t, ok := r.(*Texture); ok {
		t.weighted.requested = t.weighted.requested && s.mapping == m
		if use.Access == ReadColor {
			if err := t.requestWeightedResolve(); err != nil {
				return err
			}
		}
	}
	if use.Access == ReadColor {
		use.Access = ReadOnly
	}
	if use.Access != ReadOnly && r.ReadOnly() {
		return fmt.Errorf("%w; map it as ReadOnly", ErrReadOnly)
	}
	if s.mapping == m {
		if first := m.useOf(r); first.Access != use.Access {
			first.Access = ReadWrite
		}
		return nil
	}
	for _, other := range m.bridge.resources {
		if other.state().mapping != nil && other.identity() == r.identity() {
			return fmt.Errorf("GL object %d is wrapped twice, and in use through the other wrapper: %w", r.Name(), ErrMapped)
		}
	}
	s.mapping = m
	m.uses = append(m.uses, use)
	return nil
}

func (m *Mapping) useOf(r Resource) *Use {
	return &m.uses[slices.IndexFunc(m.uses, func(use Use) bool { return use.Resource == r })]
}

// finish does GL's work after the unmap, and releases the resources.
func (m *Mapping) finish() (err error) {
	for _, use := range m.uses {
		if m.held && use.Access != ReadOnly {
			if failure := use.Resource.copyOut(); failure != nil {
				err = wrapError("write back", use.Resource, failure)
			}
		}
	}
	m.release()
	return err
}

// release empties the mapping and makes its resources idle.
func (m *Mapping) release() {
	for _, use := range m.uses {
		use.Resource.state().mapping = nil
	}
	clear(m.uses)
	clear(m.registrations)
	m.uses, m.registrations, m.held, m.forShaders = m.uses[:0], m.registrations[:0], false, false
}
