package cudart_test

import (
	"errors"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
)

func TestFault_IsSticky(t *testing.T) {
	if !testdevice.MayFault(t) {
		return
	}
	r := newFixture(t)
	image, buffer := r.image(), expect.Must(r.Alloc(4))(t)
	expect.OK(t, r.Health())
	err := cudart.WithMapped(r.stream, []cudart.Resource{image}, func() error {
		return errors.Join(r.kernel("add").Launch(r.stream, oneThread, uint64(256), float32(1)), r.stream.Synchronize())
	})
	expect.Error(t, err, cudart.ErrSticky, "CUDA_ERROR_ILLEGAL_ADDRESS (700)")
	expect.Error(t, r.Health(), cudart.ErrSticky, "(700)")
	expect.Error(t, expect.ErrorOf(r.NewEvent()), cudart.ErrSticky, "create event")
	if image.Mapped() {
		t.Error("the image is still mapped")
	}
	expect.OK(t, errors.Join(buffer.Close(), r.Close()))
}

func TestHealth_DetectsAnUnreportedFault(t *testing.T) {
	if !testdevice.MayFault(t) {
		return
	}
	r := newFixture(t)
	expect.OK(t, r.kernel("add").Launch(r.stream, oneThread, uint64(256), float32(1)))
	_ = r.fake.context.Synchronize() // bypasses cudart, which therefore sees no error
	expect.Error(t, r.Health(), cudart.ErrSticky)
}
