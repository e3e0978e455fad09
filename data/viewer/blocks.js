// The page's data: deflated blocks in inert script elements. docs/html.md describes them.

/** @typedef {Record<string, Float64Array>} Columns */

/** @param {string} name */
export const hasBlock = (name) => document.getElementById(`block-${name}`) !== null;

/**
 * A block is JSON, a zero byte, and then columns of numbers.
 * @param {string} name
 * @returns {Promise<{json: any, columns: Columns}>}
 */
export async function readBlock(name) {
  const packed = atob(document.getElementById(`block-${name}`)?.textContent ?? "");
  const deflated = new Uint8Array(packed.length);
  for (let i = 0; i < packed.length; i++) deflated[i] = packed.charCodeAt(i);
  const source = new ReadableStream({
    start(stream) {
      stream.enqueue(deflated);
      stream.close();
    },
  });
  const stream = source.pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const end = bytes.indexOf(0);
  const json = JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)));
  return { json, columns: readColumns(bytes, end + 1) };
}

/** @param {Uint8Array} bytes @param {number} at */
function readColumns(bytes, at) {
  const floats = new DataView(bytes.buffer);
  const varint = () => {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = bytes[at++];
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  };
  /** @type {Columns} */
  const columns = {};
  while (at < bytes.length) {
    const end = bytes.indexOf(0, at);
    const name = String.fromCharCode(...bytes.subarray(at, end));
    at = end + 1;
    const values = (columns[name] = new Float64Array(varint()));
    const step = varint();
    if (step) for (let i = 0; i < values.length; i++) values[i] = varint() * step;
    else for (let i = 0; i < values.length; i++, at += 8) values[i] = floats.getFloat64(at, true);
  }
  return columns;
}

/** Undoes the storing of a rising column as differences. @param {Float64Array} steps */
export function runningSum(steps) {
  const sums = new Int32Array(steps);
  for (let i = 1; i < sums.length; i++) sums[i] += sums[i - 1];
  return sums;
}
