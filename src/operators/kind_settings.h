// Shorthands for the settings tables of operators. A change to any of these rebuilds the problem.
#pragma once

#include "limn/operator_kind.h"

namespace limn {

inline Setting number_setting(std::string_view key, double initial, double min, double max,
                              std::string_view help) {
  return {.key = key,
          .initial = initial,
          .least = min,
          .most = max,
          .effect = Effect::kRebuild,
          .help = help};
}

// The setting starts as "auto", for which its initial value stands.
inline Setting automatic(Setting setting) {
  setting.is_automatic_at_first = true;
  return setting;
}

// A number of pixels, bins or views, which is automatic at first.
inline Setting size_setting(std::string_view key, std::string_view help) {
  Setting setting = automatic(number_setting(key, 0, 1, kMaxSide, help));
  setting.type = SettingType::kInteger;
  return setting;
}

inline Setting file_setting(std::string_view key, std::string_view help) {
  return {.key = key, .type = SettingType::kFile, .effect = Effect::kRebuild, .help = help};
}

inline Setting seed_setting() {
  return {.key = "seed",
          .type = SettingType::kInteger,
          .initial = 1,
          .most = UINT32_MAX,
          .effect = Effect::kRebuild,
          .help = "The seed of the random choice of what is kept."};
}

// A choice that a config omits while it has its default, so that older programs can read it.
inline Setting optional_choice(std::string_view key, std::vector<std::string_view> choices,
                               std::string_view help) {
  Setting setting = choice(key, std::move(choices), help);
  setting.optional = true;
  return setting;
}

// Marks a setting that a config omits while it has its default.
inline Setting optional(Setting setting) {
  setting.optional = true;
  return setting;
}

// Gives `key` a number if it is automatic. A number out of range throws, and is never clamped.
inline void resolve_setting(Settings& link, std::string_view key, double value) {
  if (link.describe(key).is_automatic(link.get(key))) link.set(key, value);
}

// Resolves the settings `width` and `height` to `side`, or to the picture's size if that is 0.
// Throws Error unless they then match the picture.
inline void resolve_picture_size(Settings& link, Shape picture, double side = 0) {
  resolve_setting(link, "width", side > 0 ? side : picture.width);
  resolve_setting(link, "height", side > 0 ? side : picture.height);
  if (link.get("width") == picture.width && link.get("height") == picture.height) return;
  throw Error("the picture does not fit ", link.component().otype, ": expected (",
              link.get("height"), ", ", link.get("width"), "), got (", picture.height, ", ",
              picture.width, "); leave out its size");
}

// Returns `domain` at another size. Throws Error if that is outside limn's limits.
inline Domain resized(Domain domain, double width, double height) {
  check_picture_size(width, height);
  domain.size = {static_cast<std::int64_t>(height), static_cast<std::int64_t>(width)};
  return domain;
}
// The same for a volume.
inline Domain resized(Domain domain, double width, double height, double slices) {
  domain.size.clear();
  for (const double side : {slices, height, width})
    domain.size.push_back(static_cast<std::int64_t>(clamp(side, 0, 1e15)));
  check_size(domain);
  return domain;
}

// Resolves the setting `slices` to the volume's, and throws Error unless it then matches.
inline void resolve_slices(Settings& link, const Domain& volume) {
  resolve_setting(link, "slices", volume.depth());
  if (link.get("slices") == volume.depth()) return;
  throw Error("the volume does not fit ", link.component().otype, ": expected ", link.get("slices"),
              " slices, got ", volume.depth(), "; leave out slices");
}

// Throws Error if the link's file holds a mask of another size than the domain's.
inline void require_mask_fits(const Settings& link, const Domain& domain) {
  const Array* mask = link.file().content.get();
  if (mask == nullptr || mask->shape == domain.size) return;
  throw Error("the mask ", link.file().name, " does not fit the picture: expected ",
              to_string(domain.size), ", got ", to_string(mask->shape));
}

// The mask in the link's file, or ones if it has no file.
inline std::vector<float> file_mask(const Settings& link, Shape picture) {
  const Array* mask = link.file().content.get();
  if (mask == nullptr) return std::vector<float>(picture.pixels(), 1);
  // make_operator() makes a link before it asks for its range, which checks the mask's shape.
  require_size("mask", mask->values.size(), picture.pixels());
  return mask->values;
}

}  // namespace limn
