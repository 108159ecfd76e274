package stage

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unsafe"
)

// schema is what a stage type's struct tags declare.
type schema struct {
	name   string
	fields []field
	err    error // the first invalid tag
}

type field struct {
	Param
	index  []int
	offset uintptr
}

var (
	schemas   sync.Map // reflect.Type to *schema
	wordStart = regexp.MustCompile(`([a-z])([A-Z])`)
)

func schemaOf(s Stage) *schema { return schemaFor(reflect.TypeOf(s).Elem()) }

func schemaFor(t reflect.Type) *schema {
	if cached, ok := schemas.Load(t); ok {
		return cached.(*schema)
	}
	s := &schema{name: strings.ToLower(t.Name())}
	for _, declared := range reflect.VisibleFields(t) {
		if declared.Tag.Get("help") == "" {
			continue
		}
		if f, err := describeField(t, declared); err == nil {
			s.fields = append(s.fields, f)
		} else if s.err == nil {
			s.err = fmt.Errorf("field %s has a help tag: %w", declared.Name, err)
		}
	}
	schemas.Store(t, s)
	return s
}

func toSnakeCase(name string) string {
	return strings.ToLower(wordStart.ReplaceAllString(name, "${1}_$2"))
}

func describeField(owner reflect.Type, declared reflect.StructField) (field, error) {
	tag := declared.Tag
	f := field{index: declared.Index, Name: cmp.Or(tag.Get("param"), toSnakeCase(declared.Name)), Help: tag.Get("help")}
	for _, i := range declared.Index {
		if owner.Kind() != reflect.Struct {
			return f, invalidf("a parameter cannot be in an embedded pointer (%v)", owner)
		}
		f.offset, owner = f.offset+owner.Field(i).Offset, owner.Field(i).Type
	}
	if !declared.IsExported() {
		return f, invalidf("a parameter must be exported")
	}
	if err := f.setType(declared.Type); err != nil {
		return f, err
	}
	if bounds, ok := tag.Lookup("range"); ok && f.Kind != Choice {
		var low, high float64
		if _, err := fmt.Sscanf(strings.ReplaceAll(bounds, " ", "")+"\n", "%g,%g\n", &low, &high); err != nil || !(low <= high) {
			return f, invalidf("range (%q) must be MIN,MAX", bounds)
		}
		f.Min, f.Max = max(f.Min, low), min(f.Max, high)
	}
	if f.Default = tag.Get("default"); f.Default == "" {
		f.Default = f.Get()
		return f, nil
	}
	if err := f.Set(f.Default); err != nil {
		return f, fmt.Errorf("default %w", err)
	}
	if (f.Kind == Number || f.Kind == Integer) && !f.allows(0) {
		f.fallback = toFloat(f.field)
	}
	return f, nil
}

// setType sets the kind and the widest range for a field of type t, and binds p to a zero value of it.
func (p *Param) setType(t reflect.Type) error {
	p.field, p.scalar, p.Min, p.Max = reflect.New(t).Elem(), t, -math.MaxFloat32, math.MaxFloat32
	isList := t.Kind() == reflect.Array || t.Kind() == reflect.Slice
	if isList {
		p.scalar = t.Elem()
	} else if t == reflect.TypeFor[any]() { // a kernel's arguments
		p.scalar, isList = reflect.TypeFor[float32](), true
	}
	chooser, _ := p.field.Interface().(Chooser)
	switch scalar := reflect.Zero(p.scalar); {
	case chooser != nil && p.field.CanUint() && len(chooser.Choices()) > 0:
		p.Kind, p.Choices = Choice, chooser.Choices()
		p.Min, p.Max = 0, float64(len(p.Choices)-1)
	case scalar.CanInt():
		half := math.Ldexp(1, p.scalar.Bits()-1)
		p.Kind, p.Min, p.Max = Integer, -half, half-1
	case scalar.CanUint():
		p.Kind, p.Min, p.Max = Integer, 0, math.Ldexp(1, p.scalar.Bits())-1
	case scalar.Kind() == reflect.Float64:
		p.Kind, p.Min, p.Max = Number, -math.MaxFloat64, math.MaxFloat64
	case scalar.Kind() == reflect.Float32:
		p.Kind = Number
	case t.Kind() == reflect.Bool:
		p.Kind = Bool
	case t == reflect.TypeFor[[]string]():
		p.Kind = Texts
	case t.Kind() == reflect.String && p.Name == "file":
		p.Kind = File
	case t.Kind() == reflect.String:
		p.Kind = Text
	default:
		return invalidf("its type (%v) must be a number, an array or slice of numbers, a bool, a Chooser, a string or a []string", t)
	}
	if isList && p.Kind != Texts {
		p.Kind = Numbers
	}
	return nil
}

// checkParams checks each parameter against its range. It runs every frame, and does not allocate.
func checkParams(s Stage) error {
	schema, stage := schemaOf(s), reflect.ValueOf(s).Elem()
	for i := range schema.fields {
		f := &schema.fields[i]
		value, ok := stage.FieldByIndex(f.index), true
		switch {
		case f.Kind == Choice && value.Uint() >= uint64(len(f.Choices)):
			return f.wrapError(value.Uint(), f.choiceError())
		case f.Kind == Number || f.Kind == Integer:
			ok = f.allows(cmp.Or(toFloat(value), f.fallback))
		case f.Kind == Numbers && value.Kind() != reflect.Interface:
			for j := range value.Len() {
				ok = ok && f.allows(toFloat(value.Index(j)))
			}
		}
		if !ok {
			return f.wrapError(value.Interface(), f.rangeError())
		}
	}
	return schema.err
}

// New creates a stage with each parameter at its default, as the chain syntax does for an effect's name alone.
func New[S any, Pointer interface {
	*S
	Stage
}]() Pointer {
	s := Pointer(new(S))
	for _, p := range Params(s) {
		_ = p.Set(p.Default) // fails only for a parameter with no default and a range without 0, which Check reports
	}
	return s
}

// NewEffect describes a stage type for a chain.Parser. The effect has the type's name in lower case.
func NewEffect[S any, Pointer interface {
	*S
	Stage
}](help string) Effect {
	return Effect{Name: EffectName(Pointer(new(S))), Help: help, New: func() Stage { return New[S, Pointer]() }}
}

// WithDefaults copies a stage, with the default in each parameter that is left at a 0 outside its range.
// It is for Declare, and does not allocate.
func WithDefaults[S any, Pointer interface {
	*S
	Stage
}](stage Pointer) S {
	// Reflection would move the copy to the heap, so this writes through offsets.
	filled, fields := *stage, schemaFor(reflect.TypeFor[S]()).fields
	for i := range fields {
		f := &fields[i]
		if f.fallback == 0 {
			continue
		}
		switch at, size := unsafe.Add(unsafe.Pointer(&filled), f.offset), f.scalar.Size(); f.scalar.Kind() {
		case reflect.Float32:
			*(*float32)(at) = cmp.Or(*(*float32)(at), float32(f.fallback))
		case reflect.Float64:
			*(*float64)(at) = cmp.Or(*(*float64)(at), f.fallback)
		default:
			// The schema's own field holds the default.
			if integer := unsafe.Slice((*byte)(at), size); slices.Max(integer) == 0 {
				copy(integer, unsafe.Slice((*byte)(f.field.Addr().UnsafePointer()), size))
			}
		}
	}
	return filled
}
