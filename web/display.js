// Decides how a file's values are shown, as limn's viewer does.

/**
 * @param {PackedFile} file
 * @param {Model} model
 * @returns {Display}
 */
export function displayOf(file, model) {
  const { low, high, knee, isLinear } = file;
  const hasAlpha = file.slots[3] >= 0;
  // Values in units of their own, such as a CT scan's, are shown with their range as black to white.
  const isMapped = knee === 0 && (isLinear || (low >= 0 && high >= 0.25 && high <= 1.25));
  const hasCurve = knee > 0 && isLinear;
  return {
    offset: Array(4).fill(isMapped ? low : 0),
    gain: Array(4).fill(isMapped ? high - low : 1),
    curve: hasCurve ? [knee, Math.asinh(Math.max(high, -low) / knee), low, high] : [0, 0, 0, 0],
    isLinear: isLinear && file.profile.length === 0,
    alpha: !hasAlpha ? 0 : model.kind === "triangles" ? 2 : file.isPremultiplied ? 3 : 1,
  };
}
