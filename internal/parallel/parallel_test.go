package parallel_test

import (
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/glcuda/glcuda/internal/parallel"
)

func TestRun_ProcessesEachItemOnce(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	var group sync.WaitGroup
	for _, itemBytes := range []int{1, 5000, 1 << 20} {
		group.Go(func() {
			var runner parallel.Runner
			for itemCount := range 200 {
				visitCounts := make([]int, itemCount)
				runner.Run(parallel.Func(func(from, to int) {
					for i := from; i < to; i++ {
						visitCounts[i]++
					}
				}), itemCount, itemBytes)
				if !slices.Equal(visitCounts, slices.Repeat([]int{1}, itemCount)) {
					t.Errorf("%d items of %d bytes: the visit counts are %v, expected all 1", itemCount, itemBytes, visitCounts)
					return
				}
			}
		})
	}
	group.Wait()
}

func TestCopyUncached_CopiesAtEveryAlignment(t *testing.T) {
	source := make([]byte, 5000)
	for i := range source {
		source[i] = byte(i%251 + 1)
	}
	for offset := range 65 {
		for _, length := range []int{0, 100, 4096, 4200 + offset} {
			got, expected := make([]byte, len(source)), make([]byte, len(source))
			parallel.CopyUncached(got[offset:][:length], source[3:])
			if copy(expected[offset:][:length], source[3:]); !slices.Equal(got, expected) {
				t.Fatalf("the copy of %d bytes to offset %d differs from the built-in copy", length, offset)
			}
		}
	}
}
