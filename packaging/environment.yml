# The compilers and libraries of a portable release. The old sysroot sets the oldest glibc.
channels: [conda-forge]
dependencies:
  - sysroot_linux-64=2.28
  - gxx_linux-64=13
  - cuda-version=12.9
  - cuda-nvcc
  - cmake
  - ninja
  - patchelf
  - pkg-config
  - assimp
  - cli11
  - fontconfig
  - freetype
  - glfw
  - glm
  - lcms2
  - libgl-devel
  # The other build links x265, whose licence is the GPL.
  - libheif=*=lgpl*
  - libhwy
  - libjpeg-turbo
  - libjxl
  - libpng
  - libtiff
  - libwebp-base
  - nlohmann_json
  - openexr
  - pugixml
  - tbb-devel
  - zlib
