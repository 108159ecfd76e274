//go:build !cgo

package nvtx

// IsEnabled is false without cgo.
func IsEnabled() bool { return false }

// RunInRange runs work.
func RunInRange(_ string, work func() error) error { return work() }
