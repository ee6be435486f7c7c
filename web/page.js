// The controls of the exported page: zoom and pan, outlines, and building the picture up.
import { strokeOutlines } from "./outlines.js";
import { decode } from "./picture.js";
import { clamp } from "./range_decoder.js";

/** In screen pixels for each of the picture's. */
const MAX_PAGE_ZOOM = 256;
const KEY_PAN_PIXELS = 80;

const element = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const input = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (element(id));
const embedded = (/** @type {string} */ id) =>
  Uint8Array.from(atob(element(id).textContent || ""), (letter) => letter.charCodeAt(0));

/** Shows a picture in the stage. All lengths are in the screen's own pixels. */
class Stage {
  /** @param {import("./picture.js").Picture} picture */
  constructor(picture) {
    this.picture = picture;
    this.count = picture.parts;
    /** The picture of the chosen primitives. */
    this.chosen = picture;
    /** Where the picture's top left corner lies. */
    this.x = 0;
    this.y = 0;
    this.zoom = 1;
    /** Whether the whole picture follows the window's size. */
    this.isWhole = true;
    /** The crop that the canvases hold. */
    this.drawn = [0, 0, picture.width, picture.height];
    this.isDrawing = false;
    this.isStale = false;
  }

  get size() {
    const { clientWidth, clientHeight } = element("stage");
    return [clientWidth, clientHeight].map((side) => Math.max(Math.floor(side * devicePixelRatio), 1));
  }

  get wholeZoom() {
    return Math.min(this.size[0] / this.picture.width, this.size[1] / this.picture.height, MAX_PAGE_ZOOM);
  }

  /**
   * Zooms by a factor about a point, and then pans.
   * @param {number} factor
   * @param {number[]} about
   * @param {number[]} pan
   */
  move(factor, about = this.size.map((side) => side / 2), pan = [0, 0]) {
    const zoom = clamp(this.zoom * factor, Math.min(this.wholeZoom, 1) / 2, MAX_PAGE_ZOOM);
    this.x = about[0] + ((this.x - about[0]) * zoom) / this.zoom + pan[0];
    this.y = about[1] + ((this.y - about[1]) * zoom) / this.zoom + pan[1];
    Object.assign(this, { zoom, isWhole: false });
    this.update();
  }

  showWhole() {
    this.isWhole = true;
    this.update();
  }

  /** Moves what is on screen at once, and then draws it afresh. */
  update() {
    if (this.isWhole) this.zoom = this.wholeZoom;
    /** @type {(corner: number, length: number, room: number) => number} */
    const confine = (corner, length, room) => (length <= room ? (room - length) / 2 : clamp(corner, room - length, 0));
    this.x = confine(this.x, this.picture.width * this.zoom, this.size[0]);
    this.y = confine(this.y, this.picture.height * this.zoom, this.size[1]);
    element("zoom").textContent = `${Math.round(100 * this.zoom)}%`;
    this.place();
    this.isStale = true;
    if (!this.isDrawing) this.draw().catch(showFailure);
  }

  place() {
    const [left, top, width, height] = this.drawn.map((length) => length * this.zoom);
    const css = (/** @type {number} */ length) => `${length / devicePixelRatio}px`;
    for (const id of ["frame", "overlay"]) {
      Object.assign(element(id).style, {
        left: css(Math.round(this.x) + left),
        top: css(Math.round(this.y) + top),
        width: css(width),
        height: css(height),
      });
    }
  }

  async draw() {
    this.isDrawing = true;
    element("stage").setAttribute("aria-busy", "true");
    while (this.isStale) {
      await new Promise(requestAnimationFrame);
      this.isStale = false;
      const { picture, zoom, count } = this;
      /** @type {(corner: number, side: number, room: number) => number[]} */
      const visible = (corner, side, room) => {
        const hidden = Math.max(-Math.round(corner), 0);
        return [hidden, Math.max(Math.min(Math.round(side * zoom) - hidden, room), 1)];
      };
      const [left, width] = visible(this.x, picture.width, this.size[0]);
      const [top, height] = visible(this.y, picture.height, this.size[1]);
      const crop = [left, top, width, height].map((length) => length / zoom);
      const chosen = this.chosen;
      const frame = await chosen.render({ width, height, crop });
      element("frame").replaceWith(Object.assign(frame, { id: "frame", className: "picture" }));
      const overlay = Object.assign(/** @type {HTMLCanvasElement} */ (element("overlay")), { width, height });
      const pen = overlay.getContext("2d");
      if (pen && input("outlines").checked) {
        pen.setTransform(zoom, 0, 0, zoom, -left, -top);
        Object.assign(pen, { strokeStyle: "#4fe3f0", lineWidth: (0.7 * devicePixelRatio) / zoom });
        strokeOutlines(pen, chosen, count, [crop[0], crop[1], crop[0] + crop[2], crop[1] + crop[3]], zoom);
      }
      this.drawn = crop;
      this.place();
    }
    this.isDrawing = false;
    element("stage").setAttribute("aria-busy", "false");
  }

  /** Follows the slider. The first primitives matter most, so they get most of its track. */
  chooseParts() {
    const { parts, model } = this.picture;
    const fraction = input("parts").valueAsNumber / Number(input("parts").max);
    this.count = Math.round(parts * (model.kind === "field" ? fraction : fraction ** 3));
    this.chosen = this.picture.strongest(this.count);
    const noun = model.kind === "field" ? "levels" : model.kind;
    element("count").textContent = `${this.count.toLocaleString("en")} ${noun}`;
    this.update();
  }
}

/** @param {Stage} stage */
function followGestures(stage) {
  const area = element("stage");
  /** @type {Map<number, number[]>} */
  const pointers = new Map();
  /** @param {MouseEvent} event */
  const pointOf = (event) => [event.clientX, event.clientY].map((at) => at * devicePixelRatio);
  const grip = () => {
    const [first, second = first] = pointers.values();
    const spread = Math.hypot(first[0] - second[0], first[1] - second[1]) || 1;
    return { middle: [0, 1].map((axis) => (first[axis] + second[axis]) / 2), spread };
  };
  area.onpointerdown = (event) => {
    if (event.button !== 0) return;
    area.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, pointOf(event));
  };
  area.onpointerup = area.onpointercancel = (event) => pointers.delete(event.pointerId);
  area.onpointermove = (event) => {
    if (!pointers.has(event.pointerId)) return;
    const before = grip();
    pointers.set(event.pointerId, pointOf(event));
    const { middle, spread } = grip();
    stage.move(spread / before.spread, before.middle, middle.map((at, axis) => at - before.middle[axis]));
  };
  area.onwheel = (event) => {
    event.preventDefault();
    // A touchpad's pinch comes as a slow wheel with Ctrl.
    const pixels = event.deltaY * (event.deltaMode ? 30 : event.ctrlKey ? 5 : 1);
    stage.move(2 ** clamp(-pixels / 400, -1, 1), pointOf(event));
  };
  const actualSize = () => stage.move(1 / stage.zoom);
  const pan = (/** @type {number[]} */ ...way) => stage.move(1, undefined, way.map((sign) => sign * KEY_PAN_PIXELS));
  /** @type {Record<string, () => void>} */
  const keys = {
    "+": () => stage.move(Math.SQRT2),
    "=": () => stage.move(Math.SQRT2),
    "-": () => stage.move(Math.SQRT1_2),
    0: actualSize,
    f: () => stage.showWhole(),
    o: () => input("outlines").click(),
    ArrowLeft: () => pan(1, 0),
    ArrowRight: () => pan(-1, 0),
    ArrowUp: () => pan(0, 1),
    ArrowDown: () => pan(0, -1),
  };
  onkeydown = (event) => {
    const isForSlider = event.target === input("parts") && event.key.startsWith("Arrow");
    if (keys[event.key] && !(isForSlider || event.ctrlKey || event.metaKey || event.altKey)) keys[event.key]();
  };
  area.ondblclick = element("whole").onclick = keys.f;
  element("actual").onclick = actualSize;
}

/** @param {Error} failure */
function showFailure(failure) {
  element("message").textContent = `This picture cannot be shown: ${failure.message}`;
  element("frame").hidden = true;
}

async function openPage() {
  element("message").textContent = "";
  if (!element("file")) throw new Error("the page has been cut short");
  const title = new TextDecoder().decode(embedded("name")) || "picture";
  document.title = element("title").textContent = title;
  element("stage").setAttribute("aria-label", title);
  const bytes = embedded("file");
  const href = URL.createObjectURL(new Blob([bytes]));
  Object.assign(element("download"), { href, download: `${title.replace(/\.\w+$/, "")}.lmz` });

  const picture = await decode(bytes);
  const { width, height } = picture;
  const rate = ((8 * bytes.length) / (width * height)).toFixed(2);
  element("facts").textContent = `${width}×${height}, ${(bytes.length / 1000).toFixed(1)} kB, ${rate} bits a pixel`;
  element("building").hidden = picture.parts === 0;
  const stage = new Stage(picture);
  followGestures(stage);
  input("parts").oninput = () => stage.chooseParts();
  input("outlines").onchange = () => stage.update();
  new ResizeObserver(() => stage.update()).observe(element("stage"));
  stage.chooseParts();
}

openPage().catch(showFailure);
