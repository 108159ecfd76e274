package chain

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/glcuda/glcuda/stage"
)

// call is one effect in a chain's text.
type call struct {
	offset   int
	effect   string
	isCustom bool // the effect is from Parser.Effects
	stage    stage.Stage
	deferred []argument // set once the stage has loaded its file, which may declare them
}

type argument struct {
	offset    int
	key, text string
}

// isDeferred reports whether a parameter may be one that a kernel's function declares.
func isDeferred(s stage.Stage, key string) bool {
	_, isKernel := s.(*stage.Kernel)
	return isKernel && !slices.Contains([]string{"file", "function", "args", "name", "enabled"}, key)
}

// finishCall loads the stage's files, sets its deferred parameters and validates it. index is its index in the chain.
func (p *parser) finishCall(c *call, index int) error {
	s := c.stage
	// A custom effect may come with what a file would supply.
	if loader, ok := s.(stage.Loader); ok && (!c.isCustom || len(Files([]stage.Stage{s})) > 0) {
		if err := loader.Load(); err != nil {
			return &stage.Error{Index: index, Name: stage.NameOf(s), Err: err}
		}
	}
	for _, a := range c.deferred {
		if err := p.setParam(s, a.key, a.text); err != nil {
			return p.errorAt(a.offset, fmt.Errorf("%s: %w", c.effect, err))
		}
	}
	if stageError, ok := errors.AsType[*stage.Error](stage.Check(s)); ok {
		return p.errorAt(c.offset, fmt.Errorf("%s: %w", stageError.Name, stageError.Err))
	}
	return nil
}

func (p *parser) setParam(s stage.Stage, key, text string) error {
	switch key {
	case "name":
		s.Common().Name = text
		return nil
	case "enabled":
		if s.Common().Disabled = strings.EqualFold(text, "false"); !s.Common().Disabled && !strings.EqualFold(text, "true") {
			return fmt.Errorf("enabled=%.40q: expected true or false", text)
		}
		return nil
	}
	var names []string
	for _, param := range stage.Params(s) {
		if names = append(names, param.Name); !strings.EqualFold(param.Name, key) {
			continue
		}
		if param.Kind == stage.File && p.directory != "" && text != "" && !filepath.IsAbs(text) {
			text = filepath.Join(p.directory, text)
		}
		return param.Set(text)
	}
	if k, ok := s.(*stage.Kernel); ok && k.Args != nil && len(k.Function.Params()) > 0 {
		return fmt.Errorf("%.40s cannot be combined with args, which sets all of the function's parameters", key)
	}
	return fmt.Errorf("unknown parameter %.40q%s", key, suggestName(key, append(names, "enabled", "name")))
}

// suggestName returns the end of an error message that offers the nearest name, or "" if none is close.
// A name is close if at most a third of the word differs, or if one is part of the other.
func suggestName(word string, names []string) string {
	word = word[:min(len(word), 64)]
	best, bestRank := "", 2*max((len(word)+1)/3, 1)+1
	for _, name := range names {
		rank := 2 * levenshtein.ComputeDistance(word, name)
		if min(len(word), len(name)) > 2 && (strings.HasPrefix(name, word) || strings.Contains(word, name)) {
			rank = min(rank, 3, 2*max((len(word)+1)/3, 1)) // "tone" and "gaussianblur" rank between edit distances 1 and 2
		}
		if rank < bestRank {
			best, bestRank = name, rank
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(": did you mean %q?", best)
}
