#include "train/exports.h"

#include "io/array_files.h"
#include "io/ply.h"
#include "train/packing.h"

namespace limn {

void require_export_extension(const Path& path) {
  const std::string extension = extension_of(path);
  if (extension != ".json" && extension != ".ply" && extension != ".lmz")
    require_arrays_extension(path);
}

std::string exported(Trainer& trainer, const Path& path) {
  const std::string extension = extension_of(path);
  const bool has_splats = trainer.config().model().is("splats");
  if (extension == ".lmz") {
    Trainer copy(trainer.device(), trainer.checkpoint());
    return encode_packed(pack(copy));
  }
  if (extension == ".json") {
    return with_arrays(trainer.resolved_config().to_json(2),
                       has_splats ? trainer.export_arrays() : Arrays());
  }
  if (extension != ".ply") return encode_arrays(path, trainer.export_arrays());
  if (!has_splats) throw UsageError("only splats export as .ply; choose .npz or .safetensors");
  // Viewers show values from 0 to 1, which are those that the model itself draws.
  const Buffer<float> parameters(trainer.device(),
                                 trainer.model_state().at("splats.parameters").values);
  return encode_ply(trainer.model().export_arrays(parameters.span()),
                    trainer.render(Viewport::whole(trainer.shape()), {.stretched = true}));
}

}  // namespace limn
