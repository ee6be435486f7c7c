// Composites one triangle for each instance, weighted by the exact area that it covers of a pixel.
#if VERTEX
uniform vec2 size;
uniform vec2 corner;
uniform vec2 zoom;
layout(location = 0) in vec4 firstTwo;
layout(location = 1) in vec4 thirdAndOpacity;
layout(location = 2) in vec4 color;
flat out vec2 a;
flat out vec2 b;
flat out vec2 c;
flat out vec4 paint;

void main() {
  a = (firstTwo.xy - corner) * zoom;
  b = (firstTwo.zw - corner) * zoom;
  c = (thirdAndOpacity.xy - corner) * zoom;
  paint = color * thirdAndOpacity.z;
  vec2 side = vec2(gl_VertexID & 1, gl_VertexID >> 1);
  vec2 place = mix(floor(min(a, min(b, c))), ceil(max(a, max(b, c))), side);
  gl_Position = vec4(clamp(place / size, 0.0, 1.0) * 2.0 - 1.0, 0, 1);
}
#else
flat in vec2 a;
flat in vec2 b;
flat in vec2 c;
flat in vec4 paint;
out vec4 result;

// The area of the unit square that lies to the left of an edge, with the sign of its direction.
float areaLeftOf(vec2 start, vec2 end) {
  vec2 ys = clamp(vec2(start.y, end.y), 0.0, 1.0);
  if (ys.x == ys.y) return 0.0;
  vec2 xs = start.x + (ys - start.y) * (end.x - start.x) / (end.y - start.y);
  float low = min(xs.x, xs.y);
  float high = max(xs.x, xs.y);
  vec2 within = clamp(vec2(low, high), 0.0, 1.0);
  float middle = 0.5 * (within.x + within.y);
  float integral = (within.y - within.x) * middle + max(high - max(low, 1.0), 0.0);
  return (ys.y - ys.x) * (high - low > 1e-6 ? integral / (high - low) : middle);
}

void main() {
  vec2 at = floor(gl_FragCoord.xy);
  float area = areaLeftOf(a - at, b - at) + areaLeftOf(b - at, c - at) + areaLeftOf(c - at, a - at);
  result = paint * clamp(area, 0.0, 1.0);
}
#endif
