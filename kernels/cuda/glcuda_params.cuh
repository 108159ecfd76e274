// Declares a function's argument struct, with the name, range, default and help of each member:
//
//   GLCUDA_PARAMS(fog, FogArgs,
//     GLCUDA_FLOAT(density, 0, 1, 0.05f, "the extinction per unit of distance")
//     GLCUDA_FLOAT3(tint, 0, 4, 0.5f, 0.6f, 0.7f, "the fog's color")
//     GLCUDA_CAMERA(camera)
//     GLCUDA_INPUT(depth))
//   GLCUDA_PIXEL(fog, FogArgs) { ... }
//
// The declarations are stored in two arrays of the PTX, which package kernels reads and no linked kernel includes.
#pragma once
#include "glcuda.cuh"

// Each entry is (member, four strings, six numbers). The strings are the type, the name, the help and the choices.
// The numbers are the minimum, the maximum, and the default's components.
#define GLCUDA_ENTRY(member, type, name, help, choices, low, high, x, y, z, w) \
  (member, type "\0" name "\0" help "\0" choices "\0", low, high, x, y, z, w)

#define GLCUDA_FLOAT(name, low, high, value, help) GLCUDA_ENTRY(float name;, "float", #name, help, "", low, high, value, 0, 0, 0)
#define GLCUDA_FLOAT2(name, low, high, x, y, help) GLCUDA_ENTRY(float2 name;, "float2", #name, help, "", low, high, x, y, 0, 0)
#define GLCUDA_FLOAT3(name, low, high, x, y, z, help) GLCUDA_ENTRY(float3 name;, "float3", #name, help, "", low, high, x, y, z, 0)
#define GLCUDA_FLOAT4(name, low, high, x, y, z, w, help) GLCUDA_ENTRY(float4 name;, "float4", #name, help, "", low, high, x, y, z, w)
#define GLCUDA_INT(name, low, high, value, help) GLCUDA_ENTRY(int name;, "int", #name, help, "", low, high, value, 0, 0, 0)
// An int that is 0 or 1.
#define GLCUDA_BOOL(name, value, help) GLCUDA_ENTRY(int name;, "bool", #name, help, "", 0, 1, value, 0, 0, 0)
// An int that indexes choices, a string of words with spaces between them.
#define GLCUDA_CHOICE(name, choices, index, help) GLCUDA_ENTRY(int name;, "choice", #name, help, choices, 0, 0, index, 0, 0, 0)
// The frame's camera, from glcuda_camera.cuh.
#define GLCUDA_CAMERA(name) GLCUDA_ENTRY(glcuda::Camera name;, "camera", #name, "", "", 0, 0, 0, 0, 0, 0)
// No member: the default name of the next extra input.
#define GLCUDA_INPUT(name) GLCUDA_ENTRY(, "input", #name, "", "", 0, 0, 0, 0, 0, 0)

#define GLCUDA_PARAMS(function, Args, entries)                                                                \
  struct Args { GLCUDA_TERMINATE(GLCUDA_MEMBERS_A entries) };                                                 \
  extern "C" __device__ const char glcuda_strings_##function[] = GLCUDA_TERMINATE(GLCUDA_STRINGS_A entries); \
  extern "C" __device__ const double glcuda_numbers_##function[] = {GLCUDA_TERMINATE(GLCUDA_NUMBERS_A entries)};

// A macro cannot expand itself, so two macros take the entries in turn. The name that is left over gets the suffix _END.
#define GLCUDA_TERMINATE(...) GLCUDA_APPEND_END(__VA_ARGS__)
#define GLCUDA_APPEND_END(...) __VA_ARGS__##_END
#define GLCUDA_MEMBERS_A(member, ...) member GLCUDA_MEMBERS_B
#define GLCUDA_MEMBERS_B(member, ...) member GLCUDA_MEMBERS_A
#define GLCUDA_MEMBERS_A_END
#define GLCUDA_MEMBERS_B_END
#define GLCUDA_STRINGS_A(member, strings, ...) strings GLCUDA_STRINGS_B
#define GLCUDA_STRINGS_B(member, strings, ...) strings GLCUDA_STRINGS_A
#define GLCUDA_STRINGS_A_END
#define GLCUDA_STRINGS_B_END
#define GLCUDA_NUMBERS_A(member, strings, ...) __VA_ARGS__, GLCUDA_NUMBERS_B
#define GLCUDA_NUMBERS_B(member, strings, ...) __VA_ARGS__, GLCUDA_NUMBERS_A
#define GLCUDA_NUMBERS_A_END
#define GLCUDA_NUMBERS_B_END
