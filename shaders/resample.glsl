// Resamples a layer along one axis: it enlarges with three-lobed Lanczos, and shrinks by area.
#if !VERTEX
uniform sampler2D layer;
uniform vec2 axis;
// The source's coordinate at the result's edge, and the zoom.
uniform vec2 place;
uniform vec4 under;
out vec4 result;

void main() {
  float side = dot(vec2(textureSize(layer, 0)), axis);
  float zoom = place.y;
  float center = clamp(place.x + dot(gl_FragCoord.xy, axis) / zoom, 0.0, side) - 0.5;
  float radius = zoom < 1.0 ? (1.0 / zoom + 1.0) / 2.0 : 3.0;
  vec4 sum = vec4(0);
  float total = 0.0;
  for (float at = ceil(center - radius); at <= center + radius; at++) {
    float angle = 3.14159265 * abs(at - center);
    // A GPU's sine may be too rough to divide by a small angle, so a series stands in there.
    float lanczos = angle < 0.3 ? 1.0 - 5.0 / 27.0 * angle * angle
                                : 3.0 * sin(angle) * sin(angle / 3.0) / (angle * angle);
    float weight = zoom < 1.0 ? clamp(radius - abs(at - center), 0.0, 1.0) : lanczos;
    int folded = int(max(at, -1.0 - at)) % int(2.0 * side);
    int source = min(folded, int(2.0 * side) - 1 - folded);
    sum += weight * texelFetch(layer, ivec2(mix(gl_FragCoord.xy, vec2(source), axis)), 0);
    total += weight;
  }
  result = under + sum / total;
}
#endif
