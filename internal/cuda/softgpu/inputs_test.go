package softgpu_test

import (
	"math"
	"math/rand/v2"

	"github.com/x448/float16"
)

const (
	sampleCount = 2048 // threads that run each form
	maxSources  = 8
)

// A domain is a source of inputs: every pair of its edge cases, then seeded random values.
type domain struct {
	name   string
	edges  []uint64
	random func(r *rand.Rand, thread int) uint64
}

func encodeHalf(x float64) uint64   { return uint64(float16.Fromfloat32(float32(x)).Bits()) }
func encodeSingle(x float64) uint64 { return uint64(math.Float32bits(float32(x))) }

func floatDomains(name string, width int, smallestNormal uint64, encode func(float64) uint64) []domain {
	infinity := encode(math.Inf(1))
	edges := []uint64{1, smallestNormal - 1, smallestNormal, smallestNormal + 1, infinity - 1, encode(1) + 1, encode(1) - 1, encode(1) - 2}
	for _, x := range []float64{0, 0.5, 1, 2.5, 255.5, 65520, 0x1p31, 0x1p63, math.Inf(1)} {
		edges = append(edges, encode(x))
	}
	for _, e := range edges {
		edges = append(edges, e|1<<(width-1))
	}
	moderate := func(r *rand.Rand, _ int) uint64 { return encode(math.Ldexp(r.NormFloat64(), r.IntN(20)-8)) }
	return []domain{
		{name, append(edges, infinity|smallestNormal>>1, encode(0x1p64)), func(r *rand.Rand, thread int) uint64 {
			if thread%2 == 0 {
				return r.Uint64() >> (64 - width)
			}
			return moderate(r, thread)
		}},
		{name + ":moderate", nil, moderate},
		{name + ":angle", nil, func(r *rand.Rand, _ int) uint64 { return encode((2*r.Float64() - 1) * math.Pi) }},
	}
}

var domains = func() []domain {
	randomMagnitude := func(r *rand.Rand, _ int) uint64 { return uint64(int64(r.Uint64()) >> (r.IntN(3) * r.IntN(32))) }
	edges := []uint64{2, 3, 1<<24 + 1, 1<<53 + 1}
	for _, width := range []int{0, 7, 8, 15, 16, 23, 31, 32, 63} {
		edges = append(edges, 1<<width-1, 1<<width, -(1 << width))
	}
	all := []domain{
		{"integer", edges, randomMagnitude},
		{"small", nil, func(r *rand.Rand, _ int) uint64 { return r.Uint64N(70) }},
		{"runs", nil, func(_ *rand.Rand, thread int) uint64 { return uint64(thread / 300 % 2) }},
		// PTX leaves division by zero and its one overflow undefined.
		{"divisor", nil, func(r *rand.Rand, thread int) uint64 { return randomMagnitude(r, thread)&^4 | 2 }},
	}
	halves := floatDomains("f16", 16, 1<<10, encodeHalf)[0]
	pairs := domain{"f16x2", nil, func(r *rand.Rand, t int) uint64 { return halves.random(r, t) | halves.random(r, t)<<16 }}
	for i, e := range halves.edges {
		pairs.edges = append(pairs.edges, e|halves.edges[(i+7)%len(halves.edges)]<<16)
	}
	// Their products sum exactly, in any order.
	integral := func(r *rand.Rand, _ int) uint64 {
		return encodeHalf(float64(r.IntN(129)-64)) | encodeHalf(float64(r.IntN(129)-64))<<16
	}
	all = append(all, halves, pairs, domain{"f16x2:integral", nil, integral})
	all = append(all, floatDomains("f32", 32, 1<<23, encodeSingle)...)
	return append(all, floatDomains("f64", 64, 1<<52, math.Float64bits)...)
}()

// inputs holds, for each domain and each source, a value for each thread.
var inputs = func() (all []uint64) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, d := range domains {
		for source := range maxSources {
			for thread := range sampleCount {
				switch n := len(d.edges); {
				case thread >= n*n:
					all = append(all, d.random(r, thread))
				case source < 2:
					all = append(all, d.edges[[]int{thread % n, thread / n}[source]])
				default:
					all = append(all, d.edges[r.IntN(n)])
				}
			}
		}
	}
	return all
}()

// findInputStart finds the values for one source of a form.
func findInputStart(typeName, domainName string, source int) int {
	for _, name := range []string{typeName + ":" + domainName, domainName, typeName, "integer"} {
		for i, d := range domains {
			if d.name == name {
				return (i*maxSources + source) * sampleCount
			}
		}
	}
	panic("no domain")
}

func getInputs(starts []int, thread int) (sources []uint64) {
	for _, start := range starts {
		sources = append(sources, inputs[start+thread])
	}
	return sources
}
