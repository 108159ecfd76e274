package cudart

// Borrow returns an alias of an owned array for code that must not keep or free it. The alias behaves as a
// mapped array: it cannot be closed, and fails with [ErrNotMapped] after the owner's next [Array.Revoke].
func (a Array) Borrow() Array { return Array{a.lease.limitToScope(), a.state, false} }

// Revoke invalidates every alias that [Array.Borrow] has returned. On an alias it does nothing.
func (a Array) Revoke() {
	if a.isOwner {
		a.lease.owner.endScope()
	}
}

// Borrow is [Array.Borrow] for a buffer.
func (b Buffer) Borrow() Buffer { return Buffer{b.lease.limitToScope(), b.pointer, b.size, false} }

// Revoke is [Array.Revoke] for a buffer.
func (b Buffer) Revoke() {
	if b.isOwner {
		b.lease.owner.endScope()
	}
}
