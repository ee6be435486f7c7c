// Soft triangles in double precision, one pixel at a time.
#pragma once

#include <array>
#include <functional>
#include <vector>

namespace limn::test {

// To the outline of x0, y0, x1, y1, x2, y2 in either winding; negative inside.
double signed_distance(const double* corners, double x, double y);

double plain_sigmoid(double x);

// Central differences of sum(weights * draw(values)) by each of the values.
std::vector<double> finite_differences(
    std::vector<double> values, const std::vector<float>& weights, double step,
    const std::function<std::vector<double>(const std::vector<double>&)>& draw);

}  // namespace limn::test
