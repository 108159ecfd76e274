package session

import (
	"fmt"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/glcuda/glcuda/cmd/viewer/internal/input"
	"github.com/glcuda/glcuda/cmd/viewer/internal/video"
	"github.com/glcuda/glcuda/stage"
	"github.com/glcuda/glcuda/stage/chain"
)

// tryChain runs a frame of a source through a chain. If that fails, it restores the session's chain.
func (s *Session) tryChain(source input.Source, c *input.Chain) error {
	err := s.pipeline.SetStages(c.Stages...)
	if err == nil {
		err = s.processFrame(source, c)
	}
	if err != nil && s.source != nil {
		_ = s.pipeline.SetStages(s.chain.Stages...) // they were accepted before
		s.Invalidate()
	}
	return err
}

// setInput switches to a file, or closes it and changes nothing.
func (s *Session) setInput(file *input.File) (err error) {
	defer func() {
		if err != nil {
			file.Close()
		}
	}()
	c := s.chain
	if !s.customChain {
		if c, err = file.DefaultChain(s.runsOnCPU, 0); err != nil {
			return err
		}
	}
	source, err := file.Source(s.bridge, true)
	if err != nil {
		return err
	}
	s.pipeline.Reset()
	if err := s.tryChain(source, c); err != nil {
		source.Close()
		return err
	}
	if s.source != nil {
		s.source.Close()
		s.file.Close()
	}
	s.file, s.source = file, source
	s.paused = s.runsOnCPU && file.Image != nil // otherwise a still image would saturate the CPU
	s.commitChain(c)
	return nil
}

// commitChain installs a chain that has run successfully.
func (s *Session) commitChain(c *input.Chain) {
	s.chain, s.errorMessage, s.retry, s.needsRedraw = c, "", nil, true
	s.panel.stage = max(min(s.panel.stage, len(c.Stages)-1), 0)
	s.panel.line = min(s.panel.line, len(s.listControls()))
	s.pendingFrames = c.ConvergenceFrameCount(s.request.Size) - 1
	s.watchFiles(c.Files())
}

func (s *Session) watchFiles(files []string) {
	if err := s.watcher.Set(files); err != nil {
		s.reportError(fmt.Errorf("saved files will not reload: %w", err))
	}
}

// retryInterval is the minimum delay between attempts to load a chain that failed. The error may be in any file that it names.
const retryInterval = 500 * time.Millisecond

// loadChain switches to the chain that read returns. On failure it shows the error, and keeps the current chain.
func (s *Session) loadChain(path string, read func() (*input.Chain, error)) {
	startTime := time.Now()
	c, err := read()
	if err != nil {
		s.retryDelay = max(retryInterval, 20*time.Since(startTime)) // limits recompilation to 5% of the time
	} else if err = s.tryChain(s.source, c); err != nil {
		s.retryDelay = math.MaxInt64 // until one of its files is saved
		s.watchFiles(slices.Concat(s.chain.Files(), c.Files()))
	}
	if err != nil {
		s.retry = func() { s.loadChain(path, read) }
		s.reportError(err)
		return
	}
	s.customChain = true
	s.showNotice("loaded " + filepath.Base(path))
	s.commitChain(c)
}

func (s *Session) loadPreset(path string) {
	s.loadChain(path, func() (*input.Chain, error) { return input.LoadChain(path) })
}

// copyChain returns the session's chain with other stages.
func (s *Session) copyChain(stages []stage.Stage) *input.Chain {
	copied := *s.chain
	copied.Stages = stages
	return &copied
}

// loadEdited switches to the result of edit, which gets a copy of the list of stages. It keeps the user's parameter edits.
func (s *Session) loadEdited(path string, edit func([]stage.Stage) ([]stage.Stage, error)) {
	s.loadChain(path, func() (*input.Chain, error) {
		stages, err := edit(slices.Clone(s.chain.Stages))
		return s.copyChain(stages), err
	})
}

// reloadFiles replaces each stage that has a file by a copy that has read it again.
func reloadFiles(stages []stage.Stage) ([]stage.Stage, error) {
	for i, original := range stages {
		if _, ok := original.(stage.Loader); !ok || len(chain.Files(stages[i:i+1])) == 0 {
			continue
		}
		copied := reflect.New(reflect.TypeOf(original).Elem())
		copied.Elem().Set(reflect.ValueOf(original).Elem())
		stages[i] = copied.Interface().(stage.Stage)
		if err := stages[i].(stage.Loader).Load(); err != nil {
			return nil, &stage.Error{Index: i, Name: stage.NameOf(original), Err: err}
		}
	}
	return stages, nil
}

func (s *Session) reloadSavedFiles(elapsed time.Duration) {
	saved := s.watcher.Poll()
	s.retryDelay -= elapsed
	switch {
	case slices.Contains(saved, s.chain.Preset):
		s.loadPreset(s.chain.Preset)
	case len(saved) > 0:
		retry := s.retry // a pending retry of a preset must survive this load
		s.loadEdited(saved[0], reloadFiles)
		if s.retry == nil {
			s.retry, s.retryDelay = retry, 0
		}
	case s.retry != nil && s.retryDelay <= 0:
		s.retry()
	}
}

// Drop opens images and videos, loads presets, and adds LUTs and kernels to the chain.
func (s *Session) Drop(paths []string) {
	for _, path := range paths {
		switch strings.ToLower(filepath.Ext(path)) {
		case ".fx", ".txt":
			s.loadPreset(path)
		case ".cube":
			s.loadEdited(path, newInserter("lut", path))
		case ".cu", ".ptx":
			s.loadEdited(path, newInserter("kernel", path))
		default:
			file, err := input.Open(s.ctx, path, video.Options{})
			if err == nil {
				file.Backend = s.options.Device.PreferredBackend()
				err = s.setInput(file)
			}
			if err != nil {
				s.reportError(err)
			}
		}
	}
}

// newInserter returns an edit that inserts effect(file=path). It replaces the last such effect, or else goes before dither or at the end.
func newInserter(effect, path string) func([]stage.Stage) ([]stage.Stage, error) {
	return func(stages []stage.Stage) ([]stage.Stage, error) {
		from, to := len(stages), len(stages)
		for i, st := range stages {
			if name := stage.EffectName(st); name == effect {
				from, to = i, i+1
			} else if name == "dither" && from == len(stages) {
				from, to = i, i
			}
		}
		inserted, err := chain.Parse(fmt.Sprintf(`%s(file="%s")`, effect, strings.ReplaceAll(path, `"`, `""`)))
		return slices.Replace(stages, from, to, inserted...), err
	}
}

// PrintChain writes the chain in the syntax of --fx.
func (s *Session) PrintChain() {
	text, err := chain.Parser{}.Format(s.chain.Stages, "")
	if err == nil {
		_, err = fmt.Fprintln(s.options.Output, text)
	}
	if err != nil {
		s.reportError(err)
		return
	}
	s.showNotice("printed the chain to standard output")
}
