package ptx

import (
	"fmt"
	"strings"
)

// Error is an error at a line of PTX text.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string {
	return fmt.Sprintf("line %d: %s", e.Line, e.Message)
}

type tokenKind uint8

const (
	endToken       tokenKind = iota
	nameToken                // with any dots inside: ld.global.f32, %tid.x
	directiveToken           // one dot and one word: .reg
	numberToken
	stringToken
	punctuationToken
)

// scanner holds the current token. After its first error it returns only the end token, which terminates every loop.
type scanner struct {
	source string
	offset int
	line   int
	kind   tokenKind
	text   string
	err    *Error
}

func (s *scanner) fail(format string, args ...any) {
	if s.err == nil {
		s.err = &Error{Line: s.line, Message: fmt.Sprintf(format, args...)}
	}
	s.offset, s.kind, s.text = len(s.source), endToken, ""
}

func (s *scanner) failUnexpected(expected string) {
	if s.kind == endToken {
		s.fail("expected %s, found the end of the text", expected)
		return
	}
	s.fail("expected %s, found %.40q", expected, s.text)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isWordByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || isDigit(c) || c == '_' || c == '$'
}

func (s *scanner) peekByte(ahead int) byte {
	if s.offset+ahead < len(s.source) {
		return s.source[s.offset+ahead]
	}
	return 0
}

// nextToken advances, and returns the previous token.
func (s *scanner) nextToken() string {
	previous := s.text
	s.skipSpace()
	start, c := s.offset, s.peekByte(0)
	switch {
	case start == len(s.source):
		s.kind = endToken
	case isDigit(c):
		s.kind = numberToken
		s.scanNumber()
	case isWordByte(c) || c == '%' && isWordByte(s.peekByte(1)):
		s.kind = nameToken
		s.scanName()
	case c == '.':
		s.kind = directiveToken
		for s.offset++; isWordByte(s.peekByte(0)); {
			s.offset++
		}
	case c == '"':
		s.kind = stringToken
		length := strings.IndexAny(s.source[start+1:], "\"\n")
		if length < 0 || s.peekByte(length+1) != '"' {
			s.fail("unterminated string")
			return previous
		}
		s.offset += length + 2
	case (c == '<' || c == '>') && s.peekByte(1) == c:
		s.kind = punctuationToken
		s.offset += 2
	default:
		s.kind = punctuationToken
		s.offset++
	}
	s.text = s.source[start:s.offset]
	return previous
}

func (s *scanner) scanName() {
	for s.offset++; ; s.offset++ {
		if c := s.peekByte(0); c == ':' && s.peekByte(1) == ':' {
			s.offset++
		} else if !isWordByte(c) && c != '.' {
			return
		}
	}
}

func (s *scanner) scanNumber() {
	decimal := true
	for ; isWordByte(s.peekByte(0)) || s.peekByte(0) == '.'; s.offset++ {
		switch c := s.peekByte(0); {
		case decimal && c|0x20 == 'e' && (s.peekByte(1) == '-' || s.peekByte(1) == '+'):
			s.offset++
		case !isDigit(c) && c != '.':
			decimal = false
		}
	}
}

func (s *scanner) skipSpace() {
	for {
		switch c := s.peekByte(0); {
		case c == '\n':
			s.line++
			s.offset++
		case c == ' ' || c == '\t' || c == '\r' || c == '\f':
			s.offset++
		case c == '/' && s.peekByte(1) == '/':
			s.skipLine()
		case c == '/' && s.peekByte(1) == '*':
			comment, _, closed := strings.Cut(s.source[s.offset+2:], "*/")
			if !closed {
				s.fail("unterminated comment")
				return
			}
			s.line += strings.Count(comment, "\n")
			s.offset += len(comment) + 4
		default:
			return
		}
	}
}

func (s *scanner) skipLine() {
	rest, _, _ := strings.Cut(s.source[s.offset:], "\n")
	s.offset += len(rest)
}

// skipPast discards every token up to and including delimiter.
func (s *scanner) skipPast(delimiter string) {
	for s.hasMoreBefore(delimiter) {
		s.nextToken()
	}
}

func (s *scanner) accept(text string) bool {
	if s.text != text {
		return false
	}
	s.nextToken()
	return true
}

func (s *scanner) expect(text string) {
	if !s.accept(text) {
		s.failUnexpected("'" + text + "'")
	}
}

// hasMoreBefore reports whether a token precedes delimiter, and otherwise consumes delimiter.
func (s *scanner) hasMoreBefore(delimiter string) bool {
	if s.kind == endToken {
		s.expect(delimiter)
		return false
	}
	return !s.accept(delimiter)
}

func (s *scanner) parseName() string {
	if s.kind != nameToken {
		s.failUnexpected("a name")
	}
	return s.nextToken()
}

// parseList parses comma-separated items, up to and including the closing delimiter.
func (s *scanner) parseList(closing string, item func()) {
	if s.accept(closing) {
		return
	}
	for item(); s.accept(","); {
		item()
	}
	s.expect(closing)
}
