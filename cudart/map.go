package cudart

import (
	"fmt"
	"slices"

	"github.com/glcuda/glcuda/internal/cuda/driver"
)

// Map transfers resources from GL to CUDA in one driver call. GL's earlier work
// finishes before the stream's later work starts. Prefer [WithMapped].
func Map(s Stream, resources ...Resource) error {
	batch, err := collectHandles(s, "map", resources)
	if err != nil || len(batch) == 0 {
		return err
	}
	for _, resource := range resources {
		r := resource.registration()
		if err := r.retryUnmap(); err != nil {
			return err
		}
		if r.state.Load() != unmapped && r.mapped() {
			return newError(ErrInvalid, "map", r.name, "the resource is already mapped")
		}
	}
	c := s.state.ctx
	if err := resources[0].registration().graphics.Map(batch, s.state.handle); err != nil {
		return c.wrap("map", batchName(resources), err)
	}
	for _, resource := range resources {
		r := resource.registration()
		r.stream = s
		r.state.Store(mappedHere)
	}
	return nil
}

// Unmap transfers resources back to GL in one driver call. The stream's earlier work
// finishes before GL's later work starts. Their arrays and buffers become invalid.
func Unmap(s Stream, resources ...Resource) error {
	if _, err := collectHandles(s, "unmap", resources); err != nil {
		// Resources must report as unmapped even in a lost context.
		if s.lease().live() && s.state.ctx.fault.Load() != nil {
			_ = unmapAll(s, resources) // it can only repeat the fault
		}
		return err
	}
	for _, resource := range resources {
		if r := resource.registration(); r.state.Load() == unmapped && !r.mapped() {
			return newError(ErrNotMapped, "unmap", r.name, "")
		}
	}
	return unmapAll(s, resources)
}

// WithMapped maps the resources, runs fn as [Context.Do] does, and unmaps them on
// return, error, panic and Goexit. It does not allocate.
func WithMapped(s Stream, resources []Resource, fn func() error) error {
	if err := s.check("map"); err != nil {
		return err
	}
	if fn == nil {
		return newError(ErrInvalid, "map", "resources", "the function is nil")
	}
	return s.state.ctx.Do(func() (err error) {
		if err := Map(s, resources...); err != nil {
			return err
		}
		defer func() { err = join(err, unmapAll(s, resources)) }()
		return fn()
	})
}

func registrationOf(resource Resource) *registration {
	if resource == nil {
		return nil
	}
	return resource.registration()
}

// collectHandles checks the resources and lists their handles.
func collectHandles(s Stream, op string, resources []Resource) ([]driver.Resource, error) {
	if err := s.check(op); err != nil || len(resources) == 0 {
		return nil, err
	}
	first := registrationOf(resources[0])
	for i, resource := range resources {
		r := registrationOf(resource)
		if err := r.lease().checkIn(s.state.ctx, op, "resource"); err != nil {
			return nil, err
		}
		if r.graphics != first.graphics {
			return nil, newError(ErrInvalid, op, r.name, "the resource has a different Registrar from %s", first.name)
		}
		if slices.Contains(first.batch[:i], r.handle) {
			return nil, newError(ErrInvalid, op, r.name, "the resource is listed twice")
		}
		first.batch = append(first.batch[:i], r.handle)
	}
	return first.batch, nil
}

// unmapAll unmaps those of the resources that still are mapped: a callback may
// have closed or unmapped some, or closed the stream.
func unmapAll(s Stream, resources []Resource) error {
	c := s.state.ctx
	if !s.lease().live() {
		s = c.DefaultStream()
	}
	var first *registration
	for _, resource := range resources {
		if r := registrationOf(resource); r.mappedIn(c) {
			if first == nil {
				first, r.batch = r, r.batch[:0]
			}
			first.batch = append(first.batch, r.handle)
		}
	}
	if first == nil {
		return nil
	}
	err := first.graphics.Unmap(first.batch, s.state.handle)
	for _, resource := range resources {
		r := registrationOf(resource)
		if !r.mappedIn(c) {
			continue
		}
		r.stream, r.arrays.lastUse = s, s
		if err == nil {
			r.endMapping(unmapped)
		} else {
			_ = r.unmapAlone(s.state.handle) // one bad resource must not leave the others mapped; err is reported below
		}
	}
	if err != nil {
		return c.wrap("unmap", batchName(resources), err)
	}
	return nil
}

func (r *registration) mappedIn(c *Context) bool {
	return r.lease().live() && r.ctx == c && r.state.Load() != unmapped
}

// unmapAlone ends the resource's scope, and sets the state to unmapFailed if the driver keeps it mapped.
// A lost context fails every unmap, and has no mapping left to retry.
func (r *registration) unmapAlone(s driver.Stream) error {
	err := r.graphics.Unmap([]driver.Resource{r.handle}, s)
	switch {
	case err == nil, resultOf(err) == driver.NotMapped:
		err = nil
	case !resultOf(err).Sticky():
		r.endMapping(unmapFailed)
		return err
	}
	r.endMapping(unmapped)
	return err
}

// retryUnmap repeats an unmap that failed.
func (r *registration) retryUnmap() error {
	if r.state.Load() != unmapFailed {
		return nil
	}
	return r.wrap("unmap", r.unmapAlone(driver.Stream(r.stream.Handle())))
}

func batchName(resources []Resource) string {
	first := registrationOf(resources[0])
	switch {
	case first == nil:
		return "resources"
	case len(resources) == 1:
		return first.name
	}
	return fmt.Sprintf("%s and %d more", first.name, len(resources)-1)
}
