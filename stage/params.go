package stage

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
)

// Kind is the type of a parameter.
type Kind uint8

// The kinds of parameter.
const (
	Number  Kind = iota // a float32 or float64
	Integer             // an integer of any type
	Bool
	Choice  // one of Param.Choices
	Numbers // an array or a slice of numbers of any type
	File    // a path
	Text    // a name
	Texts   // a list of names
)

// Chooser is an unsigned integer type whose values, from 0, have names.
type Chooser interface {
	Choices() []string
}

// Loader is a stage with File parameters, which Load reads.
type Loader interface {
	Load() error
}

// Param is one parameter of one stage. It is for one goroutine at a time, as the stage's fields are.
//
// A parameter is a field with a `help` tag. `range:"MIN,MAX"` bounds a number, `default` is its value in a new
// effect, and `param` replaces the field's name. Where the range excludes 0, a field left at 0 means
// the default, which [WithDefaults] fills in. A field of another type, or an invalid tag, fails [Check].
type Param struct {
	Name, Help string
	Kind       Kind
	Min, Max   float64
	Default    string
	Choices    []string

	field    reflect.Value
	scalar   reflect.Type // of the field or its elements
	fallback float64      // the value that 0 means
}

// Params lists a stage's parameters. Those of a [Kernel] include the ones that its function declares.
func Params(s Stage) []Param {
	if !wellFormed(s) {
		return nil
	}
	var params []Param
	for _, f := range schemaOf(s).fields {
		p := f.Param
		p.field = reflect.ValueOf(s).Elem().FieldByIndex(f.index)
		params = append(params, p)
	}
	if k, ok := s.(*Kernel); ok {
		return k.insertDeclaredParams(params)
	}
	return params
}

// FindParam returns the parameter of a stage that has this name in the chain syntax.
func FindParam(s Stage, name string) (Param, error) {
	params := Params(s)
	if i := slices.IndexFunc(params, func(p Param) bool { return p.Name == name }); i >= 0 {
		return params[i], nil
	}
	return Param{}, invalidf("%s has no parameter %q", NameOf(s), name)
}

// Get returns the value as the chain syntax writes it, without the quotes around a File or Text.
func (p Param) Get() string {
	switch p.Kind {
	case Number, Integer:
		if p.field.IsZero() && p.fallback != 0 {
			return p.Default
		}
	case Choice:
		if i := p.field.Uint(); i < uint64(len(p.Choices)) {
			return p.Choices[i]
		}
	case Numbers, Texts:
		var items []string
		for _, item := range p.listItems() {
			items = append(items, formatScalar(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	return formatScalar(p.field)
}

// Allowed describes the values that Set takes, as in "0 to 1" or "true, false".
func (p Param) Allowed() string {
	switch {
	case p.Kind == Choice:
		return strings.Join(p.Choices, ", ")
	case p.Kind == Bool:
		return "true, false"
	case p.Kind == File:
		return "a path"
	case p.Kind == Text:
		return "a name"
	case p.Kind == Texts:
		return "names"
	case p.Min <= math.MinInt64 && p.Max >= math.MaxInt64:
		return "any"
	}
	return fmt.Sprintf("%g to %g", p.Min, p.Max)
}

// Set parses a value as Get writes it. One number fills a whole array. An invalid value changes nothing.
func (p Param) Set(text string) error {
	if err := p.set(text); err != nil {
		return p.wrapError(text, err)
	}
	return nil
}

func (p *Param) wrapError(value any, err error) error {
	return fmt.Errorf("%s=%.80s: %w", p.Name, strings.Join(strings.Fields(fmt.Sprint(value)), " "), err)
}

func (p Param) set(text string) error {
	items := strings.Fields(strings.NewReplacer(",", " ", "[", " ", "]", " ", `"`, " ", "'", " ").Replace(text))
	switch p.Kind {
	case Number, Integer:
		return p.parseNumber(p.field, text)
	case Bool:
		v := strings.EqualFold(text, "true")
		if !v && !strings.EqualFold(text, "false") {
			return invalidf("expected true or false")
		}
		p.field.SetBool(v)
	case Choice:
		i := slices.IndexFunc(p.Choices, func(choice string) bool { return strings.EqualFold(choice, text) })
		if i < 0 {
			return p.choiceError()
		}
		p.field.SetUint(uint64(i))
	case Numbers:
		return p.parseList(items)
	case Texts:
		p.field.Set(reflect.ValueOf(append([]string(nil), items...)))
	default:
		p.field.SetString(text)
	}
	return nil
}

func (p *Param) choiceError() error {
	return invalidf("expected one of %s", p.Allowed())
}
