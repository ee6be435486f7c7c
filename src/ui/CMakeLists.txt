limn_module(ui
  SOURCES application.cpp camera.cpp canvas.cpp controls.cpp curve_plot.cpp file_chooser.cpp
          file_worker.cpp panels.cpp theme.cpp
  USES limn_train limn_imgui glm::glm)
