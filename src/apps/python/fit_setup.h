// Starts and saves the fits that fits.cpp binds.
#pragma once

#include "apps/python/bindings.h"
#include "limn/trainer.h"

namespace limn::python {

// The settings that a call of limn.fit() asks for, in the order in which they apply.
struct Request {
  std::string json;                           // the text of a config, or empty
  std::vector<std::string> assignments;       // KEY=VALUE, as for --set
  std::optional<OperatorRecipe> recipe = {};  // that of an operator object, if one was given
  std::int64_t packed_bytes = 0;              // the size of the packed file to aim for, or 0
  int threads = 0;                            // the most that the CPU uses, or 0 for all cores
  std::string start = {};                     // the checkpoint to start from, or empty

  // The operator if no spec can name it, and otherwise null.
  [[nodiscard]] OperatorPtr own_operator(Device& device) const {
    return recipe && !recipe->settings ? recipe->make(device) : nullptr;
  }

  [[nodiscard]] Config applied_to(Config config, const OperatorPtr& own) const {
    if (!json.empty()) config.apply_json(json);
    config = ConfigChanges{{}, assignments}.applied_to(config);
    if (own) return config.use_operator(own, recipe->family);
    if (recipe) config.replace(*recipe->settings);
    return config;
  }
};

// The checkpoint of a finished fit like this one, with other settings and some other arrays.
std::string rebuilt_checkpoint(const Trainer& trainer, const std::vector<std::string>& assignments,
                               const Arrays& arrays);

// Starts a fit of an image, or resumes a saved fit with the request's changes.
std::unique_ptr<Trainer> begin_fit(Device& device, Input input, const Request& request,
                                   const HostFloats& weights);

// Makes the fit's own picture its target. Packing trains a little, and that must not pull
// parameters that PyTorch has changed back towards the original target.
void retarget_to_own_render(Trainer& trainer);

// Writes a checkpoint, a picture or an export, as the extension says.
void save(Trainer& trainer, const Path& path, std::int64_t packed_bytes);

// Writes a small PNG that shows the picture's whole range of values.
void save_preview(Trainer& trainer, const Path& path);

// Takes a picture from an array. Unlike a file, an array that holds several must name its axes.
Image image_from(const HostFloats& array, int bit_depth, const std::string& order);

}  // namespace limn::python
