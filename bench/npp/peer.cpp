// Every way that NPP offers to each result. The benchmarks time them all, and count the fastest.
#include <cuda_runtime.h>
#include <nppi_color_conversion.h>
#include <nppi_filtering_functions.h>
#include <nppi_geometry_transforms.h>
#include <nppi_morphological_operations.h>

#include "peer.h"

namespace {

constexpr NppiBorderType replicate = NPP_BORDER_REPLICATE;

NppStreamContext describe_device() {
  NppStreamContext c{};
  cudaDeviceProp device{};
  cudaGetDevice(&c.nCudaDeviceId);
  cudaGetDeviceProperties(&device, c.nCudaDeviceId);
  c.nMultiProcessorCount = device.multiProcessorCount;
  c.nMaxThreadsPerMultiProcessor = device.maxThreadsPerMultiProcessor;
  c.nMaxThreadsPerBlock = device.maxThreadsPerBlock;
  c.nSharedMemPerBlock = device.sharedMemPerBlock;
  c.nCudaDevAttrComputeCapabilityMajor = device.major;
  c.nCudaDevAttrComputeCapabilityMinor = device.minor;
  c.nStreamFlags = cudaStreamNonBlocking;
  return c;
}

// A job in NPP's types.
struct Call : Job {
  explicit Call(const Job *job) : Job(*job) {
    static const NppStreamContext device = describe_device();
    context = device;
    context.hStream = reinterpret_cast<cudaStream_t>(stream);
  }
  const Npp8u *in = reinterpret_cast<const Npp8u *>(source);
  Npp8u *out = reinterpret_cast<Npp8u *>(target), *spare = reinterpret_cast<Npp8u *>(scratch);
  const Npp32f *weights = reinterpret_cast<const Npp32f *>(floats);
  const Npp32s *fixed = reinterpret_cast<const Npp32s *>(integers);
  const int taps = 2 * radius + 1;
  const NppiSize size{width, height}, target_size{target_width, target_height}, mask{taps, taps};
  const NppiPoint anchor{radius, radius}, origin{0, 0};
  NppStreamContext context;

  // Filters rows, those of the margin too, and then columns.
  template <class Rows, class Columns, class... Args> int separably(Rows rows, Columns columns, Args... args) const {
    const int above = radius * source_pitch;
    const int status = rows(in - above, source_pitch, spare, source_pitch, {width, height + 2 * radius}, args..., context);
    return status ? status : columns(spare + above, source_pitch, out, target_pitch, size, args..., context);
  }

  template <class Rows, class Columns, class... Args> int separably_bordered(Rows rows, Columns columns, Args... args) const {
    const int status = rows(in, source_pitch, size, origin, spare, source_pitch, size, args..., replicate, context);
    return status ? status : columns(spare, source_pitch, size, origin, out, target_pitch, size, args..., replicate, context);
  }

  template <class Filter, class... Args> int plain(Filter filter, Args... args) const {
    return filter(in, source_pitch, out, target_pitch, size, args..., context);
  }

  template <class Filter, class... Args> int bordered(Filter filter, Args... args) const {
    return filter(in, source_pitch, size, origin, out, target_pitch, size, args..., context);
  }

  NppiMaskSize gauss_mask() const { return radius == 2 ? NPP_MASK_SIZE_5_X_5 : NPP_MASK_SIZE_13_X_13; }

  int resize(int filter) const {
    return nppiResize_8u_C4R_Ctx(in, source_pitch, size, {0, 0, width, height}, out, target_pitch, target_size,
                                 {0, 0, target_width, target_height}, filter, context);
  }

  int resize_square(int filter) const {
    return nppiResizeSqrPixel_8u_C4R_Ctx(in, size, source_pitch, {0, 0, width, height}, out, target_pitch,
                                         {0, 0, target_width, target_height}, double(target_width) / width,
                                         double(target_height) / height, 0, 0, filter, context);
  }

  int median() const {
    Npp32u bytes = 0;
    if (const int status = nppiFilterMedianGetBufferSize_8u_C4R_Ctx(size, mask, &bytes, context)) return status;
    return bytes > scratch_bytes ? NPP_MEMORY_ALLOCATION_ERR : plain(nppiFilterMedian_8u_C4R_Ctx, mask, anchor, spare);
  }

  int median_bordered() const {
    Npp32u bytes = 0;
    if (const int status = nppiFilterMedianBorderGetBufferSize_8u_C4R_Ctx(size, mask, &bytes, replicate, context)) return status;
    return bytes > scratch_bytes ? NPP_MEMORY_ALLOCATION_ERR : bordered(nppiFilterMedianBorder_8u_C4R_Ctx, mask, anchor, spare, replicate);
  }

  int box_advanced() const {
    int bytes = 0;
    if (const int status = nppiFilterBoxBorderAdvancedGetDeviceBufferSize(size, 4, &bytes)) return status;
    return uint64_t(bytes) > scratch_bytes ? NPP_MEMORY_ALLOCATION_ERR : bordered(nppiFilterBoxBorderAdvanced_8u_C4R_Ctx, mask, anchor, replicate, spare);
  }
};

} // namespace

#include "tensor.h"

#define WAY(operation, name, call) {operation, name, [](const Job *job) -> int { const Call c(job); return call; }}
#define UP_TO(limit, call) c.radius > limit ? int(NOT_OFFERED) : call

#define SQUARES(operation)                                                                                                 \
  WAY(operation, "Filter32f", UP_TO(3, c.plain(nppiFilter32f_8u_C4R_Ctx, c.weights + c.taps, c.mask, c.anchor))),          \
  WAY(operation, "Filter", UP_TO(3, c.plain(nppiFilter_8u_C4R_Ctx, c.fixed + c.taps, c.mask, c.anchor, 65536))),           \
  WAY(operation, "FilterBorder32f",                                                                                        \
      UP_TO(3, c.bordered(nppiFilterBorder32f_8u_C4R_Ctx, c.weights + c.taps, c.mask, c.anchor, replicate)))

#define CONVOLUTIONS(operation)                                                                                            \
  WAY(operation, "FilterRow32f+FilterColumn32f",                                                                           \
      c.separably(nppiFilterRow32f_8u_C4R_Ctx, nppiFilterColumn32f_8u_C4R_Ctx, c.weights, c.taps, c.radius)),              \
  WAY(operation, "FilterRow+FilterColumn",                                                                                 \
      c.separably(nppiFilterRow_8u_C4R_Ctx, nppiFilterColumn_8u_C4R_Ctx, c.fixed, c.taps, c.radius, 65536)),               \
  WAY(operation, "FilterRowBorder32f+FilterColumnBorder32f",                                                               \
      c.separably_bordered(nppiFilterRowBorder32f_8u_C4R_Ctx, nppiFilterColumnBorder32f_8u_C4R_Ctx, c.weights, c.taps,     \
                           c.radius)),                                                                                     \
  WAY(operation, "FilterRowBorder+FilterColumnBorder",                                                                     \
      c.separably_bordered(nppiFilterRowBorder_8u_C4R_Ctx, nppiFilterColumnBorder_8u_C4R_Ctx, c.fixed, c.taps, c.radius,   \
                           65536)),                                                                                        \
  SQUARES(operation),                                                                                                      \
  WAY(operation, "FilterGaussAdvanced", c.plain(nppiFilterGaussAdvanced_8u_C4R_Ctx, c.taps, c.weights)),                   \
  WAY(operation, "FilterGaussAdvancedBorder", c.bordered(nppiFilterGaussAdvancedBorder_8u_C4R_Ctx, c.taps, c.weights, replicate))

#define RESIZES(operation, filter)                                                                                         \
  WAY(operation, "Resize " #filter, c.resize(NPPI_INTER_##filter)),                                                        \
  WAY(operation, "ResizeSqrPixel " #filter, c.resize_square(NPPI_INTER_##filter))

extern const Way ways[];
const Way ways[] = {
    CONVOLUTIONS("blur"),
    WAY("blur", "FilterGauss", UP_TO(6, c.plain(nppiFilterGauss_8u_C4R_Ctx, c.gauss_mask()))),
    WAY("blur", "FilterGaussBorder", UP_TO(6, c.bordered(nppiFilterGaussBorder_8u_C4R_Ctx, c.gauss_mask(), replicate))),
    CONVOLUTIONS("box"),
    WAY("box", "FilterBox", c.plain(nppiFilterBox_8u_C4R_Ctx, c.mask, c.anchor)),
    WAY("box", "FilterBoxBorder", c.bordered(nppiFilterBoxBorder_8u_C4R_Ctx, c.mask, c.anchor, replicate)),
    WAY("box", "FilterBoxBorderAdvanced", c.box_advanced()),
    WAY("sharpen", "FilterSharpen", c.plain(nppiFilterSharpen_8u_C4R_Ctx)),
    WAY("sharpen", "FilterSharpenBorder", c.bordered(nppiFilterSharpenBorder_8u_C4R_Ctx, replicate)),
    SQUARES("sharpen"),
    WAY("sobel", "FilterSobelHoriz", c.plain(nppiFilterSobelHoriz_8u_C4R_Ctx)),
    WAY("sobel", "FilterSobelHorizBorder", c.bordered(nppiFilterSobelHorizBorder_8u_C4R_Ctx, replicate)),
    WAY("dilate", "Dilate3x3", c.plain(nppiDilate3x3_8u_C4R_Ctx)),
    WAY("dilate", "Dilate3x3Border", c.bordered(nppiDilate3x3Border_8u_C4R_Ctx, replicate)),
    WAY("dilate", "FilterMax", c.plain(nppiFilterMax_8u_C4R_Ctx, c.mask, c.anchor)),
    WAY("median", "FilterMedian", c.median()),
    WAY("median", "FilterMedianBorder", c.median_bordered()),
    WAY("bilateral", "FilterBilateralGaussBorder",
        c.bordered(nppiFilterBilateralGaussBorder_8u_C3R_Ctx, c.radius, 1, c.values[0], c.values[1], replicate)),
    RESIZES("lanczos", LANCZOS),
    RESIZES("cubic", CUBIC),
    WAY("cubic", "ResizeSqrPixel CUBIC2P_CATMULLROM", c.resize_square(NPPI_INTER_CUBIC2P_CATMULLROM)),
    RESIZES("area", SUPER),
    RESIZES("area", LINEAR),
    WAY("matrix", "ColorTwist32f", c.plain(nppiColorTwist32f_8u_C4R_Ctx, reinterpret_cast<const Npp32f(*)[4]>(c.values))),
    TENSORS,
    {},
};
