package stage

import (
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// maxExactInteger is the magnitude below which every integer is a float64.
const maxExactInteger = 1 << 53

// Float returns the value of a Number or Integer, the index of a Choice, or 0 or 1 for a Bool. It is 0 for other kinds.
func (p Param) Float() float64 {
	switch {
	case p.Kind == Bool && p.field.Bool():
		return 1
	case p.Kind != Number && p.Kind != Integer && p.Kind != Choice:
		return 0
	case p.field.IsZero():
		return p.fallback
	}
	return toFloat(p.field)
}

// Int is [Param.Float], truncated.
func (p Param) Int() int { return int(p.Float()) }

// Bool reports whether [Param.Float] is not 0.
func (p Param) Bool() bool { return p.Float() != 0 }

// Floats returns a copy of the components of Numbers. It is nil for other kinds.
func (p Param) Floats() []float64 {
	if p.Kind != Numbers {
		return nil
	}
	var values []float64
	for _, item := range p.listItems() {
		values = append(values, toFloat(item))
	}
	return values
}

// SetFloat is the inverse of [Param.Float]. An invalid value changes nothing.
func (p Param) SetFloat(v float64) error {
	var err error
	switch p.Kind {
	case Number, Integer:
		err = p.storeNumber(p.field, v)
	case Choice:
		if err = p.storeNumber(p.field, v); err != nil {
			err = p.choiceError()
		}
	case Bool:
		if v != 0 && v != 1 {
			return p.wrapError(v, invalidf("expected 0 or 1"))
		}
		p.field.SetBool(v == 1)
	default:
		err = invalidf("the parameter is not a single number")
	}
	if err != nil {
		return p.wrapError(v, err)
	}
	return nil
}

// SetInt is [Param.SetFloat] for an integer.
func (p Param) SetInt(v int) error { return p.SetFloat(float64(v)) }

// SetBool sets a Bool.
func (p Param) SetBool(v bool) error {
	if p.Kind != Bool {
		return p.wrapError(v, invalidf("the parameter is not a bool"))
	}
	p.field.SetBool(v)
	return nil
}

// SetFloats sets the components of Numbers. An invalid value changes nothing.
func (p Param) SetFloats(values ...float64) error {
	err := invalidf("the parameter is not a list of numbers")
	if p.Kind == Numbers {
		err = p.storeList(len(values), func(item reflect.Value, i int) error { return p.storeNumber(item, values[i]) })
	}
	if err != nil {
		return p.wrapError(values, err)
	}
	return nil
}

// Step moves a number by n small steps within its range, or advances by n choices.
// It moves every component of an array of up to three. Other kinds are unchanged.
func (p Param) Step(n int) {
	switch p.Kind {
	case Number, Integer:
		_ = p.SetFloat(p.advance(p.Float(), n))
	case Bool:
		p.field.SetBool(p.field.Bool() != (n%2 != 0))
	case Choice:
		count := len(p.Choices)
		p.field.SetUint(uint64(((p.Int()+n)%count + count) % count))
	case Numbers:
		if p.isShortArray() {
			for i := range p.field.Len() {
				p.StepComponent(i, n)
			}
		}
	}
}

// StepComponent moves the component of Numbers at index by n small steps within its range. Without that component it changes nothing.
func (p Param) StepComponent(index, n int) {
	if values := p.Floats(); index >= 0 && index < len(values) {
		values[index] = p.advance(values[index], n)
		_ = p.SetFloats(values...)
	}
}

func (p *Param) advance(v float64, n int) float64 {
	// A power of ten below the value, but no finer than a hundredth of the range or 0.1.
	step := math.Pow(10, math.Floor(math.Log10(max(math.Abs(v)*0.3, min((p.Max-p.Min)/100, 0.1)))))
	if p.isInteger() {
		step = max(step, 1)
	}
	v, _ = strconv.ParseFloat(strconv.FormatFloat((math.Round(v/step)+float64(n))*step, 'g', 15, 64), 64) // 3 × 0.1 is 0.3
	return min(max(v, p.Min), p.Max)
}

func (p *Param) isShortArray() bool { return p.field.Kind() == reflect.Array && p.field.Len() <= 3 }

func (p *Param) isInteger() bool {
	return p.scalar.Kind() != reflect.Float32 && p.scalar.Kind() != reflect.Float64
}

// listItems returns the elements of Numbers or Texts. A kernel's argument struct has none.
func (p *Param) listItems() (items []reflect.Value) {
	list := p.field
	if list.Kind() == reflect.Interface {
		list = list.Elem()
	}
	if list.Kind() == reflect.Array || list.Kind() == reflect.Slice {
		for _, item := range list.Seq2() {
			items = append(items, item)
		}
	}
	return items
}

func (p *Param) parseList(items []string) error {
	if len(items) == 1 && p.isShortArray() {
		items = slices.Repeat(items, p.field.Len())
	}
	return p.storeList(len(items), func(item reflect.Value, i int) error { return p.parseNumber(item, items[i]) })
}

// storeList replaces the field by a new list, so a copy of the stage keeps its own.
func (p *Param) storeList(count int, store func(item reflect.Value, index int) error) error {
	list := reflect.MakeSlice(reflect.SliceOf(p.scalar), count, count)
	for i, item := range list.Seq2() {
		if err := store(item, int(i.Int())); err != nil {
			return err
		}
	}
	switch isArray := p.field.Kind() == reflect.Array; {
	case isArray && count != p.field.Len():
		return invalidf("expected %d numbers, got %d", p.field.Len(), count)
	case isArray:
		reflect.Copy(p.field, list)
	case count == 0:
		p.field.SetZero()
	default:
		p.field.Set(list)
	}
	return nil
}

// parseNumber stores text in target, which is a scalar.
func (p *Param) parseNumber(target reflect.Value, text string) error {
	// A float64 would round a large integer.
	if v, err := strconv.ParseInt(text, 10, 64); err == nil && target.CanInt() && p.allows(float64(v)) {
		target.SetInt(v)
		return nil
	}
	if v, err := strconv.ParseUint(text, 10, 64); err == nil && target.CanUint() && p.allows(float64(v)) {
		target.SetUint(v)
		return nil
	}
	bits := 64
	if target.Kind() == reflect.Float32 {
		bits = 32
	}
	v, err := strconv.ParseFloat(text, bits)
	if err != nil || strings.ContainsAny(text, "xX_") {
		return p.rangeError()
	}
	return p.storeNumber(target, v)
}

func (p *Param) storeNumber(target reflect.Value, v float64) error {
	switch {
	case !p.allows(v), p.isInteger() && (v != math.Trunc(v) || math.Abs(v) >= maxExactInteger):
		return p.rangeError()
	case target.CanInt():
		target.SetInt(int64(v))
	case target.CanUint():
		target.SetUint(uint64(v))
	default:
		target.SetFloat(v)
	}
	return nil
}

// toFloat converts a number of any type. It is 0 for other values.
func toFloat(v reflect.Value) float64 {
	switch {
	case v.CanInt():
		return float64(v.Int())
	case v.CanUint():
		return float64(v.Uint())
	case v.CanFloat():
		return v.Float()
	}
	return 0
}

// formatScalar ignores a type's String method, whose result Set could not parse.
func formatScalar(v reflect.Value) string {
	switch {
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10)
	case v.CanUint():
		return strconv.FormatUint(v.Uint(), 10)
	case v.CanFloat():
		return strconv.FormatFloat(v.Float(), 'g', -1, v.Type().Bits())
	case v.Kind() == reflect.Bool:
		return strconv.FormatBool(v.Bool())
	}
	return v.String()
}

// allows compares a float32 as float32, so that a bound such as 0.01 allows itself.
func (p *Param) allows(v float64) bool {
	if p.scalar.Kind() == reflect.Float32 {
		return float32(v) >= float32(p.Min) && float32(v) <= float32(p.Max)
	}
	return v >= p.Min && v <= p.Max
}

func (p *Param) rangeError() error {
	if p.isInteger() {
		return invalidf("expected an integer from %.10g to %.10g", p.Min, p.Max)
	}
	return invalidf("expected a number from %g to %g", p.Min, p.Max)
}
