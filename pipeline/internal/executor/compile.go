package executor

import (
	"errors"
	"slices"

	"github.com/glcuda/glcuda/internal/framegraph"
	"github.com/glcuda/glcuda/pipeline/internal/backend"
)

// runsBeforeSpecializing is how often a plan runs generically before its fused kernels start to
// compile. A parameter that sweeps through many plans then starts few compilations.
const runsBeforeSpecializing = 4

// compile makes v.current runnable. In a prepared chain, that is the generic plan until the fused one has compiled.
func (v *view) compile() (err error) {
	plan := v.planned
	if plan.executable == nil && v.chain.prepared && !v.pollPrograms(plan) {
		if plan.generic != nil && !plan.generic.Fits(v.recorder.Extents) {
			err, plan.generic = v.closePlan(plan.generic), nil
		}
		if plan.generic == nil && err == nil {
			plan.generic, err = v.newPlan(plan.kind, framegraph.Generic)
		}
		if err != nil {
			return err
		}
		plan = plan.generic
	}
	if v.current = plan; plan.executable != nil {
		return nil
	}
	return v.waitForPrograms(plan)
}

// pollPrograms reports whether all of a plan's programs have compiled, without waiting.
func (v *view) pollPrograms(plan *cachedPlan) bool {
	plan.genericRuns++
	if start := plan.genericRuns == runsBeforeSpecializing; start || plan.genericRuns == 1 {
		v.acquirePrograms(plan, start && v.chain.getBackend(plan.kind).CompilesInBackground())
	}
	ready := true
	for i, program := range plan.programs {
		if plan.Passes[i].Kind == framegraph.Kernel && (program == nil || !program.IsReady()) {
			ready = false
		}
	}
	return ready
}

func (v *view) acquirePrograms(plan *cachedPlan, compile bool) {
	for i := range plan.Passes {
		if pass := &plan.Passes[i]; pass.Kind == framegraph.Kernel && plan.programs[i] == nil {
			plan.programs[i] = v.chain.getCache(plan.kind).acquire(v.chain.getBackend(plan.kind), &pass.Pass, plan.overlap, compile)
		}
	}
}

func (v *view) waitForPrograms(plan *cachedPlan) error {
	v.acquirePrograms(plan, true)
	if index, err := v.chain.getCache(plan.kind).wait(plan.programs); err != nil {
		return errors.Join(v.wrapStageError(plan, &plan.Passes[index], err), v.closePlan(plan))
	}
	programs := make([]backend.Program, len(plan.Passes))
	plan.valueNodes, plan.launches = make([][]int, len(programs)), make([]backend.Launch, len(programs))
	for i, program := range plan.programs {
		pass := &plan.Passes[i]
		if plan.launches[i].Name = plan.Title(pass, newStageNamer(v.stages)); program != nil {
			programs[i], plan.valueNodes[i] = program.Program, pass.ValueNodes()
			plan.launches[i].Values, plan.launches[i].Memory = make([][]byte, len(plan.valueNodes[i])), make([]backend.Memory, len(pass.IDs))
		}
	}
	plan.executable = v.chain.getBackend(plan.kind).NewExecutable(programs)
	return nil
}

// closePlan returns a plan to its uncompiled state.
func (v *view) closePlan(plan *cachedPlan) (err error) {
	if plan.generic != nil {
		err = v.closePlan(plan.generic)
	}
	if plan.executable != nil {
		err = errors.Join(err, plan.executable.Close())
	}
	if slices.ContainsFunc(plan.programs, func(p *cachedProgram) bool { return p != nil }) {
		err = errors.Join(err, v.chain.getCache(plan.kind).release(v.chain.getBackend(plan.kind), plan.programs))
	}
	clear(plan.programs)
	plan.executable, plan.genericRuns = nil, 0
	return err
}
