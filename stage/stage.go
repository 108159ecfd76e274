// Package stage has the stages of a pipeline: the built-in effects, callbacks, and users' own kernels.
//
// A stage is a pointer to a struct whose fields are its parameters. Each frame reads them once, so a change
// takes effect in the next. Do not change them during a Run. Stages hold no GPU state, and several
// pipelines may share one.
//
// Effects work on linear RGB, where negative values are colors outside the sRGB gamut.
// Edges clamp, and row 0 is the bottom row.
package stage

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/glcuda/glcuda/cudart"
)

// Limits of a chain.
const (
	// MaxStages is the maximum length of a chain.
	MaxStages = 256
	// MaxSize is the maximum width or height of an image.
	MaxSize = 32768
)

// Stage is one step of a chain. To write one, embed [Base] in a struct and add Declare.
type Stage interface {
	// Common returns the embedded Base.
	Common() *Base
	// Declare describes what the stage reads, runs and writes. It is called for every frame, and should not allocate.
	Declare(g *Graph)
}

// Base has the fields that every stage has.
type Base struct {
	// Name replaces the effect's name in errors, plans and timings.
	Name string
	// Disabled skips the stage.
	Disabled bool
}

// Common implements [Stage].
func (b *Base) Common() *Base { return b }

// EffectName is the name of a stage's type, in lower case.
func EffectName(s Stage) string {
	if !wellFormed(s) {
		return fmt.Sprintf("%T", s)
	}
	return schemaOf(s).name
}

func wellFormed(s Stage) bool {
	v := reflect.ValueOf(s)
	return v.Kind() == reflect.Pointer && !v.IsNil() && v.Elem().Kind() == reflect.Struct && s.Common() != nil
}

// NameOf is a stage's Name, or else its [EffectName]; for a [Kernel], its function's name.
func NameOf(s Stage) string {
	if wellFormed(s) && s.Common().Name != "" {
		return s.Common().Name
	}
	if k, ok := s.(*Kernel); ok && k.Function.Name() != "" {
		return k.Function.Name()
	}
	return EffectName(s)
}

// Error is a failure of one stage, or of the pass that several were fused into.
type Error struct {
	// Index is the stage's index in the chain, from 0.
	Index int
	Name  string
	Err   error
}

func (e *Error) Error() string { return fmt.Sprintf("stage %d (%s): %v", e.Index+1, e.Name, e.Err) }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// invalidf formats a validation error, which wraps cudart.ErrInvalid.
func invalidf(format string, args ...any) error {
	return fmt.Errorf("%w: %w", fmt.Errorf(format, args...), cudart.ErrInvalid)
}

// Check finds the errors of a chain that do not depend on the frame, such as a parameter out of range.
func Check(stages ...Stage) error {
	if len(stages) > MaxStages {
		return invalidf("the number of stages (%d) exceeds the limit of %d", len(stages), MaxStages)
	}
	for i, s := range stages {
		if err := checkStage(s); err != nil {
			return &Error{i, NameOf(s), err}
		}
	}
	return nil
}

// Checker is a stage with rules beyond its parameters' ranges.
type Checker interface {
	// Check runs before each Declare, once the parameters are within their ranges. It should not allocate unless it fails.
	Check() error
}

func checkStage(s Stage) error {
	if !wellFormed(s) {
		return invalidf("a stage must be a non-nil pointer to a struct")
	}
	if s.Common().Disabled {
		return nil
	}
	err := checkParams(s)
	if builtin, ok := s.(interface{ check() error }); ok && err == nil {
		err = builtin.check()
	}
	if checker, ok := s.(Checker); ok && err == nil {
		if err = checker.Check(); err != nil && !errors.Is(err, cudart.ErrInvalid) {
			err = invalidf("%w", err)
		}
	}
	return err
}
