limn_module(ui
  SOURCES application.cpp autosave.cpp camera.cpp canvas.cpp controls.cpp curve_plot.cpp file_chooser.cpp
          file_worker.cpp operator_controls.cpp panels.cpp theme.cpp widgets.cpp
  USES limn_train limn_imgui glm::glm)
