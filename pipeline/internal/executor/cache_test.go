package executor

import (
	"errors"
	"testing"

	"github.com/glcuda/glcuda/internal/compiler/builtin"
	"github.com/glcuda/glcuda/internal/compiler/link"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/pipeline/internal/backend"
)

// fakeBackend compiles at once, and counts its programs.
type fakeBackend struct {
	backend.Backend
	compiledCount, liveCount int
	failure                  error
}

type fakeProgram struct {
	backend.Program
	err error
}

func (p fakeProgram) Wait() error { return p.err }

func (b *fakeBackend) Device() any { return b }

func (b *fakeBackend) Compile(*link.Pass, bool) backend.Program {
	b.compiledCount++
	b.liveCount++
	return fakeProgram{err: b.failure}
}

func (b *fakeBackend) DeleteProgram(backend.Program) error {
	b.liveCount--
	return nil
}

func (b *fakeBackend) expectCounts(t *testing.T, compiledCount, liveCount int) {
	t.Helper()
	expect.Equal(t, []int{b.compiledCount, b.liveCount}, []int{compiledCount, liveCount})
}

func acquireNumbered(c *programCache, b *fakeBackend, number int) []*cachedProgram {
	pass := link.Pass{Kernel: builtin.CopyPixels.Function().Linkable(), Inputs: []link.Port{{Resource: number}}}
	return []*cachedProgram{c.acquire(b, &pass, false, true)}
}

func TestProgramCache_EvictsLeastRecentlyUsed(t *testing.T) {
	b := new(fakeBackend)
	c := openCache(b)
	inUse := acquireNumbered(c, b, 0)
	for number := 1; number <= 2*maxIdlePrograms; number++ {
		expect.OK(t, c.release(b, acquireNumbered(c, b, number)))
		expect.OK(t, c.release(b, acquireNumbered(c, b, 1)))
	}
	b.expectCounts(t, 1+2*maxIdlePrograms, 1+maxIdlePrograms)
	expect.OK(t, c.release(b, acquireNumbered(c, b, 2)))
	b.expectCounts(t, 2+2*maxIdlePrograms, 1+maxIdlePrograms)

	second := openCache(b)
	expect.OK(t, errors.Join(c.release(b, inUse), c.close(b)))
	b.expectCounts(t, 2+2*maxIdlePrograms, maxIdlePrograms)
	expect.OK(t, second.close(b))
	b.expectCounts(t, 2+2*maxIdlePrograms, 0)
}

func TestProgramCache_RetriesFailedCompilation(t *testing.T) {
	b := &fakeBackend{failure: errors.New("out of memory")}
	c := openCache(b)
	for attempt, expected := range []error{b.failure, nil} {
		programs := acquireNumbered(c, b, 0)
		if _, err := c.wait(programs); !errors.Is(err, expected) {
			t.Errorf("attempt %d gives %v, expected %v", attempt, err, expected)
		}
		expect.OK(t, c.release(b, programs))
		b.expectCounts(t, attempt+1, attempt)
		b.failure = nil
	}
	expect.OK(t, c.close(b))
}
