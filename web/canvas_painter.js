// Draws on the CPU, for a browser without WebGL 2. Each method mirrors a shader in shaders/.
import { clamp } from "./range_decoder.js";
import { COLOR, ROW } from "./splat_stream.js";
import { OPACITY } from "./triangle_stream.js";

/** @typedef {{width: number, height: number, values: Float32Array}} ArrayLayer */

/**
 * Returns the area of a pixel that lies to the left of an edge, with the sign of the edge's
 * direction. The pixel is the unit square.
 * @type {(x: number, y: number, endX: number, endY: number) => number}
 */
function areaLeftOf(x, y, endX, endY) {
  const firstY = clamp(y, 0, 1);
  const lastY = clamp(endY, 0, 1);
  if (firstY === lastY) return 0;
  const slope = (endX - x) / (endY - y);
  const low = x + Math.min((firstY - y) * slope, (lastY - y) * slope);
  const high = x + Math.max((firstY - y) * slope, (lastY - y) * slope);
  const middle = (clamp(low, 0, 1) + clamp(high, 0, 1)) / 2;
  const integral = (clamp(high, 0, 1) - clamp(low, 0, 1)) * middle + Math.max(high - Math.max(low, 1), 0);
  return (lastY - firstY) * (high - low > 1e-6 ? integral / (high - low) : middle);
}

/** @type {(distance: number, zoom: number) => number} */
function filterWeight(distance, zoom) {
  if (zoom < 1) return clamp((1 / zoom + 1) / 2 - Math.abs(distance), 0, 1);
  const angle = Math.PI * distance;
  return Math.abs(angle) < 1e-4 ? 1 : (3 * Math.sin(angle) * Math.sin(angle / 3)) / (angle * angle);
}

/** @type {Painter<ArrayLayer>} */
export const canvasPainter = {
  tileSide: 192,

  fill(width, height, color) {
    const values = new Float32Array(4 * width * height);
    for (let i = 0; i < values.length; i++) values[i] = color[i & 3];
    return { width, height, values };
  },

  pixels: (width, height, values) => ({ width, height, values }),

  addSplats({ width, height, values }, { rows, hasWaves, cutoff, reach }, view, [blurX, blurY], gain) {
    const { zoomX, zoomY } = view;
    const limit = -2 * Math.log(cutoff);
    const floor = hasWaves ? cutoff : 0;
    for (let at = 0; at < rows.length; at += ROW) {
      const x = (rows[at] - view.left) * zoomX - 0.5;
      const y = (rows[at + 1] - view.top) * zoomY - 0.5;
      const [a, b] = [rows[at + 2], rows[at + 3]];
      const bound = Math.sqrt(limit * ((a * Math.max(zoomX, zoomY)) ** 2 + blurX + blurY));
      if (x < -bound || y < -bound || x > width + bound || y > height + bound) continue;
      const sine = Math.sin(rows[at + 4]);
      const cosine = Math.cos(rows[at + 4]);
      const xx = ((a * cosine) ** 2 + (b * sine) ** 2) * zoomX * zoomX;
      const xy = (a * a - b * b) * sine * cosine * zoomX * zoomY;
      const sharpYy = ((a * sine) ** 2 + (b * cosine) ** 2) * zoomY * zoomY;
      const yy = sharpYy + blurY;
      const sharp = (a * b * zoomX * zoomY) ** 2;
      const determinant = sharp + blurX * sharpYy + blurY * (xx + blurX);
      const kx = rows[at + 5] / zoomX;
      const ky = rows[at + 6] / zoomY;
      const waveX = (sharp * kx + blurY * (xx * kx + xy * ky)) / determinant;
      const waveY = (sharp * ky + blurX * (xy * kx + sharpYy * ky)) / determinant;
      const peak = gain * Math.sqrt(sharp / determinant) * Math.exp(-(blurX * waveX * kx + blurY * waveY * ky) / 2);
      const halfHeight = Math.min(Math.sqrt(limit * yy), reach[1] * zoomY);
      const rowVariance = determinant / yy;
      for (let row = Math.max(Math.ceil(y - halfHeight), 0); row < height && row <= y + halfHeight; row++) {
        const dy = row - y;
        const middle = x + (dy * xy) / yy;
        const halfRow = Math.sqrt((limit - (dy * dy) / yy) * rowVariance);
        const last = Math.min(middle + halfRow, x + reach[0] * zoomX, width - 1);
        for (let column = Math.ceil(Math.max(middle - halfRow, x - reach[0] * zoomX, 0)); column <= last; column++) {
          const dx = column - middle;
          let weight = peak * (Math.exp(-((dx * dx) / rowVariance + (dy * dy) / yy) / 2) - floor);
          if (kx !== 0 || ky !== 0) weight *= Math.cos(waveX * (column - x) + waveY * dy);
          const to = 4 * (row * width + column);
          for (let c = 0; c < 4; c++) values[to + c] += weight * rows[at + COLOR + c];
        }
      }
    }
  },

  addTriangles({ width, height, values }, { rows }, view) {
    for (let at = 0; at < rows.length; at += ROW) {
      const [x0, x1, x2] = [0, 2, 4].map((i) => (rows[at + i] - view.left) * view.zoomX);
      const [y0, y1, y2] = [1, 3, 5].map((i) => (rows[at + i] - view.top) * view.zoomY);
      const left = Math.max(Math.floor(Math.min(x0, x1, x2)), 0);
      const right = Math.min(Math.max(x0, x1, x2), width);
      const bottom = Math.min(Math.max(y0, y1, y2), height);
      for (let y = Math.max(Math.floor(Math.min(y0, y1, y2)), 0); y < bottom; y++) {
        for (let x = left; x < right; x++) {
          const area =
            areaLeftOf(x0 - x, y0 - y, x1 - x, y1 - y) +
            areaLeftOf(x1 - x, y1 - y, x2 - x, y2 - y) +
            areaLeftOf(x2 - x, y2 - y, x0 - x, y0 - y);
          const alpha = rows[at + OPACITY] * clamp(area, 0, 1);
          const to = 4 * (y * width + x);
          for (let c = 0; c < 4; c++) values[to + c] += alpha * (rows[at + COLOR + c] - values[to + c]);
        }
      }
    }
  },

  field({ parameters, levels, features, interpolation, widths, pitch }, file, view) {
    const values = new Float32Array(4 * view.width * view.height);
    const layers = [...widths, file.channels].map((width) => new Float32Array(width));
    const [linear, square, cube] = interpolation;
    const weightAt = (/** @type {number} */ t) => t * (linear + t * (square + t * cube));
    for (let pixel = 0; pixel < view.width * view.height; pixel++) {
      const x = (view.left + ((pixel % view.width) + 0.5) / view.zoomX) * pitch[0];
      const y = (view.top + (Math.floor(pixel / view.width) + 0.5) / view.zoomY) * pitch[1];
      const inputs = layers[0].fill(0);
      for (let level = 0; level < levels.length; level++) {
        const { scale, first, entries, factor, isHashed } = levels[level];
        const cellX = Math.floor(x * scale + 0.5);
        const cellY = Math.floor(y * scale + 0.5);
        const farX = weightAt(x * scale + 0.5 - cellX);
        const farY = weightAt(y * scale + 0.5 - cellY);
        for (let corner = 0; corner < 4; corner++) {
          const column = cellX + (corner & 1);
          const row = Math.imul(cellY + (corner >> 1), factor);
          const entry = first + features * (((isHashed ? column ^ row : column + row) >>> 0) % entries);
          const weight = (corner & 1 ? farX : 1 - farX) * (corner & 2 ? farY : 1 - farY);
          for (let f = 0; f < features; f++) inputs[level * features + f] += weight * parameters[entry + f];
        }
      }
      for (let layer = 1, at = 0; layer < layers.length; layer++) {
        const from = layers[layer - 1];
        const to = layers[layer];
        for (let row = 0; row < to.length; row++) {
          let sum = 0;
          for (let column = 0; column < from.length; column++) sum += parameters[at++] * from[column];
          to[row] = layer < widths.length ? Math.max(sum, 0) : sum;
        }
      }
      for (let c = 0; c < 4; c++) values[4 * pixel + c] = layers[widths.length][Math.max(file.slots[c], 0)];
    }
    return { width: view.width, height: view.height, values };
  },

  resample(layer, axis, count, corner, zoom, under) {
    const side = axis ? layer.height : layer.width;
    const lines = axis ? layer.width : layer.height;
    const result = axis ? this.fill(lines, count, under) : this.fill(count, lines, under);
    const radius = zoom < 1 ? (1 / zoom + 1) / 2 : 3;
    for (let place = 0; place < count; place++) {
      const center = clamp(corner + (place + 0.5) / zoom, 0, side) - 0.5;
      const first = Math.ceil(center - radius);
      const taps = Math.floor(center + radius) + 1 - first;
      const weights = Array.from({ length: taps }, (_, tap) => filterWeight(first + tap - center, zoom));
      const total = weights.reduce((sum, weight) => sum + weight);
      weights.forEach((weight, tap) => {
        const folded = (first + tap < 0 ? -1 - first - tap : first + tap) % (2 * side);
        const source = Math.min(folded, 2 * side - 1 - folded);
        for (let line = 0; line < lines; line++) {
          const from = 4 * (axis ? source * lines + line : line * side + source);
          const to = 4 * (axis ? place * lines + line : line * count + place);
          for (let c = 0; c < 4; c++) result.values[to + c] += (weight / total) * layer.values[from + c];
        }
      });
    }
    return result;
  },

  show({ width, height, values }, { offset, gain, curve, isLinear, alpha }, to, x, y) {
    const image = new ImageData(width, height);
    const color = new Float32Array(4);
    for (let at = 0; at < values.length; at += 4) {
      const over = alpha === 2 ? (values[at + 3] >= 0.5 / 255 ? 1 / values[at + 3] : 0) : 1;
      for (let c = 0; c < 4; c++) {
        color[c] = offset[c] + gain[c] * values[at + c] * (c < 3 ? over : 1);
        if (curve[0] > 0 && c < 3) color[c] = clamp(curve[0] * Math.sinh(color[c] * curve[1]), curve[2], curve[3]);
      }
      const opacity = alpha === 0 ? 1 : clamp(alpha === 3 ? Math.max(...color) : color[3], 0, 1);
      for (let c = 0; c < 3; c++) {
        color[c] = clamp(alpha === 3 ? color[c] / Math.max(opacity, 1e-6) : color[c], 0, 1) || 0;
        if (isLinear) color[c] = color[c] <= 0.0031308 ? 12.92 * color[c] : 1.055 * color[c] ** (1 / 2.4) - 0.055;
      }
      color[3] = opacity;
      for (let c = 0; c < 4; c++) image.data[at + c] = 255 * color[c];
    }
    to.putImageData(image, x, y);
  },
};
