// Decodes triangles. docs/spec/lmz.md specifies the stream, with every constant here.
import { MAGNITUDE_CONTEXTS, RangeDecoder, clamp, roughLog } from "./range_decoder.js";
import { COLOR, ENERGY, ROW, readPrelude } from "./splat_stream.js";

/** Where a triangle's row holds its opacity. */
export const OPACITY = 6;

/**
 * @param {PackedFile} file
 * @returns {Triangles}
 */
export function decodeTriangles(file) {
  // The contexts start with the magnitudes of x, of y and of the offsets.
  const signs = 3 * MAGNITUDE_CONTEXTS;
  const opacities = signs + 2;
  const channels = opacities + 4;
  const decoder = new RangeDecoder(file.parameters, channels + 3 * 8 * 8);
  const [background, count] = readPrelude(file, decoder);
  const rows = new Float32Array(count * ROW);
  for (let at = 0; at < rows.length; at += ROW) {
    const first = [0, 1].map(
      (axis) => decoder.magnitude(axis * MAGNITUDE_CONTEXTS) * (1 - 2 * decoder.flag(signs + axis)),
    );
    const offsets = [0, 0, 1, 1, 1, 1].map((isCoded) => isCoded && decoder.signed(2 * MAGNITUDE_CONTEXTS));
    offsets.forEach((offset, i) => (rows[at + i] = file.step * (first[i % 2] + offset)));
    const area = Math.abs(offsets[2] * offsets[5] - offsets[3] * offsets[4]);
    const bits = clamp(roughLog(area + 1) >> 5, 2, 10);
    const opacityBits = Math.max(bits - 2, 1);
    const opacity = (decoder.tree(opacities, 2, opacityBits) + 1) / (1 << opacityBits);
    rows[at + OPACITY] = Math.max(opacity, 0.004);
    rows[at + ENERGY] = area * opacity;
    for (let c = 0, value = 0; c < 3; c++) {
      if (c === 0 || file.channels >= 3) {
        value = decoder.tree(channels + (c * 8 + ((value << 3) >> bits)) * 8, 3, bits);
      }
      rows[at + COLOR + c] = value / ((1 << bits) - 1);
    }
    rows[at + COLOR + 3] = 1;
  }
  return { kind: "triangles", rows, background };
}
