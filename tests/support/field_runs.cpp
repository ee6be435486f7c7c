#include "support/field_runs.h"

namespace limn::test {

FieldResults run_encoding(Device& device, Encoding& encoding, int dims,
                          const std::vector<float>& parameters, const std::vector<float>& inputs,
                          const std::vector<float>& upstream) {
  const std::int64_t rows = std::ssize(inputs) / dims;
  const Buffer<float> given[] = {{device, parameters}, {device, inputs}, {device, upstream}};
  Buffer<float> outputs(device, std::vector<float>(upstream.size(), NAN));
  Buffer<float> to_inputs(device, inputs.size());
  Buffer<float> to_parameters(device, parameters.size());
  const auto points = Matrix<const float>::of(given[1].data(), rows, dims);
  encoding.forward(given[0].data(), points,
                   Matrix<float>::of(outputs.data(), rows, encoding.width()));
  encoding.backward(given[0].data(), points,
                    Matrix<const float>::of(given[2].data(), rows, encoding.width()),
                    to_parameters.data(), Matrix<float>::of(to_inputs.data(), rows, dims));
  return {outputs.download(), to_inputs.download(), to_parameters.download()};
}

FieldResults run_field(Device& device, Field& field, int dims, const std::vector<float>& parameters,
                       const std::vector<float>& inputs, const std::vector<float>& upstream,
                       bool wants_input_gradients) {
  const std::int64_t rows = std::ssize(inputs) / dims;
  const Buffer<float> given[] = {{device, parameters}, {device, inputs}, {device, upstream}};
  Buffer<float> outputs(device, std::vector<float>(upstream.size(), NAN));
  Buffer<float> to_inputs(device, wants_input_gradients ? inputs.size() : 0);
  Buffer<float> to_parameters(device, parameters.size());
  const auto points = Matrix<const float>::of(given[1].data(), rows, dims);
  field.run(given[0].span(), points, {.outputs = outputs.data()});
  field.run(given[0].span(), points, {.output_gradients = given[2].data()},
            {to_parameters.data(), Matrix<float>::of(to_inputs.data(), rows, dims)});
  return {outputs.download(), to_inputs.download(), to_parameters.download()};
}

Config field_config(const std::string& encoding, const std::string& network) {
  return Config::of_tiny_cuda_nn(
      concat(R"({"encoding": )", encoding, R"(, "network": )", network, "}"));
}

double norm_gap(const std::vector<float>& actual, const std::vector<float>& expected) {
  if (actual.size() != expected.size()) return INFINITY;
  double gap = 0;
  double norm = 1e-60;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    gap += std::pow(static_cast<double>(actual[i]) - expected[i], 2);
    norm += std::pow(static_cast<double>(expected[i]), 2);
  }
  return std::sqrt(gap / norm);
}

}  // namespace limn::test
