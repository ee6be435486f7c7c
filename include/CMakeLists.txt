# Assembles the headers that are installed, under include/ in the build folder.

# The API, in include/limn/.
set(api_headers
  array.h
  blend.h
  buffer.h
  checkpoint.h
  codec.h
  config.h
  device.h
  domain.h
  encoding.h
  error.h
  exporter.h
  exports.h
  field.h
  files.h
  frame.h
  gradient_scale.h
  host_model.h
  host_operator.h
  image.h
  image_files.h
  inspector.h
  limn.h
  loss.h
  mesh.h
  metrics.h
  model.h
  model_kind.h
  neural_field.h
  operator.h
  operator_family.h
  operator_kind.h
  operators.h
  optimizer.h
  packed_file.h
  packing.h
  problem.h
  ray_geometry.h
  run.h
  run_status.h
  schedule.h
  settings.h
  shape.h
  silhouette.h
  slider_hint.h
  splat_renderer.h
  surfaces.h
  trainer.h
  triangle_renderer.h
  unpacking.h
  view.h
)
# The older names of released programs, in include/limn/.
set(compat_headers
  compat/compute.h
  compat/core.h
  compat/field.h
  compat/interactive.h
  compat/models.h
  compat/splats.h
  compat/training.h
  compat/triangles.h
)
# What those two need from src/. These go under limn/detail/, and are not for new programs.
set(detail_headers
  compute/block_layout.h
  compute/matrix.h
  compute/vector_set.h
  core/portable.h
  core/random.h
  core/text.h
  interactive/curve.h
  interactive/fair_scheduler.h
  interactive/inspection.h
  interactive/mailbox.h
  interactive/overlays.h
  interactive/recorder.h
  io/bitmap.h
  losses/density.h
  losses/huber.h
  losses/l1.h
  losses/l2.h
  losses/loss_math.h
  losses/loss_sample.h
  losses/relative.h
  models/binning/box.h
  models/binning/box_grid.h
  models/field/encodings/fused_grid.h
  models/field/encodings/grid_math.h
  models/field/encodings/plain_math.h
  models/field/networks/activation_math.h
  models/field/networks/head.h
  models/field/networks/network.h
  models/field/pixel_tiles.h
  models/field/field_trainer.h
  models/field/step_guard.h
  models/point.h
  models/splats/gaussian_math.h
  models/splats/rasterizer.h
  models/triangles/compositor.h
  models/triangles/screen_triangle_math.h
  models/triangles/sigmoid_math.h
  operators/catalog.h
  optimizers/update.h
  problem/preprocess.h
  problem/scale.h
  problem/source_image.h
)

set(staged ${PROJECT_BINARY_DIR}/include/limn)
list(TRANSFORM api_headers PREPEND limn/)
list(TRANSFORM compat_headers PREPEND limn/)
set(listed ${api_headers} ${compat_headers} ${detail_headers})
set(written "")

# Every include in the copies starts with limn/, so no folder of ours can be taken for a user's.
foreach(header IN LISTS listed)
  if(header MATCHES "^limn/(.+)")
    set(source ${CMAKE_CURRENT_SOURCE_DIR}/${header})
    set(copy ${staged}/${CMAKE_MATCH_1})
  else()
    set(source ${PROJECT_SOURCE_DIR}/src/${header})
    set(copy ${staged}/detail/${header})
  endif()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(READ ${source} text)
  string(REGEX MATCHALL "#include \"[^\"]+" included "${text}")
  list(TRANSFORM included REPLACE "#include \"" "")
  list(REMOVE_ITEM included ${listed})
  if(included)
    message(FATAL_ERROR "${header} is installed, but it includes ${included}, which "
                        "include/CMakeLists.txt does not list.")
  endif()
  string(REPLACE "#include \"" "#include \"limn/detail/" text "${text}")
  string(REPLACE "limn/detail/limn/" "limn/" text "${text}")
  file(CONFIGURE OUTPUT ${copy} CONTENT "@text@" @ONLY)
  list(APPEND written ${copy})
endforeach()

# Each path that an earlier release installed forwards to the whole API.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS limn/compat/paths.txt)
file(STRINGS limn/compat/paths.txt old_paths)
foreach(path IN LISTS old_paths)
  file(CONFIGURE OUTPUT ${staged}/${path} CONTENT "#include \"limn/limn.h\"\n")
  list(APPEND written ${staged}/${path})
endforeach()

# A header that has left the lists must not be installed from an earlier build.
file(GLOB_RECURSE stale ${staged}/*)
list(REMOVE_ITEM stale ${written})
if(stale)
  file(REMOVE ${stale})
endif()
