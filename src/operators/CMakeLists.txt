# The built-in operators, of which the first is the default. Each is a file that defines NAME_kind().
set(operators identity noise blur downsample mask bayer radon fanbeam conebeam fourier beer_lambert
  gamma custom)

list(TRANSFORM operators APPEND .cpp OUTPUT_VARIABLE kinds)
limn_module(operators
  SOURCES catalog.cpp operator.cpp ray_geometry.cpp ray_kind.cpp ray_redundancy.cpp
    scan_corrections.cpp sinogram_checks.cpp soft_masks.cpp view_gaps.cpp volume_rays.cpp
  PORTABLE ${kinds} algebra.cpp fft.cpp rays.cpp resample.cpp total_variation.cpp
    cone.cpp parallel_stack.cpp ramp_preconditioner.cpp
  CUDA rays_cuda.cu
  SIMD cone_simd.cpp rays_simd.cpp resample_simd.cpp
  USES limn_compute)
limn_registry(operators OperatorKind ${operators})
