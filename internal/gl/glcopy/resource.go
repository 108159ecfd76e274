package glcopy

import (
	"errors"

	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/gl/globject"
	"github.com/glcuda/glcuda/internal/gl/glstate"
	"github.com/glcuda/glcuda/internal/parallel"
)

// direction is the direction of a copy between host memory and the device.
type direction bool

const (
	toDevice direction = true
	toHost   direction = false
)

// object is what differs between images and buffers.
type object interface {
	// open creates the object's auxiliary GL objects, and returns the size of each of its parts.
	open() (sizes []int, err error)
	deleteGL()
	// allocate creates the device's copy, unless it exists. free undoes it.
	allocate(r *resource) error
	free(r *resource) error
	// read and write queue GL's copies to and from the pixel buffers.
	read(r *resource)
	write(r *resource)
	// transfer queues the device's copies from or to the pinned memory.
	transfer(r *resource, copyDirection direction, stream driver.Stream) error
}

// resource is one registered object.
type resource struct {
	object object
	device driver.Context
	marker *glstate.Marker
	parts  []part // one for each mip level
	flags  driver.MapFlags
	mapped bool
	stream driver.Stream // of the current map
}

// part is the host memory between GL and the device.
type part struct {
	pixels globject.Staging
	// pinned is the pixel buffer's own memory where the driver can pin that, and otherwise a copy of it.
	pinned        []byte
	pinnedInPlace bool
}

// Pinning works on whole pages, which small buffers share with others.
const minBytesToPin = 256 << 10

func (r *resource) open() error {
	sizes, err := r.object.open()
	if err != nil {
		return convertGLError(err)
	}
	r.parts = make([]part, len(sizes))
	for i, size := range sizes {
		p := &r.parts[i]
		if p.pixels, err = globject.NewStaging(size); err != nil {
			return convertGLError(err)
		}
		if p.pinnedInPlace = size >= minBytesToPin && r.device.PinHost(p.pixels.Bytes) == nil; p.pinnedInPlace {
			p.pinned = p.pixels.Bytes
		} else if p.pinned, err = r.device.AllocPinned(size); err != nil {
			return err
		}
	}
	return nil
}

// free releases everything on CUDA's side. After a failure it may run again.
func (r *resource) free() error {
	var err error
	if r.mapped {
		err = r.device.Synchronize()
	}
	err = errors.Join(err, r.object.free(r))
	for i := range r.parts {
		p, release := &r.parts[i], r.device.FreePinned
		if p.pinnedInPlace {
			release = r.device.UnpinHost
		}
		err = errors.Join(err, releaseHandle(&p.pinned, p.pinned != nil, release))
	}
	return err
}

// releaseHandle releases a handle if it is held, and zeroes it on success.
func releaseHandle[T any](handle *T, held bool, release func(T) error) (err error) {
	if held {
		if err = release(*handle); err == nil {
			*handle = *new(T)
		}
	}
	return err
}

func (r *resource) deleteGL() {
	for i := range r.parts {
		r.parts[i].pixels.Delete()
	}
	r.object.deleteGL()
	r.marker.Delete()
}

func (r *resource) upload(stream driver.Stream) error {
	r.stream = stream
	if err := r.object.allocate(r); err != nil || r.flags == driver.MapWriteDiscard {
		return err
	}
	r.stage(toDevice)
	return r.object.transfer(r, toDevice, stream)
}

// stage copies between the pixel buffers and the pinned memory, where they differ.
func (r *resource) stage(copyDirection direction) {
	for _, p := range r.parts {
		if p.pinnedInPlace {
			continue
		}
		dst, src := p.pinned, p.pixels.Bytes
		if copyDirection == toHost {
			dst, src = src, dst
		}
		new(parallel.Runner).Run(parallel.Func(func(from, to int) { copy(dst[from:to], src[from:to]) }), len(p.pixels.Bytes), 1)
	}
}

// copy queues one copy between tightly packed pinned memory and the device.
func (r *resource) copy(copyDirection direction, host []byte, device driver.CopyEnd, rowBytes, height, depth int, stream driver.Stream) error {
	c := driver.Copy{
		Src: driver.CopyEnd{Kind: driver.Pinned, Host: host, Pitch: rowBytes, Rows: height},
		Dst: device, WidthBytes: rowBytes, Height: height, Depth: depth,
	}
	if copyDirection == toHost {
		c.Src, c.Dst = c.Dst, c.Src
	}
	return r.device.Copy(c, stream)
}
