package cube

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/glcuda/glcuda/internal/textfile"
)

// Parse reads a .cube file. Invalid content returns an [*Error].
func Parse(r io.Reader) (*Table, error) {
	if r == nil {
		return nil, errors.New("cube.Parse: r is nil")
	}
	lines := bufio.NewScanner(textfile.NewReader(r))
	lines.Split(scanLines)
	p := parser{keywords: map[string]keyword{}}
	for lines.Scan() {
		p.line++
		if err := p.parseLine(strings.TrimSpace(lines.Text())); err != nil {
			return nil, err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return nil, &Error{p.line + 1, fmt.Sprintf("the line is longer than %d bytes: this is not a .cube file", bufio.MaxScanTokenSize)}
	}
	if lines.Err() != nil {
		return nil, lines.Err()
	}
	return p.buildTable()
}

// scanLines ends lines at LF, CRLF or a bare CR, all of which the format allows.
func scanLines(data []byte, atEOF bool) (int, []byte, error) {
	end := bytes.IndexAny(data, "\r\n")
	if end >= 0 && data[end] == '\r' && end+1 < len(data) && data[end+1] != '\n' {
		return end + 1, data[:end], nil
	}
	return bufio.ScanLines(data, atEOF)
}

// keyword is a header line with its numbers.
type keyword struct {
	line   int
	values [3]float32
}

// numberCounts is the number of values that follow each keyword.
var numberCounts = map[string]int{
	"LUT_1D_SIZE": 1, "LUT_3D_SIZE": 1,
	"LUT_1D_INPUT_RANGE": 2, "LUT_3D_INPUT_RANGE": 2,
	"DOMAIN_MIN": 3, "DOMAIN_MAX": 3,
	"LUT_IN_VIDEO_RANGE": 0, "LUT_OUT_VIDEO_RANGE": 0,
}

var sizeLimits = map[string]float32{"LUT_1D_SIZE": MaxCurveSize, "LUT_3D_SIZE": MaxLatticeSize}

type parser struct {
	line                   int
	title                  string
	keywords               map[string]keyword
	curveSize, latticeSize int
	rows                   [][3]float32
}

func (p *parser) errorf(format string, args ...any) error {
	return &Error{max(p.line, 1), fmt.Sprintf(format, args...)}
}

func (p *parser) expectedRowCount() int {
	return p.curveSize + p.latticeSize*p.latticeSize*p.latticeSize
}

func (p *parser) parseLine(line string) error {
	text, _, _ := strings.Cut(line, "#")
	if text == "" {
		return nil
	}
	word := text
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		word = text[:end]
	}
	if unicode.IsLetter(rune(word[0])) {
		name := strings.ToUpper(word)
		if name == "TITLE" {
			p.title = parseTitle(strings.TrimSpace(line[len(word):]))
			return nil
		}
		if _, err := strconv.ParseFloat(word, 32); err != nil { // NaN and Inf start a row
			return p.parseKeyword(name, text[len(word):])
		}
	}
	return p.parseRow(text)
}

func parseTitle(text string) string {
	end := "#"
	if rest, quoted := strings.CutPrefix(text, `"`); quoted {
		text, end = rest, `"`
	}
	text, _, _ = strings.Cut(text, end)
	return strings.TrimSpace(text)
}

func (p *parser) parseKeyword(name, text string) error {
	count, known := numberCounts[name]
	if !known {
		return p.errorf("unsupported keyword %.40q", name)
	}
	if first, repeated := p.keywords[name]; repeated {
		return p.errorf("%s is already defined on line %d", name, first.line)
	}
	values, err := p.parseNumbers(text, count)
	if err != nil {
		return err
	}
	p.keywords[name] = keyword{p.line, values}
	limit, isSize := sizeLimits[name]
	if !isSize {
		return nil
	}
	size := values[0]
	switch {
	case len(p.rows) > 0:
		return p.errorf("%s must come before the rows", name)
	case size < 2 || size > limit || size != float32(int(size)):
		return p.errorf("%s is %s, expected an integer from 2 to %v", name, strings.TrimSpace(text), limit)
	case name == "LUT_1D_SIZE":
		p.curveSize = int(size)
	default:
		p.latticeSize = int(size)
	}
	return nil
}

func (p *parser) parseRow(text string) error {
	row, err := p.parseNumbers(text, 3)
	switch {
	case err != nil:
		return err
	case p.expectedRowCount() == 0:
		return p.errorf("a row comes before LUT_1D_SIZE or LUT_3D_SIZE")
	case len(p.rows) == p.expectedRowCount():
		return p.errorf("the file has more than the %d rows that its header declares", p.expectedRowCount())
	}
	p.rows = append(p.rows, row)
	return nil
}

// parseNumbers parses exactly count finite numbers.
func (p *parser) parseNumbers(text string, count int) (values [3]float32, err error) {
	found := 0
	for field := range strings.FieldsSeq(text) {
		value, err := strconv.ParseFloat(field, 32)
		if strings.Contains(field, ",") {
			return values, p.errorf("%.40q has a comma: use a decimal point, and spaces between numbers", field)
		}
		if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
			return values, p.errorf("%.40q is not a finite number", field)
		}
		if found < count {
			values[found] = float32(value)
		}
		found++
	}
	if found != count {
		return values, p.errorf("found %d numbers, expected %d", found, count)
	}
	return values, nil
}

func (p *parser) buildTable() (*Table, error) {
	if p.expectedRowCount() == 0 {
		return nil, p.errorf("no LUT_1D_SIZE or LUT_3D_SIZE: this is not a .cube file")
	}
	if len(p.rows) < p.expectedRowCount() {
		return nil, p.errorf("the file ends after %d of the %d rows that its header declares", len(p.rows), p.expectedRowCount())
	}
	if _, ok := p.keywords["LUT_OUT_VIDEO_RANGE"]; ok {
		outputRows := p.rows
		if p.latticeSize > 0 {
			outputRows = p.rows[p.curveSize:]
		}
		for i, row := range outputRows {
			outputRows[i] = expandVideoRange(row)
		}
	}
	table := &Table{Title: p.title}
	var err error
	if p.curveSize > 0 {
		table.Shaper = &Curve{Values: p.rows[:p.curveSize:p.curveSize]}
		table.Shaper.Min, table.Shaper.Max, err = p.resolveDomain("LUT_1D_INPUT_RANGE", true)
	}
	if p.latticeSize > 0 && err == nil {
		table.Cube = &Lattice{Size: p.latticeSize, Values: p.rows[p.curveSize:]}
		table.Cube.Min, table.Cube.Max, err = p.resolveDomain("LUT_3D_INPUT_RANGE", p.curveSize == 0)
	}
	if err != nil {
		return nil, err
	}
	return table, nil
}

// resolveDomain returns a table's input range. DOMAIN_MIN, DOMAIN_MAX and LUT_IN_VIDEO_RANGE apply only to the file's first table.
func (p *parser) resolveDomain(rangeName string, first bool) (low, high [3]float32, err error) {
	high = [3]float32{1, 1, 1}
	inputRange, hasRange := p.keywords[rangeName]
	line := inputRange.line
	if hasRange {
		for c := range 3 {
			low[c], high[c] = inputRange.values[0], inputRange.values[1]
		}
	}
	for i, name := range []string{"DOMAIN_MIN", "DOMAIN_MAX"} {
		given, ok := p.keywords[name]
		if !ok || !first {
			continue
		}
		bound := []*[3]float32{&low, &high}[i]
		if hasRange && *bound != given.values {
			return low, high, &Error{given.line, fmt.Sprintf("%s contradicts %s on line %d", name, rangeName, inputRange.line)}
		}
		*bound, line = given.values, max(line, given.line)
	}
	if _, ok := p.keywords["LUT_IN_VIDEO_RANGE"]; ok && first {
		low, high = expandVideoRange(low), expandVideoRange(high)
	}
	for c := range 3 {
		if low[c] >= high[c] {
			return low, high, &Error{line, fmt.Sprintf("the input range from %v to %v is empty", low[c], high[c])}
		}
	}
	return low, high, nil
}

// expandVideoRange maps 64/1023 to 0 and 940/1023 to 1. Results saturate at the largest finite value.
func expandVideoRange(color [3]float32) [3]float32 {
	const black, white, maxCode = 64, 940, 1023
	for c, value := range color {
		color[c] = float32(min(max((float64(value)*maxCode-black)/(white-black), -math.MaxFloat32), math.MaxFloat32))
	}
	return color
}
