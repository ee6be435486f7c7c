// Adam moves every parameter by about the same amount. So the network's weights decide how far a
// step of the grid moves the picture, and in which directions. These factors act as a
// preconditioner, and cost nothing in a step.
#include "models/field/picture_start.h"

#include "models/tunable.h"

namespace limn {

void suit_weights_to_picture(std::span<float> weights, const NetworkShape& shape, int features,
                             const Domain& domain) {
  // Larger weights let the grid learn quickly, while the network changes slowly under it.
  float coarsest_gain = 3.1F;
  float finest_gain = 1.9F;
  float output_gain = 1.45F;
  // Most of a picture's detail is in its luma, so the features start out nearly grey.
  float chroma_gain = 0.28F;
  const TunableGroup tune("field.start");
  tune("coarsest_gain", coarsest_gain);
  tune("finest_gain", finest_gain);
  tune("output_gain", output_gain);
  tune("chroma_gain", chroma_gain);

  const auto first = Matrix<float>::of(weights.data(), shape.width, shape.inputs);
  const auto last = Matrix<float>::of(&weights[shape.first_weight(shape.hidden_layers)],
                                      shape.outputs, shape.width);
  const int colors = domain.is_color() ? domain.color_channels() : 0;
  for (int neuron = 0; neuron < shape.width; ++neuron) {
    for (int feature = 0; feature < features; ++feature) {
      first(neuron, feature) *= std::lerp(
          coarsest_gain, finest_gain, static_cast<float>(feature) / static_cast<float>(features));
    }
    float luma = 0;
    for (int c = 0; c < colors; ++c) luma += last(c, neuron) / static_cast<float>(colors);
    for (int c = 0; c < shape.outputs; ++c) {
      float& weight = last(c, neuron);
      weight = output_gain * (c < colors ? std::lerp(luma, weight, chroma_gain) : weight);
    }
  }
}

}  // namespace limn
