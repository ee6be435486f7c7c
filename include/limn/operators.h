// The built-in operators. Each takes pictures of the given shape and, unless it says otherwise,
// treats their channels alike. It keeps a reference to `device`, and copies its other arguments.
// The functions throw Error for an argument that is out of range or has the wrong size.
#pragma once

#include "limn/array.h"
#include "limn/operator.h"
#include "limn/ray_geometry.h"

namespace limn {

// Copies its input.
OperatorPtr make_identity(Device& device, Shape picture);

// A Gaussian blur with a standard deviation of `sigma` pixels, cut off at four sigma. The picture
// is reflected about its border.
OperatorPtr make_gaussian_blur(Device& device, Shape picture, double sigma);
// A convolution with `kernel`, whose shape is (height, width) and at most 255 a side. The kernel's
// centre is at half of each side, rounded down. The picture is reflected about its border.
OperatorPtr make_convolution(Device& device, Shape picture, const Array& kernel);

// The antialiasing filter of downsampling. kCubic is Keys's kernel with a = -0.5, as in bicubic
// resizing.
enum class Filter { kCubic, kTriangle, kBox };
// Shrinks the picture to `width` x `height`. The filter widens in proportion to the factor.
OperatorPtr make_downsampling(Device& device, Shape picture, int width, int height,
                              Filter filter = Filter::kCubic);

// Multiplies by `mask`, which has a value for each pixel.
OperatorPtr make_mask(Device& device, Shape picture, const std::vector<float>& mask);

// The layout of a colour filter array. The name lists the top left four pixels, row by row.
enum class BayerPattern { kRggb, kGrbg, kGbrg, kBggr };
// Keeps one colour of each pixel of an RGB picture, which gives a mosaic of one channel.
OperatorPtr make_bayer(Device& device, Shape picture, BayerPattern pattern = BayerPattern::kRggb);

// The ray transform of computed tomography: line integrals in pixel lengths, by Joseph's method.
// The result is a sinogram, with a row for each angle and a column for each detector bin. Its
// estimate() is filtered back-projection.
OperatorPtr make_ray_transform(Device& device, Shape picture, const RayGeometry& geometry);

// The orthonormal discrete Fourier transform of a grey picture, times `mask`, which has a value for
// each frequency. The result has a real and an imaginary channel. The origins of the picture and of
// the spectrum lie at half the width and height, rounded down.
OperatorPtr make_fourier(Device& device, Shape picture, const std::vector<float>& mask);

// The Beer-Lambert law, `intensity * exp(-attenuation * x)`. Both numbers must be positive.
OperatorPtr make_beer_lambert(Device& device, Shape picture, float intensity, float attenuation);
// The power law x^gamma, extended to negative values as an odd function. It is a straight line
// within 1e-4 of zero, so that its slope stays finite.
OperatorPtr make_gamma(Device& device, Shape picture, float gamma);

// The isotropic total variation, which is a functional: the sum over pixels of `sqrt(|gradient|^2 +
// smoothing^2) - smoothing`. The gradient is taken by forward differences, with all channels under
// one root.
OperatorPtr make_total_variation(Device& device, Shape picture, float smoothing = 0);

// The rest take volumes, which are [z][y][x] with any channels last.

// The ray transform of a volume: a parallel beam, or a cone if `geometry` is a fan. Each slice has
// the geometry of a picture. The result is [view][row][column]. Its estimate() is filtered
// back-projection, which for a cone is that of Feldkamp, Davis and Kress (FDK).
OperatorPtr make_volume_ray_transform(Device& device, const Domain& volume,
                                      const RayGeometry& geometry, const DetectorRows& rows);

// These three work along every axis of a volume, or of a picture, as their namesakes above do.
OperatorPtr make_volume_blur(Device& device, const Domain& volume, double sigma);
OperatorPtr make_volume_downsampling(Device& device, const Domain& volume, const Extents& size,
                                     Filter filter = Filter::kCubic);
OperatorPtr make_volume_variation(Device& device, const Domain& volume, float smoothing = 0);

}  // namespace limn
