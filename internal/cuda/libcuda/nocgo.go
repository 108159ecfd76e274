//go:build !cgo

package libcuda

import (
	"errors"

	"github.com/glcuda/glcuda/internal/cuda/driver"
)

// Load fails: reaching the driver needs cgo.
func Load() (driver.Driver, error) {
	return nil, errors.New("this program was built without cgo")
}
