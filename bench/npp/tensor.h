// Packing a batch into a normalized NCHW float16 tensor. Included by peer.cpp, after Call.
//
// radius is the number of items, each of target_width × target_height. integers has the source descriptors, the destination
// descriptors, whose images are consecutive at the start of scratch, and then the rectangles. values has the elements for
// the codes 0 and 255 of each channel. NV12 frames are consecutive at source, and their RGB images at floats.
#include <nppi_data_exchange_and_initialization.h>

// A negative status is an error; a positive one is a warning.
#define TRY(call) if (const int status = call; status < 0) return status

static int pack_tensor(const Call &c, bool from_nv12, int filter) {
  const int count = c.radius, area = c.target_width * c.target_height, channels = from_nv12 ? 3 : 4;
  const auto sources = reinterpret_cast<NppiImageDescriptor *>(c.integers);
  const auto rectangles = reinterpret_cast<NppiResizeBatchROI_Advanced *>(sources + 2 * count);
  for (int i = 0; from_nv12 && i < count; i++) {
    const Npp8u *luma = c.in + i * (c.width * c.height * 3 / 2), *planes[2] = {luma, luma + c.width * c.height};
    TRY(nppiNV12ToRGB_709CSC_8u_P2C3R_Ctx(planes, c.width, reinterpret_cast<Npp8u *>(c.floats) + i * c.width * c.height * 3, c.width * 3, c.size, c.context));
  }
  const auto resize = from_nv12 ? nppiResizeBatch_8u_C3R_Advanced_Ctx : nppiResizeBatch_8u_C4R_Advanced_Ctx;
  TRY(resize(c.target_width, c.target_height, sources, sources + count, rectangles, count, filter, c.context));

  // Each item is one long row from here on, so that a call serves the whole batch.
  Npp8u *first = c.spare + 4 * area * count, *planes[4] = {first, first + area, first + 2 * area, first + 3 * area};
  const auto floats = reinterpret_cast<Npp32f *>(first + 4 * area * count);
  const NppiSize items{area, count};
  TRY((from_nv12 ? nppiCopy_8u_C3P3R_Ctx : nppiCopy_8u_C4P4R_Ctx)(c.spare, channels * area, planes, 4 * area, items, c.context));
  for (int i = 0; i < 3; i++)
    TRY(nppiScale_8u32f_C1R_Ctx(planes[i], 4 * area, floats + i * area, 12 * area, items, c.values[2 * i], c.values[2 * i + 1], c.context));
  TRY(nppiConvert_32f16f_C1R_Ctx(floats, 12 * area, reinterpret_cast<Npp16f *>(c.out), 6 * area, {3 * area, count}, NPP_RND_NEAR, c.context));
  return 0;
}

// NPP has no antialiased bilinear filter. Its area filter, which reads a quarter as much, stands in.
#define TENSORS                                                                                                            \
  WAY("rgba8", "ResizeBatch LINEAR", pack_tensor(c, false, NPPI_INTER_LINEAR)),                                            \
  WAY("rgba8-antialiased", "ResizeBatch SUPER", pack_tensor(c, false, NPPI_INTER_SUPER)),                                  \
  WAY("nv12", "NV12ToRGB+ResizeBatch LINEAR", pack_tensor(c, true, NPPI_INTER_LINEAR)),                                    \
  WAY("nv12-antialiased", "NV12ToRGB+ResizeBatch SUPER", pack_tensor(c, true, NPPI_INTER_SUPER))
