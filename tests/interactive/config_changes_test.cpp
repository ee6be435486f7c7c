#include "interactive/config_changes.h"

#include "config/sections.h"
#include "limn/trainer.h"
#include "support/support.h"

namespace limn::test {
namespace {

double another_value(const Setting& setting, double value) {
  if (setting.type == SettingType::kChoice)
    return std::fmod(value + 1, static_cast<double>(setting.choices.size()));
  if (setting.type == SettingType::kFlag) return 1 - value;
  const double next = setting.type == SettingType::kInteger
                          ? (value > 1 ? std::floor(value / 2) : 2)
                      : value > 0 ? value * 0.9
                                  : 0.7;
  return std::clamp(next, setting.least, setting.most);
}

}  // namespace

TEST_CASE("the assignments between two configs turn one into the other, for every component") {
  for (const ConfigSection& section : config_sections()) {
    for (const Component& component : section.components) {
      const std::string prefix = concat(section.name, ".");
      INFO(prefix, std::string(component.otype));
      Config wanted = Config().parse("model.otype", "field");
      if (!component.otype.empty()) choose_component(wanted, prefix, component.otype);
      if (component.nesting == Nesting::kMany) add_member(wanted, prefix);
      for (const Setting& setting : component.table) {
        const std::string key = concat(prefix, setting.key);
        if (setting.type != SettingType::kFile)
          wanted.set(key, another_value(setting, wanted.get(key)));
      }
      CHECK(ConfigChanges{{}, assignments_between({}, wanted)}.applied_to({}).to_json() ==
            wanted.to_json());
      CHECK(ConfigChanges{{}, assignments_between(wanted, {})}.applied_to(wanted).to_json() ==
            Config().to_json());
      CHECK(Config()
                .parse("operator",
                       section.name == "operator" && !links_of(wanted.operator_settings()).empty()
                           ? spec_of(wanted.operator_settings())
                           : "Identity")
                .operator_settings()
                .change_from(links_of(wanted.operator_settings()).empty()
                                 ? Config().operator_settings()
                                 : wanted.operator_settings()) == Effect::kNone);
    }
  }
}

TEST_CASE("a setting has the sign of a restart exactly if changing it restarts the fit") {
  const std::unique_ptr<Device> cpu = open_device("cpu").device;
  for (const Component& model : model_components()) {
    Trainer original(*cpu, photograph({24, 16, 3}),
                     Config().parse("model.otype", model.otype).set("train.steps", 60));
    original.finish();
    for (const Settings* section : original.config().sections()) {
      for (const Setting* setting : section->table()) {
        const std::string key = concat(section->section(), ".", setting->key);
        INFO(std::string(model.otype), " ", key);
        Trainer trainer(*cpu, original.checkpoint());
        const double value = another_value(*setting, section->get(setting->key));
        if (value == section->get(setting->key)) continue;  // it has only one
        if (!error_of([&] { trainer.configure(Config(trainer.config()).set(key, value)); }).empty())
          continue;
        // These two restart only where they change how the picture at hand is fitted.
        if (key != "train.alpha" && key != "train.tone")
          CHECK((trainer.steps() == 0) == restarts_training(original.config(), key));
      }
    }
  }
}

TEST_CASE("each model can take on another's budget of parameters") {
  const std::unique_ptr<Device> cpu = open_device("cpu").device;
  const Image picture = photograph({300, 200, 3});
  for (const std::int64_t budget : {8'000, 21'000, 80'000}) {
    for (const char* otype : {"splats", "field", "triangles"}) {
      const Trainer rival(
          *cpu, picture,
          with_budget(Config().parse("model.otype", "pixels"), otype, picture.domain(), budget));
      CHECK(static_cast<double>(rival.model().layout().size()) ==
            doctest::Approx(budget).epsilon(0.05));
    }
  }
}

}  // namespace limn::test
