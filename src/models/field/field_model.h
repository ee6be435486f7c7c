#pragma once

#include "models/model.h"

namespace limn {

Component describe_field();
std::vector<Preset> field_presets();
Footprint field_footprint(const ModelSettings& settings, Shape picture);

// Gives a number to each of a grid's settings that is automatic.
Settings fit_grid_to_picture(Settings encoding, Shape picture, Restraint restraint = {});

std::unique_ptr<Model> make_field_model(Device& device, const ModelSettings& settings,
                                        Shape picture);

}  // namespace limn
