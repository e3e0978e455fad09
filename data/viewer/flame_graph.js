// A flame graph on a canvas: layout, drawing, and the pointer and keys.
import { announce, fill, h, onResize, prepareCanvas, svg, themeColor } from "./dom.js";
import { counted, shortenName } from "./format.js";

/**
 * @typedef {import("./branch.js").Branch} Branch
 * @typedef {{branch: Branch, x: number, width: number, row: number, trail?: boolean, more?: number}} Box
 *   With `more`, it stands for that many children of `branch` that are too thin to draw.
 * @typedef {{top: Branch, callers?: Branch, selected: number, marks?: Uint8Array,
 *   name: (branch: Branch) => string, color: (branch: Branch) => string,
 *   share: (branch: Branch) => string, describe: (branch: Branch) => string[],
 *   choose: (branch: Branch) => void, open: (branch: Branch) => void}} Scene
 *   `top` fills the width, under its ancestors or under the tree of `callers`.
 */

const ROW = 20;
const THINNEST = 1.5;
const FONT = '12px ui-monospace, "SF Mono", Menlo, Consolas, "DejaVu Sans Mono", monospace';

/**
 * @param {Box} start @param {number} direction 1 to grow down, -1 up
 * @param {number} width of the canvas @param {number} rows how many at most
 */
function layOut(start, direction, width, rows) {
  const boxes = [start];
  for (let i = 0; i < boxes.length; i++) {
    const { branch, row, more, x: left, width: room } = boxes[i];
    if (more || Math.abs(row) + 1 >= rows) continue;
    const { children } = branch;
    let sum = 0;
    for (const child of children) sum += Math.abs(child.total);
    // With negative values, as in a difference of profiles, children can outweigh their parent.
    const scale = room / Math.max(Math.abs(branch.total), sum);
    let x = left;
    for (const [rank, child] of children.entries()) {
      const box = { branch: child, x, width: Math.abs(child.total) * scale, row: row + direction };
      if (box.width < THINNEST) {
        const rest = left + sum * scale - x;
        if (rest >= THINNEST)
          boxes.push({ ...box, branch, width: rest, more: children.length - rank });
        break;
      }
      if (x < width && x + box.width > 0) boxes.push(box);
      x += box.width;
    }
  }
  return boxes;
}

export class FlameGraph {
  /** @param {number} [rows] how many to show, for a graph that has no trail and does not scroll */
  constructor(rows = Infinity) {
    this.rows = rows;
    const attributes = {
      tabindex: 0,
      role: "application",
      "aria-label": "Flame graph. Arrows move, Enter zooms.",
    };
    this.canvas = /** @type {HTMLCanvasElement} */ (h("canvas", attributes));
    this.sheet = h("div", {}, this.canvas);
    this.tip = h("div.tip", { hidden: "" });
    this.element = h(`div.flame.${rows === Infinity ? "scroller" : ""}`, {}, this.sheet, this.tip);
    /** @type {Scene | undefined} */ this.scene = undefined;
    /** @type {Box[]} */ this.boxes = [];
    /** @type {Branch | undefined} */ this.cursor = undefined;
    /** @type {Map<number, number>} Where each finger or button that is down was last. */
    this.pointers = new Map();
    this.travel = 0;
    this.magnified = 1;
    this.offset = 0;
    this.width = 0;
    this.top = 0;
    this.listen();
  }

  listen() {
    const { canvas, element } = this;
    onResize(element, () => (element.clientWidth === this.width ? this.paint() : this.arrange()));
    element.addEventListener("scroll", () => {
      if (element.clientHeight) this.top = element.scrollTop;
      this.paint();
    });
    canvas.addEventListener("keydown", (event) => this.onKey(event));
    for (const name of /** @type {const} */ (["focus", "blur"]))
      canvas.addEventListener(name, () => this.paint());
    for (const name of /** @type {const} */ (["click", "contextmenu", "dblclick"]))
      canvas.addEventListener(name, (event) => {
        // The first click may open the inspector and so move the boxes: the second is not aimed anew.
        if (name === "dblclick") return this.cursor && this.scene?.open(this.cursor);
        const box = this.boxAt(event);
        if (box && this.travel < 4 && event.detail < 2)
          this.scene?.choose((this.cursor = box.branch));
      });
    canvas.addEventListener("pointerdown", (event) => {
      this.travel = 0;
      if (event.button === 0) this.pointers.set(event.pointerId, event.offsetX);
    });
    canvas.addEventListener("pointermove", (event) => this.onMove(event));
    for (const name of /** @type {const} */ (["pointerup", "pointerleave", "pointercancel"]))
      canvas.addEventListener(name, (event) => {
        this.pointers.delete(event.pointerId);
        this.tip.hidden = true;
      });
    const onWheel = (/** @type {WheelEvent} */ event) => {
      if (event.ctrlKey)
        this.magnify(Math.exp(-Math.max(-50, Math.min(event.deltaY, 50)) / 100), event.offsetX);
      else if (Math.abs(event.deltaX) > Math.abs(event.deltaY) && this.magnified > 1)
        this.magnify(1, 0, -event.deltaX);
      else return;
      event.preventDefault();
    };
    canvas.addEventListener("wheel", onWheel, { passive: false });
  }

  /** @param {Scene} scene */
  show(scene) {
    const changed = scene.top !== this.scene?.top;
    const isNewChoice = scene.selected !== this.scene?.selected;
    this.scene = scene;
    if (changed) Object.assign(this, { magnified: 1, offset: 0, top: 0, width: 0 });
    if (this.element.clientWidth === this.width) this.paint();
    else this.arrange(changed);
    if (isNewChoice) this.revealSelection();
  }

  revealSelection() {
    const { element, top } = this;
    const boxes = this.boxes.filter(
      ({ branch, more }) => !more && branch.fn >= 0 && branch.fn === this.scene?.selected,
    );
    if (
      !boxes.length ||
      boxes.some(({ row }) => row * ROW >= top - ROW && row * ROW < top + element.clientHeight)
    )
      return;
    element.scrollTop =
      boxes.reduce((a, b) => (b.width > a.width ? b : a)).row * ROW - element.clientHeight / 2;
  }

  /** @param {number} factor @param {number} x stays where it is @param {number} shift */
  magnify(factor, x, shift = 0) {
    const magnified = Math.max(1, Math.min(this.magnified * factor, 1e6));
    const offset = x + ((this.offset - x) * magnified) / this.magnified + shift;
    this.offset = Math.min(0, Math.max(offset, this.width * (1 - magnified)));
    this.magnified = magnified;
    this.arrange();
  }

  arrange(isNew = false) {
    const { scene, rows } = this;
    const width = (this.width = this.element.clientWidth);
    if (!scene || !width) return;
    const start = { branch: scene.top, x: this.offset, width: width * this.magnified, row: 0 };
    /** @type {Box[]} */
    let boxes = layOut(start, 1, width, rows);
    if (scene.callers)
      boxes = boxes.concat(layOut({ ...start, branch: scene.callers }, -1, width, rows).slice(1));
    for (let at = scene.top.parent, row = -1; at && rows === Infinity; at = at.parent)
      boxes.push({ branch: at, x: 0, width, row: row--, trail: true });
    const above = -boxes.reduce((least, box) => Math.min(least, box.row), 0);
    for (const box of boxes) box.row += above;
    this.boxes = boxes;
    this.sheet.style.height = `${boxes.reduce((most, box) => Math.max(most, box.row + 1), 0) * ROW}px`;
    if (isNew) this.top = Math.max(0, above * ROW - this.element.clientHeight / 2);
    this.element.scrollTop = this.top;
    this.paint();
  }

  /** The part of a box that is in sight, and how it looks. @param {Box} box @param {number} letter its width */
  look(box, letter) {
    const scene = /** @type {Scene} */ (this.scene);
    const { branch, more } = box;
    const x = Math.max(box.x, 0);
    const width = Math.min(box.x + box.width, this.width) - x;
    const room = Math.floor((width - 8) / letter);
    const faint = Boolean(more || (scene.marks ? !scene.marks[branch.fn] : box.trail));
    let label = "";
    if (more) label = room >= `${more} more`.length ? `${more} more` : "";
    else if (room >= 3) label = shortenName(scene.name(branch), room);
    const share = label && !more && room > label.length + 8 ? scene.share(branch) : "";
    return {
      x,
      width: width > 3 ? width - 1 : width - 0.4,
      label,
      share,
      color: faint ? "faint" : scene.color(branch),
    };
  }

  paint() {
    const { scene, element, canvas, width } = this;
    if (!scene || !element.clientWidth) return;
    const height = Math.min(this.sheet.offsetHeight, element.clientHeight);
    const top = element.scrollTop;
    const pen = prepareCanvas(canvas, width, height);
    const colors = new Map();
    const color = (/** @type {string} */ name) =>
      colors.get(name) ?? colors.set(name, themeColor(name)).get(name);
    pen.font = FONT;
    pen.textBaseline = "middle";
    const letter = pen.measureText("m").width;
    const showCursor = canvas.matches(":focus-visible");
    for (const box of this.boxes) {
      const y = box.row * ROW - top;
      if (y < -ROW || y > height) continue;
      const look = this.look(box, letter);
      pen.fillStyle = color(look.color);
      pen.fillRect(look.x, y, look.width, ROW - 1);
      pen.fillStyle = color(box.more ? "line" : "page");
      if (box.more) hatch(pen, look.x, y, look.width);
      else if (box.branch.inlined)
        for (let x = 0; x < look.width - 1; x += 7)
          pen.fillRect(look.x + x + 3, y, Math.min(3, look.width - x - 3), 2);
      pen.fillStyle = color(look.color === "faint" ? "muted" : "text");
      if (look.label) pen.fillText(look.label, look.x + 4, y + ROW / 2, look.width - 6);
      if (look.share)
        pen.fillText(look.share, look.x + look.width - 4 - look.share.length * letter, y + ROW / 2);
      const isCursor = showCursor && box.branch === this.cursor;
      if (box.more || !(isCursor || (box.branch.fn >= 0 && box.branch.fn === scene.selected)))
        continue;
      pen.strokeStyle = color(isCursor ? "accent" : "text");
      pen.lineWidth = isCursor ? 3 : 1.5;
      pen.strokeRect(look.x + 0.75, y + 0.75, Math.max(look.width - 1.5, 0.1), ROW - 2.5);
    }
  }

  /** @param {MouseEvent} event */
  boxAt({ offsetX, offsetY }) {
    const row = Math.floor((offsetY + this.element.scrollTop) / ROW);
    return this.boxes.find(
      (box) => box.row === row && offsetX >= box.x && offsetX < box.x + box.width,
    );
  }

  /** @param {PointerEvent} event */
  onMove(event) {
    const { pointers, tip } = this;
    const last = pointers.get(event.pointerId);
    const x = event.offsetX;
    if (last !== undefined) {
      const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
      pointers.set(event.pointerId, x);
      this.travel += Math.abs(x - last);
      if (other !== undefined)
        this.magnify((Math.abs(x - other) + 20) / (Math.abs(last - other) + 20), other);
      else if (this.magnified > 1) this.magnify(1, 0, x - last);
      return;
    }
    const box = this.boxAt(event);
    tip.hidden = !box;
    if (!box || !this.scene) return;
    const [name, ...facts] = box.more
      ? [counted(box.more, "function"), "Too thin to draw: zoom in"]
      : this.scene.describe(box.branch);
    fill(
      tip,
      h("code", {}, name),
      facts.map((fact) => h("div", {}, fact)),
    );
    const below = event.clientY + 18 + tip.offsetHeight < innerHeight;
    tip.style.left = `${Math.max(4, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 8))}px`;
    tip.style.top = `${below ? event.clientY + 18 : event.clientY - tip.offsetHeight - 8}px`;
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const { scene } = this;
    if (!scene || event.ctrlKey || event.altKey || event.metaKey) return;
    const boxes = this.boxes.filter((box) => !box.more);
    const at = boxes.find((box) => box.branch === this.cursor) ?? boxes[0];
    const inRow = (/** @type {number} */ row) => boxes.filter((box) => box.row === row);
    const touches = (/** @type {Box} */ box) =>
      box.x < at.x + at.width - 0.01 && box.x + box.width > at.x + 0.01;
    /** @type {Record<string, () => Box | undefined>} */
    const moves = {
      ArrowDown: () => inRow(at.row + 1).find(touches),
      ArrowUp: () => inRow(at.row - 1).find(touches),
      ArrowRight: () => inRow(at.row).find((box) => box.x > at.x),
      ArrowLeft: () => inRow(at.row).findLast((box) => box.x < at.x),
    };
    if (event.key === "Enter") scene.open(at.branch);
    else if (event.key in moves) this.moveTo(moves[event.key]() ?? at);
    else return;
    event.preventDefault();
  }

  /** @param {Box} box */
  moveTo({ branch, row }) {
    const { element, scene } = this;
    this.cursor = branch;
    element.scrollTop = Math.min(
      Math.max(element.scrollTop, (row + 1) * ROW - element.clientHeight),
      row * ROW,
    );
    // A butterfly follows the selection, and would fly off with every step.
    if (!scene?.callers) scene?.choose(branch);
    const next = counted(branch.children.length, branch.upward ? "caller" : "callee");
    announce([...(scene?.describe(branch) ?? []), next].join(", "));
    this.paint();
  }

  picture() {
    const [width, height] = [this.width, this.sheet.offsetHeight];
    const shapes = this.boxes.map((box) => {
      const look = this.look(box, 7.3);
      const y = box.row * ROW;
      return svg(
        "g",
        {},
        svg(
          "title",
          {},
          box.more ? `${box.more} more` : this.scene?.describe(box.branch).join("\n"),
        ),
        svg("rect", {
          x: look.x.toFixed(1),
          y,
          width: look.width.toFixed(1),
          height: ROW - 1,
          fill: themeColor(look.color),
        }),
        look.label && svg("text", { x: (look.x + 4).toFixed(1), y: y + 14 }, look.label),
      );
    });
    const attributes = {
      width,
      height,
      "font-family": "monospace",
      "font-size": 12,
      fill: themeColor("text"),
    };
    return svg("svg", attributes, svg("rect", { width, height, fill: themeColor("page") }), shapes);
  }
}

/** @param {CanvasRenderingContext2D} pen @param {number} x @param {number} y @param {number} width */
function hatch(pen, x, y, width) {
  pen.strokeStyle = pen.fillStyle;
  pen.lineWidth = 1;
  pen.beginPath();
  for (let start = -ROW; start < width; start += 5) {
    const [from, to] = [Math.max(0, -start), Math.min(ROW - 1, width - start)];
    if (from >= to) continue;
    pen.moveTo(x + start + from, y + ROW - 1 - from);
    pen.lineTo(x + start + to, y + ROW - 1 - to);
  }
  pen.stroke();
}
