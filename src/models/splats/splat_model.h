#pragma once

#include "models/model.h"

namespace limn {

// The picture is its mean colour plus a sum of Gaussians.
Component describe_splats();
std::vector<std::pair<std::string_view, double>> splat_optimizer_defaults();
std::unique_ptr<Model> make_splat_model(Device& device, const Settings& settings, Shape picture);

}  // namespace limn
