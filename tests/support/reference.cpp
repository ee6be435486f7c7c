#include "support/reference.h"

#include "support/support.h"

namespace limn::test {

const nlohmann::json& reference_file(const std::string& name) {
  static std::map<std::string, nlohmann::json> files;
  if (!files.contains(name)) files[name] = nlohmann::json::parse(read_file(data_path(name)));
  return files[name];
}

std::vector<float> flatten(const nlohmann::json& arrays) {
  if (!arrays.is_array()) return {arrays.get<float>()};
  std::vector<float> values;
  for (const nlohmann::json& part : arrays) {
    for (const float value : flatten(part)) values.push_back(value);
  }
  return values;
}

std::vector<float> pattern(const nlohmann::json& recipe, std::size_t size, std::int64_t more_salt) {
  const float amplitude = recipe.at("amplitude");
  std::int64_t k = recipe.at("salt").get<std::int64_t>() + more_salt;
  std::vector<float> values(size);
  for (float& value : values) {
    value = amplitude * static_cast<float>((31 * k * k + 17 * k) % 257 - 128) / 128;
    ++k;
  }
  return values;
}

Config config_of(const nlohmann::json& entry) {
  nlohmann::json config = nlohmann::json::object();
  for (const char* section : {"encoding", "network", "loss", "optimizer"}) {
    if (entry.contains(section)) config[section] = entry[section];
  }
  return Config::of_tiny_cuda_nn(config.dump());
}

}  // namespace limn::test
