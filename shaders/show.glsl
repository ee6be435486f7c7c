// Turns a layer into premultiplied colours. web/types.d.ts describes the uniforms, under Display.
#if !VERTEX
uniform sampler2D layer;
uniform vec4 offset;
uniform vec4 gain;
uniform vec4 curve;
// The kind of alpha, and whether the values are linear.
uniform vec2 modes;
out vec4 result;

void main() {
  // A layer's first row is the top one, and a canvas's is the bottom one.
  ivec2 at = ivec2(gl_FragCoord.x, float(textureSize(layer, 0).y) - gl_FragCoord.y);
  vec4 drawn = texelFetch(layer, at, 0);
  if (modes.x == 2.0) drawn.rgb = drawn.a >= 0.5 / 255.0 ? drawn.rgb / drawn.a : vec3(0);
  drawn = offset + gain * drawn;
  vec3 color = drawn.rgb;
  if (curve.x > 0.0) color = clamp(curve.x * sinh(color * curve.y), curve.z, curve.w);
  float brightest = max(max(color.r, color.g), max(color.b, drawn.a));
  float alpha = modes.x == 0.0 ? 1.0 : clamp(modes.x == 3.0 ? brightest : drawn.a, 0.0, 1.0);
  color = clamp(modes.x == 3.0 ? color / max(alpha, 1e-6) : color, 0.0, 1.0);
  if (modes.y != 0.0) {
    color = mix(12.92 * color, 1.055 * pow(color, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, color));
  }
  result = vec4(color * alpha, alpha);
}
#endif
