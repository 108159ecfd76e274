package atomicfile_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/glcuda/glcuda/cmd/viewer/internal/atomicfile"
)

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// writeFile writes "new" to path, and commits it if commit is set.
func writeFile(t *testing.T, path string, commit bool) {
	t.Helper()
	file, err := atomicfile.Create(path)
	requireNoError(t, err)
	defer file.Discard()
	_, err = file.Write([]byte("new"))
	requireNoError(t, err)
	if commit {
		requireNoError(t, file.Commit())
	}
}

func TestFile_ErrorsNameOutputPath(t *testing.T) {
	directory := t.TempDir()
	path, missing := filepath.Join(directory, "output"), filepath.Join(directory, "missing", "output")
	file, err := atomicfile.Create(path)
	requireNoError(t, err)
	requireNoError(t, os.Mkdir(path, 0o700))
	commitErr := file.Commit()
	file.Discard()
	_, writeErr := file.Write([]byte("new"))
	_, directoryErr := atomicfile.Create(path)
	_, missingErr := atomicfile.Create(missing)
	for index, err := range []error{commitErr, writeErr, directoryErr, missingErr} {
		if err == nil || !strings.Contains(err.Error(), "output: ") || strings.Contains(err.Error(), ".viewer-") {
			t.Errorf("error %d: got %v, expected only the output path", index, err)
		}
	}
}
