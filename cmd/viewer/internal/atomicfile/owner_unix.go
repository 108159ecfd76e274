//go:build unix

package atomicfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// copyOwner gives file the owner and group of original.
func copyOwner(file *os.File, original fs.FileInfo) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	current, _ := info.Sys().(*syscall.Stat_t)
	owner, _ := original.Sys().(*syscall.Stat_t)
	if current.Uid == owner.Uid && current.Gid == owner.Gid {
		return nil
	}
	if err := file.Chown(int(owner.Uid), int(owner.Gid)); err != nil {
		return fmt.Errorf("a replacement cannot keep the file's owner %d:%d: %w", owner.Uid, owner.Gid, errors.Unwrap(err))
	}
	return nil
}
