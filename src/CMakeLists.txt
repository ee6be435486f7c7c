# Each folder is one target, and uses only the folders before it.
foreach(folder core compute io operators losses optimizers metrics models train library options cli)
  add_subdirectory(${folder})
endforeach()

if(LIMN_VIEWER)
  foreach(folder ui display viewer)
    add_subdirectory(${folder})
  endforeach()
endif()
if(LIMN_PYTHON)
  add_subdirectory(python)
endif()
