// The call graph around the selection, two levels each way.
import { select, shareOf, subject, totalText } from "../app.js";
import { emptyState, fill, svg } from "../dom.js";
import { functionRows } from "../flat.js";
import { counted, shortenName, grouped, percent } from "../format.js";
import { functionHue } from "../parts.js";
import { countsInlined, relationsOf } from "../relations.js";

/**
 * @typedef {import("../slice.js").Slice} Slice
 * @typedef {{fn: import("../profile.js").Func, level: number, x: number, more?: number}} Place
 * @typedef {{near: Place, far: Place, edge: import("../relations.js").Edge}} Link
 *   `near` is the end that is nearer the centre.
 */

const [WIDTH, HEIGHT, GAP, LEVEL] = [184, 48, 14, 122];
const PER_LEVEL = 5;

/** The next level out: the heaviest neighbours, each as near as can be to what it hangs from.
 * @param {Slice} slice @param {Place[]} inner @param {number} direction @param {Link[]} links is added to */
function nextLevel(slice, inner, direction, links) {
  const found = inner.flatMap((near) => {
    const edges = relationsOf(slice, near.fn)[direction < 0 ? "callers" : "callees"];
    return edges.filter((edge) => edge.fn !== near.fn).map((edge) => ({ near, edge }));
  });
  found.sort((a, b) => b.edge.total - a.edge.total || b.edge.calls - a.edge.calls);
  /** @type {Map<number, Place>} */
  const places = new Map();
  for (const { near, edge } of found) {
    if (!places.has(edge.fn.id) && places.size < PER_LEVEL)
      places.set(edge.fn.id, { fn: edge.fn, level: near.level + direction, x: near.x });
    const far = places.get(edge.fn.id);
    if (far) links.push({ near, far, edge });
  }
  const level = [...places.values()].sort((a, b) => a.x - b.x);
  const middle = level.reduce((sum, place) => sum + place.x, 0) / level.length;
  const slack = ((PER_LEVEL - level.length) / 2) * (WIDTH + GAP);
  const shift = Math.max(-slack, Math.min(middle, slack));
  level.forEach((place, i) => (place.x = shift + (i - (level.length - 1) / 2) * (WIDTH + GAP)));
  if (level.length)
    level[level.length - 1].more = new Set(found.map(({ edge }) => edge.fn)).size - level.length;
  return level;
}

/** @param {Slice} slice @param {Place} place */
function drawPlace(slice, { fn, level, x, more }) {
  const row = functionRows(slice, countsInlined(slice, fn))[fn.id];
  const figures = `${totalText(row.total) || "0%"} total · ${percent(shareOf(row.self)) || "0%"} self`;
  const onkeydown = (/** @type {KeyboardEvent} */ event) =>
    (event.key === "Enter" || event.key === " ") && select(fn);
  const attributes = {
    tabindex: 0,
    role: "button",
    "aria-label": `${fn.name}, ${figures}`,
    onclick: () => select(fn),
    onkeydown,
  };
  const marks = [fn.twin, fn.cycle > 0 && `cycle ${fn.cycle}`].filter(Boolean).join(" ");
  return svg(
    "g",
    { transform: `translate(${x} ${level * LEVEL})` },
    svg(
      "g",
      { ...attributes, class: level ? "place" : "place centre" },
      svg("title", {}, fn.name),
      svg("rect", {
        class: functionHue(fn),
        x: -WIDTH / 2,
        y: -HEIGHT / 2,
        width: WIDTH,
        height: HEIGHT,
        rx: 6,
      }),
      svg(
        "text",
        { class: "name", y: -4 },
        shortenName(fn.name, 23 - ((marks && marks.length + 2) || 0)),
        marks && svg("tspan", { dx: 6, class: "small" }, `(${marks})`),
      ),
      svg("text", { class: "small", y: 14 }, figures),
    ),
    Boolean(more) &&
      svg("text", { class: "more", x: WIDTH / 2 + 8, y: 4 }, `+${grouped(more ?? 0)} more`),
  );
}

/** @param {Link} link @param {Link[]} links */
function drawLink({ near, far, edge }, links) {
  // Links that share a box leave it side by side, so that their labels have room.
  const spread = (/** @type {Place} */ place, /** @type {Place} */ other) => {
    const xs = links.flatMap((link) =>
      link.near === place && link.far.level === other.level
        ? link.far.x
        : link.far === place && link.near.level === other.level
          ? link.near.x
          : [],
    );
    return place.x + ((xs.filter((x) => x < other.x).length + 0.5) / xs.length - 0.5) * WIDTH;
  };
  const [upper, lower] = near.level < far.level ? [near, far] : [far, near];
  const [x1, y1] = [spread(upper, lower), upper.level * LEVEL + HEIGHT / 2];
  const [x2, y2] = [spread(lower, upper), lower.level * LEVEL - HEIGHT / 2 - 7];
  const middle = (y1 + y2) / 2;
  const thickness = 1 + 4 * Math.sqrt(Math.min(Math.abs(shareOf(edge.total)), 1));
  const label = edge.calls ? counted(edge.calls, "call") : totalText(edge.total);
  const shared = links.filter((link) => link.far === far);
  const isHeaviest = shared[0].edge === edge;
  const curve = `M${x1} ${y1}C${x1} ${middle} ${x2} ${middle} ${x2} ${y2}`;
  return {
    line: svg(
      "g",
      { class: "link" },
      svg("title", {}, label),
      svg("path", { d: curve, "stroke-width": thickness }),
      svg("path", { class: "head", d: `M${x2 - 5} ${y2 - 1}h10l-5 8z` }),
    ),
    label:
      (isHeaviest || shared.length < 3) &&
      svg(
        "text",
        { class: "label", x: far === upper ? x1 : x2, y: far === upper ? y1 + 16 : y2 - 9 },
        label,
      ),
  };
}

/** @param {HTMLElement} element @param {Slice} slice */
export function drawGraph(element, slice) {
  const fn = subject();
  if (!fn) return fill(element, emptyState("No calls to show"));
  /** @type {Link[]} */
  const links = [];
  /** @type {Place[]} */
  const places = [{ fn, level: 0, x: 0 }];
  for (const direction of [-1, 1]) {
    const first = nextLevel(slice, [places[0]], direction, links);
    places.push(...first, ...nextLevel(slice, first, direction, links));
  }
  const levels = places.map((place) => place.level);
  const reach =
    Math.max(...places.map((place) => Math.abs(place.x) + (place.more ? 80 : 0))) + WIDTH / 2 + 12;
  const top = Math.min(...levels) * LEVEL - HEIGHT;
  const height = Math.max(...levels) * LEVEL + HEIGHT - top;
  const drawn = links.map((link) => drawLink(link, links));
  const style = { maxWidth: `${2 * reach}px`, minWidth: `${1.6 * reach}px` };
  const attributes = {
    viewBox: `${-reach} ${top} ${2 * reach} ${height}`,
    style,
    role: "group",
    "aria-label": "Call graph",
  };
  const wasFocused = element.contains(document.activeElement);
  fill(
    element,
    svg(
      "svg",
      attributes,
      drawn.map(({ line }) => line),
      drawn.map(({ label }) => label),
      places.map((place) => drawPlace(slice, place)),
    ),
  );
  const centre = /** @type {SVGElement} */ (element.querySelector(".centre"));
  if (wasFocused) centre.focus();
  centre.scrollIntoView({ block: "center", inline: "center" });
}
