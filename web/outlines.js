// Outlines a picture's primitives, or the cells of its grid, for the exported page.
import { ROW } from "./splat_stream.js";

/** Lines that are nearer together than this many screen pixels would hide the picture. */
const MIN_GRID_SPACING = 4;
/** More outlines than this take too long to stroke, so only the first are drawn. */
const MAX_OUTLINES = 50000;

/**
 * @param {CanvasRenderingContext2D} pen It draws in the picture's pixels.
 * @param {import("./picture.js").Picture} picture
 * @param {number} levels How many of a field's levels are shown.
 * @param {number[]} seen The left, top, right and bottom of the visible part.
 * @param {number} zoom
 */
export function strokeOutlines(pen, { model }, levels, [left, top, right, bottom], zoom) {
  /** @type {(...points: number[]) => void} */
  const strokeThrough = (...points) => {
    pen.beginPath();
    for (let i = 0; i < points.length; i += 2) pen.lineTo(points[i], points[i + 1]);
    pen.closePath();
    pen.stroke();
  };
  if (model.kind === "field" || model.kind === "pixels") {
    // A field shows the finest of its levels whose cells can be told apart.
    const grids =
      model.kind === "pixels"
        ? [[1, 1]]
        : model.levels.slice(0, levels).map(({ scale }) => model.pitch.map((pitch) => 1 / (pitch * scale)));
    const cell = grids.filter((sides) => Math.min(...sides) * zoom >= MIN_GRID_SPACING).pop();
    if (!cell) return;
    const shift = model.kind === "field" ? 0.5 : 0;
    /** @type {(edge: number, side: number) => number} */
    const firstLine = (edge, side) => (Math.ceil(edge / side + shift) - shift) * side;
    for (let x = firstLine(left, cell[0]); x <= right; x += cell[0]) strokeThrough(x, top, x, bottom);
    for (let y = firstLine(top, cell[1]); y <= bottom; y += cell[1]) strokeThrough(left, y, right, y);
    return;
  }
  for (let at = 0, drawn = 0; at < model.rows.length && drawn < MAX_OUTLINES; at += ROW) {
    const row = model.rows.subarray(at, at + 6);
    const [x, y, a, b, angle] = row;
    const reach = model.kind === "splats" ? a : Math.max(Math.hypot(a - x, b - y), Math.hypot(row[4] - x, row[5] - y));
    if (x + reach < left || x - reach > right || y + reach < top || y - reach > bottom) continue;
    drawn++;
    if (model.kind === "triangles") {
      strokeThrough(...row);
    } else {
      pen.beginPath();
      pen.ellipse(x, y, a, b, angle, 0, 2 * Math.PI);
      pen.stroke();
    }
  }
}
