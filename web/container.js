// Reads the container of an .lmz file, as docs/spec/lmz.md specifies it.

/** Limits that keep a file from taking a page's memory or time. The export of a page checks them too. */
export const MAX_PIXELS = 2 ** 26;
export const MAX_FILE_BYTES = 2 ** 28;
const MAX_PARAMETERS = 2 ** 26;
const MAX_PARAMETERS_PER_BYTE = 2048;
const MAX_CONFIG_BYTES = 2 ** 16;
const MAX_PROFILE_BYTES = 2 ** 24;
const NEWEST_VERSION = 3;

const CRC_TABLE = Int32Array.from({ length: 256 }, (_, value) => {
  for (let i = 0; i < 8; i++) value = (value >>> 1) ^ (value & 1 ? 0xedb88320 : 0);
  return value;
});

/** @param {Uint8Array} bytes */
export function crc32(bytes) {
  let sum = -1;
  for (let i = 0; i < bytes.length; i++) sum = CRC_TABLE[(sum ^ bytes[i]) & 255] ^ (sum >>> 8);
  return ~sum >>> 0;
}

/** @param {string} reason */
export const damaged = (reason) => new Error(`the .lmz file is damaged: ${reason}`);

/**
 * Reads a whole stream, and gives up as soon as it is too long.
 * @param {ReadableStream<Uint8Array>} stream
 * @param {number} most
 */
export async function readAtMost(stream, most) {
  const reader = stream.getReader();
  const chunks = [];
  let size = 0;
  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    size += next.value.length;
    if (size > most) {
      reader.cancel();
      throw new Error(`the .lmz file is too large: a part of it has over ${most} bytes`);
    }
    chunks.push(next.value);
  }
  const bytes = new Uint8Array(size);
  chunks.reduce((at, chunk) => (bytes.set(chunk, at), at + chunk.length), 0);
  return bytes;
}

/**
 * @param {Uint8Array} bytes
 * @param {"Compression" | "Decompression"} direction
 * @param {number} most
 */
export function zlib(bytes, direction, most) {
  // TypeScript's older libraries lack these two classes.
  const stream = new (/** @type {any} */ (window)[`${direction}Stream`])("deflate");
  const writer = stream.writable.getWriter();
  // The reader gets any failure too.
  Promise.all([writer.write(bytes), writer.close()]).catch(() => {});
  return readAtMost(stream.readable, most);
}

/**
 * Throws unless a model of this many parameters may come from the file.
 * @param {PackedFile} file
 * @param {number} count
 */
export function requireParameters(file, count) {
  if (!(count >= 0 && count <= MAX_PARAMETERS_PER_BYTE * file.parameters.length)) {
    throw damaged("it holds less than its header says");
  }
  if (count > MAX_PARAMETERS) throw new Error(`the model is too large: ${count} parameters`);
}

/**
 * Spreads one value for each of the file's channels over RGBA.
 * @param {PackedFile} file
 * @param {ArrayLike<number>} values
 */
export const toRgba = (file, values) => file.slots.map((slot) => (slot < 0 ? 0 : values[slot]));

/**
 * @param {Uint8Array} bytes
 * @returns {Promise<PackedFile>}
 */
export async function readContainer(bytes) {
  const data = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  if (bytes.length < 9 || data.getUint32(0) !== 0x894c4d5a) throw new Error("it is not an .lmz file");
  const version = bytes[4];
  if (version > NEWEST_VERSION) {
    throw new Error(`the .lmz file has version ${version}; get this script from a newer limn`);
  }
  const end = bytes.length - 4;
  if (crc32(bytes.subarray(0, end)) !== data.getUint32(end, true)) {
    throw damaged("its checksum is wrong");
  }

  let position = 5;
  const skip = (/** @type {number} */ size) => {
    if (!(position + size <= end)) throw damaged("it ends too soon");
    return (position += size) - size;
  };
  const take = (/** @type {number} */ size) => bytes.subarray(skip(size), position);
  const float = () => data.getFloat32(skip(4), true);
  const count = () => {
    for (let value = 0, unit = 1; ; unit *= 128) {
      const byte = bytes[skip(1)];
      value += (byte & 127) * unit;
      if (byte < 128) return value;
    }
  };
  const text = (/** @type {number} */ most) => {
    const size = count();
    const stream = take(count());
    if (size > most) throw damaged("a text is too long");
    if (stream.length === 0) return take(size);
    return zlib(stream, "Decompression", size).catch(() => {
      throw damaged("a text does not unpack");
    });
  };

  const flags = bytes[skip(1)];
  if (flags & 128) throw new Error("a browser cannot draw a volume, or over 4 channels");
  const channels = (flags & 3) + 1;
  // The kinds are colour, colour with alpha, complex, data and premultiplied.
  const kind = version > 1 ? bytes[skip(1)] : 1 - (channels % 2);
  const hasAlpha = kind === 1 || kind === 4;
  const colors = channels - Number(hasAlpha);
  const isColor = hasAlpha || kind === 0;
  const [width, height, step] = [count(), count(), float()];
  const [low, high, knee] = flags & 32 ? [float(), float(), float()] : [0, 1, 0];
  const isSound = width * height > 0 && step > 0 && high > low && knee >= 0 && kind <= 4;
  if (!isSound || !isFinite(step + high - low + knee) || (isColor && colors % 2 === 0)) {
    throw damaged("its header is impossible");
  }
  if (width * height > MAX_PIXELS) throw new Error(`the picture is too large: ${width}x${height}`);
  if (flags & 64) skip(4);
  const config = await new Response(await text(MAX_CONFIG_BYTES)).json().catch(() => null);
  if (!config || !config.model) throw damaged("its config is impossible");
  const profile = await text(MAX_PROFILE_BYTES);
  return {
    width,
    height,
    channels,
    // As in limn's viewer, two channels of data show as magenta and green.
    slots: [0, colors < 2 ? 0 : 1, colors < 3 ? 0 : 2, hasAlpha ? colors : -1],
    isColor,
    isPremultiplied: kind === 4,
    isLinear: isColor && (flags & 16) !== 0,
    step,
    low,
    high,
    knee,
    config,
    profile,
    parameters: bytes.subarray(position, end),
  };
}
