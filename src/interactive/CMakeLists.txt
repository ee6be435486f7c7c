limn_module(interactive
  SOURCES config_changes.cpp fair_scheduler.cpp figure.cpp fit_session.cpp inspection.cpp run.cpp
    scorer.cpp training_thread.cpp
  PORTABLE frame.cpp overlays.cpp surface_painter.cpp volume_painter.cpp
  USES limn_export
  PRIVATE limn_stb)
