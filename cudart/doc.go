// Package cudart is the CUDA driver API, made safe for Go.
//
// It needs no toolkit: [Devices] loads NVIDIA's driver at run time, and fails
// with [ErrUnavailable] where there is none. Package soft offers a device that
// runs the same PTX on the CPU.
//
// # Threads
//
// Calls work from any goroutine and do not change the thread's current CUDA
// context. Calls on a [Resource] need its GL context on the calling thread.
// Close must not run at the same time as another call that uses the same object.
//
// # Lifetimes
//
// Everything belongs to one [Context], and is rejected by any other. Each Close
// waits for queued work, and is idempotent and valid in any order. [Context.Close] frees
// all remaining objects. Objects adopted or borrowed from the host are never destroyed.
// Using a zero, closed or unmapped object is an error, never a crash.
package cudart
