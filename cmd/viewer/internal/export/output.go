package export

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"sync"

	"github.com/glcuda/glcuda/cmd/viewer/internal/atomicfile"
)

// outputFile tracks the file being written, so that Run can remove it while canceled work is still running.
// It is safe for concurrent use.
type outputFile struct {
	mutex  sync.Mutex
	file   *atomicfile.File
	closed bool
}

// replace replaces path with what write produces, unless write fails or ctx ends.
func (o *outputFile) replace(ctx context.Context, path string, write func(*atomicfile.File) error) error {
	file, err := o.create(path)
	if err != nil {
		return err
	}
	defer file.Discard()
	if err := write(file); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return file.Commit()
}

func (o *outputFile) create(path string) (_ *atomicfile.File, err error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.closed {
		return nil, os.ErrClosed
	}
	o.file, err = atomicfile.Create(path)
	return o.file, err
}

func (o *outputFile) close() {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.closed = true; o.file != nil {
		o.file.Discard()
	}
}

// frameNumberVerb matches %d or a zero-padded form such as %04d.
var frameNumberVerb = regexp.MustCompile(`%(0\d{1,2})?d`)

func isSequence(path string) bool { return frameNumberVerb.MatchString(filepath.Base(path)) }

// formatFramePath substitutes number for the verb in the last element of pattern.
func formatFramePath(pattern string, number int) string {
	directory, name := filepath.Split(pattern)
	return directory + frameNumberVerb.ReplaceAllStringFunc(name, func(verb string) string { return fmt.Sprintf(verb, number) })
}
