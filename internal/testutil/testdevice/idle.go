package testdevice

import "github.com/glcuda/glcuda/internal/cuda/driver"

// IdleDriver runs no kernel. The software device is slow and allocates as it interprets, which some tests must exclude.
type IdleDriver struct {
	driver.Driver
	// SkipsCopies also discards copies.
	SkipsCopies bool
}

// OpenContext implements driver.Driver.
func (d IdleDriver) OpenContext(ordinal int) (driver.Context, error) {
	ctx, err := d.Driver.OpenContext(ordinal)
	return idleContext{ctx, d.SkipsCopies}, err
}

type idleContext struct {
	driver.Context
	skipsCopies bool
}

func (idleContext) Launch(driver.Launch, driver.Stream) error          { return nil }
func (idleContext) LaunchGraph(driver.Graph, driver.Stream) error      { return nil }
func (idleContext) UpdateGraph(driver.Graph, int, driver.Launch) error { return nil }

func (c idleContext) Copy(transfer driver.Copy, stream driver.Stream) error {
	if c.skipsCopies {
		return nil
	}
	return c.Context.Copy(transfer, stream)
}
