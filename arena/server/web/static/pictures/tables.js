// Panels that are mostly words. They are HTML, so that long ones wrap and can be read aloud.

import { element } from "../dom.js";

const MOST_LINES = 100;

export function matrix({ frame, marks, colour, name, mark }) {
  const cells = new Map(marks("cell").map((cell) => [cell.id, cell]));
  const heading = (label, scope) =>
    element("th", { scope, class: typeof label === "number" && `tinted ${colour(label)}` }, name(label));
  const drawCell = (cell) => {
    if (!cell) return element("td");
    const look = "colour" in cell && `filled ${colour(cell.colour)}`;
    return mark(element("td", { class: look }, name(cell.text), cell.note && element("small", {}, cell.note)), cell);
  };
  const drawRow = (label, row) => element(
    "tr", {}, heading(label, "row"), frame.columns.map((_, column) => drawCell(cells.get(`${row},${column}`))),
  );
  const head = element("tr", {}, element("td"), frame.columns.map((label) => heading(label, "col")));
  return element("table", {}, element("thead", {}, head), element("tbody", {}, frame.rows.map(drawRow)));
}

export function ledger({ frame, marks, colour, name, mark, keys }) {
  const lines = marks("line");
  if (!lines.length) return element("p", { class: "muted" }, frame.empty);
  for (const [badge, alike] of Map.groupBy(frame.whole ? [] : lines, (line) => line.badge)) {
    keys.push({ label: `${alike.length} ${badge}`, look: colour(alike[0].colour) });
  }
  const drawLine = (line) => element(
    "li",
    {},
    element("span", { class: `badge ${colour(line.colour)}` }, line.badge),
    element("span", {}, element("b", { class: `tinted ${colour(line.seat)}` }, name(line.seat)), ` ${line.text}`),
  );
  const scrolling = { tabindex: 0, "aria-label": frame.title };
  const shown = frame.whole ? lines : lines.slice(-MOST_LINES).reverse();
  return element("ul", scrolling, shown.map((line) => mark(drawLine(line), line)));
}
