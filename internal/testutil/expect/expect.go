// Package expect has the assertions that tests share.
package expect

import (
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// OK fails the test immediately if err is not nil.
func OK(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Must is [OK] for a call that also returns a value: Must(f())(t).
func Must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		OK(tb, err)
		return value
	}
}

// ErrorOf discards a call's value.
func ErrorOf[T any](_ T, err error) error { return err }

// Error checks an error's sentinel, unless that is nil, and substrings of its message.
func Error(tb testing.TB, err, sentinel error, parts ...string) {
	tb.Helper()
	if err == nil || sentinel != nil && !errors.Is(err, sentinel) {
		tb.Errorf("got the error %v, expected %v with %q", err, sentinel, parts)
		return
	}
	Text(tb, err.Error(), parts...)
}

// Text checks that text has each of parts.
func Text(tb testing.TB, text string, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			tb.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// Equal compares two lists, and reports where they first differ.
func Equal[T comparable](tb testing.TB, got, expected []T) {
	tb.Helper()
	if slices.Equal(got, expected) {
		return
	}
	i := 0
	for i < min(len(got), len(expected)) && got[i] == expected[i] {
		i++
	}
	tb.Errorf("from value %d on: got %v of %d, expected %v of %d", i, got[i:min(i+8, len(got))], len(got), expected[i:min(i+8, len(expected))], len(expected))
}

// InOwnProcess runs the calling test again in a child process, and reports whether this is that child.
// It is for process-wide effects, such as a kernel fault or destroying the last GL context.
func InOwnProcess(t *testing.T) bool {
	t.Helper()
	const marker = "GLCUDA_TEST_CHILD"
	if os.Getenv(marker) != "" {
		return true
	}
	child := exec.Command(Must(os.Executable())(t), "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), marker+"=1")
	if output, err := child.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
	return false
}
