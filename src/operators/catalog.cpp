// The registry of operators, and the functions that walk a chain of them.
#include "operators/catalog.h"

#include <algorithm>

#include "core/kind_registry.h"
#include "limn/operators.h"

namespace limn {

#include "built_in_operators.inc"

namespace {

KindRegistry<OperatorKind>& operator_registry() {
  static KindRegistry<OperatorKind> registry = [] {
    KindRegistry<OperatorKind> built_in("operator");
    for (const auto describe : kBuiltInKinds) built_in.add(describe());
    // A chain is never made as such: links_of() replaces it by its links.
    built_in.add({{"Chain",
                   "Its nested operators, from first to last. A spec joins them with +.",
                   {},
                   Nesting::kMany}});
    return built_in;
  }();
  return registry;
}

template <typename AnySettings>
std::vector<AnySettings*> collect_links(AnySettings& settings) {
  if (settings.is("Identity")) return {};
  if (!settings.is("Chain")) return {&settings};
  std::vector<AnySettings*> links;
  for (AnySettings& member : settings.nested()) {
    for (AnySettings* link : collect_links(member)) links.push_back(link);
  }
  return links;
}

// A volume's measurement is a stack too, so this checks either side of a link.
void require_suitable_axes(const Settings& link, const Domain& side) {
  const OperatorKind& kind = operator_kind_of(link);
  if (side.is_volume() ? kind.takes_volumes : kind.takes_pictures) return;
  std::vector<std::string> others;
  for (const OperatorKind& other : operator_kinds()) {
    if (other.takes_volumes && &other != &operator_kinds().front())
      others.emplace_back(other.settings.otype);
  }
  throw UsageError("the operator ", kind.settings.otype,
                   side.is_volume()
                       ? " takes only pictures; for a volume choose from " + join(others, ", ")
                       : " takes only volumes and stacks of projections; add --axes zyx");
}

// The domain of one link's measurement. This resolves the link's automatic settings.
Domain range_of(Settings& link, const Domain& picture) {
  require_suitable_axes(link, picture);
  const auto own = operator_kind_of(link).range_of;
  return own != nullptr ? own(link, picture) : picture;
}

const OperatorKind& last_kind_of(const Settings& settings) {
  const std::vector<const Settings*> links = links_of(settings);
  return links.empty() ? operator_kinds().front() : operator_kind_of(*links.back());
}

}  // namespace

void register_operator(OperatorKind kind) {
  if (kind.make == nullptr) throw UsageError("the operator ", kind.settings.otype, " needs `make`");
  operator_registry().add(std::move(kind));
}

const std::deque<OperatorKind>& operator_kinds() { return operator_registry().kinds(); }

const OperatorKind& operator_kind_of(const Settings& link) {
  return operator_registry().kind_of(link);
}

const std::vector<Component>& operator_components() { return operator_registry().components(); }

std::vector<const Settings*> links_of(const Settings& settings) { return collect_links(settings); }
std::vector<Settings*> links_of(Settings& settings) { return collect_links(settings); }

OperatorFamily family_of(const Settings& settings) {
  OperatorFamily family = OperatorFamily::kPointwise;
  for (const Settings* link : links_of(settings)) {
    family = std::max(family, is_custom(*link) ? link->as<OperatorFamily>("family")
                                               : operator_kind_of(*link).family);
  }
  return family;
}

bool has_fbp(const Settings& settings) {
  return std::ranges::any_of(links_of(settings),
                             [](const Settings* link) { return operator_kind_of(*link).has_fbp; });
}

void require_fbp(const Settings& settings) {
  if (has_fbp(settings)) return;
  std::vector<std::string> others;
  for (const OperatorKind& kind : operator_kinds()) {
    if (kind.has_fbp) others.emplace_back(kind.settings.otype);
  }
  throw UsageError("filtered back-projection needs the operator ", join(others, " or "));
}

double stated_noise(const Settings& settings) {
  const std::vector<const Settings*> links = links_of(settings);
  for (const Settings* link : links) {
    const auto noise = operator_kind_of(*link).noise;
    if (noise == nullptr) continue;
    if (links.size() == 1) return noise(*link);
    throw UsageError("the operator ", link->component().otype,
                     " stands alone; leave it out, because a fit through any other operator "
                     "estimates the noise, and `limn apply --noise S` adds some");
  }
  return 0;
}

int channels_taken_by(const Settings& settings) {
  for (const Settings* link : links_of(settings)) {
    if (const int channels = operator_kind_of(*link).channels; channels > 0) return channels;
  }
  return 0;
}

bool measures_spectrum(const Settings& settings) {
  return last_kind_of(settings).measures_spectrum;
}

Domain resolve_for_measurement(Settings& settings, Domain measured) {
  const std::vector<Settings*> links = links_of(settings);
  for (auto link = links.rbegin(); link != links.rend(); ++link) {
    const OperatorKind& kind = operator_kind_of(**link);
    require_suitable_axes(**link, measured);
    Domain picture = kind.domain_of != nullptr ? kind.domain_of(**link, measured) : measured;
    // The check works on a copy, so that the picture's size keeps following the measurement's.
    Settings copy = **link;
    if (const Space expected = Space::of_domain(range_of(copy, picture));
        expected != Space::of_domain(measured)) {
      throw Error("the measurement does not fit ", kind.settings.otype, ": expected ",
                  to_string(expected.shape), ", got ", to_string(Space::of_domain(measured).shape),
                  kind.shape_hint.empty() ? "" : "; ", kind.shape_hint);
    }
    measured = std::move(picture);
  }
  return measured;
}

Domain resolve_for_picture(Settings& settings, Domain picture) {
  for (Settings* link : links_of(settings)) picture = range_of(*link, picture);
  return picture;
}

std::vector<float> final_mask(const Settings& settings, Shape measured) {
  const auto measured_pixels = last_kind_of(settings).measured_pixels;
  if (measured_pixels == nullptr) return {};
  std::vector<float> mask = measured_pixels(*links_of(settings).back(), measured);
  require_size("measured_pixels", mask.size(), measured.pixels());
  return mask;
}

std::vector<std::string> remarks_on(const Settings& settings) {
  std::vector<std::string> all;
  for (const Settings* link : links_of(settings)) {
    const auto remarks = operator_kind_of(*link).remarks;
    if (remarks == nullptr) continue;
    for (std::string& remark : remarks(*link)) all.push_back(std::move(remark));
  }
  return all;
}

Settings without_last_link(const Settings& settings) {
  Settings shorter = settings;
  if (const std::vector<Settings*> links = links_of(shorter); !links.empty())
    *links.back() = Settings(settings.section(), operator_components().front());
  return shorter;
}

OperatorPtr make_operator(Device& device, const Settings& settings, Domain picture) {
  OperatorPtr whole;
  for (const Settings* link : links_of(settings)) {
    OperatorPtr next = operator_kind_of(*link).make(device, *link, picture);
    Settings copy = *link;
    const Domain range = range_of(copy, picture);
    // The buffers on either side have the sizes that the kind declares.
    const auto is_space_of = [](const Space& space, const Domain& side) {
      return side.is_volume() ? space.shape == Space::of_domain(side).shape
                              : space.as_picture() == side.shape();
    };
    if (!next || !is_space_of(next->domain(), picture) || !is_space_of(next->range(), range)) {
      throw Error("the operator ", link->component().otype, " must map ", to_string(picture),
                  " to ", to_string(range),
                  "; give its kind a range_of and a domain_of that match what it makes");
    }
    whole = whole ? compose(std::move(next), std::move(whole)) : std::move(next);
    picture = range;
  }
  return whole ? whole : operator_kinds().front().make(device, settings, picture);
}

}  // namespace limn
