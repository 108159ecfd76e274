//go:build toolkit

package libcuda

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/glcuda/glcuda/internal/cuda/driver"
)

const abiPrelude = `#include <cuda.h>
#include <cudaGL.h>
#include "abi.h"
#define TEXT(name) #name
#define EXPANDED(name) TEXT(name)
#define FIELD_SIZE(type, field) sizeof(((type *)0)->field)
`

// abiStructs pairs our structs with CUDA's. A field is a name that both have, or "ours=theirs".
var abiStructs = []struct{ ours, theirs, fields string }{
	{"glcuda_array_desc", "CUDA_ARRAY3D_DESCRIPTOR", "Width Height Depth Format NumChannels Flags"},
	{"glcuda_copy_desc", "CUDA_MEMCPY3D", "WidthInBytes Height Depth" + copyEndFields("src") + copyEndFields("dst")},
	{"glcuda_resource_desc", "CUDA_RESOURCE_DESC", `resType flags memory=res.array.hArray memory=res.mipmap.hMipmappedArray
		memory=res.linear.devPtr format=res.linear.format numChannels=res.linear.numChannels width=res.linear.sizeInBytes
		memory=res.pitch2D.devPtr format=res.pitch2D.format numChannels=res.pitch2D.numChannels
		width=res.pitch2D.width height=res.pitch2D.height pitchInBytes=res.pitch2D.pitchInBytes`},
	{"glcuda_texture_desc", "CUDA_TEXTURE_DESC", `addressMode filterMode flags maxAnisotropy mipmapFilterMode
		mipmapLevelBias minMipmapLevelClamp maxMipmapLevelClamp borderColor`},
	{"glcuda_view_desc", "CUDA_RESOURCE_VIEW_DESC", "format width height depth firstMipmapLevel lastMipmapLevel firstLayer lastLayer"},
	{"glcuda_kernel_params", "CUDA_KERNEL_NODE_PARAMS", `function=func grid[0]=gridDimX grid[1]=gridDimY grid[2]=gridDimZ
		block[0]=blockDimX block[1]=blockDimY block[2]=blockDimZ sharedMemBytes kernelParams extra kern ctx`},
	{"glcuda_launch_attribute", "CUlaunchAttribute", "id value=value.programmaticStreamSerializationAllowed"},
	{"glcuda_launch_config", "CUlaunchConfig", `grid[0]=gridDimX grid[1]=gridDimY grid[2]=gridDimZ
		block[0]=blockDimX block[1]=blockDimY block[2]=blockDimZ sharedMemBytes hStream attrs numAttrs`},
}

func copyEndFields(end string) (fields string) {
	for field := range strings.FieldsSeq("XInBytes Y Z LOD MemoryType Host Device Array Pitch Height") {
		fields += fmt.Sprintf(" %s.%s=%[1]s%[2]s", end, field)
	}
	return fields
}

var abiConstants = map[string]any{
	"CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT":              attributeMultiprocessors,
	"CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR":          attributeMajor,
	"CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR":          attributeMinor,
	"CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN": attributeSharedOptIn,
	"CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES":                   functionStaticShared,
	"CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES":       functionMaxDynamicShared,

	"CU_JIT_ERROR_LOG_BUFFER": jitErrorLog, "CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES": jitErrorLogSize,
	"CU_MEMORYTYPE_HOST": memoryHost, "CU_MEMORYTYPE_DEVICE": memoryDevice, "CU_MEMORYTYPE_ARRAY": memoryArray,
	"CU_STREAM_NON_BLOCKING": streamNonBlocking, "CU_EVENT_DISABLE_TIMING": eventDisableTiming,
	"CU_MEMHOSTALLOC_PORTABLE": hostAllocPortable, "CU_GL_DEVICE_LIST_ALL": glDeviceListAll,

	"CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION": "GLCUDA_PROGRAMMATIC_SERIALIZATION",

	"CU_LAUNCH_PARAM_END_AS_INT": "GLCUDA_PARAM_END", "CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT": "GLCUDA_PARAM_BUFFER_POINTER",
	"CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT": "GLCUDA_PARAM_BUFFER_SIZE", "sizeof(CUuuid)": len(driver.DeviceInfo{}.UUID),

	"CU_AD_FORMAT_UNSIGNED_INT8": driver.Uint8, "CU_AD_FORMAT_UNSIGNED_INT16": driver.Uint16, "CU_AD_FORMAT_UNSIGNED_INT32": driver.Uint32,
	"CU_AD_FORMAT_SIGNED_INT8": driver.Int8, "CU_AD_FORMAT_SIGNED_INT16": driver.Int16, "CU_AD_FORMAT_SIGNED_INT32": driver.Int32,
	"CU_AD_FORMAT_HALF": driver.Float16, "CU_AD_FORMAT_FLOAT": driver.Float32,

	"CUDA_ARRAY3D_LAYERED": driver.ArrayLayered, "CUDA_ARRAY3D_SURFACE_LDST": driver.ArraySurface,
	"CUDA_ARRAY3D_CUBEMAP": driver.ArrayCubemap, "CUDA_ARRAY3D_TEXTURE_GATHER": driver.ArrayGather,

	"CU_RESOURCE_TYPE_ARRAY": driver.ResourceArray, "CU_RESOURCE_TYPE_MIPMAPPED_ARRAY": driver.ResourceMipmapped,
	"CU_RESOURCE_TYPE_LINEAR": driver.ResourceLinear, "CU_RESOURCE_TYPE_PITCH2D": driver.ResourcePitched,

	"CU_TR_ADDRESS_MODE_WRAP": driver.AddressWrap, "CU_TR_ADDRESS_MODE_CLAMP": driver.AddressClamp,
	"CU_TR_ADDRESS_MODE_MIRROR": driver.AddressMirror, "CU_TR_ADDRESS_MODE_BORDER": driver.AddressBorder,
	"CU_TR_FILTER_MODE_POINT": driver.FilterPoint, "CU_TR_FILTER_MODE_LINEAR": driver.FilterLinear,
	"CU_TRSF_READ_AS_INTEGER": driver.ReadAsInteger, "CU_TRSF_NORMALIZED_COORDINATES": driver.NormalizedCoordinates, "CU_TRSF_SRGB": driver.SRGB,

	"CU_GRAPHICS_REGISTER_FLAGS_READ_ONLY": driver.RegisterReadOnly, "CU_GRAPHICS_REGISTER_FLAGS_WRITE_DISCARD": driver.RegisterWriteDiscard,
	"CU_GRAPHICS_REGISTER_FLAGS_SURFACE_LDST": driver.RegisterSurface, "CU_GRAPHICS_REGISTER_FLAGS_TEXTURE_GATHER": driver.RegisterGather,
	"CU_GRAPHICS_MAP_RESOURCE_FLAGS_READ_ONLY": driver.MapReadOnly, "CU_GRAPHICS_MAP_RESOURCE_FLAGS_WRITE_DISCARD": driver.MapWriteDiscard,

	"CUDA_ERROR_INVALID_VALUE": driver.InvalidValue, "CUDA_ERROR_OUT_OF_MEMORY": driver.OutOfMemory, "CUDA_ERROR_NO_DEVICE": driver.NoDevice,
	"CUDA_ERROR_INVALID_DEVICE": driver.InvalidDevice, "CUDA_ERROR_INVALID_CONTEXT": driver.InvalidContext,
	"CUDA_ERROR_ALREADY_MAPPED": driver.AlreadyMapped, "CUDA_ERROR_NO_BINARY_FOR_GPU": driver.NoBinaryForGPU,
	"CUDA_ERROR_NOT_MAPPED": driver.NotMapped, "CUDA_ERROR_NOT_MAPPED_AS_ARRAY": driver.NotMappedAsArray,
	"CUDA_ERROR_NOT_MAPPED_AS_POINTER": driver.NotMappedAsPointer, "CUDA_ERROR_INVALID_PTX": driver.InvalidPTX,
	"CUDA_ERROR_INVALID_GRAPHICS_CONTEXT": driver.InvalidGraphicsContext, "CUDA_ERROR_UNSUPPORTED_PTX_VERSION": driver.UnsupportedPTXVersion,
	"CUDA_ERROR_OPERATING_SYSTEM": driver.OperatingSystem, "CUDA_ERROR_INVALID_HANDLE": driver.InvalidHandle,
	"CUDA_ERROR_NOT_FOUND": driver.NotFound, "CUDA_ERROR_NOT_READY": driver.NotReady, "CUDA_ERROR_ILLEGAL_ADDRESS": driver.IllegalAddress,
	"CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES": driver.LaunchOutOfResources, "CUDA_ERROR_LAUNCH_TIMEOUT": driver.LaunchTimeout,
	"CUDA_ERROR_ASSERT": driver.Assert, "CUDA_ERROR_ILLEGAL_INSTRUCTION": driver.IllegalInstruction,
	"CUDA_ERROR_MISALIGNED_ADDRESS": driver.MisalignedAddress, "CUDA_ERROR_LAUNCH_FAILED": driver.LaunchFailed,
	"CUDA_ERROR_NOT_SUPPORTED": driver.NotSupported, "CUDA_ERROR_UNKNOWN": driver.Unknown,
}

var abiViewFormats = map[driver.Element]string{
	driver.Uint8: "UINT_%dX8", driver.Uint16: "UINT_%dX16", driver.Uint32: "UINT_%dX32", driver.Float16: "FLOAT_%dX16",
	driver.Int8: "SINT_%dX8", driver.Int16: "SINT_%dX16", driver.Int32: "SINT_%dX32", driver.Float32: "FLOAT_%dX32",
}

// abiAssertions lists this package's assumptions, as C expressions.
func abiAssertions() (assertions []string) {
	assertion := func(format string, args ...any) { assertions = append(assertions, fmt.Sprintf(format, args...)) }
	for _, s := range abiStructs {
		assertion("sizeof(%s) == sizeof(%s)", s.ours, s.theirs)
		for field := range strings.FieldsSeq(s.fields) {
			ours, theirs, renamed := strings.Cut(field, "=")
			if !renamed {
				theirs = ours
			}
			assertion("offsetof(%s, %s) == offsetof(%s, %s) && FIELD_SIZE(%[1]s, %[2]s) == FIELD_SIZE(%[3]s, %[4]s)", s.ours, ours, s.theirs, theirs)
		}
	}
	for name, value := range abiConstants {
		assertion("(long)%s == %v", name, value)
	}
	for element, pattern := range abiViewFormats {
		for _, channels := range []int{1, 2, 4} {
			assertion("CU_RES_VIEW_FORMAT_"+pattern+" == %d", channels, viewFormat(element, channels))
		}
	}
	for result := range driver.Unknown + 1 {
		if name := result.Name(); name != "" {
			assertion("%s == %d", name, result)
		}
	}
	// Each symbol is declared, and is not an old name that the header replaces with a newer one.
	for _, name := range symbolNames {
		assertion("sizeof(&%s) && !__builtin_strcmp(EXPANDED(%[1]s), %[1]q)", name)
		if base, versioned := strings.CutSuffix(name, "_v2"); versioned && base != "cuDeviceGetUuid" { // the header declares both
			assertion("!__builtin_strcmp(EXPANDED(%s), %q)", base, name)
		}
	}
	return assertions
}

func compileAssertions(t *testing.T, assertions ...string) (log string, err error) {
	t.Helper()
	headers := os.Getenv("GLCUDA_CUDA_HEADERS")
	if headers == "" {
		t.Fatal("set GLCUDA_CUDA_HEADERS to the directory of cuda.h 12.0, as scripts/with-toolkit.sh does")
	}
	var source strings.Builder
	source.WriteString(abiPrelude)
	for _, c := range assertions {
		fmt.Fprintf(&source, "_Static_assert(%s, %[1]q);\n", c)
	}
	compiler := exec.Command("gcc", "-fsyntax-only", "-I", headers, "-I", ".", "-x", "c", "-")
	compiler.Stdin = strings.NewReader(source.String())
	output, err := compiler.CombinedOutput()
	return string(output), err
}

func TestToolkitABI_MatchesCUDAHeader(t *testing.T) {
	if log, err := compileAssertions(t, abiAssertions()...); err != nil {
		t.Errorf("%v\n%s", err, log)
	}
	if _, err := compileAssertions(t, `!__builtin_strcmp(EXPANDED(cuMemAlloc), "cuMemAlloc")`); err == nil {
		t.Error("the check accepts an unversioned cuMemAlloc")
	}
}
