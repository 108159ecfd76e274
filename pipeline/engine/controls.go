package engine

import (
	"time"

	"github.com/glcuda/glcuda/pipeline/internal/executor"
	"github.com/glcuda/glcuda/stage"
)

// ErrBusy is a call from inside a callback, or from another goroutine during a frame.
var ErrBusy = executor.ErrBusy

// Controls is what an [Engine] and a pipeline have in common. Use it between frames, on one goroutine at a time.
type Controls struct {
	chain *executor.Chain
}

// NewControls wraps the frame driver of a pipeline or an engine, whose constructors call it.
func NewControls(chain *executor.Chain) *Controls { return &Controls{chain} }

func (c *Controls) getChain() *executor.Chain {
	if c == nil || c.chain == nil {
		return new(executor.Chain)
	}
	return c.chain
}

// SetStages replaces the chain. A stage that stays in it keeps its history. If the new chain is invalid, the old one stays.
func (c *Controls) SetStages(stages ...stage.Stage) error { return c.getChain().SetStages(stages) }

// Reset discards all history, as a scene cut needs. The next frame behaves as the first.
func (c *Controls) Reset() { c.getChain().Reset() }

// Flush waits for the buffers that frames have read back, and delivers them to their [stage.Receiver]. Close discards them.
func (c *Controls) Flush() error { return c.getChain().Flush() }

// Explain lists the passes, images and backend of the last frame; of the first frame, if it was a batch.
func (c *Controls) Explain() string { return c.getChain().Explain() }

// SetFusion enables fusion, which is the default, or disables it, which gives each stage separate passes.
func (c *Controls) SetFusion(on bool) { c.getChain().Settings.Unfused = !on }

// SetDebug disables fusion and waits for each pass, so that an error names the stage whose kernel faulted.
func (c *Controls) SetDebug(on bool) { c.getChain().Settings.Debug = on }

// SetTiming enables the measurements behind [Controls.Timings]. Passes then launch one by one, not as a graph.
func (c *Controls) SetTiming(on bool) { c.getChain().Settings.Timed = on }

// Timing is the GPU time of one pass.
type Timing struct {
	// Name joins the names of the Stages that were fused into the pass.
	Name     string
	Stages   []stage.Stage
	Duration time.Duration
}

// Timings returns the passes of the latest timed frame that the GPU has finished, or nil. It never waits.
func (c *Controls) Timings() []Timing {
	var timings []Timing
	c.getChain().VisitTimings(func(name string, stages []stage.Stage, duration time.Duration) {
		timings = append(timings, Timing{name, stages, duration})
	})
	return timings
}

// Program is the code of one kernel pass.
type Program struct {
	// Pass and Name are the pass's number and title in [Controls.Explain].
	Pass int
	Name string
	// PTX is the linked kernel, whose line numbers the software device's faults cite.
	PTX string
	// GLSL is the compute shader, if the pass ran on the GL backend.
	GLSL string
}

// Programs returns the code of each kernel pass that [Controls.Explain] lists.
func (c *Controls) Programs() []Program {
	var programs []Program
	c.getChain().VisitPrograms(func(pass int, name, ptx, glsl string) {
		programs = append(programs, Program{pass + 1, name, ptx, glsl})
	})
	return programs
}
