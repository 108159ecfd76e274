package testdevice

import (
	"errors"
	"maps"
	"sync"
	"sync/atomic"

	"github.com/glcuda/glcuda/internal/cuda/driver"
)

// Spy is a driver that counts the calls made through it and its contexts, tracks
// open objects, and fails calls on demand. It allocates nothing in a
// steady state, and is safe for concurrent use.
type Spy struct {
	inner driver.Driver
	lost  atomic.Bool // the driver gave a sticky error, after which it frees nothing

	mu          sync.Mutex
	calls       map[string]int
	total       int
	live        map[string]int
	failAt      int
	failWith    driver.Result
	failMethods map[string]driver.Result
	failed      string
}

// Watch wraps a driver in a Spy.
func Watch(d driver.Driver) *Spy {
	return &Spy{inner: d, calls: map[string]int{}, live: map[string]int{}, failMethods: map[string]driver.Result{}}
}

// Calls counts the calls of a method of package driver, such as "Map", since the last Reset.
func (s *Spy) Calls(method string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls[method]
}

// Total counts all calls that can fail since the last Reset.
func (s *Spy) Total() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.total
}

// Live counts the open objects by kind, omitting zero counts: "context", "stream",
// "event", "module", "graph", "memory", "pinned", "array", "mipmapped", "texture",
// "surface", "resource" and "mapped".
func (s *Spy) Live() map[string]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	live := maps.Clone(s.live)
	maps.DeleteFunc(live, func(_ string, n int) bool { return n == 0 })
	return live
}

// FailCall makes the nth call from now, counting from 1, fail without reaching the driver.
func (s *Spy) FailCall(n int, r driver.Result) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failAt, s.failWith = s.total+n, r
}

// FailMethod makes every call of a method fail until Reset.
func (s *Spy) FailMethod(method string, r driver.Result) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failMethods[method] = r
}

// Failed names the last method that was made to fail since the last Reset, or is empty.
func (s *Spy) Failed() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failed
}

// Reset clears the call counts and the scheduled failures, but not the open objects.
func (s *Spy) Reset() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.calls)
	clear(s.failMethods)
	s.total, s.failAt, s.failed = 0, 0, ""
}

// enter counts a call, and returns its scheduled failure.
func (s *Spy) enter(method string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls[method]++
	s.total++
	result := s.failMethods[method]
	if s.total == s.failAt {
		result = s.failWith
	}
	if result == 0 {
		return nil
	}
	s.failed = method
	return &driver.Error{Result: result, Detail: "injected into " + method}
}

// track forwards a call, and if it succeeds adds change to the open objects of a kind.
func (s *Spy) track(method, kind string, change int, call func() error) error {
	if err := s.enter(method); err != nil {
		return err
	}
	if err := call(); err != nil {
		if cause, ok := errors.AsType[*driver.Error](err); ok && cause.Result.Sticky() {
			s.lost.Store(true)
		}
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.live[kind] += change
	return nil
}

func (s *Spy) forward(method string, call func() error) error { return s.track(method, "", 0, call) }

func (s *Spy) free(method, kind string, call func() error) error {
	return s.track(method, kind, -1, call)
}

func create[T any](s *Spy, method, kind string, call func() (T, error)) (created T, err error) {
	err = s.track(method, kind, 1, func() (err error) { created, err = call(); return err })
	return created, err
}

func query[T any](s *Spy, method string, call func() (T, error)) (result T, err error) {
	err = s.forward(method, func() (err error) { result, err = call(); return err })
	return result, err
}

func query2[A, B any](s *Spy, method string, call func() (A, B, error)) (a A, b B, err error) {
	err = s.forward(method, func() (err error) { a, b, err = call(); return err })
	return a, b, err
}

// Version implements [driver.Driver].
func (s *Spy) Version() (int, error) { return query(s, "Version", s.inner.Version) }

// Devices implements [driver.Driver].
func (s *Spy) Devices() ([]driver.DeviceInfo, error) { return query(s, "Devices", s.inner.Devices) }

// GLDevices implements [driver.Driver].
func (s *Spy) GLDevices() ([]int, error) { return query(s, "GLDevices", s.inner.GLDevices) }

// OpenContext implements [driver.Driver].
func (s *Spy) OpenContext(ordinal int) (driver.Context, error) {
	inner, err := create(s, "OpenContext", "context", func() (driver.Context, error) { return s.inner.OpenContext(ordinal) })
	if err != nil {
		return nil, err
	}
	return &spiedContext{s, inner}, nil
}

// AdoptContext implements [driver.Driver].
func (s *Spy) AdoptContext(handle uintptr) (ctx driver.Context, ordinal int, err error) {
	err = s.track("AdoptContext", "context", 1, func() (err error) { ctx, ordinal, err = s.inner.AdoptContext(handle); return err })
	if err != nil {
		return nil, 0, err
	}
	return &spiedContext{s, ctx}, ordinal, nil
}
