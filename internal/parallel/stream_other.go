//go:build !amd64

package parallel

// CopyUncached fills destination from source. Only amd64 has a version with non-temporal stores.
func CopyUncached(destination, source []byte) { copy(destination, source) }
