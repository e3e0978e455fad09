// Numbers and names as text.

/** @param {string} path */
export const baseName = (path) =>
  path.slice(Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1);

/** "1,234.5". @param {number} value */
export function grouped(value, decimals = 0) {
  // A value exactly halfway goes to the even digit, as on the command line.
  const isTie = /[02468]\.?50{25}$/.test(value.toFixed(decimals + 26));
  const [whole, fraction] = (isTie ? value * (1 - 1e-15) : value).toFixed(decimals).split(".");
  return whole.replace(/\B(?=(\d{3})+$)/g, ",") + (fraction ? `.${fraction}` : "");
}

/** "1 file", "2 files". @param {number} count @param {string} noun */
export const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Nothing for zero. @param {number} share */
export function percent(share) {
  if (!share) return "";
  return Math.abs(share) < 0.0005
    ? "<0.1%"
    : `${grouped(Number((share * 100).toPrecision(14)), 1)}%`;
}

/** @param {number} value @param {(size: number) => string} show */
export const signed = (value, show) =>
  value ? (value < 0 ? "−" : "+") + show(Math.abs(value)) : "";

/** @type {Record<string, [string, number][]>} */
const SCALES = {
  nanoseconds: [
    ["s", 1e9],
    ["ms", 1e6],
    ["µs", 1e3],
    ["ns", 1],
  ],
  bytes: [
    ["GiB", 2 ** 30],
    ["MiB", 2 ** 20],
    ["KiB", 2 ** 10],
    ["B", 1],
  ],
};

/** @param {string} unit @param {number} value @returns {[string, number]} */
function unitFor(unit, value) {
  const scales = Object.hasOwn(SCALES, unit) ? SCALES[unit] : [];
  return scales.find((scale) => Math.abs(value) >= scale[1]) ?? scales.at(-1) ?? ["", 1];
}

/** Writes the values of a column in the one unit that suits the largest. @param {string} unit @param {number} largest */
export function scaleFor(unit, largest) {
  const [name, size] = unitFor(unit, largest);
  const decimals = size === 1 ? 0 : Math.abs(largest) < 100 * size ? 2 : 1;
  const least = 10 ** -decimals;
  return (/** @type {number} */ value) => {
    if (!value) return "";
    const tiny = Math.abs(value / size) < least / 2;
    return (
      (tiny ? `<${least.toFixed(decimals)}` : grouped(value / size, decimals)) +
      (name && ` ${name}`)
    );
  };
}

/** One value, to three digits if it has a unit. @param {number} value @param {string} unit */
export function amount(value, unit) {
  const [name, size] = unitFor(unit, value);
  const scaled = Math.abs(value / size);
  return (
    grouped(value / size, size === 1 || scaled >= 100 ? 0 : scaled >= 10 ? 1 : 2) +
    (name && ` ${name}`)
  );
}

/** What a column of amounts is called. @param {{name: string, unit: string}} metric */
export const amountTitle = ({ name, unit }) =>
  ({ nanoseconds: "time", bytes: "bytes" })[unit] ?? name;

/** Half a 95% interval, in points, for `part` of `count` samples. @param {number} part @param {number} count */
export function samplingError(part, count) {
  const share = Math.min(Math.abs(part) / count, 1);
  return 196 * Math.sqrt((share * (1 - share)) / count);
}

/** @type {Map<string, number[]>} */
const elisionsByName = new Map();
/** @type {Map<string, string[]>} */
const formsByName = new Map();

/** Records the result of json_name_elisions() in html_block.h. @param {string} name @param {number[]} elisions */
export function registerElisions(name, elisions) {
  if (elisions.length) elisionsByName.set(name, elisions);
}

/** Applies the elisions of `name` level by level. Returns the forms, longest first. @param {string} name */
function renderShortForms(name) {
  const [size, ...numbers] = elisionsByName.get(name) ?? [];
  const bytes = new TextEncoder().encode(name);
  if (size !== bytes.length) return []; // invalid UTF-8 was replaced, which moves the offsets
  const decoder = new TextDecoder();
  const levels = new Set(numbers.filter((_, i) => i % 3 === 2).map((code) => code >> 1));
  /** @type {string[]} */
  const forms = [];
  for (const level of [...levels].sort((a, b) => a - b)) {
    let form = "";
    let offset = 0;
    for (let i = 0; i < numbers.length; i += 3) {
      const [start, end, code] = numbers.slice(i, i + 3);
      if (code >> 1 > level) continue;
      if (start >= offset)
        form += decoder.decode(bytes.subarray(offset, start)) + (code & 1 ? "…" : "");
      offset = Math.max(offset, end);
    }
    form += decoder.decode(bytes.subarray(offset));
    if (form && form.length < (forms.at(-1) ?? name).length) forms.push(form);
  }
  return forms;
}

/** The longest form of `name` that has at most `width` characters. @param {string} name @param {number} width */
export function shortenName(name, width) {
  if (name.length <= width) return name;
  const forms = formsByName.get(name) ?? renderShortForms(name);
  formsByName.set(name, forms);
  const shortest = forms.at(-1)?.replace(/^…/, "") ?? name;
  return (
    [...forms, shortest].find((form) => form.length <= width) ??
    (width < 3 ? "" : `${shortest.slice(0, width - 1).replace(/\p{Cs}$/u, "")}…`)
  );
}

/** A command line that a shell reads back as these words. @param {string[]} words */
export const shellWords = (words) =>
  words
    .map((word) => (/^[\w./:=@%+,-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`))
    .join(" ");
