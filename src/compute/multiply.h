// General matrix multiplication (GEMM) in float32, on the CPU or the GPU.
#pragma once

#include "compute/matrix.h"
#include "compute/vector_set.h"
#include "limn/device.h"

namespace limn {

struct MultiplyOptions {
  float scale = 1;          // multiplies the product; BLAS's alpha
  float result_scale = 0;   // multiplies what the result held before; BLAS's beta
  bool allow_tf32 = false;  // lets tensor cores round the factors to TF32's 11 bits
};

// Computes result = scale * left * right + result_scale * result. One of each matrix's two strides
// must be 1, and for the result it must be the column stride. A GPU loads cuBLAS on first use, and
// throws Error if it is missing.
void multiply(Device& device, Matrix<const float> left, Matrix<const float> right,
              Matrix<float> result, MultiplyOptions options = {});

// The CPU's kernel, which runs on the calling thread. `right` and `result` must have a column
// stride of 1.
template <VectorSet kSet>
struct MultiplySimd {
  static void multiply(const Matrix<const float>& left, const Matrix<const float>& right,
                       const Matrix<float>& result, const MultiplyOptions& options);
};

// These two exist only in a build with CUDA.
bool has_cublas();
void multiply_on_gpu(Device& device, Matrix<const float> left, Matrix<const float> right,
                     Matrix<float> result, MultiplyOptions options);

}  // namespace limn
