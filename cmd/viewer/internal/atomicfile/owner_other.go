//go:build !unix

package atomicfile

import (
	"io/fs"
	"os"
)

// copyOwner does nothing: a new file inherits its directory's access control list.
func copyOwner(*os.File, fs.FileInfo) error { return nil }
