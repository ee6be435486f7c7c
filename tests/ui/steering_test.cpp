#include <imgui_internal.h>

#include "apps/viewer/ui/panels.h"
#include "config/sections.h"
#include "interactive/config_changes.h"
#include "ui/windowless.h"

namespace limn::test {
namespace {

void find_setting(Windowless& viewer, const std::string& key) {
  auto& filter = viewer.application().state().filter;
  filter = {};
  key.copy(filter.data(), filter.size() - 1);
  viewer.frames(2);
}

}  // namespace

TEST_CASE("every setting of every component has a control") {
  Windowless viewer;
  viewer.click("Settings");
  for (const ConfigSection& section : config_sections()) {
    for (const Component& component : section.components) {
      // Set in place, since not every component can fit this picture.
      Config config = Config().parse("model.otype", "field");
      if (!component.otype.empty()) config.parse(concat(section.name, ".otype"), component.otype);
      for (const Setting& setting : component.table) {
        const std::string key = concat(section.name, ".", setting.key);
        UiState state;
        state.panes[0].status.asked = state.panes[0].status.config = config;
        key.copy(state.filter.data(), state.filter.size() - 1);
        ImGui::NewFrame();
        ImGui::SetNextWindowSize({320, 600});
        ImGui::Begin("alone");
        draw_settings(state);
        ImGui::End();
        ImGui::Render();
        CHECK_MESSAGE(state.landmarks.contains(key), key);
      }
    }
  }
}

TEST_CASE("a setting takes a typed value, refuses a wrong one, and resets") {
  Windowless viewer;
  viewer.click("Settings");
  find_setting(viewer, "seed");
  viewer.enter("train.seed", "4294967295");
  CHECK(viewer.status().config.get("train.seed") == 4294967295);
  find_setting(viewer, "beta1");
  viewer.enter("optimizer.beta1", "0,5");
  viewer.enter("optimizer.beta1", "7");
  CHECK(viewer.status().config.get("optimizer.beta1") == 0.5);
  REQUIRE(viewer.state().messages.size() == 1);
  CHECK(viewer.state().messages[0].text.starts_with("optimizer.beta1 must be"));
  viewer.click("reset optimizer.beta1");
  viewer.settle();
  CHECK(viewer.status().config.get("optimizer.beta1") == Config().get("optimizer.beta1"));

  find_setting(viewer, "train.seconds");
  viewer.enter("train.seconds", "9");
  CHECK(viewer.status().config.get("train.seconds") == 9);
  viewer.click("reset train.seconds");
  viewer.settle();
  CHECK(viewer.status().schedule.seconds == 0);
}

TEST_CASE("components nest, and a list of them grows and shrinks") {
  Windowless viewer;
  viewer.click("Field");
  viewer.click("Settings");
  find_setting(viewer, "otype");
  viewer.settle();
  viewer.choose("optimizer.otype", "EMA");
  viewer.choose("encoding.otype", "Composite");
  find_setting(viewer, "encoding.nested");
  viewer.application().state().edit([](Config& config) { add_member(config, "encoding."); });
  viewer.settle();
  find_setting(viewer, "otype");
  viewer.choose("encoding.nested.1.otype", "OneBlob");
  const Config& config = viewer.status().config;
  CHECK(config.optimizer().nested().at(0).is("Adam"));
  CHECK(config.encoding().nested().at(0).is("Grid"));
  CHECK(config.encoding().nested().at(1).is("OneBlob"));
  CHECK(viewer.state().messages.empty());
}

TEST_CASE("a drag is one step of undo and one mark, whatever it passed through") {
  Windowless viewer;
  viewer.move_to(viewer.point_on("dmax", 0.9F));
  viewer.set_button(true);
  for (const float along : {0.8F, 0.7F, 0.6F}) {
    viewer.move_to(viewer.point_on("dmax", along));
    viewer.settle();
  }
  viewer.set_button(false);
  viewer.click("Triangles");
  viewer.settle();
  const auto after = [&](char key) {
    viewer.press(key, true);
    viewer.settle();
    return viewer.status().config.has("model.dmax") ? viewer.status().config.get("model.dmax") : -1;
  };
  const double dragged = after('z');
  CHECK((dragged > 0 && dragged < 2));
  CHECK(after('z') == 100);
  CHECK(!viewer.status().can_undo);
  CHECK(after('y') == dragged);
  REQUIRE(viewer.status().curve.marks().size() == 1);
  CHECK(viewer.status().curve.marks()[0].change == concat("model.dmax=", dragged));
  CHECK(after('y') == -1);
}

TEST_CASE("undo and redo bring back the very picture, across models and operators") {
  Windowless viewer;
  std::vector<std::pair<std::vector<float>, std::int64_t>> fits;
  const auto present = [&] {
    viewer.settle();
    viewer.press('p');
    viewer.settle();
    const Image picture = load_image(viewer.folder / "photo-fit.png");
    std::filesystem::remove(viewer.folder / "photo-fit.png");
    return std::pair(picture.values, viewer.status().latest.step);
  };
  fits.push_back(present());
  viewer.drag(viewer.point_on("count"), viewer.point_on("count", 0));
  fits.push_back(present());
  viewer.choose("loss", "SSIM");
  CHECK(viewer.status().ssim.has_value());
  fits.push_back(present());
  viewer.click("Field");
  fits.push_back(present());
  viewer.click("Operator");
  viewer.choose("operator", "Noise");
  fits.push_back(present());
  for (std::size_t i = fits.size() - 1; i > 0; --i) {
    CHECK(fits[i] != fits[i - 1]);
    viewer.press('z', true);
    CHECK(present() == fits[i - 1]);
  }
  for (std::size_t i = 1; i < fits.size(); ++i) {
    viewer.press('y', true);
    CHECK(present() == fits[i]);
  }
}

TEST_CASE("a learning rate that wrecks the fit says so, until it is undone") {
  Windowless viewer;
  viewer.application().state().settings["train.steps"] = 200;
  viewer.settle();
  const auto warns_at = [&](double rate) {
    viewer.application().state().settings["optimizer.learning_rate"] = rate;
    viewer.settle();
    return viewer.state().landmarks.contains("rate warning");
  };
  CHECK(!warns_at(0.5));
  // A fit that collapses returns to its best state, with a message in place of the warning.
  CHECK(!warns_at(10));
  REQUIRE(!viewer.state().messages.empty());
  CHECK(viewer.state().messages.back().text.ends_with("lower optimizer.learning_rate"));
  CHECK(!warns_at(1e-3));
  viewer.press('r');
  viewer.settle();
  CHECK(viewer.state().landmarks.contains("rate warning"));
  viewer.press('z', true);
  viewer.settle();
  CHECK(!viewer.state().landmarks.contains("rate warning"));
}

TEST_CASE("each part of the dmax slider changes the picture") {
  Windowless viewer;
  viewer.press(' ');
  std::vector<std::uint32_t> before = viewer.pixels;
  for (const float along : {0.8F, 0.6F, 0.4F, 0.2F, 0.01F}) {
    viewer.drag(viewer.point_on("dmax", along), viewer.point_on("dmax", along));
    viewer.settle();
    CHECK(std::exchange(before, viewer.pixels) != viewer.pixels);
  }
}

TEST_CASE("Esc closes a menu, and the next click acts") {
  Windowless viewer;
  for (const char* opener : {"File", "loss"}) {
    viewer.click(opener);
    viewer.press(KeyPress::kEscape);
    const bool was_paused = viewer.state().controls.paused;
    viewer.click(was_paused ? "Resume" : "Pause");
    CHECK(viewer.state().controls.paused != was_paused);
  }
}

TEST_CASE("a tooltip stays within the side panel") {
  Windowless viewer;
  for (const char* control : {"sigma", "count", "exposure", "Compare models"}) {
    viewer.move_to(viewer.point_on(control));
    viewer.frames(2);
    const ImGuiWindow* tip = ImGui::FindWindowByName("##Tooltip_00");
    REQUIRE((tip != nullptr && tip->Active));
    CHECK(tip->Pos.x >= viewer.state().landmarks.at("picture").max.x);
    CHECK(tip->Pos.x + tip->Size.x <= 1280);
  }
}

TEST_CASE("a stroke is a step of undo, and painted detail outlasts an operator") {
  Windowless viewer;
  const auto has_weights_after = [&](char key) {
    viewer.press(key, true);
    viewer.settle();
    return viewer.status().has_weights;
  };
  viewer.click("Paint detail");
  viewer.drag(viewer.point_on("picture", 0.4F), viewer.point_on("picture", 0.6F));
  CHECK(!has_weights_after('z'));
  CHECK(has_weights_after('y'));
  viewer.application().state().operator_spec = "blur";
  viewer.settle();
  CHECK(!viewer.status().has_weights);
  CHECK(has_weights_after('z'));
}

TEST_CASE("a value being typed stays with its run when another is clicked") {
  Windowless viewer;
  viewer.press('d', true);
  viewer.settle();
  viewer.click("Settings");
  find_setting(viewer, "beta1");
  viewer.click("optimizer.beta1");
  viewer.type("0.5");
  const Rectangle picture = viewer.state().landmarks.at("picture");
  viewer.drag(picture.min + 60.0F, picture.min + 60.0F);
  viewer.settle();
  CHECK(viewer.state().selected == 0);
  CHECK(viewer.run('A').config.get("optimizer.beta1") == Config().get("optimizer.beta1"));
}

TEST_CASE("the next file keeps the settings of the operator and the optimiser") {
  Windowless viewer;
  for (const char* name : {"a.png", "b.png"})
    save_image(viewer.folder / name, photograph({20, 20, 3}));
  viewer.application().open({viewer.folder / "a.png", viewer.folder / "b.png"});
  viewer.settle();
  viewer.application().state().edit([](Config& config) {
    config.parse("operator", "blur:sigma=1.25").set("optimizer.beta1", 0.75);
  });
  viewer.settle();
  viewer.press(KeyPress::kRight);
  viewer.settle();
  CHECK(viewer.status().name == "b.png");
  CHECK(viewer.status().config.get("operator.sigma") == 1.25);
  CHECK(viewer.status().config.get("optimizer.beta1") == 0.75);
}

TEST_CASE("a comparison outlasts a bad file, and ends with a good one") {
  Windowless viewer;
  for (int i = 0; i < 5; ++i) viewer.press('d', true);
  viewer.settle();
  CHECK(viewer.state().open_slots().size() == 4);
  CHECK(viewer.run('D').latest.psnr == viewer.run('A').latest.psnr);
  viewer.application().open({viewer.folder / "missing.png"});
  viewer.settle();
  CHECK(viewer.state().open_slots().size() == 4);
  for (int i = 0; i < 2; ++i) viewer.press('w', true);
  viewer.settle();
  CHECK(viewer.state().open_slots().size() == 2);
  save_image(viewer.folder / "other.png", photograph({20, 20, 1}));
  viewer.application().open({viewer.folder / "other.png"});
  viewer.settle();
  CHECK(viewer.state().open_slots().size() == 1);
  CHECK(viewer.status().name == "other.png");
}

TEST_CASE("every preset applies") {
  Windowless viewer;
  viewer.press(' ');
  for (const NamedPreset& preset : list_presets({})) {
    const std::string before = viewer.status().config.to_json();
    viewer.click("Edit");
    viewer.click("Edit/Presets");
    viewer.click("preset/" + preset.name);
    viewer.settle();
    CHECK(viewer.status().config.to_json() != before);
  }
  CHECK(viewer.state().messages.empty());
}

TEST_CASE("damaged preferences give the defaults, and odd ones are brought within range") {
  const TemporaryFolder home;
  for (const char* text : {"", "[1]", "{", R"({"recent": 3, "tab": "x"})"}) {
    write_file(home / "viewer.json", text);
    CHECK(Preferences::load(home / "viewer.json") == Preferences());
  }
  write_file(home / "viewer.json", R"({"tab": 9, "text_scale": -1})");
  const Windowless viewer({.home = home.path()});
  CHECK(viewer.state().preferences.layout.tab == 2);
  CHECK(viewer.state().preferences.layout.text_scale == Layout::kMinTextScale);
}

TEST_CASE("the next file keeps Measured, and every operator of a chain") {
  for (const bool is_measured : {false, true}) {
    Windowless viewer;
    const char* next = is_measured ? "b.png" : "b.npy";
    Image picture = photograph({20, 20, 3});
    save_image(viewer.folder / "a.png", picture);
    picture.bit_depth = is_measured ? 8 : 32;
    save_image(viewer.folder / next, picture);
    viewer.application().open({viewer.folder / "a.png", viewer.folder / next});
    viewer.settle();
    viewer.application().state().edit(
        [](Config& config) { config.parse("operator", "blur:sigma=1+downsample:factor=2"); });
    viewer.click("Operator");
    viewer.settle();
    if (is_measured) viewer.click("Measured");
    viewer.settle();
    viewer.press(KeyPress::kRight);
    viewer.settle();
    CHECK(viewer.status().name == next);
    CHECK(viewer.status().staging.is_measured);
    CHECK(links_of(viewer.status().config.operator_settings()).size() == 2);
  }
}

}  // namespace limn::test
