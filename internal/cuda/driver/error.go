package driver

import "fmt"

// Result is a CUresult.
type Result int

// The results that glcuda returns or distinguishes.
const (
	InvalidValue           Result = 1
	OutOfMemory            Result = 2
	NoDevice               Result = 100
	InvalidDevice          Result = 101
	InvalidContext         Result = 201
	AlreadyMapped          Result = 208
	NoBinaryForGPU         Result = 209
	NotMapped              Result = 211
	NotMappedAsArray       Result = 212
	NotMappedAsPointer     Result = 213
	InvalidPTX             Result = 218
	InvalidGraphicsContext Result = 219
	UnsupportedPTXVersion  Result = 222
	OperatingSystem        Result = 304
	InvalidHandle          Result = 400
	NotFound               Result = 500
	NotReady               Result = 600
	IllegalAddress         Result = 700
	LaunchOutOfResources   Result = 701
	LaunchTimeout          Result = 702
	Assert                 Result = 710
	IllegalInstruction     Result = 715
	MisalignedAddress      Result = 716
	LaunchFailed           Result = 719
	NotSupported           Result = 801
	Unknown                Result = 999
)

// Error is a failed driver call.
type Error struct {
	Result Result
	Detail string // a compiler's log, or the kernel and thread that faulted
}

func (e *Error) Error() string {
	return fmt.Sprintf("CUDA error %d: %s", e.Result, e.Detail)
}
