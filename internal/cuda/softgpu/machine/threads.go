package machine

import "math/bits"

const warpSize = 32

// threadSet holds a bit for each thread of a block, in a word for each warp.
type threadSet [maxThreads / warpSize]uint32

func (s *threadSet) empty() bool { return *s == threadSet{} }

func (s *threadSet) add(other *threadSet) {
	for i := range s {
		s[i] |= other[i]
	}
}

func (s *threadSet) remove(other *threadSet) {
	for i := range s {
		s[i] &^= other[i]
	}
}

// first is the lowest thread of a set that is not empty.
func (s *threadSet) first() int {
	for warp, lanes := range s {
		if lanes != 0 {
			return warp*warpSize + bits.TrailingZeros32(lanes)
		}
	}
	return 0
}

// span is a range of consecutive threads.
type span struct{ start, end int }

func (s *threadSet) appendSpans(spans []span) []span {
	for warp, lanes := range s {
		for lanes != 0 {
			skipped := bits.TrailingZeros32(lanes)
			start, length := warp*warpSize+skipped, bits.TrailingZeros32(^(lanes >> skipped))
			if n := len(spans); n > 0 && spans[n-1].end == start {
				spans[n-1].end += length
			} else {
				spans = append(spans, span{start, start + length})
			}
			lanes &^= 1<<(skipped+length) - 1
		}
	}
	return spans
}

// group is a set of threads with the same next step.
type group struct {
	next    int
	threads threadSet
}

// queue holds groups at different steps, in descending order of step index.
type queue []group

// push adds threads, to the group that is already at that step if there is one.
func (q *queue) push(next int, threads *threadSet) {
	i := len(*q)
	for i > 0 && (*q)[i-1].next < next {
		i--
	}
	if i > 0 && (*q)[i-1].next == next {
		(*q)[i-1].threads.add(threads)
		return
	}
	*q = append(*q, group{})
	copy((*q)[i+1:], (*q)[i:])
	(*q)[i] = group{next, *threads}
}

func (q *queue) pop() group {
	last := len(*q) - 1
	g := (*q)[last]
	*q = (*q)[:last]
	return g
}
