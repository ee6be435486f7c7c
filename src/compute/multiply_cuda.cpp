// Matrix products on the GPU, by cuBLAS. The library is loaded on first use, because it is large
// and most fits never need it. Its few declarations are repeated here, so that a build needs no
// copy of it.
#include <dlfcn.h>
#include <library_types.h>

#include "compute/cuda_device.h"
#include "compute/multiply.h"
#include "limn/error.h"

namespace limn {
namespace {

// Values of cuBLAS's enumerations, which are part of its binary interface.
constexpr int kSuccess = 0;
constexpr int kAllocationFailed = 3;
constexpr int kAsIs = 0;
constexpr int kTransposed = 1;
constexpr int kComputeInFloat = 68;
constexpr int kComputeInTf32 = 77;
constexpr int kDefaultAlgorithm = -1;

using Handle = cublasContext*;
using Gemm = int(Handle, int, int, int, int, int, const void*, const void*, cudaDataType, int,
                 const void*, cudaDataType, int, const void*, void*, cudaDataType, int, int, int);

std::string own_cublas_name() { return concat("libcublas.so.", CUDART_VERSION / 1000); }

// Either version will do, so the one that PyTorch has loaded is tried first. Returns null if
// there is none.
void* open_cublas() {
  const std::string own = own_cublas_name();
  for (const int mode : {RTLD_NOW | RTLD_NOLOAD, RTLD_NOW}) {
    for (const char* folder : {"", "/usr/local/cuda/lib64/"}) {
      for (const char* name : {own.c_str(), "libcublas.so.12", "libcublas.so.13"}) {
        if (void* library = dlopen(concat(folder, name).c_str(), mode)) return library;
      }
    }
  }
  return nullptr;
}

void* require_cublas() {
  if (void* library = open_cublas()) return library;
  throw Error("Shampoo and networks too large to fuse need ", own_cublas_name(),
              ", which the CUDA Toolkit and PyTorch both bring; add its folder to "
              "LD_LIBRARY_PATH, or pass --device cpu");
}

// Calls the cuBLAS function `name`, and throws Error if it fails. The address is cached for each
// instantiation, so no two functions may share their type and argument types.
template <typename Function, typename... Arguments>
void call(const char* name, Arguments... arguments) {
  static void* const library = require_cublas();
  static auto* const function = reinterpret_cast<Function*>(dlsym(library, name));
  if (function == nullptr) throw Error("cuBLAS lacks ", name, "; reinstall the CUDA Toolkit");
  const int status = function(arguments...);
  if (status == kAllocationFailed) check_cuda(cudaErrorMemoryAllocation);
  if (status != kSuccess) throw Error(name, " failed with status ", status);
}

Handle handle_of(CudaDevice& gpu) {
  cudaStream_t stream = gpu.stream();
  std::shared_ptr<cublasContext>& handle = gpu.blas();
  if (!handle) {
    Handle created = nullptr;
    call<int(Handle*)>("cublasCreate_v2", &created);
    handle.reset(created, [](Handle old) { call<int(Handle)>("cublasDestroy_v2", old); });
    call<int(Handle, cudaStream_t)>("cublasSetStream_v2", created, stream);
  }
  return handle.get();
}

// How cuBLAS is to read one factor. It is column-major, so it sees a row-major matrix as the
// transpose.
struct Factor {
  int operation;
  int stride;

  static Factor of(const Matrix<const float>& matrix) {
    const bool by_rows = matrix.column_stride == 1 && matrix.row_stride >= matrix.columns;
    return {by_rows ? kAsIs : kTransposed,
            static_cast<int>(by_rows ? matrix.row_stride : matrix.column_stride)};
  }
};

}  // namespace

bool has_cublas() { return open_cublas() != nullptr; }

void multiply_on_gpu(Device& device, Matrix<const float> left, Matrix<const float> right,
                     Matrix<float> result, MultiplyOptions options) {
  // In cuBLAS's column-major terms the product is result^T = right^T * left^T.
  const Factor first = Factor::of(right);
  const Factor second = Factor::of(left);
  call<Gemm>("cublasGemmEx", handle_of(CudaDevice::of(device)), first.operation, second.operation,
             static_cast<int>(result.columns), static_cast<int>(result.rows),
             static_cast<int>(left.columns), &options.scale, right.values, CUDA_R_32F, first.stride,
             left.values, CUDA_R_32F, second.stride, &options.result_scale, result.values,
             CUDA_R_32F, static_cast<int>(result.row_stride),
             options.allow_tf32 ? kComputeInTf32 : kComputeInFloat, kDefaultAlgorithm);
}

}  // namespace limn
