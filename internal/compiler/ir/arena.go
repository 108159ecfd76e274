package ir

// arena hands out short slices from large allocations, since a kernel has thousands of small objects with one lifetime.
type arena[T any] struct{ free []T }

// allocate returns n zero values.
func (a *arena[T]) allocate(n int) []T {
	const chunkLength = 128
	if n > len(a.free) {
		a.free = make([]T, max(n, chunkLength))
	}
	values := a.free[:n:n]
	a.free = a.free[n:]
	return values
}
