// The settings of every loss, and the terms that they stand for.
#include "losses/loss_terms.h"

#include <algorithm>

namespace limn {
namespace {

template <typename Formula>
Component describe_formula() {
  Component component{Formula::kName, Formula::kHelp, {}};
  if constexpr (HasParameter<Formula>) {
    component.table.push_back({.key = Formula::kParameterName,
                               .initial = Formula::kParameterDefault,
                               .least = 1e-6,
                               .most = 1e6,
                               .effect = Effect::kRebuild,
                               .help = Formula::kParameterHelp});
  }
  return component;
}

template <typename... Formulas>
std::vector<Component> describe_losses(LossChoice<Formulas...> /*unused*/) {
  const Setting window{.key = "sigma",
                       .initial = SsimSettings().sigma,
                       .least = 0.3,
                       .most = 16,
                       .effect = Effect::kRebuild,
                       .help = "The standard deviation of SSIM's Gaussian window, in pixels."};
  return {describe_formula<Formulas>()...,
          {"SSIM", "1 minus the structural similarity, which keeps faint texture.", {window}},
          {"MS_SSIM", "1 minus the structural similarity over up to five scales.", {window}},
          {"L1+SSIM",
           "A blend of L1 and 1 minus SSIM, as in 3D Gaussian splatting.",
           {{.key = "lambda",
             .initial = 0.2,
             .effect = Effect::kRebuild,
             .help = "The weight of SSIM. L1 has the rest of 1."},
            window}},
          {"TotalVariation",
           "The picture's total variation, as a term of a Sum. It replaces an automatic train.tv.",
           {}},
          {"Sum",
           "The weighted sum of its nested losses.",
           {},
           Nesting::kMany,
           {{.key = "weight",
             .initial = 1,
             .most = 1e3,
             .effect = Effect::kRebuild,
             .help = "The factor on this term."}}}};
}

void add_terms(const Settings& loss, double weight, LossTerms& terms) {
  const auto add = [&](auto& list, auto term, double fraction) {
    if (const auto own = static_cast<float>(weight * fraction); own > 0)
      list.push_back({term, own});
  };
  if (loss.is("Sum")) {
    for (const Settings& term : loss.nested()) add_terms(term, weight * term.get("weight"), terms);
  } else if (loss.is("TotalVariation")) {
    terms.tv += weight;
  } else if (loss.is("L1+SSIM")) {
    add(terms.pointwise, Loss::of<L1>(), 1 - loss.get("lambda"));
    add(terms.structural, SsimSettings{loss.as<float>("sigma")}, loss.get("lambda"));
  } else if (loss.is("SSIM") || loss.is("MS_SSIM")) {
    add(terms.structural, SsimSettings{loss.as<float>("sigma"), loss.is("MS_SSIM")}, 1);
  } else {
    add(terms.pointwise, make_loss(loss), 1);
  }
}

}  // namespace

const std::vector<Component>& loss_components() {
  static const std::vector<Component> components = describe_losses(Loss{});
  return components;
}

Loss make_loss(const Settings& settings) {
  const Component& component = settings.component();
  const auto index = static_cast<int>(&component - loss_components().data());
  if (index >= Loss::kCount) {
    throw UsageError("the loss ", component.otype,
                     " needs a whole picture; at separate points, choose one such as L2 or Huber");
  }
  return {index, component.table.empty() ? 0 : settings.as<float>(component.table.front().key)};
}

LossTerms LossTerms::of(const Settings& loss) {
  LossTerms terms;
  add_terms(loss, 1, terms);
  if (terms.pointwise.empty() && terms.structural.empty()) {
    throw UsageError("the loss has no term that compares with the target; give one, as in ",
                     R"({"loss": {"otype": "Sum", "nested": [{"otype": "L2"}, )",
                     R"({"otype": "TotalVariation", "weight": 0.01}]}})");
  }
  return terms;
}

bool LossTerms::is_relative() const {
  return std::ranges::any_of(pointwise, [](const Weighted<Loss>& each) {
    return !each.term.is<L2>() && !each.term.is<L1>() && !each.term.is<Huber>();
  });
}

}  // namespace limn
