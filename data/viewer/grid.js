// A table of any length, of which only the visible rows are in the page.
import { fill, h, onResize } from "./dom.js";

/**
 * @template R
 * @typedef {{title: string, cell: (row: R, room: number) => import("./dom.js").Child, width?: number,
 *   kind?: string, unit?: string, value?: (row: R) => string | number}} Column
 *   `room` is how many characters the widest column holds. `kind` holds classes; a column with a `value` is exported, in `unit`, and can be sorted.
 */
/**
 * @template R
 * @typedef {{label: string, rowHeight?: number, tree?: boolean, choose?: (row: R) => void,
 *   open?: (row: R) => void, expand?: (row: R, open: boolean) => void, hover?: (row?: R) => void,
 *   sort?: (column: Column<R>) => void,
 *   describe?: (row: R) => {kind?: string, level?: number, expanded?: boolean, key?: string}}} GridOptions
 */

export const LETTER_WIDTH = 7.83;
const SPARE_ROWS = 8;
const PRINTED_ROWS = 200;
let gridCount = 0;

/** @template R */
export class Grid {
  /** @param {GridOptions<R>} options */
  constructor(options) {
    this.options = options;
    this.rowHeight = options.rowHeight ?? 26;
    /** @type {R[]} */ this.rows = [];
    /** @type {Column<R>[]} */ this.columns = [];
    this.current = -1;
    this.top = 0;
    this.printing = false;
    this.isStale = false;
    this.id = `grid${gridCount++}`;
    this.head = h("thead");
    this.body = h("tbody");
    const attributes = {
      role: options.tree ? "treegrid" : "grid",
      tabindex: 0,
      "aria-label": options.label,
    };
    this.table = h("table.grid", attributes, this.head, this.body);
    this.table.style.setProperty("--row", `${this.rowHeight}px`);
    this.element = h("div.scroller", {}, this.table);
    this.listen();
  }

  listen() {
    const { element, table, body, options } = this;
    const indexAt = (/** @type {Event} */ event) =>
      Number(
        /** @type {Element} */ (event.target).closest("tr")?.getAttribute("aria-rowindex") ?? 0,
      ) - 2;
    element.addEventListener("scroll", () => {
      if (!element.clientHeight || element.scrollTop === this.top) return;
      this.top = element.scrollTop;
      this.draw();
    });
    onResize(element, () => this.draw());
    table.addEventListener("keydown", (event) => event.target === table && this.onKey(event));
    body.addEventListener("click", (event) => {
      const index = indexAt(event);
      const row = this.rows[index];
      if (!row || (!getSelection()?.isCollapsed && event.detail < 2)) return;
      if (/** @type {Element} */ (event.target).closest(".twisty"))
        options.expand?.(row, !options.describe?.(row).expanded);
      else if (event.detail === 2) options.open?.(row);
      else this.moveTo(index);
    });
    body.addEventListener("pointerover", (event) => options.hover?.(this.rows[indexAt(event)]));
    body.addEventListener("pointerleave", () => options.hover?.());
    for (const name of ["beforeprint", "afterprint"])
      addEventListener(name, () => {
        this.printing = name === "beforeprint";
        this.draw();
      });
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const { current, rows, options } = this;
    if (event.ctrlKey || event.altKey || event.metaKey) return;
    const page = Math.floor(this.element.clientHeight / this.rowHeight) - 2;
    /** @type {Record<string, number>} */
    const moves = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      Home: -Infinity,
      End: Infinity,
    };
    const row = rows[current];
    const { expanded, level = 1 } = (row && options.describe?.(row)) ?? {};
    if (event.key in moves) this.moveTo(current + moves[event.key]);
    else if (!row) return;
    else if (event.key === "Enter") options.open?.(row);
    else if (event.key === "ArrowRight" && expanded === false) options.expand?.(row, true);
    else if (event.key === "ArrowRight" && expanded) this.moveTo(current + 1);
    else if (event.key === "ArrowLeft" && expanded) options.expand?.(row, false);
    else if (event.key === "ArrowLeft" && level > 1)
      this.moveTo(
        rows.findLastIndex(
          (other, i) => i < current && (options.describe?.(other).level ?? 1) < level,
        ),
      );
    else return;
    event.preventDefault();
  }

  /** @param {number} index */
  moveTo(index) {
    if (!this.rows.length) return;
    this.current = Math.max(0, Math.min(index, this.rows.length - 1));
    this.reveal(this.current);
    this.isStale = true;
    this.options.choose?.(this.rows[this.current]);
    if (this.isStale) this.draw();
  }

  /** Scrolls as little as it takes, or if the row is far away, to the middle. @param {number} index */
  reveal(index) {
    const y = index * this.rowHeight;
    const room = this.element.clientHeight - this.head.offsetHeight - this.rowHeight;
    const nearest = Math.min(Math.max(this.top, y - room), y);
    this.top = Math.max(0, Math.abs(nearest - this.top) > this.rowHeight ? y - room / 2 : nearest);
  }

  /**
   * @param {Column<R>[]} columns @param {R[]} rows
   * @param {(row: R) => boolean} isCurrent the present row stays current if it passes
   * @param {{title: string, rising: boolean}} [sorted]
   */
  show(columns, rows, isCurrent, sorted) {
    const previous = this.rows[this.current];
    const place = this.current;
    this.columns = columns;
    this.rows = rows;
    const kept = previous && isCurrent(previous) ? rows.indexOf(previous) : -1;
    this.current =
      kept >= 0 ? kept : rows[place] && isCurrent(rows[place]) ? place : rows.findIndex(isCurrent);
    fill(
      this.head,
      h(
        "tr",
        { "aria-rowindex": 1 },
        columns.map((column) => this.headCell(column, sorted)),
      ),
    );
    this.table.setAttribute("aria-rowcount", String(rows.length + 1));
    if (this.current >= 0 && kept < 0 && this.current !== place) this.reveal(this.current);
    this.draw();
  }

  /** @param {Column<R>} column @param {{title: string, rising: boolean}} [sorted] */
  headCell(column, sorted) {
    const { sort } = this.options;
    const order =
      sorted?.title !== column.title ? undefined : sorted.rising ? "ascending" : "descending";
    const attributes = {
      scope: "col",
      "aria-sort": order,
      style: { width: column.width ? `${column.width}px` : "" },
    };
    const label =
      sort && column.value
        ? h("button", { onclick: () => sort(column) }, column.title)
        : column.title;
    return h(`th.${column.kind ?? ""}`, attributes, label);
  }

  draw() {
    const { rows, rowHeight, element } = this;
    this.isStale = false;
    const height = element.clientHeight;
    this.top = Math.max(
      0,
      Math.min(this.top, rows.length * rowHeight + this.head.offsetHeight - height),
    );
    const first = this.printing ? 0 : Math.max(0, Math.floor(this.top / rowHeight) - SPARE_ROWS);
    const wanted = this.printing ? PRINTED_ROWS : Math.ceil(height / rowHeight) + 2 * SPARE_ROWS;
    const widest = Math.max(
      ...Array.from(this.head.querySelectorAll("th"), (cell) => cell.offsetWidth),
    );
    const room = Math.floor((widest - 30) / LETTER_WIDTH);
    const visible = rows
      .slice(first, first + wanted)
      .map((row, i) => this.rowElement(row, first + i, room));
    const gap = (/** @type {number} */ count) =>
      count > 0 &&
      h("tr.gap", { "aria-hidden": true, style: { height: `${count * rowHeight}px` } }, h("td"));
    fill(this.body, gap(first), visible, gap(rows.length - first - visible.length));
    if (Math.abs(element.scrollTop - this.top) >= 1) element.scrollTop = this.top;
    this.table.setAttribute(
      "aria-activedescendant",
      this.current < 0 ? "" : `${this.id}-${this.current}`,
    );
  }

  /** @param {R} row @param {number} index @param {number} room */
  rowElement(row, index, room) {
    const { kind = "", level, expanded, key } = this.options.describe?.(row) ?? {};
    const attributes = {
      id: `${this.id}-${index}`,
      "data-key": key,
      "aria-rowindex": index + 2,
      "aria-selected": index === this.current,
      "aria-level": level,
      "aria-expanded": expanded,
    };
    const cells = this.columns.map((column) =>
      h(`td.${column.kind ?? ""}`, {}, column.cell(row, room)),
    );
    return h(`tr.${kind}`, attributes, cells);
  }

  /** Marks the rows that have any of these keys, which have blanks between. @param {string} [key] */
  light(key) {
    for (const row of this.body.children)
      row.classList.toggle(
        "lit",
        row
          .getAttribute("data-key")
          ?.split(" ")
          .some((own) => key?.split(" ").includes(own)) === true,
      );
  }

  /** Every row, under the titles. */
  values() {
    const columns = this.columns.filter((column) => column.value);
    const rows = this.rows.map((row) => columns.map((column) => column.value?.(row) ?? ""));
    return [columns.map(({ title, unit }) => (unit ? `${title} (${unit})` : title)), ...rows];
  }
}

/** The handle that opens and closes a row. @param {number} depth @param {boolean} [expanded] */
export const twisty = (depth, expanded) =>
  h(`span.${expanded === undefined ? "indent" : "twisty"}`, {
    "aria-hidden": true,
    style: { marginLeft: `${depth * 14}px` },
  });
