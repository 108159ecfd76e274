// Package chain reads and writes chains of stages as text, for presets and command lines:
//
//	# A comment runs to the end of its line.
//	exposure(stops=1) blur(sigma=2, enabled=false)
//	lut(file="a b.cube") grade(lift=[0.01, 0, 0.02]) dither
//
// An omitted parameter takes its default. Every effect also takes enabled and name.
// Strings have no escapes: a backslash is itself, and a quote is doubled.
package chain

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/textfile"
	"github.com/glcuda/glcuda/stage"
)

// MaxBytes is the maximum length of a chain's text.
const MaxBytes = 1 << 20

// Error is a syntax error, an unknown name or an invalid value in a chain's text.
type Error struct {
	// Line and Column are 1-based.
	Line, Column int
	Err          error
}

func (e *Error) Error() string { return fmt.Sprintf("line %d, column %d: %v", e.Line, e.Column, e.Err) }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// Parser reads and writes chains that have further effects. The zero value has only the built-in ones.
type Parser struct {
	// Effects are the program's own: see [stage.NewEffect]. One replaces a built-in effect of the same name.
	// If its stage is a [stage.Loader], Load is called only when a File parameter is set.
	Effects []stage.Effect
}

// Parse is [Parser.Parse] for the built-in effects.
func Parse(text string) ([]stage.Stage, error) { return Parser{}.Parse(text) }

// Load is [Parser.Load] for the built-in effects.
func Load(path string) ([]stage.Stage, error) { return Parser{}.Load(path) }

// listEffects returns p.Effects with their names in lower case, then the built-in effects that those do not replace.
func (p Parser) listEffects() ([]stage.Effect, error) {
	var effects []stage.Effect
	for i, effect := range slices.Concat(p.Effects, stage.Effects()) {
		effect.Name = strings.ToLower(effect.Name)
		isTaken := slices.ContainsFunc(effects, func(e stage.Effect) bool { return e.Name == effect.Name })
		if i < len(p.Effects) && (isTaken || effect.New == nil || effect.Name == "" || identifier.FindString(effect.Name) != effect.Name) {
			return nil, fmt.Errorf("Parser.Effects[%d] (%q) must have New, and a unique identifier as its Name: %w", i, effect.Name, cudart.ErrInvalid)
		}
		if !isTaken {
			effects = append(effects, effect)
		}
	}
	return effects, nil
}

// Parse creates the stages of a chain, and loads the files that they name.
// Invalid text returns an [*Error], and a file that fails to load a [*stage.Error].
func (p Parser) Parse(text string) ([]stage.Stage, error) { return p.parse(text, "") }

// Load reads a preset. The files that it names are relative to its directory.
func (p Parser) Load(path string) ([]stage.Stage, error) {
	text, err := textfile.Read(path, MaxBytes)
	if err != nil {
		return nil, err
	}
	// Absolute paths stay valid when the chain is formatted and saved in another directory.
	directory, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	stages, err := p.parse(text, directory)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return stages, nil
}

// Files lists the files that the stages were loaded from.
func Files(stages []stage.Stage) []string {
	var files []string
	for _, s := range stages {
		for _, p := range stage.Params(s) {
			if p.Kind == stage.File && p.Get() != "" {
				files = append(files, p.Get())
			}
		}
	}
	return files
}
