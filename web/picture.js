// A decoded .lmz file, which draws any part of itself at any size as `limn render` does.
import { canvasPainter } from "./canvas_painter.js";
import { applyProfile } from "./color_profile.js";
import { MAX_PIXELS, readContainer } from "./container.js";
import { displayOf } from "./display.js";
import { clamp } from "./range_decoder.js";
import { decodeField, decodePixels } from "./scalar_stream.js";
import { ENERGY, ROW, decodeSplats } from "./splat_stream.js";
import { decodeTriangles } from "./triangle_stream.js";
import { WebglPainter } from "./webgl_painter.js";

/** @type {Map<string, (file: PackedFile) => Model>} */
const MODEL_DECODERS = new Map(
  Object.entries({ splats: decodeSplats, triangles: decodeTriangles, pixels: decodePixels, field: decodeField }),
);

// These three are those of src/models/splats/, which explains them.
const FILTER_VARIANCE = 0.45 * 0.45;
const NEEDLE_VARIANCE = 0.12;
const PIXEL_VARIANCE = 1 / 12;

/** The mean number of primitives over a pixel is about 30. Far more would stall a GPU. */
const MAX_OVERDRAW = 3000;
/** Drawing lets the page run after this many milliseconds. */
const MAX_SLICE_MILLISECONDS = 50;
const NOTHING = [0, 0, 0, 0];

/** @type {WebglPainter | null | undefined} */
let sharedWebgl;

/**
 * The mean number of primitives that are tested at a pixel.
 * @param {PackedFile} file
 * @param {Splats | Triangles} model
 */
function overdrawOf({ width, height }, { kind, rows }) {
  const span = (/** @type {number} */ i) =>
    Math.max(rows[i], rows[i + 2], rows[i + 4]) - Math.min(rows[i], rows[i + 2], rows[i + 4]);
  let area = 0;
  for (let at = 0; at < rows.length; at += ROW) {
    // A splat reaches about 3.3 sigmas to each side.
    area += Math.min(kind === "splats" ? 44 * rows[at + 2] * rows[at + 3] : span(at) * span(at + 1), width * height);
  }
  return area / (width * height);
}

/**
 * The block of the picture's pixels that resampling reads for a view.
 * @param {PackedFile} file
 * @param {View} view
 * @returns {View}
 */
function pixelsReadFor(file, view) {
  /** @type {(corner: number, count: number, zoom: number, side: number) => number[]} */
  const needed = (corner, count, zoom, side) => {
    const reach = (zoom < 1 ? (1 / zoom + 1) / 2 : 3) + 1;
    const first = Math.floor(clamp(Math.min(corner, side) - reach, 0, side - 1));
    return [first, Math.floor(clamp(Math.max(corner + count / zoom, 0) + reach, 1, side)) - first];
  };
  const [left, width] = needed(view.left, view.width, view.zoomX, file.width);
  const [top, height] = needed(view.top, view.height, view.zoomY, file.height);
  return { width, height, left, top, zoomX: 1, zoomY: 1 };
}

/**
 * @param {PackedFile} file
 * @param {Pixels} pixels
 * @param {View} block
 */
function cropToRgba(file, { values }, { width, height, left, top }) {
  const crop = new Float32Array(4 * width * height);
  for (let i = 0; i < width * height; i++) {
    const from = ((top + Math.floor(i / width)) * file.width + left + (i % width)) * file.channels;
    for (let c = 0; c < 4; c++) crop[4 * i + c] = values[from + Math.max(file.slots[c], 0)];
  }
  return crop;
}

/**
 * Whether a view is made from the values at the pixels' centres.
 * @type {(file: PackedFile, model: Model, view: View) => boolean}
 */
function isResampled(file, { kind }, { zoomX, zoomY }) {
  const isRaw = file.config.model.raw === true;
  if (kind === "splats") return !isRaw && Math.max(zoomX, zoomY) > 1;
  return kind === "pixels" || (kind === "field" && !(isRaw && Math.min(zoomX, zoomY) >= 1));
}

/**
 * @template Layer
 * @param {Painter<Layer>} painter
 * @param {PackedFile} file
 * @param {Model} model
 * @param {View} view
 */
function drawTile(painter, file, model, view) {
  const read = isResampled(file, model, view) ? pixelsReadFor(file, view) : null;
  /** @type {(centers: Layer, block: View, under: number[]) => Layer} */
  const resample = (centers, block, under) => {
    const rows = painter.resample(centers, 1, view.height, view.top - block.top, view.zoomY, NOTHING);
    return painter.resample(rows, 0, view.width, view.left - block.left, view.zoomX, under);
  };
  if (model.kind === "field") {
    const layer = painter.field(model, file, read || view);
    return read ? resample(layer, read, NOTHING) : layer;
  }
  if (model.kind === "pixels") {
    const block = /** @type {View} */ (read);
    return resample(painter.pixels(block.width, block.height, cropToRgba(file, model, block)), block, NOTHING);
  }
  if (model.kind === "triangles") {
    const layer = painter.fill(view.width, view.height, model.background);
    painter.addTriangles(layer, model, view);
    return layer;
  }
  const zooms = [view.zoomX, view.zoomY];
  let layer;
  if (read) {
    // An enlargement is the blurred splats, plus what those lack at the pixels' centres.
    const lacking = painter.fill(read.width, read.height, NOTHING);
    const blur = zooms.map((zoom) => (NEEDLE_VARIANCE + PIXEL_VARIANCE) * Math.max(1 - 1 / (zoom * zoom), 0));
    painter.addSplats(lacking, model, read, [0, 0], 1);
    painter.addSplats(lacking, model, read, blur, -1);
    layer = resample(lacking, read, model.background);
  } else {
    layer = painter.fill(view.width, view.height, model.background);
  }
  const blur = zooms.map((zoom) => (zoom < 1 ? -FILTER_VARIANCE : read ? NEEDLE_VARIANCE : 0) * (zoom * zoom - 1));
  painter.addSplats(layer, model, view, blur, 1);
  return layer;
}

export class Picture {
  /**
   * Use decode() to make one.
   * @param {PackedFile} file
   * @param {Model} model
   * @param {Display} display
   */
  constructor(file, model, display) {
    this.file = file;
    this.model = model;
    this.display = display;
    this.width = file.width;
    this.height = file.height;
    /** @private @type {Uint32Array | null} The rows from the strongest down, once they are needed. */
    this.ranked = null;
  }

  /** The number of splats or triangles, or of a field's levels. Pixels have none. */
  get parts() {
    const { model } = this;
    return model.kind === "pixels" ? 0 : model.kind === "field" ? model.levels.length : model.rows.length / ROW;
  }

  /**
   * Returns the picture of only the strongest primitives, or of a field's coarsest levels.
   * @param {number} count
   */
  strongest(count) {
    const { file, model, display } = this;
    if (model.kind === "pixels" || count >= this.parts) return this;
    if (model.kind === "field") {
      const parameters = model.parameters.slice().fill(0, model.levels[count].first);
      return new Picture(file, { ...model, parameters }, display);
    }
    const energyOf = (/** @type {number} */ row) => model.rows[row * ROW + ENERGY];
    this.ranked = this.ranked || Uint32Array.from(Array(this.parts).keys()).sort((a, b) => energyOf(b) - energyOf(a));
    const rows = new Float32Array(count * ROW);
    // Triangles must keep their order.
    const kept = this.ranked.slice(0, count).sort();
    kept.forEach((row, i) => rows.set(model.rows.subarray(row * ROW, (row + 1) * ROW), i * ROW));
    return new Picture(file, { ...model, rows }, display);
  }

  /**
   * Draws into a new canvas.
   * @param {{width?: number, height?: number, crop?: number[], signal?: AbortSignal, webgl?: boolean}} options
   *   `crop` is x, y, width and height in the picture's pixels, and the size defaults to the crop's.
   * @returns {Promise<HTMLCanvasElement>}
   */
  async render(options = {}) {
    const { crop = [0, 0, this.width, this.height], signal, webgl = true } = options;
    const { width = Math.ceil(crop[2]), height = Math.ceil(crop[3]) } = options;
    const view = { width, height, left: crop[0], top: crop[1], zoomX: width / crop[2], zoomY: height / crop[3] };
    const isSound = [width, height].every(Number.isInteger) && crop.every(Number.isFinite);
    if (!isSound || !(Math.min(width, height, crop[2], crop[3]) > 0) || width * height > MAX_PIXELS) {
      throw new RangeError(`cannot draw the crop ${crop} at ${width}x${height}`);
    }
    if (webgl && sharedWebgl === undefined) sharedWebgl = WebglPainter.open();
    const painter = webgl && sharedWebgl;
    try {
      if (painter) return await this.paint(painter, view, signal);
    } catch (failure) {
      if (signal && signal.aborted) throw failure;
      // A lost context is opened again for the next drawing.
      if (painter && painter === sharedWebgl && painter.gl.isContextLost()) sharedWebgl = undefined;
      console.warn("limn: drawing without WebGL:", failure);
    }
    return this.paint(canvasPainter, view, signal);
  }

  /**
   * Draws in tiles, which bounds both the layers' memory and how long the page waits.
   * @template Layer
   * @param {Painter<Layer>} painter
   * @param {View} view
   * @param {AbortSignal} [signal]
   */
  async paint(painter, view, signal) {
    const { file, model, display } = this;
    const { width, height } = view;
    const context = Object.assign(document.createElement("canvas"), { width, height }).getContext("2d");
    if (!context) throw new Error(`the browser has no canvas of ${width}x${height}`);
    const [across, down] = [view.zoomX, view.zoomY].map((zoom) =>
      Math.ceil(painter.tileSide * (isResampled(file, model, view) ? Math.min(zoom, 1) : 1)),
    );
    let sliceStart = performance.now();
    for (let y = 0; y < view.height; y += down) {
      for (let x = 0; x < view.width; x += across) {
        if (performance.now() - sliceStart > MAX_SLICE_MILLISECONDS) {
          await new Promise((resolve) => setTimeout(resolve));
          sliceStart = performance.now();
        }
        if (signal && signal.aborted) throw new DOMException("the drawing was aborted", "AbortError");
        const tile = {
          ...view,
          width: Math.min(across, view.width - x),
          height: Math.min(down, view.height - y),
          left: view.left + x / view.zoomX,
          top: view.top + y / view.zoomY,
        };
        painter.show(drawTile(painter, file, model, tile), display, context, x, y);
      }
    }
    if (file.isColor && file.profile.length > 0) await applyProfile(file, context);
    return context.canvas;
  }
}

/**
 * Decodes an .lmz file. It rejects with an Error that names the cause.
 * @param {ArrayBuffer | Uint8Array} bytes
 */
export async function decode(bytes) {
  const file = await readContainer(bytes instanceof Uint8Array ? bytes : new Uint8Array(bytes));
  const { otype } = file.config.model;
  const decodeModel = MODEL_DECODERS.get(otype);
  if (!decodeModel) throw new Error(`a browser cannot draw the model ${otype}`);
  const model = decodeModel(file);
  if ("rows" in model && overdrawOf(file, model) > MAX_OVERDRAW) {
    throw new Error(`the model is too large: over ${MAX_OVERDRAW} ${otype} cover each pixel`);
  }
  return new Picture(file, model, displayOf(file, model));
}
