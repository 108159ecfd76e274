package chain

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/glcuda/glcuda/stage"
)

var (
	whitespace = regexp.MustCompile(`^(?:[\s\p{Zs}\p{Cf}]+|#[^\r\n]*)*`)
	separators = regexp.MustCompile(`^[,;]`)
	identifier = regexp.MustCompile(`^[A-Za-z_][\w-]*`)
	value      = regexp.MustCompile(`^(?:"(?:[^"\r\n]|"")*"|'(?:[^'\r\n]|'')*'|\[(?:#[^\r\n]*[\r\n]|[^\]()#])*\]|[^\s\p{Zs},;()\[\]"'“”‘’=#]+)`)
	comment    = regexp.MustCompile(`#[^\r\n]*`)
	fraction   = regexp.MustCompile(`^,\d`)
	lineEnd    = regexp.MustCompile(`\r\n?|\n`)
)

type parser struct {
	text, directory string
	offset          int
	effects         []stage.Effect
	customCount     int // of the first effects, which are not built in
}

func (p Parser) parse(text, directory string) ([]stage.Stage, error) {
	if len(text) > MaxBytes {
		return nil, &Error{1, 1, fmt.Errorf("the chain is longer than the limit of %d KiB", MaxBytes>>10)}
	}
	effects, err := p.listEffects()
	if err != nil {
		return nil, err
	}
	return (&parser{text: text, directory: directory, effects: effects, customCount: len(p.Effects)}).parseChain()
}

func (p *parser) parseChain() ([]stage.Stage, error) {
	var calls []*call
	for p.skipWhitespace(); p.offset < len(p.text); p.consume(separators) {
		if len(calls) == stage.MaxStages {
			return nil, p.errorAt(p.offset, fmt.Errorf("the chain has more than the limit of %d stages", stage.MaxStages))
		}
		c, err := p.parseCall()
		if err != nil {
			return nil, err
		}
		calls = append(calls, c)
	}
	var stages []stage.Stage
	for i, c := range calls {
		if err := p.finishCall(c, i); err != nil {
			return nil, err
		}
		stages = append(stages, c.stage)
	}
	return stages, nil
}

func (p *parser) parseCall() (*call, error) {
	start := p.offset
	name := strings.ToLower(p.consume(identifier))
	if name == "" {
		return nil, p.syntaxError("an effect's name")
	}
	names := make([]string, len(p.effects))
	for i, e := range p.effects {
		names[i] = e.Name
	}
	i := slices.Index(names, name)
	if i < 0 {
		return nil, p.errorAt(start, fmt.Errorf("unknown effect %.40q%s", name, suggestName(name, names)))
	}
	c := &call{offset: start, effect: name, isCustom: i < p.customCount, stage: p.effects[i].New()}
	if c.stage == nil {
		return nil, p.errorAt(start, fmt.Errorf("%s: Effect.New returned nil", name))
	}
	if !p.consumeByte('(') {
		return c, nil
	}
	for seen := map[string]bool{}; !p.consumeByte(')'); p.consume(separators) {
		start := p.offset
		key := strings.ToLower(p.consume(identifier))
		if key == "" {
			return nil, p.syntaxError(fmt.Sprintf(`a parameter of %s, as name=value, or ")"`, name))
		}
		if !p.consumeByte('=') {
			return nil, p.syntaxError(fmt.Sprintf(`"=" and a value after %.40q`, key))
		}
		text := p.consume(value)
		if text == "" {
			return nil, p.syntaxError(fmt.Sprintf("a value for %.40s: a number, a word, a [list] or a string in straight quotes", key))
		}
		var err error
		if isDeferred(c.stage, key) {
			c.deferred = append(c.deferred, argument{start, key, unquote(text)})
		} else {
			err = p.setParam(c.stage, key, unquote(text))
		}
		if fraction.MatchString(p.text[p.offset:]) {
			err = fmt.Errorf("%.40s has a comma before a digit: use a decimal point, and put a list in [brackets]", key)
		}
		if seen[key] {
			err = fmt.Errorf("%s is set twice", key)
		}
		if seen[key] = true; err != nil {
			return nil, p.errorAt(start, fmt.Errorf("%s: %w", name, err))
		}
	}
	return c, nil
}

func unquote(text string) string {
	switch mark := text[:1]; mark {
	case `"`, `'`:
		return strings.ReplaceAll(text[1:len(text)-1], mark+mark, mark)
	case "[":
		return comment.ReplaceAllString(text, "")
	}
	return text
}

func (p *parser) skipWhitespace() { p.offset += len(whitespace.FindString(p.text[p.offset:])) }

// consume consumes token, if it matches at the offset, and any whitespace and comments after it.
func (p *parser) consume(token *regexp.Regexp) string {
	text := token.FindString(p.text[p.offset:])
	p.offset += len(text)
	p.skipWhitespace()
	return text
}

func (p *parser) consumeByte(b byte) bool {
	if p.offset == len(p.text) || p.text[p.offset] != b {
		return false
	}
	p.offset++
	p.skipWhitespace()
	return true
}

func (p *parser) syntaxError(expected string) error {
	found := "the end"
	if p.offset < len(p.text) {
		found = fmt.Sprintf("%.12q", lineEnd.Split(p.text[p.offset:], 2)[0])
	}
	return p.errorAt(p.offset, fmt.Errorf("expected %s, but found %s", expected, found))
}

func (p *parser) errorAt(offset int, err error) error {
	lines := lineEnd.Split(p.text[:offset], -1)
	return &Error{len(lines), utf8.RuneCountInString(lines[len(lines)-1]) + 1, err}
}
