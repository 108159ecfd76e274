// Package freelist reuses values in code that runs in every frame. Unlike a sync.Pool it keeps them
// across garbage collections, so a steady frame never allocates.
package freelist

// List holds unused values, up to its capacity. Create it with make. It is safe for concurrent use.
type List[T any] chan *T

// Get returns an unused value as it was put back, or a new zero value.
func (l List[T]) Get() *T {
	select {
	case value := <-l:
		return value
	default:
		return new(T)
	}
}

// Put keeps a value for reuse, unless the list is full.
func (l List[T]) Put(value *T) {
	select {
	case l <- value:
	default:
	}
}
