// What bindgen reads.

// With HALIDE_RUNTIME_HEADER set, build.rs has included that file by now, and its include guard
// shuts out the vendored core header. The GPU headers are ours either way: not all of Halide's are C.
#if defined(HALIDE_SYS_OTHER_RELEASE) && !defined(HALIDE_HALIDERUNTIME_H)
#error "the file is not a HalideRuntime.h"
#endif

#include "vendor/HalideRuntime.h"
#include "vendor/HalideRuntimeCuda.h"
#include "vendor/HalideRuntimeD3D12Compute.h"
#include "vendor/HalideRuntimeMetal.h"
#include "vendor/HalideRuntimeOpenCL.h"
#include "vendor/HalideRuntimeVulkan.h"
#include "vendor/HalideRuntimeWebGPU.h"
