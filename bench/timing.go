package main

import (
	"slices"
	"time"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/pipeline/engine"
)

func microseconds(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }

// measure is the median time of one step, in µs, over batches that each last about target.
// timeBatches runs count batches of so many steps, and gives the time of each.
func (r *rig) measure(target time.Duration, timeBatches func(count, steps int) []time.Duration) float64 {
	if r.shrink > 1 {
		return microseconds(timeBatches(1, 1)[0])
	}
	// The first batch compiles and allocates, and the second tells the stepTime.
	stepTime := max(timeBatches(2, rotation)[1], time.Microsecond)
	steps, warmUp, samples := rotation*max(1, int(target/stepTime)), 2, 9
	if stepTime > 4*target {
		warmUp, samples = 0, 5
	}
	return median(timeBatches(warmUp+samples, steps)[warmUp:]) / float64(steps)
}

// streamTime is the GPU's time for what step queues on the stream. The stream stays full throughout.
func (r *rig) streamTime(step func(i int)) float64 {
	return r.measure(1500*time.Microsecond, func(count, steps int) []time.Duration {
		mark := func() *cudart.Event {
			event := closeAfterCase(r, must(r.ctx.NewTimedEvent()))
			check(event.Record(r.stream))
			return event
		}
		marks := []*cudart.Event{mark()}
		for range count {
			for i := range steps {
				step(i)
			}
			marks = append(marks, mark())
		}
		check(r.stream.Synchronize())
		times := make([]time.Duration, count)
		for i := range times {
			times[i] = must(marks[i+1].Since(marks[i]))
		}
		return times
	})
}

// wallTime is the wall clock's time for a step, with many queued and then a wait for GL.
func (r *rig) wallTime(step func(i int)) float64 {
	return r.measure(15*time.Millisecond, func(count, steps int) []time.Duration {
		times := make([]time.Duration, count)
		gl.Finish()
		for batch := range times {
			start := time.Now()
			for i := range steps {
				step(i)
			}
			gl.Finish()
			times[batch] = time.Since(start)
		}
		return times
	})
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return microseconds(times[len(times)/2])
}

func uses(access gltex.Access, textures ...*gltex.Texture) (list []gltex.Use) {
	for _, t := range textures {
		list = append(list, gltex.Use{Resource: t, Access: access})
	}
	return list
}

// mapped runs f while CUDA holds the textures.
func (r *rig) mapped(inputs, outputs []*gltex.Texture, f func()) {
	check(r.bridge.Map(append(uses(gltex.ReadOnly, inputs...), uses(gltex.WriteOnly, outputs...)...), func(cudart.Stream) error {
		f()
		return nil
	}))
}

func imageOf(t *gltex.Texture) engine.Image {
	return engine.Image{Array: must(t.Array()), Color: t.Color()}
}

// engineTime is the GPU's time for a frame from one mapped texture to another, without the map.
func (r *rig) engineTime(e *engine.Engine, inputs, outputs []*gltex.Texture) (us float64) {
	r.mapped(inputs, outputs, func() {
		frames := make([]engine.Frame, len(inputs))
		for i := range frames {
			frames[i] = engine.Frame{Color: imageOf(inputs[i]), Output: imageOf(outputs[i])}
		}
		us = r.streamTime(func(i int) { must(e.Run(r.stream, frames[i%len(frames)])) })
	})
	return us
}

// runEngine runs one frame.
func (r *rig) runEngine(e *engine.Engine, input, output *gltex.Texture) {
	r.mapped([]*gltex.Texture{input}, []*gltex.Texture{output}, func() {
		must(e.Run(r.stream, engine.Frame{Color: imageOf(input), Output: imageOf(output)}))
	})
}
