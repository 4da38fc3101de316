// A table that sorts, and shows its rows a page at a time.

// A column has a `title` and a `value(row)` to sort by, and may have a `text(row)`, a `tip(row)` and
// a `kind`. `order` is kept up to date, so that it outlives the table. `detail(row)` opens below a row.
function grid(rows, columns, { order = { title: null }, page = 15, detail = null } = {}) {
  const holder = element("div", { className: "table" });
  const isNumber = (column) => /number/.test(column.kind);

  function cellOf(row, column) {
    const value = column.value(row);
    const cell = element("td", { className: column.kind ?? "" }, String(column.text?.(row) ?? value));
    if (column.tip) cell.title = column.tip(row);
    if (/share/.test(column.kind)) cell.style.backgroundSize = `${100 * value}% 70%`;
    return cell;
  }

  function lineOf(row) {
    const line = element("tr", {}, ...columns.map((column) => cellOf(row, column)));
    if (!detail) return line;
    const toggle = () => {
      const next = line.nextSibling;
      if (next?.className === "detail") return next.remove();
      line.after(element("tr", { className: "detail" }, element("td", { colSpan: columns.length }, ...detail(row))));
    };
    return Object.assign(line, {
      className: "opens", tabIndex: 0, onclick: toggle,
      onkeydown: (key) => key.key === "Enter" && toggle(),
    });
  }

  function headOf(column, index) {
    const isChosen = column.title === order.title;
    const sort = () => {
      Object.assign(order, { title: column.title, down: isChosen ? !order.down : isNumber(column) });
      draw();
      holder.querySelectorAll("th button")[index].focus({ preventScroll: true });
    };
    const head = element("th", { className: isNumber(column) ? "number" : "" },
                         element("button", { type: "button", onclick: sort }, column.title));
    if (isChosen) head.setAttribute("aria-sort", order.down ? "descending" : "ascending");
    return head;
  }

  function draw() {
    const key = columns.find((column) => column.title === order.title)?.value ?? (() => 0);
    const sorted = rows.map((row) => [key(row), row])
      .sort(([left], [right]) => (order.down ? -1 : 1) * ((left > right) - (left < right)));
    holder.replaceChildren(element("table", {},
      element("thead", {}, element("tr", {}, ...columns.map(headOf))),
      element("tbody", {}, ...sorted.slice(0, page).map(([, row]) => lineOf(row)))));
    if (rows.length <= page) return;
    const more = () => { page *= 4; draw(); };
    holder.append(element("button", { type: "button", onclick: more }, `Show more of ${grouped(rows.length)}`));
  }

  draw();
  return holder;
}

const numberColumn = (title, value, unit) =>
  ({ title, value, kind: "number", text: (row) => amount(value(row), unit) });
const shareColumn = (title, value, whole) =>
  ({ title, value: (row) => value(row) / whole, kind: "number share", text: (row) => percent(value(row) / whole) });
const nameColumn = (title, value) =>
  ({ title, value, kind: "code wide", text: (row) => shortName(value(row)), tip: value });
