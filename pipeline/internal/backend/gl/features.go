package gl

import (
	"strings"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/internal/compiler/glsl"
	"github.com/glcuda/glcuda/internal/gl/glstate"
)

// From GL_KHR_shader_subgroup.
const (
	subgroupSize              = 0x9532
	subgroupSupportedStages   = 0x9533
	subgroupSupportedFeatures = 0x9534
	subgroupShuffleBit        = 0x10
)

func queryExtensions() map[string]bool {
	extensions := map[string]bool{}
	for i := range glstate.Int(gl.NUM_EXTENSIONS) {
		extensions[gl.GoStr(gl.GetStringi(gl.EXTENSIONS, uint32(i)))] = true
	}
	return extensions
}

// queryFeatures describes the current context to the translator.
func queryFeatures(extensions map[string]bool) glsl.Features {
	isNVIDIA := strings.HasPrefix(glstate.String(gl.VENDOR), "NVIDIA")
	isLLVMpipe := strings.HasPrefix(glstate.String(gl.RENDERER), "llvmpipe")
	features := glsl.Features{
		SharedBytes:               glstate.Int(gl.MAX_COMPUTE_SHARED_MEMORY_SIZE),
		MaxThreads:                glstate.Int(gl.MAX_COMPUTE_WORK_GROUP_INVOCATIONS),
		MaxImages:                 glstate.Int(gl.MAX_COMPUTE_IMAGE_UNIFORMS),
		MaxTextures:               glstate.Int(gl.MAX_COMPUTE_TEXTURE_IMAGE_UNITS),
		MaxStorageBuffers:         glstate.Int(gl.MAX_COMPUTE_SHADER_STORAGE_BLOCKS),
		CorruptsLoopResults:       isLLVMpipe,
		LimitsLoops:               isLLVMpipe,
		BarrierOrdersSharedMemory: isNVIDIA,
		ExactFloats:               isNVIDIA,
		// Intel's drivers report 32 too, but may dispatch narrower subgroups.
		SubgroupShuffle: isNVIDIA &&
			extensions["GL_KHR_shader_subgroup"] && glstate.Int(subgroupSize) == 32 &&
			glstate.Int(subgroupSupportedStages)&gl.COMPUTE_SHADER_BIT != 0 && glstate.Int(subgroupSupportedFeatures)&subgroupShuffleBit != 0,
	}
	for _, name := range []string{"GL_AMD_gpu_shader_half_float", "GL_NV_gpu_shader5"} {
		if extensions[name] {
			features.HalfArithmetic = name
		}
	}
	return features
}
