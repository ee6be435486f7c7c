// Draws with WebGL 2. A page may hold only a few contexts, so all pictures share one.
import { ROW } from "./splat_stream.js";
import FIELD_SHADER from "../shaders/field.glsl";
import RESAMPLE_SHADER from "../shaders/resample.glsl";
import SHOW_SHADER from "../shaders/show.glsl";
import SPLAT_SHADER from "../shaders/splats.glsl";
import TRIANGLE_SHADER from "../shaders/triangles.glsl";
import WHOLE_SHADER from "../shaders/whole.glsl";

/** @typedef {{width: number, height: number, texture: WebGLTexture | null}} TextureLayer */

/** The texels in a row of a field's parameters. Each holds four. */
const PARAMETER_TEXELS = 4096;

/** @implements {Painter<TextureLayer>} */
export class WebglPainter {
  /** Returns null unless the browser can draw to floats. */
  static open() {
    const gl = document.createElement("canvas").getContext("webgl2", { antialias: false, depth: false });
    if (!gl || gl.getParameter(gl.MAX_TEXTURE_SIZE) < PARAMETER_TEXELS) return null;
    const hasFloats = gl.getExtension("EXT_color_buffer_float");
    if (!hasFloats && !gl.getExtension("EXT_color_buffer_half_float")) return null;
    return new WebglPainter(gl, hasFloats && gl.getExtension("EXT_float_blend") ? gl.RGBA32F : gl.RGBA16F);
  }

  /**
   * @param {WebGL2RenderingContext} gl
   * @param {number} format That of the layers.
   */
  constructor(gl, format) {
    this.gl = gl;
    this.format = format;
    this.tileSide = 1024;
    /** @type {Map<string, WebGLProgram>} */
    this.programs = new Map();
    /** @type {TextureLayer[]} */
    this.layers = [];
    this.framebuffer = gl.createFramebuffer();
    this.texture(1);
    /** @type {{rows?: Float32Array, parameters?: Float32Array}} */
    this.uploaded = {};
    gl.disable(gl.DITHER);
    gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
    for (let i = 0; i < ROW / 4; i++) {
      gl.enableVertexAttribArray(i);
      gl.vertexAttribPointer(i, 4, gl.FLOAT, false, 4 * ROW, 16 * i);
      gl.vertexAttribDivisor(i, 1);
    }
  }

  /**
   * Makes a texture, and binds it. Layers use unit 0, and a field's parameters unit 1.
   * @param {number} unit
   */
  texture(unit) {
    const { gl } = this;
    const texture = gl.createTexture();
    gl.activeTexture(gl.TEXTURE0 + unit);
    gl.bindTexture(gl.TEXTURE_2D, texture);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.NEAREST);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, gl.NEAREST);
    return texture;
  }

  /**
   * Chooses a program and sets its uniforms. Each source holds both stages.
   * @param {string} source
   * @param {Record<string, number[]>} uniforms
   */
  use(source, uniforms) {
    const { gl } = this;
    let program = this.programs.get(source);
    if (!program) {
      program = /** @type {WebGLProgram} */ (gl.createProgram());
      for (const stage of [gl.VERTEX_SHADER, gl.FRAGMENT_SHADER]) {
        const shader = /** @type {WebGLShader} */ (gl.createShader(stage));
        const precisions = ["float", "int", "sampler2D"].map((type) => `precision highp ${type};`);
        const head = `#version 300 es\n#define VERTEX ${Number(stage === gl.VERTEX_SHADER)}\n`;
        gl.shaderSource(shader, `${head}${precisions.join("")}\n${source}`);
        gl.compileShader(shader);
        gl.attachShader(program, shader);
      }
      gl.linkProgram(program);
      if (!gl.getProgramParameter(program, gl.LINK_STATUS)) throw new Error(`WebGL: ${gl.getProgramInfoLog(program)}`);
      this.programs.set(source, program);
    }
    gl.useProgram(program);
    gl.uniform1i(gl.getUniformLocation(program, "parameters"), 1);
    for (const [name, values] of Object.entries(uniforms)) {
      const place = gl.getUniformLocation(program, name);
      if (values.length === 2) gl.uniform2fv(place, values);
      else gl.uniform4fv(place, values);
    }
    return program;
  }

  /**
   * @param {TextureLayer} layer
   * @param {TextureLayer} [source]
   */
  target(layer, source) {
    const { gl } = this;
    gl.bindFramebuffer(gl.FRAMEBUFFER, layer.texture && this.framebuffer);
    if (layer.texture) gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, layer.texture, 0);
    gl.viewport(0, 0, layer.width, layer.height);
    gl.activeTexture(gl.TEXTURE0);
    gl.bindTexture(gl.TEXTURE_2D, source ? source.texture : null);
  }

  /**
   * Blends one quad for each row into a layer.
   * @param {TextureLayer} layer
   * @param {Float32Array} rows
   * @param {number} kept The factor on what the layer holds.
   */
  blendRows(layer, rows, kept) {
    const { gl } = this;
    if (this.uploaded.rows !== rows) gl.bufferData(gl.ARRAY_BUFFER, rows, gl.STATIC_DRAW);
    this.uploaded.rows = rows;
    this.target(layer);
    gl.enable(gl.BLEND);
    gl.blendFunc(gl.ONE, kept);
    gl.drawArraysInstanced(gl.TRIANGLE_STRIP, 0, 4, rows.length / ROW);
    gl.disable(gl.BLEND);
  }

  /** @type {(width: number, height: number, values: Float32Array | null) => TextureLayer} */
  pixels(width, height, values) {
    const { gl } = this;
    const layer = { width, height, texture: this.texture(0) };
    gl.texImage2D(gl.TEXTURE_2D, 0, this.format, width, height, 0, gl.RGBA, gl.FLOAT, values);
    this.layers.push(layer);
    return layer;
  }

  /** @type {Painter<TextureLayer>["fill"]} */
  fill(width, height, color) {
    const layer = this.pixels(width, height, null);
    this.target(layer);
    this.gl.clearBufferfv(this.gl.COLOR, 0, color);
    return layer;
  }

  /** @type {Painter<TextureLayer>["addSplats"]} */
  addSplats(layer, { rows, hasWaves, cutoff, reach }, view, blur, gain) {
    const kernel = [-2 * Math.log(cutoff), hasWaves ? cutoff : 0, gain, 0];
    this.use(SPLAT_SHADER, { ...viewUniforms(view), blur, reach, kernel });
    this.blendRows(layer, rows, this.gl.ONE);
  }

  /** @type {Painter<TextureLayer>["addTriangles"]} */
  addTriangles(layer, { rows }, view) {
    this.use(TRIANGLE_SHADER, viewUniforms(view));
    this.blendRows(layer, rows, this.gl.ONE_MINUS_SRC_ALPHA);
  }

  /** @type {Painter<TextureLayer>["field"]} */
  field({ parameters, levels, features, interpolation, widths, pitch }, file, view) {
    const { gl } = this;
    if (this.uploaded.parameters !== parameters) {
      const rows = Math.ceil(parameters.length / 4 / PARAMETER_TEXELS);
      const padded = new Float32Array(4 * PARAMETER_TEXELS * rows);
      padded.set(parameters);
      gl.activeTexture(gl.TEXTURE1);
      gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA32F, PARAMETER_TEXELS, rows, 0, gl.RGBA, gl.FLOAT, padded);
      this.uploaded.parameters = parameters;
    }
    const sizes = {
      TEXELS: PARAMETER_TEXELS,
      LEVELS: levels.length,
      FEATURES: features,
      INPUT_QUADS: widths[0] / 4,
      HIDDEN_QUADS: widths[1] / 4,
      HIDDEN_LAYERS: widths.length - 1,
    };
    const head = Object.entries(sizes).map(([name, size]) => `const int ${name} = ${size};\n`);
    const program = this.use(head.join("") + WHOLE_SHADER + FIELD_SHADER, {
      ...viewUniforms(view),
      pitch,
      slots: file.slots,
      interpolation: [...interpolation, 0],
    });
    gl.uniform1fv(gl.getUniformLocation(program, "scales"), levels.map((level) => level.scale));
    const tables = levels.flatMap((level) => [level.first, level.entries, level.factor, Number(level.isHashed)]);
    gl.uniform4uiv(gl.getUniformLocation(program, "tables"), tables);
    const layer = this.pixels(view.width, view.height, null);
    this.target(layer);
    gl.drawArrays(gl.TRIANGLES, 0, 3);
    return layer;
  }

  /** @type {Painter<TextureLayer>["resample"]} */
  resample(layer, axis, count, corner, zoom, under) {
    const result = this.pixels(axis ? layer.width : count, axis ? count : layer.height, null);
    this.use(WHOLE_SHADER + RESAMPLE_SHADER, { axis: [1 - axis, axis], place: [corner, zoom], under });
    this.target(result, layer);
    this.gl.drawArrays(this.gl.TRIANGLES, 0, 3);
    return result;
  }

  /** @type {Painter<TextureLayer>["show"]} */
  show(layer, { offset, gain, curve, isLinear, alpha }, to, x, y) {
    const { gl } = this;
    const { width, height } = layer;
    if (gl.canvas.width !== width || gl.canvas.height !== height) Object.assign(gl.canvas, { width, height });
    this.use(WHOLE_SHADER + SHOW_SHADER, { offset, gain, curve, modes: [alpha, Number(isLinear)] });
    this.target({ width, height, texture: null }, layer);
    gl.drawArrays(gl.TRIANGLES, 0, 3);
    for (const each of this.layers.splice(0)) gl.deleteTexture(each.texture);
    // A lost context or a lack of memory would otherwise leave a blank or a wrong picture.
    if (gl.getError() !== gl.NO_ERROR || gl.isContextLost()) throw new Error("WebGL failed");
    to.drawImage(gl.canvas, x, y);
  }
}

/** @param {View} view */
const viewUniforms = (view) => ({
  size: [view.width, view.height],
  corner: [view.left, view.top],
  zoom: [view.zoomX, view.zoomY],
});
