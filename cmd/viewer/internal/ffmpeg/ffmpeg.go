// Package ffmpeg runs the user's ffmpeg and ffprobe, and reduces each failure to one line.
package ffmpeg

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
)

// ErrMissing means that ffmpeg or ffprobe is not installed.
var ErrMissing = errors.New("install ffmpeg to read OpenEXR and AVIF, and for video other than Y4M")

// Process is one run of ffmpeg or ffprobe. It is not safe for concurrent use.
type Process struct {
	*exec.Cmd
	log errorLog
}

// Command prepares program, "ffmpeg" or "ffprobe", with the log level set to errors.
func Command(ctx context.Context, program string, args ...string) (*Process, error) {
	if _, err := exec.LookPath(program); err != nil {
		return nil, fmt.Errorf("%s is not on the PATH: %w", program, ErrMissing)
	}
	p := &Process{Cmd: exec.CommandContext(ctx, program, append([]string{"-v", "repeat+error"}, args...)...)}
	p.Stderr = &p.log
	return p, nil
}

// Output runs program with input on its standard input, and returns its standard output.
func Output(ctx context.Context, input []byte, program string, args ...string) ([]byte, error) {
	p, err := Command(ctx, program, args...)
	if err != nil {
		return nil, err
	}
	var output bytes.Buffer
	p.Stdin, p.Stdout = bytes.NewReader(input), &output
	if err := p.Start(); err != nil {
		return nil, err
	}
	err = p.Wait()
	return output.Bytes(), err
}

// FileURL returns path in a form that ffmpeg cannot parse as an option or another protocol.
func FileURL(path string) string { return "file:" + path }

// Wait waits for the process. It fails on a nonzero status, and on a logged error that means incomplete input or output.
func (p *Process) Wait() error {
	err := p.Cmd.Wait()
	p.log.endLine()
	if err == nil && p.log.fatal == "" {
		return nil
	}
	if message := cmp.Or(p.log.fatal, p.log.firstGeneral, p.log.first); message != "" {
		return fmt.Errorf("%s: %s", p.Args[0], message)
	}
	return fmt.Errorf("%s: %w", p.Args[0], err)
}

// FirstError returns the first logged error that is not about timestamp order, or "". It is valid after Wait.
func (p *Process) FirstError() string { return p.log.first }

var (
	// fatalMessage matches the errors after which ffmpeg can still exit with status 0.
	fatalMessage = regexp.MustCompile(`(?i)ended prematurely|partial file|truncat|error writing trailer|error closing file|no space left`)
	// decoderMessage matches the errors that any stream logs if it starts inside a GOP.
	decoderMessage = regexp.MustCompile(`^\[(h264|hevc|mpeg2video) @`)
	// timestampMessage matches an error that the null muxer logs and then ignores.
	timestampMessage = regexp.MustCompile(`non monotonically increasing dts`)
	contextPrefix    = regexp.MustCompile(`^(\[[^\]]* @ [^\]]*\] *)+`)
)

// errorLog keeps the first line of each kind from a log of any length.
type errorLog struct {
	line                       []byte
	first, firstGeneral, fatal string
}

func (l *errorLog) Write(data []byte) (int, error) {
	for part := range bytes.Lines(data) {
		if l.line = append(l.line, part...); bytes.HasSuffix(part, []byte("\n")) {
			l.endLine()
		}
	}
	return len(data), nil
}

func (l *errorLog) endLine() {
	message := string(bytes.TrimSpace(contextPrefix.ReplaceAll(l.line, nil)))
	if !timestampMessage.MatchString(message) {
		l.first = cmp.Or(l.first, message)
	}
	if !decoderMessage.Match(l.line) {
		l.firstGeneral = cmp.Or(l.firstGeneral, message)
		if fatalMessage.MatchString(message) {
			l.fatal = cmp.Or(l.fatal, message)
		}
	}
	l.line = l.line[:0]
}
