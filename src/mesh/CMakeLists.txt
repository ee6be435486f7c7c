# The geometry of triangle meshes.
limn_module(mesh
  SOURCES distance_volume.cpp hierarchy.cpp repair.cpp
  PORTABLE marching_cubes.cpp surface.cpp
  USES limn_compute)
