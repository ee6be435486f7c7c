// The entry point of limn-image.js. docs/web.md describes what it exports.
export { LimnImage } from "./element.js";
export { Picture, decode } from "./picture.js";
