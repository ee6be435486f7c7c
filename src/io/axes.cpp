// Names an array's axes from a given order, or from the lengths that people's arrays have.
#include "io/axes.h"

#include "limn/error.h"

namespace limn {
namespace {

using AxisNumbers = std::vector<std::size_t>;

std::string tuple_text(const Extents& sides) {
  std::string text;
  for (const std::int64_t side : sides) text += concat(text.empty() ? "" : ", ", side);
  return "(" + text + ")";
}

// The first `count` axes, less those of length 1 for as long as more than `wanted` remain.
AxisNumbers squeezed(const Extents& sides, std::size_t count, std::size_t wanted) {
  AxisNumbers kept;
  for (std::size_t axis = 0; axis < count; ++axis) {
    if (sides[axis] != 1 || kept.size() + count - axis <= wanted) kept.push_back(axis);
  }
  return kept;
}

// Gives the last letters of `order` to the last of the `kept` axes. Every other axis is a z.
std::string spread_letters(std::string_view order, const AxisNumbers& kept, std::size_t count) {
  std::string letters(count, 'z');
  for (std::size_t i = 1; i <= std::min(order.size(), kept.size()); ++i)
    letters[kept[kept.size() - i]] = order[order.size() - i];
  return letters;
}

ArrayAxes axes_in_order(const Extents& sides, std::string_view given, std::string_view flag) {
  std::string order(given);
  // One order then serves a stack and its single slices, or colour and grey.
  for (const char optional : {'z', 'c'}) {
    if (order.size() > sides.size()) std::erase(order, optional);
  }
  const AxisNumbers kept = squeezed(sides, sides.size(), order.size());
  if (kept.size() != order.size()) {
    throw Error(flag, given, " does not match the shape ", tuple_text(sides),
                "; give one of z, y, x and c for each axis");
  }
  ArrayAxes axes{sides, spread_letters(order, kept, sides.size())};
  if (axes.length('c') > kMaxDataChannels) {
    throw Error(flag, given, " gives the shape ", tuple_text(sides), " ",
                fixed(axes.length('c'), 0), " channels, and limn fits up to ", kMaxDataChannels,
                "; call that axis z to fit a volume, or save some of them alone");
  }
  if (const std::size_t z = order.find('z'); z != std::string::npos && sides[kept[z]] > 1)
    axes.slice_axis = static_cast<int>(kept[z]);
  return axes;
}

// Whether three long axes read as frames, rows and columns. A spectral cube or a medical volume has
// its bands or slices last, which shows as a last axis that is the shortest or the odd one out.
bool looks_like_a_stack(std::int64_t first, std::int64_t second, std::int64_t last) {
  return second > kMaxChannels && (second == last || first != second) &&
         last >= std::min(first, second);
}

ArrayAxes axes_by_shape(const Extents& sides, std::string_view flag) {
  std::size_t count = sides.size();
  while (count > 3 && sides[count - 1] == 1 && sides[count - 2] <= kMaxChannels) --count;
  const bool ends_in_channels = count >= 3 && sides[count - 1] <= kMaxChannels;
  AxisNumbers kept = squeezed(sides, count - (ends_in_channels ? 1 : 0), 2);
  const auto named = [&](std::string_view order, const std::string& note = "") {
    return ArrayAxes{sides, spread_letters(order, kept, sides.size()), note};
  };
  if (ends_in_channels) {
    kept.push_back(count - 1);
    return named("yxc");
  }
  if (kept.size() <= 2) return named("yx");

  const std::string taking = "taking the shape " + tuple_text(sides) + " as ";
  const std::int64_t before_rows = sides[kept[kept.size() - 3]];
  if (before_rows <= kMaxChannels) {
    return named("cyx",
                 concat(taking, before_rows, " channels ahead of the rows and columns",
                        kept.size() == 3 ? concat("; if they are frames, add ", flag, "zyx") : ""));
  }
  if (kept.size() > 3) {
    throw Error("the shape ", tuple_text(sides), " does not say which axes are the picture's; ",
                "name them, as in ", flag, "zcyx, or save one picture alone");
  }
  if (looks_like_a_stack(before_rows, sides[kept[1]], sides[kept[2]]))
    return named("zyx", concat(taking, "zyx; if the frames come last, add ", flag, "yxz"));
  const bool last_can_be_channels = sides[kept[2]] <= kMaxDataChannels;
  throw Error("the shape ", tuple_text(sides), " does not say which axes are the picture's; add ",
              flag, last_can_be_channels ? concat("yxc if its bands come last, ", flag) : "",
              "yxz if its slices come last, ", flag, "zyx if they come first, or ", flag, "yzx");
}

}  // namespace

void require_axis_order(std::string_view order, std::string_view flag) {
  std::string sorted(order);
  std::ranges::sort(sorted);
  if (order.empty() || sorted == "xy" || sorted == "cxy" || sorted == "xyz" || sorted == "cxyz")
    return;
  throw UsageError(flag, order, " is no order of axes; name y and x, and any z and c, once each, ",
                   "as in cyx, zyx or yxc");
}

ArrayAxes ArrayAxes::of(const Extents& sides, std::string_view order, std::string_view flag) {
  require_axis_order(order, flag);
  if (sides.empty() || std::ranges::min(sides) < 1) {
    throw Error("the shape ", tuple_text(sides),
                " holds no picture; expected the shape (H, W), or (H, W, C) with up to ",
                kMaxChannels, " channels");
  }
  return order.empty() ? axes_by_shape(sides, flag) : axes_in_order(sides, order, flag);
}

double ArrayAxes::length(char letter) const {
  double product = 1;
  for (std::size_t axis = 0; axis < sides.size(); ++axis)
    product *= letters[axis] == letter ? static_cast<double>(sides[axis]) : 1;
  return product;
}

int ArrayAxes::frames() const {
  const double slices = slice_axis < 0 ? 1 : static_cast<double>(sides[slice_axis]);
  return static_cast<int>(std::min<double>(length('z') / slices, INT32_MAX));
}

Domain ArrayAxes::domain() const {
  const auto channels = static_cast<int>(length('c'));
  Domain domain{{static_cast<std::int64_t>(length('y')), static_cast<std::int64_t>(length('x'))},
                channels,
                usual_channel_kind(channels)};
  if (slice_axis >= 0) domain.size.insert(domain.size.begin(), sides[slice_axis]);
  return domain;
}

std::array<ArrayAxes::Stride, 4> ArrayAxes::walk(bool by_columns) const {
  std::array<Stride, 4> strides{};
  std::int64_t to = 1;
  for (std::size_t i = 0; i < strides.size(); ++i) {
    const std::size_t own = i < 3            ? letters.find("cxy"[i])
                            : slice_axis < 0 ? std::string::npos
                                             : slice_axis;
    strides[i] = {own == std::string::npos ? 1 : sides[own], 1, to};
    to *= strides[i].count;
    for (std::size_t axis = 0; axis < sides.size() && own != std::string::npos; ++axis)
      strides[i].from *= (by_columns ? axis < own : axis > own) ? sides[axis] : 1;
  }
  // An axis of length 1 goes outermost, which keeps the inner loop long.
  std::ranges::sort(strides, std::greater(), [](const Stride& stride) {
    return stride.count == 1 ? INT64_MAX : stride.from;
  });
  return strides;
}

}  // namespace limn
