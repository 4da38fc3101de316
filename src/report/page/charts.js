// The timeline and the roofline, drawn by Chart.js.

const palette = ["#2f7ed8", "#e8710a", "#1a9850", "#c026d3", "#d73027", "#0e9aa7", "#8c6d31", "#7b61ff"];

function chartIn(canvas, datasets, options, plugins = []) {
  const style = getComputedStyle(document.body);
  Chart.defaults.color = style.getPropertyValue("--quiet");
  Chart.defaults.borderColor = style.getPropertyValue("--line");
  Chart.defaults.font.family = style.fontFamily;
  return new Chart(canvas, {
    type: "scatter", data: { datasets }, plugins,
    options: { animation: false, maintainAspectRatio: false, ...options },
  });
}

const axisTitle = (text) => ({ display: true, text });

// Neighbours are joined until there are few enough to draw.
function timelinePoints(intervals, event, column, stride) {
  const points = [];
  for (let first = 0; first < intervals.length; first += stride) {
    const group = intervals.slice(first, first + stride);
    const counts = group.map((interval) => interval.counts[column]);
    const y = counts.includes(null) ? null : sum(counts) / counts.length;
    const coverage = Math.min(...group.map((interval) => interval.coverage[column]));
    const begin = first > 0 ? intervals[first - 1].end_ns : 0;
    points.push({ x: begin / 1e9, y, coverage }, { x: group.at(-1).end_ns / 1e9, y, coverage });
  }
  return points;
}

function showTimeline(result, labels) {
  const intervals = rowsOf(result.timeline);
  const stride = Math.ceil(intervals.length / 1000);
  find("#timeline p").textContent = `Counts in each of ${grouped(intervals.length)} intervals` +
    (stride > 1 ? `, as means of ${stride}.` : ".") +
    (result.runs[0].perturbed ? " Exact counting slowed the program, so the times are perturbed." : "");
  result.events.forEach((event, column) => {
    if (event.state === "unsupported") return;
    const canvas = element("canvas", { role: "img", ariaLabel: `${event.name} over time` });
    find("#timeline .charts").append(element("div", { className: "chart" }, canvas));
    const color = palette[column % palette.length];
    const label = ({ raw }) => `${amount(raw.y, event.unit)} at ${rounded(raw.x)} s` +
      (raw.coverage < 1 ? `, scaled from ${percent(raw.coverage)}` : "");
    chartIn(canvas, [{
      data: timelinePoints(intervals, event, column, stride), showLine: true, pointRadius: 0,
      borderWidth: 1.5, borderColor: color, backgroundColor: `${color}30`, fill: "origin",
    }], {
      interaction: { mode: "nearest", axis: "x", intersect: false },
      scales: {
        x: { title: axisTitle("seconds"), max: intervals.at(-1).end_ns / 1e9, ticks: { includeBounds: false } },
        y: { beginAtZero: true, ticks: { maxTicksLimit: 5, callback: (value) => brief(value, event.unit) } },
      },
      plugins: {
        legend: { display: false },
        title: { ...axisTitle(`${event.name} (${labels[column]})`), align: "start" },
        tooltip: { displayColors: false, callbacks: { label } },
      },
    });
  });
}

// Writes each roof's name along it.
const roofNames = {
  id: "roofNames",
  afterDatasetsDraw(chart) {
    chart.data.datasets.forEach((roof, index) => {
      if (!roof.showLine) return;
      const [from, to] = chart.getDatasetMeta(index).data;
      const isFlat = Math.abs(from.y - to.y) < 1;
      const { ctx } = chart;
      ctx.save();
      ctx.translate(...(isFlat ? [to.x, to.y] : [from.x, from.y]));
      ctx.rotate(Math.atan2(to.y - from.y, to.x - from.x));
      Object.assign(ctx, { fillStyle: Chart.defaults.color, textAlign: isFlat ? "right" : "left" });
      ctx.fillText(roof.label, isFlat ? -6 : 14, -5);
      ctx.restore();
    });
  },
};

function showRoofline({ operations, bytes, kernels }) {
  const points = kernels.map((kernel) =>
    ({ ...kernel, x: kernel.operations / kernel.bytes, y: kernel.operations / kernel.native_ns }));
  const giga = (peaks) => peaks.map((peak) => peak.per_second / 1e9);
  const [top, fastest, slowest] = [Math.max(...giga(operations)), Math.max(...giga(bytes)), Math.min(...giga(bytes))];
  const decade = (round, value) => 10 ** round(Math.log10(value));
  const left = decade(Math.floor, Math.min(0.01, ...points.map((point) => point.x / 2)));
  const right = decade(Math.ceil, Math.max(3 * top / slowest, ...points.map((point) => Math.min(2 * point.x, 1000))));
  const roof = (label, data) =>
    ({ label, data, showLine: true, pointRadius: 0, pointHitRadius: 0, borderWidth: 1.5, borderColor: "#8892a0" });
  const roofs = [
    ...giga(bytes).map((rate, index) => roof(`${bytes[index].name}, ${rounded(rate)} GB/s`,
      [{ x: left, y: left * rate }, { x: top / rate, y: top }])),
    ...giga(operations).map((rate, index) => roof(`${operations[index].name}, ${rounded(rate)} GFLOP/s`,
      [{ x: rate / fastest, y: rate }, { x: right, y: rate }])),
  ];
  const shapes = { program: "rectRot", region: "triangle", function: "circle" };
  // Far to the right only the flat roofs matter, so such a point is drawn at the edge.
  const marks = [...points].sort((first, second) => second.native_ns - first.native_ns).map((point, index) => ({
    label: shortName(point.name), data: [{ ...point, x: Math.min(point.x, right), intensity: point.x }], clip: false,
    pointStyle: shapes[point.kind], pointRadius: 7,
    pointHoverRadius: 9, backgroundColor: `${palette[index % palette.length]}cc`,
  }));
  const axis = (title, range) => ({
    type: "logarithmic", title: axisTitle(title), ...range,
    ticks: { callback: (value) => (Math.abs(Math.log10(value) - Math.round(Math.log10(value))) < 1e-9 ? rounded(value) : null) },
  });
  const label = ({ raw, dataset }) => `${dataset.label}: ${rounded(raw.y)} GFLOP/s at ${rounded(raw.intensity)} FLOP/byte`;
  chartIn(find("#roofline canvas"), [...marks, ...roofs], {
    scales: {
      x: axis("FLOP/byte", { min: left, max: right }),
      y: axis("GFLOP/s", {
        min: decade(Math.floor, Math.min(left * slowest, ...points.map((point) => point.y / 2))), max: 2.5 * top,
      }),
    },
    plugins: {
      legend: {
        position: "bottom",
        labels: { usePointStyle: true, filter: (item) => item.datasetIndex < Math.min(marks.length, 12) },
      },
      tooltip: { filter: (item) => item.datasetIndex < marks.length, callbacks: { label } },
    },
  }, [roofNames]);

  const ratio = (title, value) => ({ title, value, kind: "number", text: (row) => rounded(value(row)) });
  find("#roofline .table").replaceWith(points.length === 0
    ? element("p", {}, "No complete count has floating-point operations.")
    : grid(points, [
      nameColumn("name", (row) => row.name), { title: "kind", value: (row) => row.kind },
      numberColumn("operations", (row) => row.operations), numberColumn("bytes", (row) => row.bytes),
      numberColumn("native time", (row) => row.native_ns, "ns"),
      ratio("FLOP/byte", (row) => row.x), ratio("GFLOP/s", (row) => row.y),
    ], { order: { title: "native time", down: true } }));
}
