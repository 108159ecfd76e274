// What the benchmarks and their NPP peers say to each other.
#include <stdint.h>

// One run of an operation. Pointers are the device's.
typedef struct {
  uint64_t source; // has a margin that repeats its edges, so no border function is needed
  uint64_t target;
  uint64_t scratch, scratch_bytes; // at least as large as the source with its margin
  uint64_t floats;   // a filter's 2 * radius + 1 weights, then their outer product
  uint64_t integers; // the same weights, times 65536
  uint64_t stream;
  int source_pitch, width, height;
  int target_pitch, target_width, target_height;
  int radius;
  float values[12]; // a color matrix, or the squares of a bilateral filter's sigmas in value and in space
} Job;

// One way to do an operation. run gives an NppStatus.
typedef struct {
  const char *operation, *name;
  int (*run)(const Job *);
} Way;

// The status of a way that does not offer the job's radius.
enum { NOT_OFFERED = 9999 };
