// The element <limn-image>, which shows an .lmz file as <img> shows other images.
import { MAX_FILE_BYTES, readAtMost } from "./container.js";
import { decode } from "./picture.js";

/** Past this many pixels, the browser enlarges the canvas. */
const MAX_ELEMENT_PIXELS = 2 ** 24;
/** A lazy picture loads when it comes this near the window. */
const LAZY_MARGIN = "1250px";

const ELEMENT_STYLE = `
:host { display: inline-block; overflow: clip; width: fit-content; min-height: 0 }
:host([hidden]) { display: none }
canvas, span { display: block; width: 100%; height: 100%; object-fit: inherit; object-position: inherit }`;

export class LimnImage extends HTMLElement {
  static get observedAttributes() {
    return ["src", "alt", "loading", "width", "height"];
  }

  constructor() {
    super();
    /** @type {import("./picture.js").Picture | null} */
    this.picture = null;
    /** @type {Error | null} Why the last load failed. */
    this.error = null;
    this.complete = true;
    this.currentSrc = "";
    /** @private */
    this.sheet = new CSSStyleSheet();
    /** @private @type {HTMLElement} The canvas, or the alternative text. */
    this.content = document.createElement("span");
    /** @private Ends the work for the present source. */
    this.request = new AbortController();
    /** @private Ends the present drawing. */
    this.drawing = new AbortController();
    /** @private The size that was last asked of the picture. */
    this.drawnSize = "";
    /** @private */
    this.isNear = false;
    /** @private Whether decode() waits for this load, which then is not lazy. */
    this.isAwaited = false;
    /** @private Lets a lazy load go on. */
    this.wake = () => {};
    /** @private */
    this.refresh = () => {
      if (this.isNear && this.complete) this.draw().catch((failure) => this.settle(failure));
    };
    /** @private */
    this.observers = [
      new ResizeObserver(this.refresh),
      new IntersectionObserver(
        (entries) => {
          this.isNear = entries[entries.length - 1].isIntersecting;
          if (this.isNear) this.wake();
          this.refresh();
        },
        { rootMargin: LAZY_MARGIN },
      ),
    ];
    const root = this.attachShadow({ mode: "open" });
    root.adoptedStyleSheets = [this.sheet];
    root.append(this.content);
    this.restyle();
  }

  get naturalWidth() {
    return this.picture ? this.picture.width : 0;
  }

  get naturalHeight() {
    return this.picture ? this.picture.height : 0;
  }

  /** Resolves once the picture is drawn, and rejects if it cannot be. */
  async decode() {
    this.isAwaited = !this.complete;
    this.wake();
    while (!this.complete) {
      await new Promise((resolve) => {
        for (const type of ["load", "error"]) this.addEventListener(type, resolve, { once: true });
      });
    }
    if (!this.picture) throw this.error || new Error("there is no src");
  }

  connectedCallback() {
    for (const observer of this.observers) observer.observe(this);
    // Zooming changes the screen's resolution, but no element's size.
    for (const zoomed of [window, visualViewport]) if (zoomed) zoomed.addEventListener("resize", this.refresh);
  }

  disconnectedCallback() {
    for (const observer of this.observers) observer.disconnect();
    for (const zoomed of [window, visualViewport]) if (zoomed) zoomed.removeEventListener("resize", this.refresh);
    this.isNear = false;
  }

  /** @param {string} name */
  attributeChangedCallback(name) {
    if (name === "src") this.load();
    if (name === "loading" && !this.isLazy()) this.wake();
    this.restyle();
  }

  /** @private */
  isLazy() {
    return /^lazy$/i.test(this.getAttribute("loading") || "");
  }

  /** @private */
  async load() {
    this.request.abort();
    const { signal } = (this.request = new AbortController());
    const source = this.getAttribute("src");
    this.complete = false;
    try {
      // The other attributes may be set just after this one.
      await null;
      if (!source) throw new Error("there is no src");
      const waits = this.isLazy() && !this.isNear && !this.isAwaited;
      if (waits) await new Promise((resolve) => (this.wake = () => resolve(0)));
      const response = await fetch(source, { signal });
      if (!response.ok || !response.body) throw new Error(`the server answered ${response.status}`);
      const picture = await decode(await readAtMost(response.body, MAX_FILE_BYTES));
      if (signal.aborted) return;
      Object.assign(this, { picture, currentSrc: response.url, drawnSize: "" });
      this.restyle();
      await this.draw();
      if (!signal.aborted) this.settle(null);
    } catch (failure) {
      if (!signal.aborted) this.settle(/** @type {Error} */ (failure));
    }
  }

  /**
   * @private
   * @param {Error | null} error
   */
  settle(error) {
    Object.assign(this, { error, complete: true, isAwaited: false });
    if (error) {
      this.drawing.abort();
      this.picture = null;
      this.show(document.createElement("span"));
      this.dispatchEvent(new ErrorEvent("error", { error, message: error.message }));
    } else {
      this.refresh();
      this.dispatchEvent(new Event("load"));
    }
  }

  /**
   * @private
   * @param {HTMLElement} content
   */
  show(content) {
    this.content.replaceWith(content);
    this.content = content;
    this.restyle();
  }

  /**
   * Gives the element its intrinsic size and its label. A page's own CSS overrides these rules.
   * @private
   */
  restyle() {
    const { picture, content } = this;
    const [width, height] = ["width", "height"].map((name) => /^\s*([\d.]+)(%?)/.exec(this.getAttribute(name) || ""));
    const rules = [];
    if (width) rules.push(`width: ${width[1]}${width[2] || "px"}`);
    if (height) rules.push(`height: ${height[1]}${height[2] || "px"}`);
    if (picture) {
      rules.push(`contain: size; contain-intrinsic-size: ${picture.width}px ${picture.height}px`);
      rules.push(`aspect-ratio: ${picture.width} / ${picture.height}`);
    } else if (width && height) {
      rules.push(`aspect-ratio: ${width[1]} / ${height[1]}`);
    }
    this.sheet.replaceSync(`${ELEMENT_STYLE} :host { ${rules.join(";")} }`);
    const alt = this.getAttribute("alt");
    content.setAttribute("role", alt === "" ? "presentation" : "img");
    content.setAttribute("aria-label", alt || "");
    content.textContent = this.error ? alt : "";
  }

  /**
   * Draws the picture with a pixel for each of the screen's, unless that is what it shows.
   * @private
   */
  async draw() {
    const { picture, content } = this;
    if (!picture) return;
    const fit = getComputedStyle(this).objectFit;
    // An element that is not laid out has no size, so it is drawn at the picture's own.
    let zooms = [content.clientWidth / picture.width || 1, content.clientHeight / picture.height || 1];
    if (fit !== "fill") zooms.fill(fit === "cover" ? Math.max(...zooms) : Math.min(...zooms));
    const density = devicePixelRatio * (visualViewport ? visualViewport.scale : 1);
    // These two fits take a canvas's pixels for CSS pixels.
    zooms = zooms.map((zoom) => (fit === "none" || fit === "scale-down" ? 1 : zoom * density));
    const excess = Math.max((picture.width * zooms[0] * picture.height * zooms[1]) / MAX_ELEMENT_PIXELS, 1);
    const [width, height] = [picture.width, picture.height].map((side, axis) =>
      Math.max(Math.round((side * zooms[axis]) / Math.sqrt(excess)), 1),
    );
    if (this.drawnSize === `${width}x${height}`) return;
    this.drawnSize = `${width}x${height}`;
    this.drawing.abort();
    const { signal } = (this.drawing = new AbortController());
    try {
      const canvas = await picture.render({ width, height, signal });
      if (!signal.aborted) this.show(canvas);
    } catch (failure) {
      if (!signal.aborted) throw failure;
    }
  }
}

for (const name of LimnImage.observedAttributes) {
  Object.defineProperty(LimnImage.prototype, name, {
    /** @this {LimnImage} */
    get() {
      const value = this.getAttribute(name) || "";
      if (name === "src") return value && new URL(value, document.baseURI).href;
      if (name === "width") return this.clientWidth || parseInt(value) || this.naturalWidth;
      return name === "height" ? this.clientHeight || parseInt(value) || this.naturalHeight : value;
    },
    /** @this {LimnImage} */
    set(/** @type {string} */ value) {
      this.setAttribute(name, value);
    },
  });
}

if (!customElements.get("limn-image")) customElements.define("limn-image", LimnImage);
