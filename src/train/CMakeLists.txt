limn_module(train
  SOURCES memory_needs.cpp neural_field.cpp proximal_step.cpp resolve.cpp schedule.cpp scores.cpp
    slabs.cpp train_state.cpp trainer.cpp trainer_drawing.cpp trainer_files.cpp trainer_guards.cpp
    unpacking.cpp voxel_start.cpp
  PORTABLE general_step.cpp held_rows.cpp measured_pictures.cpp premultiplied_loss.cpp
  USES limn_problem Threads::Threads)
