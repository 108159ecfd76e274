package executor

import (
	"errors"
	"slices"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/framegraph"
	"github.com/glcuda/glcuda/pipeline/internal/backend"
	"github.com/glcuda/glcuda/stage"
)

// maxCachedPlans is the number of plans that a view keeps for each backend.
const maxCachedPlans = 32

// view is the sequence of frames at one index of a batch, with its own plans, memory and history.
type view struct {
	chain *Chain
	plans [backend.KindCount][]*cachedPlan // most recently used first
	slotTable
	history

	// The current frame:
	recorder        stage.Recorder
	stages          []stage.Stage
	camera          stage.Camera
	after, finished *cudart.Event
	inBatch         bool
	planned         *cachedPlan
	current         *cachedPlan         // planned, or its generic plan
	extents         []framegraph.Extent // of current, which outlives a failed recording
	nextPass        int
	done            bool
	call            stage.Call
}

// cachedPlan is a plan for one backend. Its slices follow the passes.
type cachedPlan struct {
	*framegraph.Plan
	kind             backend.Kind
	overlap          bool
	needsCUDA        error // why a GL plan cannot run
	usesPinnedMemory bool
	glPixelPenalties []float64

	generic     *cachedPlan // runs while this plan compiles
	isGeneric   bool
	genericRuns int

	programs   []*cachedProgram
	valueNodes [][]int
	launches   []backend.Launch
	executable backend.Executable // nil until every program has compiled
}

// plan finds the frame's plan for a backend. Unless record is set, it reuses the last recording. It queues and allocates nothing.
func (v *view) plan(kind backend.Kind, record bool) error {
	settings, recorder := &v.chain.Settings, &v.recorder
	recorder.Caps, recorder.Unfused = v.chain.getBackend(kind).Caps(), settings.Unfused || settings.Debug
	if record {
		v.prepareRecording()
		if err := recorder.Record(v.chain.stages, v.camera); err != nil {
			return err
		}
	}
	v.stages, v.current, v.nextPass, v.done = v.chain.stages, nil, 0, false

	plans := v.plans[kind]
	index := slices.IndexFunc(plans, func(p *cachedPlan) bool {
		return p.overlap == v.canOverlap(p.Plan) && slices.Equal(p.Nodes, recorder.Nodes) && slices.Equal(p.Resources, recorder.Resources) && p.Fits(recorder.Extents)
	})
	if index < 0 {
		plan, err := v.newPlan(kind, framegraph.Fused)
		if err != nil {
			return err
		}
		index, plans = len(plans), append(plans, plan)
	}
	v.planned, v.current, v.extents = plans[index], plans[index], append(v.extents[:0], recorder.Extents...)
	copy(plans[1:], plans[:index])
	plans[0], v.plans[kind] = v.current, plans
	if len(plans) <= maxCachedPlans {
		return nil
	}
	evicted := plans[maxCachedPlans]
	v.plans[kind] = slices.Delete(plans, maxCachedPlans, len(plans))
	return v.closePlan(evicted)
}

func (v *view) newPlan(kind backend.Kind, mode framegraph.Mode) (*cachedPlan, error) {
	plan, err := framegraph.NewPlan(&v.recorder.Recording, mode)
	if invalid, ok := errors.AsType[*framegraph.Error](err); ok && invalid.Stage >= 0 {
		return nil, &stage.Error{Index: invalid.Stage, Name: stage.NameOf(v.stages[invalid.Stage]), Err: invalid.Err}
	} else if err != nil {
		return nil, err
	}
	cached := &cachedPlan{Plan: plan, kind: kind, isGeneric: mode == framegraph.Generic, programs: make([]*cachedProgram, len(plan.Passes))}
	cached.overlap = !cached.isGeneric && v.canOverlap(plan)
	if kind == backend.GL {
		v.findCUDAWork(cached)
		cached.glPixelPenalties = listGLPixelPenalties(plan)
	}
	return cached, nil
}

// canOverlap reports whether the frame is a single kernel that can start while the previous frame of its batch ends.
func (v *view) canOverlap(plan *framegraph.Plan) bool {
	return v.inBatch && !v.chain.Settings.Timed && !v.chain.Settings.Debug && len(plan.Passes) == 1 && plan.Passes[0].Kind == framegraph.Kernel && !plan.IsBatched(0)
}

// wrapStageError names the stages of a pass in an error.
func (v *view) wrapStageError(plan *cachedPlan, pass *framegraph.Pass, err error) error {
	if err == nil {
		return nil
	}
	stages := plan.Stages(pass)
	if len(stages) == 0 {
		return err
	}
	return &stage.Error{Index: stages[0], Name: plan.Title(pass, newStageNamer(v.stages)), Err: err}
}

func (v *view) close() (err error) {
	for _, plan := range slices.Concat(v.plans[:]...) {
		err = errors.Join(err, v.closePlan(plan))
	}
	return errors.Join(err, v.freeSlots(v.slots), v.freeSlots(v.spare))
}
