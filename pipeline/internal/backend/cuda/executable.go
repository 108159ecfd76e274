package cuda

import (
	"errors"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/cuda/nvtx"
	"github.com/glcuda/glcuda/pipeline/internal/backend"
)

// executable replays each run of kernels as one CUDA graph. Its slices follow the plan's passes.
type executable struct {
	backend  *Backend
	programs []backend.Program
	packed   []cudart.Launch
	graphs   []*cudart.Graph // at the first pass of each run
}

// NewExecutable implements backend.Backend.
func (b *Backend) NewExecutable(programs []backend.Program) backend.Executable {
	return &executable{b, programs, make([]cudart.Launch, len(programs)), make([]*cudart.Graph, len(programs))}
}

func (e *executable) Dispatch(first int, launches []backend.Launch) (err error) {
	packed, stream := e.packed[first:][:len(launches)], e.backend.stream
	for i := range launches {
		if err := e.programs[first+i].(*program).pack(&packed[i], &launches[i]); err != nil {
			return err
		}
	}
	switch {
	case nvtx.IsEnabled(): // a graph would hide the passes' names
		for i := 0; err == nil && i < len(packed); i++ {
			err = nvtx.RunInRange(launches[i].Name, func() error { return packed[i].Function.LaunchPacked(stream, packed[i].Grid, packed[i].Args) })
		}
		return err
	case launches[0].Overlap && e.programs[first].(*program).overlaps:
		return packed[0].Function.LaunchDependent(stream, packed[0].Grid, packed[0].Args)
	case len(packed) == 1:
		return packed[0].Function.LaunchPacked(stream, packed[0].Grid, packed[0].Args)
	case e.graphs[first] == nil:
		if e.graphs[first], err = e.backend.context.NewGraph(packed); err != nil {
			return err
		}
	}
	return e.graphs[first].Launch(stream, packed)
}

func (e *executable) Close() (err error) {
	for _, graph := range e.graphs {
		if graph != nil {
			err = errors.Join(err, graph.Close())
		}
	}
	return err
}
