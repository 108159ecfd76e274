package executor

import (
	"slices"

	"github.com/glcuda/glcuda/internal/framegraph"
)

// defaultElapsed is the time step of a first frame, and of a host that does not set Frame.Time.
const defaultElapsed = 1.0 / 60

// history is what a view knows of its previous frame. The list of valid resources is in the recording.
type history struct {
	hasPrevious    bool
	previousTime   float64
	hasClock       bool // a frame had a nonzero Time
	resetRequested bool
}

// prepareRecording applies a pending Reset, and computes the elapsed time.
func (v *view) prepareRecording() {
	if v.resetRequested {
		v.resetRequested = false
		v.resetHistory()
	}
	elapsed := v.recorder.Time - v.previousTime
	if !v.hasPrevious || !(elapsed > 0 || elapsed == 0 && v.hasClock) {
		elapsed = defaultElapsed
	}
	v.recorder.Elapsed = elapsed
}

func (v *view) resetHistory() { v.recorder.Valid, v.hasPrevious = v.recorder.Valid[:0], false }

// beginHistory zeroes each State that has no previous frame. A failure before endHistory leaves no history valid.
func (v *view) beginHistory() error {
	valid := v.recorder.Valid
	v.resetHistory()
	for i := range v.slots {
		if slot := &v.slots[i]; slot.resource.Role == framegraph.State && !slices.Contains(valid, v.getPersistent(i)) {
			if err := v.chain.getBackend(slot.kind).Clear(slot.Memory); err != nil {
				return err
			}
		}
	}
	return nil
}

// endHistory marks the frame's history as valid, and swaps each history's Previous and Next images.
func (v *view) endHistory() {
	v.previousTime, v.hasPrevious, v.hasClock = v.recorder.Time, true, v.hasClock || v.recorder.Time != 0
	for i := range v.slots {
		switch slot := &v.slots[i]; slot.resource.Role {
		case framegraph.State:
			v.recorder.Valid = append(v.recorder.Valid, v.getPersistent(i))
		case framegraph.Next:
			written := v.getPersistent(i)
			written.Role = framegraph.Previous
			v.recorder.Valid = append(v.recorder.Valid, written)
			previous := &v.slots[v.findSlot(written.Resource)]
			slot.Memory, previous.Memory = previous.Memory, slot.Memory
			slot.exact, previous.exact = previous.exact, slot.exact
		}
	}
}
