// Package parallel splits copies and conversions of host memory among the cores, since one core cannot saturate the bus.
package parallel

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const (
	chunkBytes         = 64 << 10
	defaultThreadLimit = 12
	// spinTimeout is how long a goroutine polls before it exits or blocks. It spans the gaps between the transfers of a frame.
	spinTimeout = 200 * time.Microsecond
)

// Task is work on a sequence of items.
type Task interface {
	// ProcessRange handles the items in [from, to). It runs for several ranges at once.
	ProcessRange(from, to int)
}

// Func adapts a function to Task.
type Func func(from, to int)

// ProcessRange implements Task.
func (f Func) ProcessRange(from, to int) { f(from, to) }

// Runner runs one Task at a time. The zero value is ready to use, and reusing it avoids allocation.
type Runner struct {
	// ThreadLimit, if positive, replaces the default limit on the threads that share a Task.
	ThreadLimit int

	// A goroutine reads these only after it has claimed a chunk, so one that starts late joins the current Task or none.
	task                  Task
	itemCount, chunkCount int

	unclaimedCount, unfinishedCount atomic.Int64
	finished                        sync.WaitGroup
}

var (
	requests    = make(chan *Runner, 32)
	workerCount atomic.Int64
)

// Run processes itemCount items of itemBytes each, and returns when all are done. A small task runs on the caller's goroutine alone.
func (r *Runner) Run(task Task, itemCount, itemBytes int) {
	chunkCount := min(itemCount*itemBytes/chunkBytes, itemCount)
	helperCount := min(chunkCount/2, runtime.GOMAXPROCS(0), cmp.Or(r.ThreadLimit, defaultThreadLimit)) - 1
	if helperCount < 1 {
		task.ProcessRange(0, itemCount)
		return
	}
	r.task, r.itemCount, r.chunkCount = task, itemCount, chunkCount
	r.finished.Add(chunkCount)
	r.unfinishedCount.Store(int64(chunkCount))
	r.unclaimedCount.Store(int64(chunkCount))
	for range helperCount {
		select {
		case requests <- r:
		default: // the workers are busy
		}
		if workerCount.Load() < int64(helperCount) {
			workerCount.Add(1)
			go serveRequests()
		}
	}
	r.processChunks()
	for start := time.Now(); r.unfinishedCount.Load() > 0 && time.Since(start) < spinTimeout; { //nolint:revive // polls
	}
	r.finished.Wait()
	r.task = nil
}

func (r *Runner) processChunks() {
	for {
		remainingCount := int(r.unclaimedCount.Add(-1))
		if remainingCount < 0 {
			return
		}
		index := r.chunkCount - 1 - remainingCount
		r.task.ProcessRange(r.itemCount*index/r.chunkCount, r.itemCount*(index+1)/r.chunkCount)
		r.finished.Done()
		r.unfinishedCount.Add(-1)
	}
}

// serveRequests returns when no request has arrived for spinTimeout.
func serveRequests() {
	defer workerCount.Add(-1)
	for idleSince := time.Now(); ; {
		select {
		case r := <-requests:
			r.processChunks()
			idleSince = time.Now()
		default:
			if time.Since(idleSince) > spinTimeout {
				return
			}
		}
	}
}
