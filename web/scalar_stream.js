// Decodes the models that code one number for each parameter: pixels and fields.
import { requireParameters } from "./container.js";
import { MAGNITUDE_CONTEXTS, RangeDecoder, roughLog } from "./range_decoder.js";

/** A network's inputs and outputs are padded to a multiple of this. */
const ALIGNMENT = 16;

/**
 * Returns the quantised values, which float32 holds exactly.
 * @param {PackedFile} file
 * @param {number} count
 * @param {number} left How far back the value to the left lies, or 0 for no prediction.
 * @param {number} above
 */
function decodeScalars(file, count, left, above) {
  requireParameters(file, count);
  const decoder = new RangeDecoder(file.parameters, 32 * MAGNITUDE_CONTEXTS);
  const values = new Float32Array(count);
  for (let i = 0, recent = 0; i < count; i++) {
    const residual = decoder.signed(Math.min(roughLog(recent + 1) >> 3, 31) * MAGNITUDE_CONTEXTS);
    recent = (3 * recent + 8 * Math.abs(residual)) >>> 2;
    const before = left > 0 && i >= left ? values[i - left] : 0;
    values[i] = residual + (left > 0 && i >= above ? (before + values[i - above]) >> 1 : before);
  }
  return values;
}

/**
 * @param {PackedFile} file
 * @returns {Pixels}
 */
export function decodePixels(file) {
  const rowValues = file.width * file.channels;
  const values = decodeScalars(file, rowValues * file.height, file.channels, rowValues);
  for (let i = 0; i < values.length; i++) values[i] *= file.step;
  return { kind: "pixels", values };
}

/**
 * Throws unless this is a field that the shader can draw. The export of a page makes the same test.
 * @param {PackedFile["config"]} config
 */
function requireDrawableField({ encoding = {}, network = {} }) {
  /** @type {(section: string, settings: any, key: string, isDrawable: (value: any) => boolean) => void} */
  const require = (section, settings, key, isDrawable) => {
    if (isDrawable(settings[key])) return;
    throw new Error(`a browser cannot draw a field with ${section}.${key}=${settings[key]}`);
  };
  const upTo = (/** @type {number} */ most) => (/** @type {number} */ value) =>
    Number.isInteger(value) && value >= 1 && value <= most;
  require("encoding", encoding, "otype", (value) => value === "Grid");
  require("encoding", encoding, "n_levels", upTo(32));
  require("encoding", encoding, "n_features_per_level", upTo(8));
  require("network", network, "n_neurons", (value) => upTo(128)(value) && value % 4 === 0);
  require("network", network, "n_hidden_layers", upTo(4));
  require("network", network, "activation", (value) => value === "ReLU");
  require("network", network, "output_activation", (value) => value === "None");
}

/**
 * @param {PackedFile} file
 * @returns {Field}
 */
export function decodeField(file) {
  requireDrawableField(file.config);
  const { model, encoding, network } = file.config;
  const { fround } = Math;
  const features = encoding.n_features_per_level;
  const inputs = Math.ceil((encoding.n_levels * features) / ALIGNMENT) * ALIGNMENT;
  const widths = [inputs, ...Array(network.n_hidden_layers).fill(network.n_neurons)];
  const weights = widths.reduce((sum, width, i) => sum + width * (widths[i + 1] || ALIGNMENT), 0);

  const base = encoding.base_resolution;
  const isHash = encoding.type === "Hash";
  const most = isHash ? 2 ** encoding.log2_hashmap_size : encoding.type === "Tiled" ? base * base : Infinity;
  const log2Growth = fround(Math.log2(fround(encoding.per_level_scale)));
  let count = weights;
  const levels = Array.from({ length: encoding.n_levels }, (_, level) => {
    // A level's resolution depends on how float32 rounds its scale.
    const scale = fround(fround(fround(2 ** fround(level * log2Growth)) * base) - 1);
    const side = Math.ceil(scale) + 1;
    const entries = Math.min(Math.ceil((side * side) / 8) * 8, most);
    const isHashed = isHash && side * side > entries;
    count += entries * features;
    return { scale, first: count - entries * features, entries, factor: isHashed ? 2654435761 : side, isHashed };
  });

  const parameters = decodeScalars(file, count, 0, 0);
  for (let i = 0; i < count; i++) parameters[i] *= i < weights ? Math.min(file.step, 1) / 32 : file.step;
  const longer = Math.max(file.width, file.height);
  const pitch = [file.width, file.height].map((side) => 1 / (model.keep_aspect ? longer : side));
  const rule = encoding.interpolation;
  const interpolation = rule === "Linear" ? [1, 0, 0] : rule === "Smoothstep" ? [0, 3, -2] : [0, 0, 0];
  return { kind: "field", parameters, levels, features, interpolation, widths, pitch };
}
