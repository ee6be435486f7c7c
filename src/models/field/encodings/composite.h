#pragma once

#include "models/field/encodings/encoding.h"

namespace limn {

std::unique_ptr<Encoding> make_composite(Device& device, const Settings& settings, int inputs);

}  // namespace limn
