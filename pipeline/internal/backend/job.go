package backend

import "runtime"

// jobSlots limits the concurrent compilations, and leaves a processor for the thread that runs frames.
var jobSlots = make(chan struct{}, max(1, runtime.GOMAXPROCS(0)-1))

// Job is work on another goroutine.
type Job struct {
	done chan struct{}
	err  error
}

// StartJob runs work as soon as a processor is free.
func StartJob(work func() error) *Job {
	j := &Job{done: make(chan struct{})}
	go func() {
		jobSlots <- struct{}{}
		j.err = work()
		<-jobSlots
		close(j.done)
	}()
	return j
}

// IsReady reports whether the work has returned.
func (j *Job) IsReady() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

// Wait returns the work's result.
func (j *Job) Wait() error {
	<-j.done
	return j.err
}
