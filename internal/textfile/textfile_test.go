package textfile_test

import (
	"testing"

	"github.com/glcuda/glcuda/internal/textfile"
)

func TestDecode_FollowsByteOrderMark(t *testing.T) {
	for encoded, expected := range map[string]string{
		"":                      "",
		"aé":                    "aé",
		"\xef\xbb\xbfaé":        "aé",
		"\xff\xfea\x00\xe9\x00": "aé",
		"\xfe\xff\x00a\x00\xe9": "aé",
		"a\xe9.cube":            "a\xe9.cube", // a file name keeps its bytes
	} {
		if actual := textfile.Decode(encoded); actual != expected {
			t.Errorf("Decode(%q) = %q, expected %q", encoded, actual, expected)
		}
	}
}
