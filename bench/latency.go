package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/stage"
)

// useEmptyDriverCaches points the drivers' disk caches at a new directory. It must run before they load.
func useEmptyDriverCaches() (directory string, err error) {
	if directory, err = os.MkdirTemp("", "glcuda-bench"); err != nil {
		return "", err
	}
	return directory, errors.Join(os.Setenv("CUDA_CACHE_PATH", directory), os.Setenv("__GL_SHADER_DISK_CACHE_PATH", directory))
}

// animation changes a chain, whose first stage is a blur, or its input before each frame. t goes from 0 to 1.
type animation func(stages []stage.Stage, input *gltex.Texture, full size, frame int, t float64)

// latencyCases have the worst frame as ours, and the median frame as the floor.
func latencyCases() (cases []benchmark) {
	animations := []struct {
		name    string
		animate animation
	}{
		{"sigma", func(stages []stage.Stage, _ *gltex.Texture, _ size, _ int, t float64) {
			stages[0].(*stage.Blur).Sigma = float32(30 * t)
		}},
		{"toggle", func(stages []stage.Stage, _ *gltex.Texture, _ size, frame int, _ float64) {
			if base := stages[frame/8*5%len(stages)].Common(); frame%8 == 0 {
				base.Disabled = !base.Disabled
			}
		}},
		{"resize", func(_ []stage.Stage, input *gltex.Texture, full size, frame int, _ float64) {
			shrink := min(frame%200, 200-frame%200) + 1
			check(input.Resize(full.width-full.width*shrink/200, full.height-full.height*shrink/300))
		}},
	}
	for _, backend := range []pipeline.Backend{pipeline.BackendCUDA, pipeline.BackendGL} {
		first := benchmark{name: fmt.Sprintf("first-%v", backend), run: func(r *rig) result { return r.timeFirstFrame(backend) }}
		if backend == pipeline.BackendCUDA {
			first.target = under(100_000)
		}
		cases = append(cases, first)
		for _, a := range animations {
			cases = append(cases, benchmark{fmt.Sprintf("%s-%v", a.name, backend), func(r *rig) result { return r.timeAnimation(backend, a.animate) }, under(4000)})
		}
	}
	return cases
}

// timeFrame is the wall time of one whole frame, from an idle GPU to an idle GPU.
func (f frames) timeFrame(p *pipeline.Pipeline, input *gltex.Texture) time.Duration {
	gl.Finish()
	start := time.Now()
	f.render(input)
	f.display(f.inputs[0], must(p.Run(pipeline.Frame{Color: input, Format: gltex.RGBA8})))
	gl.Finish()
	return time.Since(start)
}

func (r *rig) timeFirstFrame(backend pipeline.Backend) result {
	f := r.frames(fullHD, gltex.RGBA8, 2)
	return result{ours: microseconds(f.timeFrame(r.pipeline(backend, filmChain()...), f.inputs[1]))}
}

func (r *rig) timeAnimation(backend pipeline.Backend, animate animation) result {
	f, full := r.frames(fullHD, gltex.RGBA8, 1), r.scaled(fullHD)
	stages := append([]stage.Stage{&stage.Blur{Sigma: 1}}, filmChain()...)
	p, input := r.pipeline(backend, stages...), closeAfterCase(r, must(r.bridge.NewTexture(full.width, full.height, gltex.RGBA16F)))
	if r.shrink == 1 { // tests only check that the case runs
		start := time.Now()
		check(p.Prepare(pipeline.Frame{Color: input, Format: gltex.RGBA8}))
		r.notef("Prepare took %v", time.Since(start).Round(time.Millisecond))
	}
	times := make([]time.Duration, max(2, 400/r.shrink/r.shrink))
	for frame := range times {
		animate(stages, input, full, frame, float64(frame)/float64(len(times)-1))
		times[frame] = f.timeFrame(p, input)
		time.Sleep(4 * time.Millisecond) // the rest of a frame at about 200 Hz, in which kernels compile
	}
	worst := slices.Index(times, slices.Max(times))
	measured := result{ours: microseconds(times[worst]), floor: median(times)}
	r.notef("the worst is frame %d; the slowest five take %v", worst, times[max(0, len(times)-5):])
	return measured
}
