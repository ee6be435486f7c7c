limn_module(ui COLD
  SOURCES
    actions.cpp application.cpp autosave.cpp camera.cpp file_worker.cpp opener.cpp preferences.cpp
    presets.cpp reports.cpp runs.cpp save_request.cpp saver.cpp state.cpp view_figure.cpp
    canvas.cpp cards.cpp controls.cpp dialogs.cpp dock.cpp file_chooser.cpp menus.cpp notices.cpp
    operator_controls.cpp panels.cpp pixel_values.cpp plot.cpp settings_panel.cpp theme.cpp
    toolbar.cpp volume_controls.cpp widgets.cpp
  USES limn_interactive limn_imgui glm::glm
  PRIVATE Fontconfig::Fontconfig nlohmann_json::nlohmann_json)
