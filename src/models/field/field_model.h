// The field model: an encoding of each pixel's position, followed by a small network. By default it
// is the image fit of Müller, Evans, Schied and Keller, "Instant Neural Graphics Primitives with a
// Multiresolution Hash Encoding", 2022. field_kind.cpp puts these functions in its ModelKind.
#pragma once

#include "limn/model_kind.h"

namespace limn {

Footprint field_footprint(const ModelSettings& settings, const Domain& domain);
std::unique_ptr<Model> make_field_model(Device& device, const ModelSettings& settings,
                                        const Domain& domain);
std::unique_ptr<Inspector> make_field_inspector(Device& device);

// Returns `encoding` with a number, chosen from the domain's size, for each automatic setting of a
// Grid. Any other encoding is returned as it is.
Settings fit_grid_to_domain(Settings encoding, const Domain& domain, CapacityScale scale);
// Makes a Grid's automatic growth end at the resolution that instant-ngp gives a mesh.
void fit_grid_to_mesh(ModelSettings& settings);
// Sets the grid so that the field has about this many parameters.
void size_field_for_parameters(ModelSettings& settings, const Domain& domain, double parameters);
// Sets the size of the hash tables, if it is automatic, to suit a packed file of this many bits.
void size_field_for_bits(ModelSettings& settings, const Domain& domain, double bits);

// The affine map from a picture's pixels to a field's two inputs, or from a volume's to three.
struct InputMap {
  double origin;   // the value of every input at the picture's top left corner
  double pitch_x;  // the change of each input over one pixel
  double pitch_y;
  double pitch_z;

  static InputMap of(const ModelSettings& settings, const Domain& domain);
};

}  // namespace limn
