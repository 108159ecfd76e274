package softgpu

import (
	"time"

	"github.com/glcuda/glcuda/internal/cuda/driver"
)

type stream struct{}

type event struct {
	timed    bool
	recorded time.Time
}

// lastBuiltInStream is CU_STREAM_PER_THREAD, which follows the default stream and CU_STREAM_LEGACY.
const lastBuiltInStream = 2

// runOnStream is withLock for work on a stream.
func (c *context) runOnStream(s driver.Stream, work func() error) error {
	if s <= lastBuiltInStream {
		return c.withLock(work)
	}
	return withObject(c, s, func(stream) error { return work() })
}

func (c *context) CreateStream() (driver.Stream, error) {
	return getWithLock(c, func() (driver.Stream, error) { return addObject[driver.Stream](c, stream{}), nil })
}

func (c *context) DestroyStream(s driver.Stream) error { return destroyObject[stream](c, s) }

func (c *context) SynchronizeStream(s driver.Stream) error {
	return c.runOnStream(s, func() error { return nil })
}

func (c *context) StreamDone(s driver.Stream) (bool, error) {
	err := c.SynchronizeStream(s)
	return err == nil, err
}

func (c *context) WaitEvent(s driver.Stream, e driver.Event) error {
	if err := c.SynchronizeStream(s); err != nil {
		return err
	}
	return c.SynchronizeEvent(e)
}

func (c *context) CreateEvent(timed bool) (driver.Event, error) {
	return getWithLock(c, func() (driver.Event, error) { return addObject[driver.Event](c, &event{timed: timed}), nil })
}

func (c *context) DestroyEvent(e driver.Event) error { return destroyObject[*event](c, e) }

func (c *context) RecordEvent(e driver.Event, s driver.Stream) error {
	return c.runOnStream(s, func() error {
		found, err := findObject[*event](c, e)
		if err == nil {
			found.recorded = time.Now()
		}
		return err
	})
}

func (c *context) SynchronizeEvent(e driver.Event) error {
	return withObject(c, e, func(*event) error { return nil })
}

func (c *context) EventDone(e driver.Event) (bool, error) {
	err := c.SynchronizeEvent(e)
	return err == nil, err
}

func (c *context) ElapsedMilliseconds(start, end driver.Event) (float32, error) {
	return getWithLock(c, func() (float32, error) {
		var times [2]time.Time
		for i, e := range [...]driver.Event{start, end} {
			found, err := findObject[*event](c, e)
			if err != nil {
				return 0, err
			}
			if times[i] = found.recorded; !found.timed || times[i].IsZero() {
				return 0, newError(driver.InvalidHandle, "event %#x is not timed, or was never recorded", e)
			}
		}
		return float32(times[1].Sub(times[0]).Seconds() * 1000), nil
	})
}
