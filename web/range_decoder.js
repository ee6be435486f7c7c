// The adaptive binary range decoder of docs/spec/range-coder.md.

/** The number of contexts that one magnitude takes: its tally, and six trees of one bit. */
export const MAGNITUDE_CONTEXTS = 26 + 6 * 2;

const ADAPTATION_RATES = Int32Array.from({ length: 256 }, (_, uses) => 32768 / (uses + 3));

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

/**
 * Approximates 16 log2(value) with integers alone. The specification calls this lg.
 * @param {number} value
 * @returns {number}
 */
export function roughLog(value) {
  if (value > 0x3fffffff) return 16 * 16 + roughLog(Math.floor(value / 65536));
  const zeros = Math.clz32(value);
  return 16 * (31 - zeros) + (((value << zeros) >>> 27) & 15);
}

export class RangeDecoder {
  /**
   * @param {Uint8Array} bytes
   * @param {number} contexts How many there are. Each symbol names the first of its own.
   */
  constructor(bytes, contexts) {
    this.bytes = bytes;
    this.position = 0;
    // This is added to every context.
    this.offset = 0;
    // A tally's positions after this one share its context.
    this.lastPosition = 25;
    // The range and the code. As plain properties, numbers this large would live on the heap.
    this.state = Uint32Array.of(0xffffffff, 0);
    // The low half of each is the probability of a zero, and the high half counts its uses.
    this.odds = new Int32Array(contexts).fill(32768);
    for (let i = 0; i < 4; i++) this.shift();
  }

  shift() {
    if (this.position >= this.bytes.length) throw new Error("the coded parameters end too soon");
    this.state[1] = (this.state[1] << 8) | this.bytes[this.position++];
  }

  /**
   * @param {number} start
   * @param {number} size
   */
  narrow(start, size) {
    const state = this.state;
    state[1] -= start;
    for (state[0] = size; state[0] < 1 << 24; state[0] <<= 8) this.shift();
  }

  /** @param {number} zero The probability of a 0, in units of 2^-16. */
  decide(zero) {
    const range = this.state[0];
    const split = Math.imul(range >>> 16, zero) >>> 0;
    const bit = this.state[1] < split ? 0 : 1;
    this.narrow(split & -bit, bit ? (range - split) | 0 : split | 0);
    return bit;
  }

  /** @param {number} context */
  flag(context) {
    context += this.offset;
    const uses = this.odds[context] >> 16;
    const zero = this.odds[context] & 0xffff;
    const bit = this.decide(zero);
    const change = Math.imul((bit ? 256 : 65280) - zero, ADAPTATION_RATES[uses]) >> 15;
    this.odds[context] = (Math.min(uses + 1, 255) << 16) | (zero + change);
    return bit;
  }

  /**
   * @param {number} count Up to 30.
   * @returns {number}
   */
  bits(count) {
    if (count > 16) return (this.bits(count - 16) << 16) | this.bits(16);
    if (count <= 0) return 0;
    const size = this.state[0] >>> count;
    const value = Math.min((this.state[1] / size) >>> 0, (1 << count) - 1);
    this.narrow(Math.imul(size, value), size);
    return value;
  }

  float() {
    return new Float32Array(Uint32Array.of((this.bits(16) << 16) | this.bits(16)).buffer)[0];
  }

  /**
   * It takes 2^modeled contexts.
   * @param {number} context
   * @param {number} modeled
   * @param {number} count
   */
  tree(context, modeled, count) {
    const plain = Math.max(count - modeled, 0);
    let node = 1;
    for (let left = count; left > plain; left--) node = 2 * node + this.flag(context + node);
    return ((node << plain) - (1 << count)) | this.bits(plain);
  }

  /**
   * It takes `most` contexts.
   * @param {number} context
   * @param {number} most
   */
  tally(context, most) {
    let ones = 0;
    while (ones < most && this.flag(context + Math.min(ones, this.lastPosition))) ones++;
    return ones;
  }

  /** @param {number} context */
  magnitude(context) {
    const width = this.tally(context, 26);
    if (width < 2) return width;
    return (1 << (width - 1)) | this.tree(context + 26 + 2 * Math.min(width - 2, 5), 1, width - 1);
  }

  /** @param {number} context */
  signed(context) {
    const size = this.magnitude(context);
    return size !== 0 && this.bits(1) ? -size : size;
  }
}
