# The geometry of triangle meshes.
limn_module(mesh
  SOURCES distance_volume.cpp hierarchy.cpp marching_cubes.cpp repair.cpp
  PORTABLE surface.cpp
  USES limn_compute)
