// Package atomicfile replaces a file only once the new contents are complete and on disk.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// File is a temporary file in its target's directory. Its errors name the output path, never the temporary file.
// Discard may be called from any goroutine, at any time.
type File struct {
	temporary *os.File
	path      string // as given to Create
	target    string // path with symbolic links resolved
}

// Create starts a replacement for path. It follows symbolic links, dangling ones too,
// and keeps an existing file's owner, group and permissions.
func Create(path string) (*File, error) {
	f := &File{path: path}
	if err := f.open(); err != nil {
		return nil, f.wrapError(err)
	}
	return f, nil
}

func (f *File) open() (err error) {
	if f.target, err = resolveLinks(f.path); err != nil {
		return err
	}
	existing, statErr := os.Stat(f.target)
	if statErr == nil && !existing.Mode().IsRegular() {
		return errors.New("not a regular file")
	}
	if statErr == nil && existing.Mode().Perm()&0o222 == 0 {
		return errors.New("the file is read-only")
	}
	name := filepath.Join(filepath.Dir(f.target), ".viewer-"+rand.Text())
	if f.temporary, err = os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666); err != nil || statErr != nil {
		return err
	}
	if err := copyOwner(f.temporary, existing); err != nil {
		f.Discard()
		return err
	}
	_ = f.temporary.Chmod(existing.Mode().Perm()) // some file systems have no permissions
	return nil
}

// resolveLinks is filepath.EvalSymlinks, except that the final target need not exist.
func resolveLinks(path string) (string, error) {
	const maxLinkCount = 40
	for range maxLinkCount {
		directory, name := filepath.Split(path)
		directory, err := filepath.EvalSymlinks(directory + ".")
		if err != nil {
			return "", err
		}
		path = filepath.Join(directory, name)
		if info, err := os.Lstat(path); err != nil || info.Mode()&fs.ModeSymlink == 0 {
			return path, nil //nolint:nilerr // a missing target is created
		}
		if path, err = os.Readlink(path); err != nil {
			return "", err
		}
		if !filepath.IsAbs(path) { // Join would resolve ".." lexically
			path = directory + string(filepath.Separator) + path
		}
	}
	return "", fmt.Errorf("more than %d levels of symbolic links", maxLinkCount)
}

// TemporaryPath is the path by which another process can write the file.
func (f *File) TemporaryPath() string { return f.temporary.Name() }

// Write implements io.Writer.
func (f *File) Write(data []byte) (int, error) {
	count, err := f.temporary.Write(data)
	return count, f.wrapError(err)
}

// Commit flushes the file to disk and renames it over its target.
func (f *File) Commit() error {
	if err := f.temporary.Sync(); err != nil {
		return f.wrapError(err)
	}
	if err := f.temporary.Close(); err != nil {
		return f.wrapError(err)
	}
	if err := os.Rename(f.temporary.Name(), f.target); err != nil {
		return f.wrapError(err)
	}
	if directory, err := os.Open(filepath.Dir(f.target)); err == nil {
		_ = directory.Sync() // unsupported on some systems; either version of the file is complete
		_ = directory.Close()
	}
	return nil
}

// Discard removes the temporary file, unless it was committed.
func (f *File) Discard() {
	_ = f.temporary.Close()
	_ = os.Remove(f.temporary.Name())
}

// wrapError replaces the paths in an os error with the output path.
func (f *File) wrapError(err error) error {
	switch cause := err.(type) { //nolint:errorlint // only an error that os returned directly
	case nil:
		return nil
	case *fs.PathError:
		err = cause.Err
	case *os.LinkError:
		err = cause.Err
	}
	return fmt.Errorf("cannot write %s: %w", f.path, err)
}
