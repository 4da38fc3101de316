// The tables of functions, lines and regions. Each part's `show` draws it for one event and search.

function fill(section, caption, table) {
  find(`#${section} p`).textContent = caption;
  find(`#${section} .table`).replaceWith(table);
}

class ProfilePart {
  constructor(data) {
    const { profile, events } = data.result;
    this.profile = profile;
    this.spreads = data.ranks?.functions;
    this.isSampled = profile.samples.length > 0;
    this.events = profile.events.map((index, column) => ({
      ...events[index],
      label: this.isSampled ? `${grouped(profile.samples[column])} samples` : data.labels[index],
    }));
    this.functions = rowsOf(profile.functions);
    this.calls = rowsOf(profile.calls);
    this.lines = rowsOf(profile.lines).map((line) =>
      ({ ...line, inlined: data.inlined[line.index], text: data.texts[line.index] }));
    this.orders = { functions: { title: "self", down: true }, lines: { title: "self", down: true } };
  }

  // Warm for the object with the most counts, and cool for each of the others.
  flameNodes() {
    const sizes = this.profile.objects.map(() => 0);
    for (const row of this.functions) sizes[row.object] += row.self[0];
    const ranked = [...sizes.keys()].sort((first, second) => sizes[second] - sizes[first]);
    const hues = sizes.map((_, object) => ranked.indexOf(object)).map((rank) => (rank ? [200, 130, 260, 170][(rank - 1) % 4] : 22));
    return rowsOf(this.profile.frames).map((frame) => {
      const owner = this.functions[frame.function];
      return { ...frame, name: owner?.name ?? "[smaller calls]", hue: owner ? hues[owner.object] : null };
    });
  }

  placeColumn(title) {
    const path = (row) => this.profile.sources.path[row.source] ?? "";
    const place = (row) => (row.source < 0 ? "" : `${fileName(path(row))}:${row.line}`);
    return { title, value: place, tip: path, kind: "code" };
  }

  countColumns(title, counts) {
    const value = (row) => counts(row)[this.column];
    return [numberColumn(title, value, this.event.unit), shareColumn(`${title} %`, value, this.whole)];
  }

  otherColumns() {
    const others = this.events.map((event, column) => numberColumn(
      event.label === this.event.label || this.isSampled ? event.name : `${event.name} (${event.label})`,
      (row) => row.self[column], event.unit));
    return others.filter((_, column) => column !== this.column);
  }

  lineColumns() {
    const owner = (row) => (row.inlined ? `${row.inlined} in ` : "") + this.functions[row.function].name;
    const hasText = this.lines.some((row) => row.text);
    return [
      this.placeColumn("line"),
      ...(hasText ? [{ title: "source", value: (row) => row.text, tip: (row) => row.text, kind: "code wide" }] : []),
      nameColumn("function", owner), ...this.countColumns("self", (row) => row.self), ...this.otherColumns(),
    ];
  }

  callsColumns() {
    return this.isSampled || this.calls.length === 0 ? [] : [numberColumn("calls", (row) => row.calls)];
  }

  detailOf({ index, name }) {
    const part = (title, rows, columns, by) => (rows.length === 0 ? []
      : [element("h3", {}, title), grid(rows, columns, { order: { title: by, down: true }, page: 6 })]);
    const calls = (title, own, other) => part(title, this.calls.filter((row) => row[own] === index), [
      nameColumn(other, (row) => this.functions[row[other]].name), this.placeColumn("line"),
      ...this.countColumns("total", (row) => row.total), ...this.callsColumns()], "total");
    return [
      element("p", { className: "code" }, name),
      ...part("Hottest lines", this.lines.filter((row) => row.function === index), this.lineColumns(), "self"),
      ...calls("Called by", "callee", "caller"), ...calls("Calls", "caller", "callee"),
    ];
  }

  show(column, matches) {
    this.column = column;
    this.event = this.events[column];
    this.whole = sum(this.functions.map((row) => row.self[column]));
    const caption = `${this.event.name} (${this.event.label})` +
      (this.isSampled ? `, which stand for ${percent(this.whole / this.event.totals[0])} of the total.` : ".");
    const object = (row) => this.profile.objects[row.object];
    fill("functions", `${caption} Choose a row for its lines and calls.`,
      grid(this.functions.filter((row) => matches(row.name)), [
        nameColumn("function", (row) => row.name),
        { title: "object", value: (row) => fileName(object(row)), tip: object, kind: "quiet" },
        ...this.countColumns("self", (row) => row.self),
        ...(this.spreads ? imbalanceColumns((row) => this.spreads[row.index][column]) : []),
        ...(this.calls.length > 0 ? this.countColumns("total", (row) => row.total) : []),
        ...this.callsColumns(), ...this.otherColumns(),
      ], { order: this.orders.functions, detail: (row) => this.detailOf(row) }));
    const isWanted = (row) => row.self[column] > 0 &&
      [this.functions[row.function].name, row.inlined, this.profile.sources.path[row.source]].some(matches);
    fill("lines", `The hottest, by ${caption}`,
      grid(this.lines.filter(isWanted), this.lineColumns(), { order: this.orders.lines, page: 10 }));
  }
}

class RegionPart {
  constructor(data) {
    const { regions } = data.result;
    this.events = regions.events.map((event, column) => ({ ...event, label: data.regionLabels[column] }));
    this.rows = rowsOf(regions.rows);
    for (const row of this.rows) {
      const parent = this.rows[row.parent];
      row.path = parent ? `${parent.path} / ${row.name}` : row.name;
      row.threads = data.regionThreads[row.index];
      row.mark = row.incomplete ? " (incomplete)" : "";
    }
    this.order = { title: null };
  }

  flameNodes() {
    return this.rows.map((row) => ({ ...row, name: row.name + row.mark, self: row.exclusive, hue: 22 }));
  }

  show(column, matches) {
    const event = this.events[column];
    if (event.state === "unsupported") return fill("regions", `${event.name} is not supported.`, grid([], []));
    const whole = sum(this.rows.map((row) => row.exclusive[column]));
    const counts = (title) => numberColumn(title, (row) => row[title][column], event.unit);
    const perCall = (one) => ({ ...one, text: (row) => (row.calls > 0 && !row.incomplete ? one.text(row) : "") });
    const threads = (row) => (Number.isNaN(Number(row.threads)) ? row.threads : Number(row.threads));
    fill("regions", `${event.name} (${event.label}). The minimum and the maximum are of one call.`,
      grid(this.rows.filter((row) => matches(row.path)), [
        { ...nameColumn("region", (row) => row.path), text: (row) => row.path + row.mark },
        counts("inclusive"), shareColumn("inclusive %", (row) => row.inclusive[column], whole), counts("exclusive"),
        numberColumn("calls", (row) => row.calls), perCall(counts("minimum")), perCall(counts("maximum")),
        { title: "threads", value: threads, kind: "number" },
      ], { order: this.order, page: 25 }));
  }
}
