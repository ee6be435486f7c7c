// Evaluates a multiresolution grid, and then its network. The sizes in capitals precede this text.
#if !VERTEX
// The network's matrices and then the grid's tables, at four numbers to a texel.
uniform sampler2D parameters;
uniform vec2 corner;
uniform vec2 zoom;
uniform vec2 pitch;
uniform vec4 slots;
uniform vec4 interpolation;
uniform float scales[LEVELS];
// Each level's first parameter, its entries, its factor on y, and whether it is hashed.
uniform uvec4 tables[LEVELS];
out vec4 result;

const int MAX_QUADS = max(INPUT_QUADS, HIDDEN_QUADS);
vec4 activations[MAX_QUADS];

vec4 quadAt(int index) {
  return texelFetch(parameters, ivec2(index % TEXELS, index / TEXELS), 0);
}

// Multiplies the activations by four rows of a matrix, which have `quads` texels each.
vec4 fourRows(int first, int quads) {
  vec4 sums = vec4(0);
  for (int i = 0; i < quads; i++) {
    int at = first + i;
    sums += activations[i] * mat4(quadAt(at), quadAt(at + quads), quadAt(at + 2 * quads), quadAt(at + 3 * quads));
  }
  return sums;
}

void main() {
  vec2 point = (corner + gl_FragCoord.xy / zoom) * pitch;
  for (int i = 0; i < MAX_QUADS; i++) activations[i] = vec4(0);
  for (int level = 0; level < LEVELS; level++) {
    uvec4 table = tables[level];
    vec2 position = point * scales[level] + 0.5;
    vec2 t = fract(position);
    vec2 far = t * (interpolation.x + t * (interpolation.y + t * interpolation.z));
    for (int vertex = 0; vertex < 4; vertex++) {
      ivec2 side = ivec2(vertex & 1, vertex >> 1);
      uvec2 terms = uvec2(ivec2(floor(position)) + side) * uvec2(1, table.z);
      int entry = int((table.w != 0u ? terms.x ^ terms.y : terms.x + terms.y) % table.y);
      vec2 weights = mix(1.0 - far, far, vec2(side));
      for (int feature = 0; feature < FEATURES; feature++) {
        int from = int(table.x) + entry * FEATURES + feature;
        int to = level * FEATURES + feature;
        activations[to >> 2][to & 3] += weights.x * weights.y * quadAt(from >> 2)[from & 3];
      }
    }
  }

  int first = 0;
  int quads = INPUT_QUADS;
  for (int layer = 0; layer < HIDDEN_LAYERS; layer++) {
    vec4 next[HIDDEN_QUADS];
    for (int i = 0; i < HIDDEN_QUADS; i++) next[i] = max(fourRows(first + 4 * i * quads, quads), 0.0);
    for (int i = 0; i < HIDDEN_QUADS; i++) activations[i] = next[i];
    first += 4 * HIDDEN_QUADS * quads;
    quads = HIDDEN_QUADS;
  }
  vec4 outputs = fourRows(first, HIDDEN_QUADS);
  ivec4 from = max(ivec4(slots), 0);
  result = vec4(outputs[from.r], outputs[from.g], outputs[from.b], outputs[from.a]);
}
#endif
