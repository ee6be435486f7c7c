limn_module(losses
  SOURCES loss_terms.cpp
  PORTABLE loss.cpp picture_loss.cpp ssim_loss.cpp
  CUDA ssim_cuda.cu
  SIMD loss_simd.cpp ssim_simd.cpp
  USES limn_compute)
