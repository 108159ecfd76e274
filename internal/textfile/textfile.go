// Package textfile decodes the text that users write. No other package handles encodings or byte-order marks.
package textfile

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader decodes r by its byte-order mark, which it removes. Text without a mark passes through unchanged.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Decode is [NewReader] for text in memory.
func Decode(text string) string {
	decoded, _ := io.ReadAll(NewReader(strings.NewReader(text))) // neither reader can fail
	return string(decoded)
}

// Read decodes the file at path, which must hold at most maxBytes of text.
func Read(path string, maxBytes int) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(NewReader(file), int64(maxBytes)+1))
	if err == nil && len(text) > maxBytes {
		err = fmt.Errorf("%s is larger than the limit of %d KiB", path, maxBytes>>10)
	}
	return string(text), err
}
