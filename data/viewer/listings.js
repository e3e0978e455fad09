// Source text and instructions, unpacked when they are first wanted.
import { hasBlock, readBlock } from "./blocks.js";

/**
 * @typedef {{caution: string, parts: [number, string[]][]}} SourceFile
 *   `parts` are stretches of lines, each with the number of its first.
 */

/** @type {Map<string, Awaited<ReturnType<typeof readBlock>> | undefined>} */
const blocks = new Map();
let onLoad = () => {};

/** @param {() => void} listener */
export const whenListingLoads = (listener) => void (onLoad = listener);

/** Nothing until it has been unpacked. @param {"source" | "assembly"} name */
export function listing(name) {
  if (!blocks.has(name) && hasBlock(name)) {
    blocks.set(name, undefined);
    readBlock(name).then((block) => {
      blocks.set(name, block);
      onLoad();
    });
  }
  return blocks.get(name);
}

/** @param {number} file @returns {SourceFile | undefined} */
export const sourceFile = (file) => listing("source")?.json[file];

/** The stretch of a file that holds this line. @param {number} file @param {number} line */
export const sourcePart = (file, line) =>
  sourceFile(file)?.parts.find(([first, lines]) => line >= first && line < first + lines.length);

/** @param {number} file @param {number} line */
export function sourceLine(file, line) {
  const part = sourcePart(file, line);
  return part?.[1][line - part[0]];
}
