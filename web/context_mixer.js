// The context mixing of docs/spec/range-coder.md.
import { RangeDecoder, clamp } from "./range_decoder.js";

/** The limits on a stream's nodes, on the values of a context, and on the columns with weights. */
const NODES = 320;
const CONTEXTS = 40;
const COLUMNS = 4096;

const PROBABILITIES = Int32Array.from({ length: 320 }, (_, level) => {
  const odds = (16 + (level & 15)) << (level >> 4);
  return (65536 * odds) / (odds + 16384);
});
const LEARNING_RATES = Int32Array.from({ length: 1024 }, (_, uses) => 189000 / (uses + 22) + 350);

/** Decodes a stream that mixes two contexts, or an older one that has a single context. */
export class ContextMixer extends RangeDecoder {
  /**
   * @param {Uint8Array} bytes
   * @param {number} columns
   * @param {boolean} isMixed
   */
  constructor(bytes, columns, isMixed) {
    super(bytes, (1 + 2 * CONTEXTS) * NODES);
    this.isMixed = isMixed;
    this.local = new Int16Array((Math.min(columns, COLUMNS) + 2) * NODES);
    this.here = this.firstRow = this.secondRow = 0;
    if (isMixed) {
      // Each entry is then a weight, above ten bits that count its uses.
      this.odds.fill(0);
      this.lastPosition = 8;
    }
  }

  /** @param {number} column */
  moveTo(column) {
    this.here = ((column % COLUMNS) + 1) * NODES;
  }

  /**
   * @param {number} single The context in an older stream.
   * @param {number} first
   * @param {number} second
   */
  select(single, first, second) {
    this.offset = single * NODES;
    this.firstRow = (1 + first) * NODES;
    this.secondRow = (1 + CONTEXTS + second) * NODES;
  }

  /** @param {number} node */
  flag(node) {
    if (!this.isMixed) return super.flag(node);
    const { odds, local } = this;
    const here = this.here + node;
    const first = this.firstRow + node;
    const second = this.secondRow + node;
    const sum = local[here - NODES] + local[here] + local[here + NODES] +
      (odds[node] >> 10) + (odds[first] >> 10) + (odds[second] >> 10);
    const zero = PROBABILITIES[clamp((sum >> 8) + 160, 0, 319)];
    const bit = this.decide(zero);
    const error = (bit ? 0 : 65536) - zero;
    local[here] += (error >> 6) - (local[here] >> 3);
    this.learn(node, error);
    this.learn(first, error);
    this.learn(second, error);
    return bit;
  }

  /**
   * @param {number} entry
   * @param {number} error
   */
  learn(entry, error) {
    const uses = this.odds[entry] & 1023;
    this.odds[entry] += (((error * LEARNING_RATES[uses] + 131072) >> 18) << 10) + (uses < 1023 ? 1 : 0);
  }
}
