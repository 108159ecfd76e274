package executor

import (
	"errors"
	"time"

	"github.com/glcuda/glcuda/internal/framegraph"
	"github.com/glcuda/glcuda/pipeline/internal/backend"
	"github.com/glcuda/glcuda/stage"
)

// timer records timestamps around each pass, and reads them only after the GPU has passed them.
type timer struct {
	frames     [4]timedFrame
	running    *timedFrame // nil if the current frame is not timed
	frameCount int
}

type timedFrame struct {
	number     int
	kind       backend.Kind
	passes     []timedPass
	timestamps []backend.Timestamp // two for each pass
}

type timedPass struct {
	plan   *framegraph.Plan
	pass   *framegraph.Pass
	stages []stage.Stage
}

func (f *timedFrame) isFinished() (bool, error) {
	if len(f.passes) == 0 {
		return true, nil
	}
	return f.timestamps[2*len(f.passes)-1].Done()
}

func (f *timedFrame) close() (err error) {
	for _, timestamp := range f.timestamps {
		err = errors.Join(err, timestamp.Close())
	}
	*f = timedFrame{}
	return err
}

// beginFrame reuses the oldest frame's timestamps. If the GPU is still that far behind, the frame is not timed.
func (t *timer) beginFrame(c *Chain) error {
	t.running = nil
	if !c.Settings.Timed {
		return nil
	}
	// The frame after the oldest must be finished too, or there would be nothing to report.
	finished, err := t.frames[(t.frameCount+1)%len(t.frames)].isFinished()
	if !finished {
		return err
	}
	oldest := &t.frames[t.frameCount%len(t.frames)]
	if oldest.kind != c.kind {
		err = oldest.close()
	}
	t.frameCount++
	oldest.number, oldest.kind, oldest.passes, t.running = t.frameCount, c.kind, oldest.passes[:0], oldest
	return err
}

func (t *timer) beginPass(target backend.Backend) error {
	f := t.running
	if f == nil {
		return nil
	}
	for len(f.timestamps) < 2*len(f.passes)+2 {
		timestamp, err := target.NewTimestamp()
		if err != nil {
			return err
		}
		f.timestamps = append(f.timestamps, timestamp)
	}
	return f.timestamps[2*len(f.passes)].Record()
}

func (t *timer) endPass(pass timedPass) error {
	f := t.running
	if f == nil {
		return nil
	}
	err := f.timestamps[2*len(f.passes)+1].Record()
	if err == nil {
		f.passes = append(f.passes, pass)
	}
	return err
}

// VisitTimings calls visit for each pass of the latest timed frame that the GPU has finished.
func (c *Chain) VisitTimings(visit func(name string, stages []stage.Stage, duration time.Duration)) {
	var latest *timedFrame
	for i := range c.timer.frames {
		f := &c.timer.frames[i]
		if finished, _ := f.isFinished(); finished && len(f.passes) > 0 && (latest == nil || f.number > latest.number) {
			latest = f
		}
	}
	if latest == nil {
		return
	}
	for i, p := range latest.passes {
		duration, err := latest.timestamps[2*i+1].Since(latest.timestamps[2*i])
		if err != nil {
			return // the context is lost, which the next frame reports
		}
		var stages []stage.Stage
		for _, index := range p.plan.Stages(p.pass) {
			stages = append(stages, p.stages[index])
		}
		visit(p.plan.Title(p.pass, newStageNamer(p.stages)), stages, duration)
	}
}

func (t *timer) close() (err error) {
	for i := range t.frames {
		err = errors.Join(err, t.frames[i].close())
	}
	return err
}
