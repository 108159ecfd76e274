package softgpu_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
)

const warpSize = 32

// warpForm is a form whose result depends on other threads, with its definition from the PTX specification.
type warpForm struct {
	form
	groupSize int // of the warp or block whose threads take part
	reference groupReference
}

// groupReference returns the result of one lane, given sources[source][lane] for its warp or block.
type groupReference func(sources [][]uint64, lane int) uint64

func boolToBit(condition bool) uint64 {
	if condition {
		return 1
	}
	return 0
}

func makeWarpForm(text string, reference groupReference) warpForm {
	return warpForm{form{text: text}, warpSize, reference}
}

func makeWarpForms() []warpForm {
	return slices.Concat(makeShuffleForms(), makeVoteForms(), makeMatchForms(), makeReductionForms(), makeLaneMaskForms(), makeMatrixForms())
}

// computeShuffleSource returns the lane that shfl reads, and its predicate result.
func computeShuffleSource(mode string, lane, b, c int) (source int, inRange bool) {
	b &= 31
	segmentMask := c >> 8 & 31
	minLane := lane & segmentMask
	maxLane := minLane | c&31&^segmentMask
	source = map[string]int{"up": lane - b, "down": lane + b, "bfly": lane ^ b, "idx": minLane | b&^segmentMask}[mode]
	if mode == "up" && source < maxLane || mode != "up" && source > maxLane {
		return lane, false
	}
	return source, true
}

func makeShuffleForms() (all []warpForm) {
	for _, mode := range []string{"up", "down", "bfly", "idx"} {
		for _, c := range []int{0, 31, 0x1800, 0x181f} {
			operands := fmt.Sprintf(", @b32, @u32:small, %d, -1", c)
			all = append(all,
				makeWarpForm("shfl.sync."+mode+".b32 =b32"+operands, func(sources [][]uint64, lane int) uint64 {
					source, _ := computeShuffleSource(mode, lane, int(sources[1][lane]), c)
					return sources[0][source]
				}),
				makeWarpForm("shfl.sync."+mode+".b32 %w|=pred"+operands, func(sources [][]uint64, lane int) uint64 {
					_, inRange := computeShuffleSource(mode, lane, int(sources[1][lane]), c)
					return boolToBit(inRange)
				}))
		}
	}
	return all
}

// computeLaneMask sets the bit of each lane for which include is true.
func computeLaneMask(include func(lane int) bool) (mask uint64) {
	for lane := range warpSize {
		mask |= boolToBit(include(lane)) << lane
	}
	return mask
}

func makeVoteForms() []warpForm {
	ballot := func(value uint64) groupReference {
		return func(sources [][]uint64, _ int) uint64 {
			return computeLaneMask(func(lane int) bool { return sources[0][lane]&1 == value })
		}
	}
	// fromCount makes a form whose result is a function of how many predicates are true.
	fromCount := func(groupSize int, text string, result func(count uint64) uint64) warpForm {
		return warpForm{form{text: text}, groupSize, func(sources [][]uint64, _ int) uint64 {
			var count uint64
			for _, predicate := range sources[0] {
				count += predicate & 1
			}
			return result(count)
		}}
	}
	return []warpForm{
		makeWarpForm("vote.sync.ballot.b32 =b32, @pred, -1", ballot(1)),
		makeWarpForm("vote.sync.ballot.b32 =b32, !@pred, -1", ballot(0)),
		fromCount(warpSize, "vote.sync.all.pred =pred, @pred:runs, -1", func(n uint64) uint64 { return boolToBit(n == warpSize) }),
		fromCount(warpSize, "vote.sync.any.pred =pred, @pred:runs, -1", func(n uint64) uint64 { return boolToBit(n > 0) }),
		fromCount(warpSize, "vote.sync.uni.pred =pred, @pred:runs, -1", func(n uint64) uint64 { return boolToBit(n%warpSize == 0) }),
		fromCount(formBlockSize, "bar.red.popc.u32 =u32, 0, @pred", func(n uint64) uint64 { return n }),
		fromCount(formBlockSize, "bar.red.popc.u32 =u32, 0, !@pred", func(n uint64) uint64 { return formBlockSize - n }),
		fromCount(formBlockSize, "bar.red.and.pred =pred, 0, @pred:runs", func(n uint64) uint64 { return boolToBit(n == formBlockSize) }),
		fromCount(formBlockSize, "bar.red.or.pred =pred, 0, @pred:runs", func(n uint64) uint64 { return boolToBit(n > 0) }),
	}
}

func makeMatchForms() (all []warpForm) {
	matchAny := func(sources [][]uint64, lane int) uint64 {
		return computeLaneMask(func(other int) bool { return sources[0][other] == sources[0][lane] })
	}
	matchAll := func(sources [][]uint64, lane int) uint64 { return boolToBit(matchAny(sources, lane) == math.MaxUint32) }
	for _, t := range []string{"b32", "b64"} {
		all = append(all,
			makeWarpForm("match.any.sync."+t+" =b32, @"+t+":small, -1", matchAny),
			makeWarpForm("match.all.sync."+t+" %w|=pred, @"+t+":runs, -1", matchAll),
			makeWarpForm("match.all.sync."+t+" =b32, @"+t+":runs, -1", func(sources [][]uint64, lane int) uint64 {
				return matchAll(sources, lane) * math.MaxUint32
			}))
	}
	return all
}

func makeReductionForms() (all []warpForm) {
	add := func(a, b uint32) uint32 { return a + b }
	for modifiers, combine := range map[string]func(a, b uint32) uint32{
		"add.u32": add, "add.s32": add,
		"min.u32": func(a, b uint32) uint32 { return min(a, b) },
		"max.u32": func(a, b uint32) uint32 { return max(a, b) },
		"min.s32": func(a, b uint32) uint32 { return uint32(min(int32(a), int32(b))) },
		"max.s32": func(a, b uint32) uint32 { return uint32(max(int32(a), int32(b))) },
		"and.b32": func(a, b uint32) uint32 { return a & b },
		"or.b32":  func(a, b uint32) uint32 { return a | b },
		"xor.b32": func(a, b uint32) uint32 { return a ^ b },
	} {
		all = append(all, makeWarpForm("redux.sync."+modifiers+" =b32, @b32, -1", func(sources [][]uint64, _ int) uint64 {
			total := uint32(sources[0][0])
			for _, value := range sources[0][1:] {
				total = combine(total, uint32(value))
			}
			return uint64(total)
		}))
	}
	return all
}

func makeLaneMaskForms() []warpForm {
	all := []warpForm{
		makeWarpForm("bar.warp.sync -1; activemask.b32 =b32", func([][]uint64, int) uint64 { return math.MaxUint32 }),
		makeWarpForm("mov.b32 =b32, WARP_SZ", func([][]uint64, int) uint64 { return warpSize }),
		makeWarpForm("mov.b32 =b32, %laneid", func(_ [][]uint64, lane int) uint64 { return uint64(lane) }),
	}
	for suffix, relation := range map[string]func(other, lane int) bool{
		"eq": func(other, lane int) bool { return other == lane },
		"lt": func(other, lane int) bool { return other < lane },
		"le": func(other, lane int) bool { return other <= lane },
		"gt": func(other, lane int) bool { return other > lane },
		"ge": func(other, lane int) bool { return other >= lane },
	} {
		all = append(all, makeWarpForm("mov.b32 =b32, %lanemask_"+suffix, func(_ [][]uint64, lane int) uint64 {
			return computeLaneMask(func(other int) bool { return relation(other, lane) })
		}))
	}
	return all
}

// makeMatrixForms returns each of the four results of D = A·B + C. Sources 0 to 3 are the fragments of A, 4 and 5 those of B,
// and each element of C is source 6 plus a constant. All values are small integers, so the sums are exact.
func makeMatrixForms() (all []warpForm) {
	const code = ".reg .f32 %c<4>, %s<4>; cvt.rn.f32.u32 %c0, %w; add.f32 %c1, %c0, 1.0; add.f32 %c2, %c0, 2.0; add.f32 %c3, %c0, 3.0; " +
		"mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%s0, %s1, %s2, %s3}, {%m0, %m1, %m2, %m3}, {%m4, %m5}, {%c0, %c1, %c2, %c3}; "
	loads := ".reg .b32 %m<6>; "
	for i := range 6 {
		loads += fmt.Sprintf("mov.b32 %%m%d, @f16x2:integral; ", i)
	}
	for i := range 4 {
		text := fmt.Sprintf("%smov.b32 %%w, @u32:small; %smov.f32 =f32, %%s%d", loads, code, i)
		all = append(all, makeWarpForm(text, func(sources [][]uint64, lane int) uint64 {
			row, column := lane/4+i/2*8, lane%4*2+i%2
			sum := float64(sources[6][lane]) + float64(i)
			for k := range 16 {
				a := sources[row/8+k/8*2][row%8*4+k%8/2] >> (k % 2 * 16)
				b := sources[4+k/8][column*4+k%8/2] >> (k % 2 * 16)
				sum += floatValue["f16"](a) * floatValue["f16"](b)
			}
			return encodeSingle(sum)
		}))
	}
	return all
}

// extractForms returns the forms without their references, in the same order.
func extractForms(warpForms []warpForm) (all []form) {
	for _, f := range warpForms {
		all = append(all, f.form)
	}
	return all
}

func (f warpForm) computeExpected() (expected []uint64) {
	_, _, starts := f.formatCode()
	for first := 0; first < sampleCount; first += f.groupSize {
		var sources [][]uint64
		for _, start := range starts {
			sources = append(sources, inputs[start+first:][:f.groupSize])
		}
		for lane := range f.groupSize {
			expected = append(expected, f.reference(sources, lane))
		}
	}
	return expected
}

func TestWarpInstructions_MatchSpecification(t *testing.T) {
	warpForms := makeWarpForms()
	forEachDevice(t, func(t *testing.T, r testContext, _ bool) {
		results := r.runForms(formatFormsModule(extractForms(warpForms)), r.upload(inputs), len(warpForms))
		for i, f := range warpForms {
			f.compareResults(t, results[i], f.computeExpected())
		}
	})
}
