package gltest

import (
	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/gl/glcopy"
)

// Sharing adds graphics calls to a driver, implemented by copying. It rejects the formats and targets that
// NVIDIA's driver rejects, and returns new arrays and pointers at each map, as NVIDIA's driver may.
func Sharing(d driver.Driver) driver.Driver { return sharingDriver{d} }

type sharingDriver struct{ driver.Driver }

func (sharingDriver) GLDevices() ([]int, error) { return []int{0}, nil }

func (d sharingDriver) OpenContext(ordinal int) (driver.Context, error) {
	inner, err := d.Driver.OpenContext(ordinal)
	if err != nil {
		return nil, err
	}
	graphics := glcopy.New(inner)
	graphics.Reallocate = true
	return &sharingContext{graphics, nestedContext{inner}}, nil
}

// sharingContext takes its graphics methods from Graphics, which is embedded at a lower depth than the context.
type sharingContext struct {
	driver.Graphics
	nestedContext
}

type nestedContext struct{ driver.Context }
