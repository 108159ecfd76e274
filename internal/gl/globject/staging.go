package globject

import (
	"errors"
	"time"
	"unsafe"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/internal/gl/glstate"
)

// Staging is a pixel buffer in host memory that stays mapped.
type Staging struct {
	Name  uint32
	Bytes []byte
}

// NewStaging creates a buffer that GL and the CPU may both read and write, in turn.
func NewStaging(size int) (Staging, error) {
	const access = gl.MAP_READ_BIT | gl.MAP_WRITE_BIT | gl.MAP_PERSISTENT_BIT | gl.MAP_COHERENT_BIT
	name, err := CreateBuffer(size, access|gl.CLIENT_STORAGE_BIT)
	if err != nil {
		return Staging{}, err
	}
	s := Staging{Name: name}
	memory := gl.MapNamedBufferRange(name, 0, size, access)
	if memory == nil {
		s.Delete()
		return Staging{}, ErrNoMemory
	}
	s.Bytes = unsafe.Slice((*byte)(memory), size)
	return s, nil
}

// Delete deletes the buffer, if there is one.
func (s *Staging) Delete() {
	glstate.Delete(gl.DeleteBuffers, s.Name)
	*s = Staging{}
}

// Fence marks the GL commands issued so far. The zero value marks none.
type Fence struct{ sync uintptr }

// Set places the fence after the latest command.
func (f *Fence) Set() {
	f.Delete()
	f.sync = gl.FenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0)
}

// IsSignaled reports whether Wait would return at once.
func (f *Fence) IsSignaled() bool {
	return f.sync == 0 || gl.ClientWaitSync(f.sync, gl.SYNC_FLUSH_COMMANDS_BIT, 0) != gl.TIMEOUT_EXPIRED
}

// Wait returns once GL has passed the fence.
func (f *Fence) Wait() error {
	defer f.Delete()
	for f.sync != 0 {
		switch gl.ClientWaitSync(f.sync, gl.SYNC_FLUSH_COMMANDS_BIT, uint64(time.Second)) {
		case gl.ALREADY_SIGNALED, gl.CONDITION_SATISFIED:
			return nil
		case gl.TIMEOUT_EXPIRED:
		default:
			return errors.New("waiting for GL failed; its context may be lost")
		}
	}
	return nil
}

// Delete removes the fence.
func (f *Fence) Delete() {
	if f.sync != 0 {
		gl.DeleteSync(f.sync)
		f.sync = 0
	}
}

// Finish waits for every GL command issued so far.
func Finish() error {
	var fence Fence
	fence.Set()
	return fence.Wait()
}
