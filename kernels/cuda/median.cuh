// Medians by sorting networks. Columns are sorted once, and pairs of neighboring outputs share the
// merge of their common columns (after Adams, "Fast Median Filters Using Separable Sorting Networks").
// The compiler drops the comparisons whose results go unused.
#pragma once
#include "strip.cuh"

// Returns whichever of a and b is not low. Comparisons run at half rate and leave the multipliers idle,
// so this multiplies, by a 1 that the compiler cannot constant-fold.
GLCUDA_INLINE unsigned other_bits(unsigned a, unsigned b, unsigned low) {
  const unsigned one = gridDim.z;
  asm("mad.lo.u32 %0, %1, %2, %0; mad.lo.u32 %0, %3, %4, %0;" : "+r"(a) : "r"(b), "r"(one), "r"(low), "r"(-one));
  return a;
}

constexpr int median_width = 8;

// Lanes defines the representation of a pixel: as Lanes::count values of Lanes::Value, each with min and max,
// and other, which gives the maximum when the minimum is known.
template <class Lanes> struct Median {
  using Value = typename Lanes::Value;

  // Whole means that both results are used, which may allow faster instructions.
  template <bool Whole> static GLCUDA_INLINE void order(Value &a, Value &b) {
    const Value low = Lanes::min(a, b);
    b = Whole ? Lanes::other(a, b, low) : Lanes::max(a, b), a = low;
  }

  // Batcher's odd-even merge of the sorted runs a and b, whose elements lie Step apart.
  template <int A, int B, bool Whole = true, int Step = 1> static GLCUDA_INLINE void merge(const Value *a, const Value *b, Value *out) {
    if constexpr (A == 0 || B == 0) {
#pragma unroll
      for (int i = 0; i < A + B; i++) out[i] = (A ? a : b)[i * Step];
    } else if constexpr (A == 1 && B == 1) {
      out[0] = a[0], out[1] = b[0];
      order<Whole>(out[0], out[1]);
    } else {
      constexpr int evens = (A + 1) / 2 + (B + 1) / 2, odds = A / 2 + B / 2;
      Value even[evens], odd[odds];
      merge<(A + 1) / 2, (B + 1) / 2, Whole, 2 * Step>(a, b, even);
      merge<A / 2, B / 2, Whole, 2 * Step>(a + Step, b + Step, odd);
      out[0] = even[0];
#pragma unroll
      for (int i = 0; i < odds; i++) {
        out[2 * i + 1] = odd[i];
        if (i + 1 < evens) out[2 * i + 2] = even[i + 1], order<Whole>(out[2 * i + 1], out[2 * i + 2]);
      }
      if (evens == odds + 2) out[A + B - 1] = even[evens - 1];
    }
  }

  template <int N> static GLCUDA_INLINE void sort(const Value *in, Value *out) {
    if constexpr (N == 1) {
      out[0] = in[0];
    } else {
      Value halves[N];
      sort<N / 2>(in, halves);
      sort<N - N / 2>(in + N / 2, halves + N / 2);
      merge<N / 2, N - N / 2>(halves, halves + N / 2, out);
    }
  }

  // The median of the sorted runs core, of N + 1 values, and column, of N.
  template <int N> static GLCUDA_INLINE Value select(const Value *core, const Value *column) {
    Value median = core[N];
#pragma unroll
    for (int i = 0; i < N; i++) median = Lanes::min(median, Lanes::max(core[i], column[N - 1 - i]));
    return median;
  }

  template <int Radius> static GLCUDA_INLINE void filter(const Value *row, Value *result) {
    constexpr int side = 2 * Radius + 1;
    Value columns[median_width + 2 * Radius][side];
#pragma unroll
    for (int i = 0; i < median_width + 2 * Radius; i++) {
      Value column[5] = {row[i], from_row<-1>(row[i]), from_row<1>(row[i])};
      if constexpr (Radius == 2) column[3] = from_row<-2>(row[i]), column[4] = from_row<2>(row[i]);
      sort<side>(column, columns[i]);
    }
#pragma unroll
    for (int i = 0; i < median_width; i += 2) {
      Value pair[2 * side], shared[2 * Radius * side];
      merge<side, side>(columns[i + 1], columns[i + 2], Radius == 1 ? shared : pair);
      if constexpr (Radius == 2) {
        Value next[2 * side];
        merge<side, side>(columns[i + 3], columns[i + 4], next);
        merge<2 * side, 2 * side, false>(pair, next, shared);
      }
      // One more column can move the median no further than this.
      const Value *core = shared + side * side / 2 - side;
      result[i] = select<side>(core, columns[i]);
      result[i + 1] = select<side>(core, columns[i + side]);
    }
  }

  template <class Strip> static GLCUDA_INLINE void run(const Strip &strip) {
    constexpr int Radius = Strip::radius;
    Value medians[Lanes::count][median_width];
#pragma unroll
    for (int lane = 0; lane < Lanes::count; lane++) {
      Value row[median_width + 2 * Radius];
#pragma unroll
      for (int i = 0; i < median_width + 2 * Radius; i++) row[i] = Lanes::take(strip.texels[i], lane);
      filter<Radius>(row, medians[lane]);
    }
    float4 result[median_width];
#pragma unroll
    for (int i = 0; i < median_width; i++) result[i] = Lanes::pixel(medians, i);
    strip.store(result);
  }
};
