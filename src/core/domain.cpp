// The limits on a domain, and the rules and names of the kinds of channel.
#include "limn/domain.h"

#include <algorithm>

#include "limn/error.h"

namespace limn {

std::string to_string(const Domain& domain) {
  if (!domain.is_volume()) return to_string(domain.shape());
  return concat(domain.size[2], "x", domain.size[1], "x", domain.size[0], ", ", domain.channels,
                domain.channels == 1 ? " channel" : " channels");
}

void check_size(const Domain& domain) {
  const auto side = [&](std::size_t axis) { return static_cast<double>(domain.size.at(axis)); };
  if (!domain.is_volume()) return check_picture_size(side(1), side(0));
  if (std::ranges::min(domain.size) < 1)
    throw Error("a volume of ", to_string(domain), " is empty");
  if (std::ranges::max(domain.size) > kMaxVolumeSide ||
      side(0) * side(1) * side(2) * domain.channels > kMaxVolumeValues) {
    throw Error("a volume of ", to_string(domain), " is too large; keep to ",
                with_commas(kMaxVolumeSide), " a side and ", with_commas(kMaxVolumeValues),
                " values in all");
  }
}

bool is_possible(ChannelKind kind, int channels) {
  switch (kind) {
    case ChannelKind::kColor: return channels == 1 || channels == 3;
    case ChannelKind::kColorAlpha:
    case ChannelKind::kPremultiplied: return channels == 2 || channels == 4;
    case ChannelKind::kComplex: return channels == 2;
    case ChannelKind::kData: return channels > 0;
  }
  return false;
}

std::string_view channel_kind_name(ChannelKind kind) {
  switch (kind) {
    case ChannelKind::kColor: return "color";
    case ChannelKind::kColorAlpha: return "color_alpha";
    case ChannelKind::kComplex: return "complex";
    case ChannelKind::kPremultiplied: return "premultiplied";
    case ChannelKind::kData: break;
  }
  return "data";
}

}  // namespace limn
