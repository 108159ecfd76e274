//go:build gpu

package cudart_test

import (
	"runtime"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/testutil/expect"
)

// currentContextHandle is the thread's CUDA context, or 0.
func currentContextHandle() uintptr {
	ctx, err := cudart.AdoptContext(0)
	if err != nil {
		return 0
	}
	defer ctx.Close()
	return ctx.Handle()
}

func TestCalls_PreserveTheCurrentContext(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	r := newFixture(t)
	expect.OK(t, expect.ErrorOf(createAllObjects(r.Context)))
	expectValues(t, []uintptr{currentContextHandle()}, 0)
	expect.OK(t, r.Do(func() error {
		before := currentContextHandle()
		err := expect.ErrorOf(createAllObjects(r.Context))
		expectValues(t, []uintptr{before, currentContextHandle()}, r.Handle(), r.Handle())
		return err
	}))
	expectValues(t, []uintptr{currentContextHandle()}, 0)
}

func TestQueuedWork_DoesNotBlock(t *testing.T) {
	r := newFixture(t)
	log, pinned, event := uploadValues(r, make([]uint32, 2)), expect.Must(r.AllocPinned(8))(t), expect.Must(r.NewEvent())(t)
	expect.OK(t, r.kernel("append").Launch(r.stream, oneThread, log, 30*delayIterations(), uint32(7)))
	expect.OK(t, cudart.Copy(r.stream, pinned.Place(), log.Place(), fullSize))
	expect.OK(t, event.Record(r.stream))
	expect.OK(t, r.Health())
	if expect.Must(event.Done())(t) || expect.Must(r.stream.Done())(t) {
		t.Error("the slow kernel is done already")
	}
	expect.OK(t, event.Synchronize())
	expectValues(t, expect.Must(pinned.Slice[uint32]())(t), 1, 7)
}
