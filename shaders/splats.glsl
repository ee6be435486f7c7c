// Adds one splat for each instance. src/models/splats/viewport_math.h derives the blur.
uniform vec2 size;
uniform vec2 corner;
uniform vec2 zoom;
// The variances of the blur, in the layer's pixels squared.
uniform vec2 blur;
// Half of the dmax box, in the picture's pixels.
uniform vec2 reach;
// The greatest squared distance in sigmas, the floor that is subtracted, and a gain.
uniform vec4 kernel;

#if VERTEX
layout(location = 0) in vec4 ellipse;
layout(location = 1) in vec4 angleAndWave;
layout(location = 2) in vec4 color;
flat out vec4 centerAndWave;
// The slope of the rows' middles, and the inverse variances along a row and down the rows.
flat out vec3 shape;
flat out vec4 paint;

void main() {
  vec2 center = (ellipse.xy - corner) * zoom;
  vec2 axis = vec2(cos(angleAndWave.x), sin(angleAndWave.x));
  vec2 along = ellipse.z * axis * zoom;
  vec2 across = ellipse.w * vec2(-axis.y, axis.x) * zoom;
  vec2 variances = along * along + across * across;
  float xy = along.x * along.y + across.x * across.y;
  float area = ellipse.z * ellipse.w * zoom.x * zoom.y;
  float determinant = area * area + blur.x * variances.y + blur.y * (variances.x + blur.x);
  float yy = variances.y + blur.y;
  vec2 sharp = angleAndWave.yz / zoom;
  vec2 wave = (area * area * sharp + blur.yx * (variances * sharp + xy * sharp.yx)) / determinant;
  centerAndWave = vec4(center, wave);
  shape = vec3(xy / yy, yy / determinant, 1.0 / yy);
  paint = color * kernel.z * area * inversesqrt(determinant) * exp(-0.5 * dot(blur, wave * sharp));

  // The quad is a parallelogram around the ellipse, with some slack for the rasteriser's rounding.
  vec2 side = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0 - 1.0;
  float y = clamp(center.y + side.y * (sqrt(kernel.x * yy) + 0.25), 0.0, size.y);
  float halfRow = sqrt(kernel.x / shape.y) + 0.25 * (1.0 + abs(shape.x));
  float x = center.x + shape.x * (y - center.y) + side.x * halfRow;
  gl_Position = vec4(vec2(x, y) / size * 2.0 - 1.0, 0, 1);
}
#else
flat in vec4 centerAndWave;
flat in vec3 shape;
flat in vec4 paint;
out vec4 result;

void main() {
  vec2 offset = gl_FragCoord.xy - centerAndWave.xy;
  vec2 sheared = vec2(offset.x - shape.x * offset.y, offset.y);
  float squared = dot(sheared * sheared, shape.yz);
  if (squared > kernel.x || any(greaterThan(abs(offset), reach * zoom))) discard;
  result = paint * (exp(-0.5 * squared) - kernel.y) * cos(dot(offset, centerAndWave.zw));
}
#endif
