// Checks the scan of a volume, and chooses its ray transform.
#include "operators/volume_rays.h"

namespace limn {

OperatorPtr make_volume_ray_transform(Device& device, const Domain& volume,
                                      const RayGeometry& geometry, const DetectorRows& rows) {
  if (!volume.is_volume()) throw Error(to_string(volume), " is not a volume");
  const VolumeScan scan{volume, geometry, rows};
  check_size(volume);
  geometry.check(volume.slice());
  check_size(scan.projections());
  if (!(rows.spacing >= 1e-2 && rows.spacing <= 1e3 && std::abs(rows.middle()) <= 1e6))
    throw Error("row_spacing must be from 0.01 to 1000, and row_center within a million");
  return geometry.is_fan() ? make_cone_beam(device, scan) : make_parallel_stack(device, scan);
}

}  // namespace limn
