// The types that the decoder's files share. Colours are always RGBA, whatever the file's channels.

declare module "*.glsl" {
  const text: string;
  export default text;
}

/** A part of a picture, and the size at which to draw it. */
interface View {
  /** The size of the result, in its own pixels. */
  width: number;
  height: number;
  /** The picture's coordinates at the result's top left corner. */
  left: number;
  top: number;
  /** The result's pixels for each of the picture's. */
  zoomX: number;
  zoomY: number;
}

/** The container of an .lmz file. */
interface PackedFile {
  width: number;
  height: number;
  channels: number;
  /** The channel that gives each of red, green, blue and alpha, or -1 for none. */
  slots: number[];
  isColor: boolean;
  isPremultiplied: boolean;
  isLinear: boolean;
  step: number;
  low: number;
  high: number;
  knee: number;
  config: Record<string, Record<string, any>>;
  profile: Uint8Array;
  parameters: Uint8Array;
}

/** Each row is x, y, two sigmas, their angle, a wave vector, an energy, and a colour. */
interface Splats {
  kind: "splats";
  rows: Float32Array;
  background: number[];
  hasWaves: boolean;
  /** Weights below this count as zero. */
  cutoff: number;
  /** Half of the dmax box's width and height, in the picture's pixels. */
  reach: number[];
}

/** Each row is three corners, an opacity, an energy, and an opaque colour. The last lies on top. */
interface Triangles {
  kind: "triangles";
  rows: Float32Array;
  background: number[];
}

interface Pixels {
  kind: "pixels";
  values: Float32Array;
}

interface GridLevel {
  scale: number;
  /** Where its table starts among the parameters. */
  first: number;
  entries: number;
  /** The factor on a vertex's y, which is a prime if the level is hashed. */
  factor: number;
  isHashed: boolean;
}

interface Field {
  kind: "field";
  parameters: Float32Array;
  levels: GridLevel[];
  features: number;
  /** The coefficients of the cubic that weighs a cell's far vertex. */
  interpolation: number[];
  /** The padded number of inputs, and then the widths of the hidden layers. */
  widths: number[];
  /** The inputs' change from one pixel to the next. */
  pitch: number[];
}

type Model = Splats | Triangles | Pixels | Field;

/** Turns a model's values into encoded colours, from 0 to 1. */
interface Display {
  /** Each of these is a value for RGBA: drawn values become `offset + gain * value`. */
  offset: number[];
  gain: number[];
  /** For a logarithmic scale, its knee, its top, and the range's two ends. The knee is else 0. */
  curve: number[];
  isLinear: boolean;
  /** 0 for opaque, 1 for straight, 2 for premultiplied, and 3 for light that may exceed alpha. */
  alpha: number;
}

/** The drawing operations, on layers of floating-point RGBA. */
interface Painter<Layer> {
  /** The most pixels along a tile's side. */
  tileSide: number;
  fill(width: number, height: number, color: number[]): Layer;
  /** Adds `gain` times the splats, blurred by these variances in the view's pixels squared. */
  addSplats(layer: Layer, splats: Splats, view: View, blur: number[], gain: number): void;
  addTriangles(layer: Layer, triangles: Triangles, view: View): void;
  field(field: Field, file: PackedFile, view: View): Layer;
  pixels(width: number, height: number, values: Float32Array): Layer;
  /** Resamples along x if `axis` is 0, or else y, to `count` pixels. It adds `under` to each. */
  resample(layer: Layer, axis: number, count: number, corner: number, zoom: number, under: number[]): Layer;
  /** Copies a layer to a canvas, and frees all layers. */
  show(layer: Layer, display: Display, to: CanvasRenderingContext2D, x: number, y: number): void;
}
