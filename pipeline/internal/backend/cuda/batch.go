package cuda

import (
	"sync"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/compiler/link"
	"github.com/glcuda/glcuda/pipeline/internal/backend"
)

// batchProgram is the variant of a program that runs several frames in one launch. It is compiled at its first use.
type batchProgram struct {
	start   sync.Once
	program *program
}

// BatchLaunch is one frame's share of a pass that all frames of a batch have.
type BatchLaunch struct {
	Executable backend.Executable
	Pass       int
	Launch     *backend.Launch
}

func (l *BatchLaunch) getProgram() *program {
	return l.Executable.(*executable).programs[l.Pass].(*program)
}

// DispatchBatch queues one kernel for each run of launches that have the same program, or as few as the limit on
// arguments allows. Unless canWait is set, it queues one for each launch until that kernel has compiled.
// So it does if that kernel cannot be loaded, as when memory is short; the result is the same.
func (b *Backend) DispatchBatch(launches []BatchLaunch, canWait bool) error {
	for len(launches) > 0 {
		p, count := launches[0].getProgram(), 1
		for count < min(len(launches), link.MaxPassBytes/p.linked.BatchStride()) && launches[count].getProgram() == p {
			count++
		}
		if count > 1 {
			p.batch.start.Do(func() {
				p.batch.program = &program{pass: p.pass}
				b.startLoading(p.batch.program, func() (*link.Linked, error) { return link.CUDABatch(*p.pass, b.capability) })
			})
			if !canWait && !p.batch.program.IsReady() || p.batch.program.Wait() != nil {
				count = 1
			}
		}
		if err := b.launchMerged(p, launches[:count]); err != nil {
			return err
		}
		launches = launches[count:]
	}
	return nil
}

func (b *Backend) launchMerged(p *program, launches []BatchLaunch) error {
	grid := cudart.Grid{Blocks: cudart.Dim{Z: len(launches)}}
	for i, l := range launches {
		packed := &l.Executable.(*executable).packed[l.Pass]
		if err := p.pack(packed, l.Launch); err != nil {
			return err
		}
		if len(launches) == 1 {
			return packed.Function.LaunchPacked(b.stream, packed.Grid, packed.Args)
		}
		copy(b.batchArgs[i*p.linked.BatchStride():], packed.Args)
		grid.Threads, grid.Blocks.X, grid.Blocks.Y = packed.Grid.Threads, max(grid.Blocks.X, packed.Grid.Blocks.X), max(grid.Blocks.Y, packed.Grid.Blocks.Y)
	}
	return p.batch.program.function.LaunchPacked(b.stream, grid, b.batchArgs[:])
}
