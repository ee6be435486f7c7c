#include "core/image.h"

namespace limn {

Image as_saved(Image image) {
  if (const float levels = image.levels(); levels > 0) {
    for (float& value : image.values) value = to_level(value, levels) / levels;
  }
  return image;
}

}  // namespace limn
