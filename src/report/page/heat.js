// The ranks of a job: a heat map of rank by region, the spread of each count, and the outliers.

const heatColors = { low: [33, 102, 172], middle: [236, 238, 241], high: [190, 30, 45], absent: "#6b7280" };
const mostLabelledRanks = 16;

// `share` runs from -1 to 1.
function heatColor(share) {
  const end = share < 0 ? heatColors.low : heatColors.high;
  return `rgb(${heatColors.middle.map((from, part) => Math.round(from + Math.abs(share) * (end[part] - from)))})`;
}

function signedPercent(share) {
  if (!Number.isFinite(share)) return "above 0";
  return Math.abs(share) < 0.005 ? "0%" : `${share > 0 ? "+" : "−"}${grouped(Math.abs(100 * share))}%`;
}

// `spread(row)` has no mean if no rank's count is complete.
function imbalanceColumns(spread) {
  const isEven = (row) => spread(row).minimum === spread(row).maximum;
  return [
    { title: "imbalance", kind: "number", value: (row) => spread(row).imbalance ?? -1,
      text: (row) => percent(spread(row).imbalance) },
    { title: "highest rank", kind: "number", value: (row) => (isEven(row) ? -1 : spread(row).highest),
      text: (row) => (isEven(row) ? "" : spread(row).highest) },
  ];
}

class RankPart {
  constructor(data) {
    const { events, regions } = data.result;
    this.job = data.ranks;
    this.totals = events.map((event, column) => ({ ...event, label: data.labels[column], spread: this.job.totals[column] }));
    this.regions = regions && new RegionPart(data);
    const inRegions = this.regions?.events ?? [];
    this.events = [...inRegions, ...this.totals.filter((event) => !inRegions.some(({ name }) => name === event.name))];
    this.order = { title: null };
    find("#heat-kind").parentElement.hidden = !regions;
    find("#heat-kind").onchange = () => this.show(...this.shown);
    this.showOutliers();
  }

  showOutliers() {
    const text = (title, value) => ({ title, value, tip: value });
    const count = (title, value) => ({ title, value, kind: "number", text: (row) => amount(value(row), row.unit) });
    const distance = (row) => row.value / row.median - 1;
    fill("outliers", this.job.outliers.length > 0
      ? "Ranks far from the median in a total, or in a region's exclusive count. The weightiest come first."
      : "No rank stands out from the others.",
    this.job.outliers.length === 0 ? element("div", { className: "table" }) : grid(this.job.outliers, [
      nameColumn("where", (row) => row.region || "the total"), text("event", (row) => row.event),
      text("ranks", (row) => row.ranks), { title: "furthest", value: (row) => row.rank, kind: "number" },
      text("host", (row) => row.host), count("its count", (row) => row.value), count("median", (row) => row.median),
      { title: "off by", value: distance, kind: "number", text: (row) => signedPercent(distance(row)) },
    ], { page: 10 }));
  }

  rowsFor(event, matches) {
    const kind = find("#heat-kind").value;
    const column = this.regions?.events.findIndex(({ name }) => name === event.name) ?? -1;
    const totals = this.totals.filter(({ name }) => name === event.name)
      .map((total) => ({ ...total.spread, name: "the total", sum: total.instant ? null : total.totals[0] }));
    const regions = (this.job.regions[column] ?? []).map((entry) => {
      const region = this.regions.rows[entry.row];
      return { ...entry[kind], name: region.path + region.mark, sum: region[kind][column] };
    });
    return { rows: [...totals, ...regions.filter((row) => matches(row.name))],
             isCut: column >= 0 && regions.length < this.regions.rows.length };
  }

  ranksOf(column) {
    const first = column * this.job.step;
    return { first, last: Math.min(first + this.job.step, this.job.size) - 1 };
  }

  describe(row, column, unit) {
    const { first, last } = this.ranksOf(column);
    const ranks = first === last ? `rank ${first}` : `ranks ${first}–${last}`;
    if (!row.cells[column]) return `${row.name}, ${ranks}: ${this.job.present[column] ? "not counted" : "missing"}`;
    const [value, rank] = row.cells[column];
    return `${row.name}, rank ${rank}${first === last ? "" : ` (the furthest of ${ranks})`}: ${amount(value, unit)}, ` +
      `against a median of ${amount(row.median, unit)}`;
  }

  // A few ranks get a labelled box each, and many get a pixel for each column.
  strip(colors, labels, describe) {
    const strip = element("div", { className: "strip" });
    if (colors.length <= mostLabelledRanks) {
      strip.append(...colors.map((color, column) => {
        const box = element("span", { title: describe(column), className: labels[column].isDark ? "dark" : "" }, labels[column].text);
        box.style.background = color;
        return box;
      }));
    } else {
      const canvas = element("canvas", { width: colors.length, height: 1 });
      const pen = canvas.getContext("2d");
      colors.forEach((color, column) => Object.assign(pen, { fillStyle: color }).fillRect(column, 0, 1, 1));
      strip.append(canvas);
    }
    strip.onpointermove = ({ clientX }) => {
      const { left, width } = strip.getBoundingClientRect();
      const column = Math.floor(colors.length * (clientX - left) / width);
      find("#heat-detail").textContent = describe(Math.max(0, Math.min(column, colors.length - 1)));
    };
    return strip;
  }

  axis() {
    const { size, step, present } = this.job;
    const gap = size <= mostLabelledRanks ? 1
      : [1, 2, 5, 10].map((factor) => factor * 10 ** Math.floor(Math.log10(size / 10))).find((one) => one >= size / 10);
    const axis = element("div", { className: "axis quiet" });
    for (let rank = 0; rank < size; rank += gap) {
      axis.append(element("span", {}, grouped(rank)));
      axis.lastChild.style.left = `${100 * (rank + 0.5) / (step * present.length)}%`;
    }
    return axis;
  }

  drawMap(rows, unit) {
    const distance = (row, [value]) => (value === row.median ? 0 : (value - row.median) / Math.abs(row.median));
    // Noise stays pale, and one extreme row does not wash out the others.
    const furthest = (row) => Math.max(...row.cells.map((cell) => (cell ? Math.abs(distance(row, cell)) : 0)));
    const full = Math.min(1, Math.max(0.25, ...rows.map(furthest)));
    const label = (text) => element("div", { className: "code label", title: text }, text);
    const lines = rows.flatMap((row) => {
      const shares = row.cells.map((cell) => cell && Math.max(-1, Math.min(1, distance(row, cell) / full)));
      const labels = row.cells.map((cell, column) =>
        ({ text: cell ? signedPercent(distance(row, cell)) : "—", isDark: !cell || Math.abs(shares[column]) > 0.6 }));
      return [label(row.name), this.strip(shares.map((share) => (share === null ? heatColors.absent : heatColor(share))),
                                          labels, (column) => this.describe(row, column, unit))];
    });
    const lacking = this.job.present.map((count, column) => this.ranksOf(column).last + 1 - column * this.job.step - count);
    if (this.job.step > 1 && lacking.some(Boolean)) {
      lines.push(label("missing ranks"), this.strip(lacking.map((count) => (count ? heatColors.absent : heatColor(0))), [],
        (column) => `${lacking[column]} of ranks ${Object.values(this.ranksOf(column)).join("–")} missing`));
    }
    find("#heat").replaceChildren(element("div", { className: "quiet label" }, "rank"), this.axis(), ...lines);
    const ramp = element("span", { className: "ramp" });
    ramp.style.background = `linear-gradient(to right, ${[-1, 0, 1].map(heatColor)})`;
    find("#heat-key").replaceChildren(signedPercent(-full), ramp, `${signedPercent(full)} from the row's median; grey has no count`);
  }

  show(column, matches) {
    this.shown = [column, matches];
    const event = this.events[column];
    const { rows, isCut } = this.rowsFor(event, matches);
    this.drawMap(rows, event.unit);
    find("#heat-detail").textContent = "Point at the map for a rank's count.";
    const count = (title) => ({ title, kind: "number", value: (row) => row[title] ?? -1,
                                text: (row) => (Number.isFinite(row[title]) ? amount(row[title], event.unit) : "") });
    fill("ranks", `${event.name} (${event.label}) over ${this.job.count}.` +
      (this.job.step > 1 ? ` A column is ${this.job.step} ranks, and shows the one furthest from the median.` : "") +
      (isCut ? " Only the largest regions are here." : ""),
    grid(rows, [nameColumn("where", (row) => row.name), ...["sum", "minimum", "mean", "maximum"].map(count),
                ...imbalanceColumns((row) => row)], { order: this.order, page: 10 }));
  }
}
