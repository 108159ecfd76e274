// Package watch detects changes to files.
package watch

import (
	"errors"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"
)

// debounceInterval is the time without events after which changes are reported, since one save is often several writes and renames.
const debounceInterval = 60 * time.Millisecond

// Watcher watches the directories of some files, and so detects a file that is replaced by a rename. It is not safe for concurrent use.
type Watcher struct {
	directories   *fsnotify.Watcher
	originalPaths map[string]string // from each resolved path to the path passed to Set
	saved         []string
	lastEventTime time.Time // of the latest change
}

// New returns a Watcher of no files.
func New() (*Watcher, error) {
	directories, err := fsnotify.NewBufferedWatcher(256)
	return &Watcher{directories: directories}, err
}

// Close stops watching.
func (w *Watcher) Close() { _ = w.directories.Close() }

// Set replaces the watched files. A symbolic link is watched along with its target.
func (w *Watcher) Set(files []string) (err error) {
	w.originalPaths = map[string]string{}
	required := map[string]bool{}
	for _, file := range files {
		for _, path := range []string{filepath.Join(resolvePath(filepath.Dir(file)), filepath.Base(file)), resolvePath(file)} {
			w.originalPaths[path], required[filepath.Dir(path)] = file, true
			err = errors.Join(err, w.directories.Add(filepath.Dir(path)))
		}
	}
	for _, directory := range w.directories.WatchList() {
		if !required[directory] {
			_ = w.directories.Remove(directory) // at worst it stays watched
		}
	}
	return err
}

func resolvePath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// Poll lists, without blocking, the files that were saved or removed.
func (w *Watcher) Poll() (saved []string) {
	for {
		select {
		case event := <-w.directories.Events:
			if file, ok := w.originalPaths[event.Name]; ok && event.Op != fsnotify.Chmod {
				w.saved, w.lastEventTime = append(w.saved, file), time.Now()
			}
		case <-w.directories.Errors: //nolint:errcheck // the queue overflowed; the next save is detected
		default:
			if time.Since(w.lastEventTime) >= debounceInterval {
				saved, w.saved = w.saved, nil
			}
			return saved
		}
	}
}
