# Each folder is one target, and uses only the folders before it.
foreach(folder core compute mesh io operators losses optimizers metrics models config problem train
        export interactive library apps)
  add_subdirectory(${folder})
endforeach()
