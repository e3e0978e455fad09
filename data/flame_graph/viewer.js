// Hover, zoom and search for the flame graph of lib/report/graphics/flame_svg.c.
"use strict";
{
  const SVG_NAMESPACE = "http://www.w3.org/2000/svg";
  const HINT = "Click a frame to zoom, / to search, Esc to reset.";
  const LABEL_COLUMNS_MIN = 3;
  const STATUS_COLUMNS = 135;

  const container = document.getElementById("frames");
  const status = document.getElementById("status");
  const [characterWidth, padding, baseline] = ["characterWidth", "padding", "baseline"].map((key) =>
    Number(container.dataset[key]),
  );
  /** Each name, followed by its short forms. */
  const names = document
    .getElementById("names")
    .textContent.split("\n")
    .map((line) => line.split("\t"));

  /** In preorder, so the descendants of frame i are those from i + 1 to its `end`. */
  const frames = [...container.children].map((element) => {
    const rect = element.querySelector("rect");
    const [x, y, width] = ["x", "y", "width"].map((key) => Number(rect.getAttribute(key)));
    return { element, rect, x, y, width, forms: names[element.dataset.name] ?? ["all"] };
  });
  const [root] = frames;
  const openFrames = [];
  for (const [index, frame] of frames.entries()) {
    while (
      openFrames.length &&
      Math.abs(openFrames.at(-1).y - root.y) >= Math.abs(frame.y - root.y)
    )
      openFrames.pop().end = index;
    Object.assign(frame, { index, end: frames.length });
    openFrames.push(frame);
  }
  const frameOfElement = new Map(frames.map((frame) => [frame.element, frame]));
  const findFrame = (event) => frameOfElement.get(event.target.parentNode);
  let searchText = "";
  let idleStatus = HINT;

  function selectForm(forms, columnCount) {
    const fitting = forms.find((form) => form.length <= columnCount);
    if (fitting !== undefined) return fitting;
    const characters = [...forms.at(-1).replace(/^…/, "")];
    if (characters.length <= columnCount) return characters.join("");
    return `${characters.slice(0, columnCount - 1).join("")}…`;
  }

  function createText(parent, attributes) {
    const text = parent.appendChild(document.createElementNS(SVG_NAMESPACE, "text"));
    for (const [key, value] of Object.entries(attributes)) text.setAttribute(key, value);
    return text;
  }

  function moveFrame(frame, x, width) {
    frame.rect.setAttribute("x", x);
    frame.rect.setAttribute("width", width);
    frame.element.querySelector("text")?.remove();
    const columnCount = Math.floor((width - 2 * padding) / characterWidth);
    if (columnCount < LABEL_COLUMNS_MIN) return;
    const text = createText(frame.element, { x: x + padding, y: frame.y + baseline });
    text.textContent = selectForm(frame.forms, columnCount);
  }

  function zoomTo(target) {
    const scale = root.width / target.width;
    for (const frame of frames) {
      const isAncestor = frame.index < target.index && target.index < frame.end;
      const isInside = target.index <= frame.index && frame.index < target.end;
      frame.element.classList.toggle("ancestor", isAncestor);
      frame.element.classList.toggle("hidden", !isAncestor && !isInside);
      if (isAncestor) moveFrame(frame, root.x, root.width);
      else if (isInside)
        moveFrame(frame, root.x + (frame.x - target.x) * scale, frame.width * scale);
    }
  }

  /** Text that is not a valid regular expression is a literal. */
  function createMatcher(text) {
    try {
      const expression = new RegExp(text);
      return (name) => expression.test(name) || name.includes(text);
    } catch {
      return (name) => name.includes(text);
    }
  }

  function highlightMatches(text) {
    searchText = text;
    const matches = createMatcher(text);
    let [matchedWidth, countedEnd] = [0, 0];
    for (const frame of frames) {
      const isMatch = text !== "" && frame !== root && matches(frame.forms[0]);
      frame.element.classList.toggle("match", isMatch);
      if (!isMatch || frame.index < countedEnd) continue;
      matchedWidth += frame.width;
      countedEnd = frame.end;
    }
    const percent = ((100 * matchedWidth) / root.width).toFixed(1);
    idleStatus = text ? `${percent}% of the graph is under frames that match ${text}` : HINT;
    status.textContent = idleStatus;
  }

  function promptForSearch() {
    highlightMatches(prompt("Regular expression or text:", searchText) ?? searchText);
  }

  function resetView() {
    highlightMatches("");
    zoomTo(root);
  }

  for (const [label, offset, action] of [
    ["Search", 8, promptForSearch],
    ["Reset", 0, resetView],
  ]) {
    const x = root.x + root.width - offset * characterWidth;
    const button = createText(status.parentNode, {
      x,
      y: status.getAttribute("y"),
      class: "button",
    });
    button.textContent = label;
    button.addEventListener("click", action);
  }
  container.addEventListener("click", (event) => {
    const frame = findFrame(event);
    if (frame?.width) zoomTo(frame);
  });
  container.addEventListener("mouseover", (event) => {
    const frame = findFrame(event);
    if (!frame) return;
    const details = frame.element
      .querySelector("title")
      .textContent.split("\n")
      .slice(1)
      .join(" · ");
    const name = selectForm(frame.forms, Math.max(STATUS_COLUMNS - details.length, 20));
    status.textContent = `${name} · ${details}`;
  });
  container.addEventListener("mouseout", () => (status.textContent = idleStatus));
  addEventListener("keydown", (event) => {
    if (event.key === "Escape") resetView();
    if (event.key !== "/" && !(event.key === "f" && (event.ctrlKey || event.metaKey))) return;
    event.preventDefault();
    promptForSearch();
  });
  status.textContent = HINT;
}
