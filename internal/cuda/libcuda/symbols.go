//go:build cgo

package libcuda

// symbol is one of the driver's functions: its index in symbolNames.
type symbol int

// symbolNames are the exported names, each with the version that cuda.h 12.0 gives it.
var symbolNames []string

func declare(name string) symbol {
	symbolNames = append(symbolNames, name)
	return symbol(len(symbolNames) - 1)
}

var (
	cuInit                    = declare("cuInit")
	cuDriverGetVersion        = declare("cuDriverGetVersion")
	cuDeviceGetCount          = declare("cuDeviceGetCount")
	cuDeviceGet               = declare("cuDeviceGet")
	cuDeviceGetName           = declare("cuDeviceGetName")
	cuDeviceGetUUID           = declare("cuDeviceGetUuid_v2")
	cuDeviceGetAttribute      = declare("cuDeviceGetAttribute")
	cuDeviceTotalMem          = declare("cuDeviceTotalMem_v2")
	cuDevicePrimaryCtxRetain  = declare("cuDevicePrimaryCtxRetain")
	cuDevicePrimaryCtxRelease = declare("cuDevicePrimaryCtxRelease_v2")

	cuCtxGetCurrent  = declare("cuCtxGetCurrent")
	cuCtxPushCurrent = declare("cuCtxPushCurrent_v2")
	cuCtxPopCurrent  = declare("cuCtxPopCurrent_v2")
	cuCtxGetDevice   = declare("cuCtxGetDevice")
	cuCtxSynchronize = declare("cuCtxSynchronize")

	cuStreamCreate      = declare("cuStreamCreate")
	cuStreamDestroy     = declare("cuStreamDestroy_v2")
	cuStreamSynchronize = declare("cuStreamSynchronize")
	cuStreamQuery       = declare("cuStreamQuery")
	cuStreamWaitEvent   = declare("cuStreamWaitEvent")
	cuEventCreate       = declare("cuEventCreate")
	cuEventDestroy      = declare("cuEventDestroy_v2")
	cuEventRecord       = declare("cuEventRecord")
	cuEventSynchronize  = declare("cuEventSynchronize")
	cuEventQuery        = declare("cuEventQuery")
	cuEventElapsedTime  = declare("cuEventElapsedTime")

	cuLibraryLoadData   = declare("cuLibraryLoadData")
	cuLibraryGetModule  = declare("cuLibraryGetModule")
	cuLibraryUnload     = declare("cuLibraryUnload")
	cuModuleLoadDataEx  = declare("cuModuleLoadDataEx")
	cuModuleUnload      = declare("cuModuleUnload")
	cuModuleGetFunction = declare("cuModuleGetFunction")
	cuModuleGetGlobal   = declare("cuModuleGetGlobal_v2")
	cuFuncGetAttribute  = declare("cuFuncGetAttribute")
	cuFuncSetAttribute  = declare("cuFuncSetAttribute")
	cuLaunchKernel      = declare("cuLaunchKernel")
	cuLaunchKernelEx    = declare("cuLaunchKernelEx")

	cuGraphCreate                  = declare("cuGraphCreate")
	cuGraphDestroy                 = declare("cuGraphDestroy")
	cuGraphAddKernelNode           = declare("cuGraphAddKernelNode_v2")
	cuGraphInstantiateWithFlags    = declare("cuGraphInstantiateWithFlags")
	cuGraphExecKernelNodeSetParams = declare("cuGraphExecKernelNodeSetParams_v2")
	cuGraphLaunch                  = declare("cuGraphLaunch")
	cuGraphExecDestroy             = declare("cuGraphExecDestroy")

	cuMemGetInfo        = declare("cuMemGetInfo_v2")
	cuMemAlloc          = declare("cuMemAlloc_v2")
	cuMemFree           = declare("cuMemFree_v2")
	cuMemHostAlloc      = declare("cuMemHostAlloc")
	cuMemFreeHost       = declare("cuMemFreeHost")
	cuMemHostRegister   = declare("cuMemHostRegister_v2")
	cuMemHostUnregister = declare("cuMemHostUnregister")
	cuMemsetD8Async     = declare("cuMemsetD8Async")
	cuMemcpyAsync       = declare("cuMemcpyAsync")
	cuMemcpy3DAsync     = declare("cuMemcpy3DAsync_v2")

	cuArray3DCreate          = declare("cuArray3DCreate_v2")
	cuArrayDestroy           = declare("cuArrayDestroy")
	cuArray3DGetDescriptor   = declare("cuArray3DGetDescriptor_v2")
	cuMipmappedArrayCreate   = declare("cuMipmappedArrayCreate")
	cuMipmappedArrayDestroy  = declare("cuMipmappedArrayDestroy")
	cuMipmappedArrayGetLevel = declare("cuMipmappedArrayGetLevel")

	cuTexObjectCreate   = declare("cuTexObjectCreate")
	cuTexObjectDestroy  = declare("cuTexObjectDestroy")
	cuSurfObjectCreate  = declare("cuSurfObjectCreate")
	cuSurfObjectDestroy = declare("cuSurfObjectDestroy")

	cuGLGetDevices                            = declare("cuGLGetDevices_v2")
	cuGraphicsGLRegisterImage                 = declare("cuGraphicsGLRegisterImage")
	cuGraphicsGLRegisterBuffer                = declare("cuGraphicsGLRegisterBuffer")
	cuGraphicsUnregisterResource              = declare("cuGraphicsUnregisterResource")
	cuGraphicsResourceSetMapFlags             = declare("cuGraphicsResourceSetMapFlags_v2")
	cuGraphicsMapResources                    = declare("cuGraphicsMapResources")
	cuGraphicsUnmapResources                  = declare("cuGraphicsUnmapResources")
	cuGraphicsSubResourceGetMappedArray       = declare("cuGraphicsSubResourceGetMappedArray")
	cuGraphicsResourceGetMappedMipmappedArray = declare("cuGraphicsResourceGetMappedMipmappedArray")
	cuGraphicsResourceGetMappedPointer        = declare("cuGraphicsResourceGetMappedPointer_v2")
)

// Constants of cuda.h that package driver does not have.
const (
	attributeMultiprocessors = 16
	attributeMajor           = 75
	attributeMinor           = 76
	attributeSharedOptIn     = 97

	functionStaticShared     = 1
	functionMaxDynamicShared = 8

	jitErrorLog     = 5
	jitErrorLogSize = 6

	memoryHost   = 1
	memoryDevice = 2
	memoryArray  = 3

	streamNonBlocking  = 1
	eventDisableTiming = 2
	hostAllocPortable  = 1
	glDeviceListAll    = 1
)
