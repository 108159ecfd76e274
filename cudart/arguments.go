package cudart

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/glcuda/glcuda/internal/compiler/ptx"
)

// signature is the layout of a kernel's parameters.
type signature struct {
	params []parameter
	size   int // to the end of the last parameter: the driver rejects a larger size
	padded int // with the padding that would end a struct of them
}

type parameter struct {
	offset, size int
	kind         byte // PTX's class of type: 'f', 'u', 's' or 'b'
}

func signatureOf(f *ptx.Function) signature {
	var s signature
	offsets, _ := f.ParamLayout()
	alignment := 1
	for i, v := range f.Params {
		s.params = append(s.params, parameter{offsets[i], v.Size(), v.Type[0]})
		s.size = offsets[i] + v.Size()
		alignment = max(alignment, v.Alignment())
	}
	s.padded = (s.size + alignment - 1) / alignment * alignment
	return s
}

// reference is an argument that a kernel takes as a 64-bit pointer or handle.
type reference interface {
	reference(c *Context) (uint64, error)
}

// pack lays arguments out as the kernel's parameters.
func (f *Function) pack(args []any) ([]byte, error) {
	if len(args) != len(f.params.params) {
		return nil, newError(ErrInvalid, "launch", f.label, "the kernel takes %d arguments, not %d", len(f.params.params), len(args))
	}
	packed := make([]byte, f.params.size)
	for i, p := range f.params.params {
		value := reflect.ValueOf(args[i])
		var bytes []byte
		switch ref, isReference := args[i].(reference); {
		case isReference && value.Kind() == reflect.Struct:
			handle, err := ref.reference(f.module.ctx)
			if err != nil {
				return nil, fmt.Errorf("argument %d of %s: %w", i+1, f.label, err)
			}
			bytes = binary.NativeEndian.AppendUint64(nil, handle)
		case value.IsValid() && isPlain(value.Type()):
			bytes = bytesOf(value)
		default:
			return nil, newError(ErrInvalid, "launch", f.label,
				"argument %d is a %T; pass a Buffer, Texture or Surface, or numbers of fixed size such as int32", i+1, args[i])
		}
		if len(bytes) != p.size {
			return nil, newError(ErrInvalid, "launch", f.label, "argument %d is a %T of %d bytes, and the kernel takes %d",
				i+1, args[i], len(bytes), p.size)
		}
		if expected := p.mismatch(value); expected != "" {
			return nil, newError(ErrInvalid, "launch", f.label, "argument %d is a %T, and the kernel takes %s", i+1, args[i], expected)
		}
		copy(packed[p.offset:], bytes)
	}
	return packed, nil
}

// mismatch returns the parameter's kind if value is a float given for an integer, or the reverse.
func (p parameter) mismatch(value reflect.Value) string {
	switch {
	case p.kind == 'f' && p.size > 2 && (value.CanInt() || value.CanUint()):
		return "a float"
	case (p.kind == 'u' || p.kind == 's') && value.CanFloat():
		return "an integer or a pointer"
	}
	return ""
}

// bytesOf returns a plain value's memory representation, whose padding matches C's.
func bytesOf(value reflect.Value) []byte {
	held := reflect.New(value.Type())
	held.Elem().Set(value)
	return unsafe.Slice((*byte)(held.UnsafePointer()), value.Type().Size())
}

// isPlain reports whether a type is made only of numbers of fixed size.
func isPlain(t reflect.Type) bool {
	return allScalars(t, func(k reflect.Kind) bool {
		return k >= reflect.Bool && k <= reflect.Complex128 && k != reflect.Int && k != reflect.Uint
	})
}

// allScalars reports whether ok accepts everything in t's arrays and structs.
func allScalars(t reflect.Type, ok func(reflect.Kind) bool) bool {
	switch t.Kind() {
	case reflect.Array:
		return allScalars(t.Elem(), ok)
	case reflect.Struct:
		for field := range t.Fields() {
			if !allScalars(field.Type, ok) {
				return false
			}
		}
		return true
	default:
		return ok(t.Kind())
	}
}
