// Applies a file's ICC profile. A browser does that only for the images that it decodes, so the
// drawing passes through a PNG file.
import { crc32, zlib } from "./container.js";

/** @type {(type: string, content: Uint8Array) => Uint8Array} */
function pngChunk(type, content) {
  const chunk = new Uint8Array(content.length + 12);
  const data = new DataView(chunk.buffer);
  data.setUint32(0, content.length);
  chunk.set(new TextEncoder().encode(type), 4);
  chunk.set(content, 8);
  data.setUint32(content.length + 8, crc32(chunk.subarray(4, -4)));
  return chunk;
}

/**
 * Converts a canvas from the file's colour space to its own, in place.
 * @param {PackedFile} file
 * @param {CanvasRenderingContext2D} context
 */
export async function applyProfile(file, context) {
  const { width, height } = context.canvas;
  const { data } = context.getImageData(0, 0, width, height);
  // A grey profile needs a grey PNG, of only blue and alpha.
  const samples = file.channels < 3 ? 2 : 4;
  const lines = new Uint8Array(height * (1 + width * samples));
  for (let pixel = 0, at = 0; pixel < width * height; pixel++) {
    if (pixel % width === 0) at++; // Each line starts with its filter, which is 0.
    for (let c = 4 - samples; c < 4; c++) lines[at++] = data[4 * pixel + c];
  }
  const sides = [width, height].flatMap((side) => [0, side >> 16, side >> 8, side]);
  const profile = await zlib(file.profile, "Compression", Infinity);
  const png = new Blob([
    Uint8Array.of(137, 80, 78, 71, 13, 10, 26, 10),
    pngChunk("IHDR", Uint8Array.of(...sides, 8, samples + 2, 0, 0, 0)),
    pngChunk("iCCP", Uint8Array.from([65, 0, 0, ...profile])), // Its name is "A".
    pngChunk("IDAT", await zlib(lines, "Compression", Infinity)),
    pngChunk("IEND", new Uint8Array(0)),
  ]);
  const converted = await createImageBitmap(png);
  context.clearRect(0, 0, width, height);
  context.drawImage(converted, 0, 0);
}
