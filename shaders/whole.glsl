// The vertex stage of a pass over a whole layer: one triangle that covers it.
#if VERTEX
void main() {
  gl_Position = vec4(ivec2(gl_VertexID & 1, gl_VertexID >> 1) * 4 - 1, 0, 1);
}
#endif
