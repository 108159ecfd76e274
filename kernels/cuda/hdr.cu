// Tone mapping by the EETF of ITU-R BT.2390, and the measurement of the content's peak. Linear 1 is 203 cd/m².
#include "glcuda.cuh"
using namespace glcuda;

// Minimax fits between log2 of a linear value and its PQ value, from 3 to 10,000 cd/m², which holds every knee.
// Their errors are 5e-6 and 0.0008 stop.
static GLCUDA_INLINE float stops_to_pq(float stops) {
  const float s = clamp(stops, -6.0f, 5.6224f);
  return ((((3.04675648e-07f * s - 1.06833201e-06f) * s - 0.000147602725f) * s + 0.00118906422f) * s + 0.0724464717f) * s + 0.580684833f;
}

static GLCUDA_INLINE float pq_to_stops(float e) {
  return (((((-22.3057961f * e + 95.3069133f) * e - 169.642284f) * e + 166.127613f) * e - 97.8975561f) * e + 46.9802479f) * e - 12.9475425f;
}

// Both steps keep the hue. A color outside the gamut moves toward the gray of its luminance, up to the gamut's edge.
// Then all channels are scaled by the gain that the curve gives the largest. get_gain takes and returns stops.
template <class F> static GLCUDA_INLINE float4 apply_eetf(float4 c, const float *weights, F get_gain) {
  const float y = fmaxf(fmaf(c.x, weights[0], fmaf(c.y, weights[1], c.z * weights[2])), 1e-20f);
  const float lowest = fminf(fminf(c.x, c.y), fminf(c.z, 0));
  c = map_rgb(c, [=](float v) { return v - lowest; });
  const float kept = __fdividef(y, y - lowest);
  return scale_rgb(c, kept * exp2f(get_gain(__log2f(fmaxf(fmaxf(c.x, c.y), c.z) * kept))));
}

// The luminance weights of the current primaries, and the curve in stops. t = stops * scale + offset rises from 0 at the
// knee to 1 at the content's peak. The gain is t² times the polynomial, constant term first, and target limits the result.
struct EETFArgs {
  float weights[3];
  float scale;
  float offset;
  float polynomial[5];
  float target;
};

// compresses linear RGB up to the content's peak into the target's range and gamut.
GLCUDA_PIXEL(eetf, EETFArgs) {
  return apply_eetf(color, args.weights, [&](float stops) {
    const float t = __saturatef(fmaf(stops, args.scale, args.offset)), *p = args.polynomial;
    return fminf(fmaf(fmaf(fmaf(fmaf(p[4], t, p[3]), t, p[2]), t, p[1]), t, p[0]) * (t * t), args.target - stops);
  });
}

// Zero-initialized. Largest has the bits of this frame's largest channel value, and peak is the adapted PQ value.
struct PeakMeter {
  unsigned largest;
  float peak;
};

// The luminance weights of the current primaries, and the target's peak as a PQ value.
struct MeasuredEETFArgs {
  float weights[3];
  float target;
};

// is eetf with the peak of the meter, input 0.
GLCUDA_PIXEL(eetf_measured, MeasuredEETFArgs) {
  const float peak = __ldg(&buffer<PeakMeter>()->peak);
  return apply_eetf(color, args.weights, [&](float stops) {
    // The standard's Hermite spline is target - width * u³ / 3, where u falls from 1 at the knee to 0 at the peak.
    const float width = fmaxf(1.5f * (peak - args.target), 1e-6f), slope = __fdividef(1, width);
    const float u = __saturatef((fmaxf(peak, args.target) - stops_to_pq(stops)) * slope);
    const float gain = pq_to_stops(fmaf(u * u, u * (width * (-1.0f / 3)), args.target)) - stops;
    return u < 1 ? gain : 0;
  });
}

// adds the red, green and blue of input 0 to the meter, input 1. NaN and negative values count as 0.
GLCUDA_TILED_KERNEL(peak_measure, NoArgs, 32, 8, 64, 128) {
  __shared__ unsigned block_largest;
  const bool is_first = threadIdx.x == 0 && threadIdx.y == 0;
  if (is_first) block_largest = 0;
  __syncthreads();
  const int top = min(int(blockIdx.y + 1) * 128, size().y);
  float largest = 0;
#pragma unroll 1
  for (int y = blockIdx.y * 128 + threadIdx.x; y < top; y += 32) {
    float4 row[8];
    load_row<8>(blockIdx.x * 64 + threadIdx.y * 8, y, row);
#pragma unroll
    for (int i = 0; i < 8; i++) largest = fmaxf(fmaxf(largest, row[i].x), fmaxf(row[i].y, row[i].z));
  }
  if (largest > 0) atomicMax(&block_largest, __float_as_uint(largest)); // positive floats sort as their bits do
  __syncthreads();
  if (is_first) atomicMax(&buffer<PeakMeter, 1>()->largest, block_largest);
}

// is_linear is 0 if the measured values are PQ. decay is the fraction of the way that the peak falls in this frame.
struct PeakArgs {
  int is_linear;
  float decay;
};

// updates the meter's peak, which rises at once, and clears its measurement.
GLCUDA_TILED_KERNEL(peak_adapt, PeakArgs, 1, 1, 1, 1) {
  PeakMeter *meter = buffer<PeakMeter>();
  const float largest = __uint_as_float(meter->largest);
  const float measured = args.is_linear ? stops_to_pq(__log2f(largest)) : fminf(largest, 1);
  meter->peak = fmaxf(measured, fmaf(meter->peak - measured, 1 - args.decay, measured));
  meter->largest = 0;
}
