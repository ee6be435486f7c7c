// Decodes splats. docs/spec/lmz.md specifies the stream, with every constant here.
import { damaged, requireParameters, toRgba } from "./container.js";
import { ContextMixer } from "./context_mixer.js";
import { MAGNITUDE_CONTEXTS, RangeDecoder, clamp, roughLog } from "./range_decoder.js";

/** The floats in a row of splats or triangles, and where its energy and its colour lie. */
export const ROW = 12;
export const ENERGY = 7;
export const COLOR = 8;

const CENTER_MARGIN = 4;
const MIN_SIGMA = 0.4;
const MAX_OCTAVES = 17;

// The first node of each quantity.
const SIZE_NODES = MAX_OCTAVES + 3 * 4;
const ANOTHER = 0;
const KIND = ANOTHER + 4;
const SIGNS = KIND + 1;
const COLORS = SIGNS + 4;
const WIDTH = COLORS + 4 * MAGNITUDE_CONTEXTS;
const STRETCH = WIDTH + SIZE_NODES;
const ANGLE = STRETCH + SIZE_NODES;
const WAVES = ANGLE + 16;

/** @param {number} log */
const bitsFor = (log) => clamp(log >> 4, 0, 14);

/**
 * @param {RangeDecoder} decoder
 * @param {number} context
 * @param {number} bits
 */
function decodeSize(decoder, context, bits) {
  const whole = decoder.tally(context, MAX_OCTAVES);
  return (whole << bits) | decoder.tree(context + MAX_OCTAVES + 4 * Math.min(whole, 2), 2, bits);
}

/** @type {(radians: number, bits: number) => number} */
const waveDetail = (radians, bits) =>
  radians === 0 ? 0 : (roughLog((1 << (2 * bits)) + radians * radians) >> 1) - 16 * bits;

/** Decodes the splats of one file, a band at a time. */
class SplatReader {
  /**
   * @param {PackedFile} file
   * @param {number} count
   */
  constructor(file, count) {
    const [width, height] = [file.width + 2 * CENTER_MARGIN, file.height + 2 * CENTER_MARGIN];
    this.file = file;
    this.hasWaves = file.config.model.kernel === "gabor";
    this.log2Cell = 0;
    while (file.config.model.count * 4 ** (this.log2Cell + 1) <= width * height) this.log2Cell++;
    this.across = Math.ceil(width / 2 ** this.log2Cell);
    this.cells = this.across * Math.ceil(height / 2 ** this.log2Cell);
    this.rows = new Float32Array(count * ROW);
    this.color = new Float64Array(4);
    // How full the nearby cells are, the splats so far in this cell, and the level of the last luma.
    this.crowding = this.earlier = this.level = 0;
  }

  /**
   * @param {ContextMixer} decoder
   * @param {number} row
   * @param {number} end
   */
  readBand(decoder, row, end) {
    const neighbours = new Int32Array(this.across + 2);
    const counts = new Int32Array(this.across + 2);
    for (let cell = decoder.bits(30); row < end; cell++) {
      if (cell >= this.cells) throw damaged("a splat lies outside the picture");
      const column = (cell % this.across) + 1;
      decoder.moveTo(column - 1);
      this.crowding = Math.min(roughLog(counts[column - 1] + counts[column] + counts[column + 1] + 1) >> 3, 19);
      for (this.earlier = 0; row < end; row++, this.earlier++) {
        const near = neighbours[column];
        decoder.select(this.crowding, this.crowding, this.earlier ? 1 + this.level : (near >> 11) & 3);
        if (!decoder.flag(ANOTHER + Math.min(this.earlier, 3))) break;
        neighbours.fill(this.readSplat(decoder, near, cell, row * ROW), column - 1, column + 2);
      }
      counts[column] = ((counts[column] * 5) >> 3) + 16 * Math.min(this.earlier, 8);
    }
  }

  /**
   * Reads the components into `this.color`, and returns their hues, at two bits for each.
   * @param {ContextMixer} decoder
   * @param {number} near
   * @param {number} isWave
   */
  readColor(decoder, near, isWave) {
    const { color, earlier } = this;
    const crowding = this.crowding >> 1;
    let hues = 0;
    for (let c = 0, size = 0, level = 0; c < this.file.channels; c++) {
      const nearHue = (near >> (2 * c)) & 3;
      if (c === 0) {
        decoder.select((near >> 8) & 7, (earlier && 1 + this.level) + (earlier > 1 ? 16 : 0), crowding);
      } else {
        const single = 3 * Math.min(level >> 1, 5) + (c > 1 ? Math.min(size, 2) : Math.min(nearHue, 1));
        decoder.select(single, level, c > 1 ? Math.min(size, 4) : crowding);
      }
      const isOmitted = isWave && this.file.channels >= 3 && c % 3;
      color[c] = size = isOmitted ? 0 : decoder.magnitude(COLORS + c * MAGNITUDE_CONTEXTS);
      if (size > 0) {
        const before = c ? (hues >> (2 * c - 2)) & 3 : Math.min(earlier, 1);
        decoder.select(3 * nearHue + (c > 1 ? before : 0), 3 * nearHue + before, (level & 14) + (hues & 1));
        const isAgainst = c || decoder.isMixed ? decoder.flag(SIGNS + c) : decoder.bits(1);
        if (isAgainst !== (hues & 1)) color[c] = -size;
        hues |= (Math.min(c, 1) + isAgainst) << (2 * c);
      }
      if (c === 0) this.level = level = Math.min(roughLog(size + 1) >> 3, 14);
    }
    return hues;
  }

  /**
   * Returns the summary that nearby splats take their contexts from. From its lowest bit, that holds
   * the hues in 8 bits, S in 3, W in 2, A in 3, and V.
   * @param {ContextMixer} decoder
   * @param {number} near Such a summary.
   * @param {number} cell
   * @param {number} at
   */
  readSplat(decoder, near, cell, at) {
    const { color, rows, file, crowding } = this;
    decoder.select(near >> 16, near >> 16, crowding);
    const isWave = this.hasWaves ? decoder.flag(KIND) : 0;
    const hues = this.readColor(decoder, near, isWave);
    const energy = color[0] * color[0] + color[1] * color[1] + color[2] * color[2] + color[3] * color[3];
    const strength = roughLog(Math.max(energy, 1)) >> 1;
    const bits = bitsFor(strength - 8);
    const byBits = 4 * Math.min(bits, 3);
    const strengthClass = Math.min(strength >> 3, 15);
    decoder.select(byBits + ((near >> 11) & 3), strengthClass, crowding);
    const width = decodeSize(decoder, WIDTH, bits);
    const logWidth = (16 * width) >> bits;
    const fineWidth = Math.min((logWidth / 6) | 0, 9);
    const widthClass = Math.min(fineWidth >> 1, 3);
    decoder.select(byBits + widthClass, strengthClass, 4 * fineWidth + Math.min(crowding >> 2, 3));
    const stretch = decodeSize(decoder, STRETCH, bits);
    const logStretch = (16 * stretch) >> bits;
    const stretchClass = Math.min((logStretch / 12) | 0, 3);
    const angleBits = stretch && bitsFor(strength + 18 + Math.min(logStretch, 2 * logStretch - 24));
    const nearAngle = (near >> 13) & 7;
    decoder.select((angleBits > 3 ? 8 : 0) + nearAngle, Math.min(angleBits, 7), 8 * stretchClass + nearAngle);
    const angle = decoder.tree(ANGLE, 4, angleBits);
    let along = 0;
    let across = 0;
    if (isWave) {
      decoder.select(4 * Math.min(bits, 5) + widthClass, strengthClass, 4 * fineWidth + stretchClass);
      across = decoder.magnitude(WAVES);
      decoder.select(4 * Math.min(bits, 5) + stretchClass, strengthClass, 4 * fineWidth + stretchClass);
      along = decoder.signed(WAVES + MAGNITUDE_CONTEXTS);
    }
    const large = logWidth - 21 + logStretch - waveDetail(along, bits);
    const small = Math.min(logWidth - 21 - waveDetail(across, bits), large);
    const turn = (angle << 14) >> angleBits;
    const logSine = Math.min(roughLog(Math.min(turn, 16384 - turn) + 1) - 200, 0);
    const down = Math.max(large + logSine, small);
    const xBits = bitsFor(strength + 16 * this.log2Cell - (small + large - down));
    const yBits = bitsFor(strength + 16 * this.log2Cell - down);
    const x = (cell % this.across) + (decoder.bits(xBits) + 0.5) / (1 << xBits);
    const y = ((cell / this.across) | 0) + (decoder.bits(yBits) + 0.5) / (1 << yBits);

    const unit = 1 / (1 << bits);
    const a = MIN_SIGMA * Math.exp(Math.LN2 * Math.min((width + stretch) * unit, MAX_OCTAVES));
    const b = MIN_SIGMA * Math.exp(Math.LN2 * Math.min(width * unit, MAX_OCTAVES));
    const radians = (Math.PI * angle) / (1 << angleBits);
    // The stream puts pixels' centres at whole coordinates, and the rows put them at halves.
    rows[at] = x * (1 << this.log2Cell) - CENTER_MARGIN + 0.5;
    rows[at + 1] = y * (1 << this.log2Cell) - CENTER_MARGIN + 0.5;
    rows[at + 2] = a;
    rows[at + 3] = b;
    rows[at + 4] = radians;
    if (isWave) {
      rows[at + 5] = unit * ((Math.cos(radians) * along) / a - (Math.sin(radians) * across) / b);
      rows[at + 6] = unit * ((Math.sin(radians) * along) / a + (Math.cos(radians) * across) / b);
    }
    rows[at + ENERGY] = energy;
    if (file.channels >= 3) {
      const luma = color[0] / Math.sqrt(3);
      const redBlue = color[1] * Math.SQRT1_2;
      const magentaGreen = color[2] / Math.sqrt(6);
      color[0] = luma + redBlue + magentaGreen;
      color[1] = luma - 2 * magentaGreen;
      color[2] = luma - redBlue + magentaGreen;
    }
    const gain = file.step / ((isWave ? 0.75 : 1) * Math.sqrt(Math.PI * a * b));
    for (let c = 0; c < 4; c++) {
      if (file.slots[c] >= 0) rows[at + COLOR + c] = gain * color[file.slots[c]];
    }
    const angleClass = angleBits < 3 ? nearAngle : ((((angle << 4) >> angleBits) + 1) >> 1) & 7;
    return hues | (Math.min(strength >> 4, 5) << 8) | (widthClass << 11) | (angleClass << 13) | (isWave << 16);
  }
}

/**
 * Reads the background and the count, with which splats and triangles both start.
 * @param {PackedFile} file
 * @param {RangeDecoder} decoder
 * @returns {[number[], number]}
 */
export function readPrelude(file, decoder) {
  const rows = file.config.model.count;
  if (!(rows >= 1)) throw damaged("it has no model.count");
  requireParameters(file, 6 * rows);
  const background = Array.from({ length: file.channels }, () => decoder.float());
  const count = decoder.bits(25);
  if (count > rows) throw damaged("it has more primitives than model.count");
  return [toRgba(file, background), count];
}

/**
 * @param {PackedFile} file
 * @returns {Splats}
 */
export function decodeSplats(file) {
  const isMixed = (file.parameters[0] & file.parameters[1]) === 255;
  const bytes = file.parameters.subarray(isMixed ? 2 : 0);
  const header = new RangeDecoder(bytes, 0);
  const [background, count] = readPrelude(file, header);
  const bands = isMixed ? header.bits(6) : count && clamp(Math.floor(count / 3200), 1, 32);
  if (bands > count || (count && !bands)) throw damaged("its header is impossible");
  const sizes = Array.from({ length: bands }, () => header.bits(30));
  const reader = new SplatReader(file, count);
  const firstOf = (/** @type {number} */ band) => Math.floor((count * band) / bands);
  sizes.reduce((start, size, band) => {
    const decoder = new ContextMixer(bytes.subarray(start, start + size), reader.across, isMixed);
    reader.readBand(decoder, firstOf(band), firstOf(band + 1));
    return start + size;
  }, header.position);
  const { rows, hasWaves } = reader;
  const { dmax = 100 } = file.config.model;
  const reach = [file.width, file.height].map((side) => dmax * (side > 1 ? (side - 1) / 2 : 1));
  return { kind: "splats", rows, background, hasWaves, cutoff: hasWaves ? 1 / 32 : 1 / 255, reach };
}
