// The summary, and the controls that the other parts follow.

function showSummary({ title, setting, notes, labels, ranks, result }) {
  document.title = `${title} · Tallis`;
  find("#title").textContent = title;
  find("#setting").textContent = setting;
  find("#footer").textContent = `Recorded by Tallis ${result.tallis}.`;
  find("#notes").append(...notes.map((note) => element("li", {}, note)));

  const runs = result.runs.length > 1 ? `; mean of ${result.runs.length} runs` : "";
  const card = (name, unit, totals, label, overRanks) => {
    const value = label === "not supported" ? "—" : amount(sum(totals) / totals.length, unit);
    const className = /incomplete|perturbed|not supported|modelled/.test(label) ? "marked" : label === "exact" ? "exact" : "";
    find("#cards").append(element("div", { className: "card" }, element("span", {}, name),
      element("strong", {}, unit === "ns" || name.includes(unit) ? value : `${value} ${unit}`),
      element("small", { className }, label + runs + (ranks ? `; ${overRanks}` : ""))));
  };
  result.events.forEach((event, index) =>
    card(event.name, event.unit, event.totals, labels[index], event.instant ? "ranks' mean" : "ranks' sum"));
  if (result.runs.length === 0) return;
  card("elapsed", "ns", result.runs.map((run) => run.elapsed_ns),
    result.runs[0].perturbed ? "measured, perturbed" : "measured", "longest rank");
}

function reveal(id) {
  find(`#${id}`).hidden = false;
  find("#links").append(element("a", { href: `#${id}` }, find(`#${id} h2`).textContent));
}

function follow(parts, firstColumn) {
  const [lead] = parts;
  const flame = lead.flameNodes && new Flame(lead.flameNodes());
  const [choice, search] = [find("#event"), find("#search")];
  lead.events.forEach((event, column) => {
    if (event.state !== "unsupported") choice.append(new Option(event.name, column, false, column === firstColumn));
  });
  const draw = () => {
    const event = lead.events[choice.value];
    if (!event) return;
    const wanted = search.value.trim().toLowerCase();
    const matches = (name) => name.toLowerCase().includes(wanted);
    find("#flame-caption").textContent = `Width is ${event.name} (${event.label}). Choose a box to zoom.`;
    flame?.show(Number(choice.value), event, wanted ? matches : null);
    for (const part of parts) part.show(Math.max(part.events.findIndex(({ name }) => name === event.name), 0), matches);
  };
  choice.onchange = search.oninput = draw;
  document.onkeydown = (key) => {
    if (key.key === "Escape") flame?.zoom(flame.root);
    if (key.key !== "/" || key.target === search) return;
    key.preventDefault();
    search.focus();
  };
  draw();
}

function main() {
  const data = JSON.parse(find("#data").textContent);
  const { profile, regions, timeline, roofline } = data.result;
  showSummary(data);
  const present = {
    ranks: data.ranks, outliers: data.ranks, flame: profile || regions, regions, functions: profile, lines: profile?.lines.line.length,
    timeline: timeline.end_ns.length, roofline,
  };
  Object.keys(present).filter((id) => present[id]).forEach(reveal);
  const parts = [profile && new ProfilePart(data), regions && new RegionPart(data), data.ranks && new RankPart(data)]
    .filter(Boolean);
  find(".controls").hidden = parts.length === 0;
  if (parts.length > 0) follow(parts, data.firstColumn);
  if (present.timeline) showTimeline(data.result, data.labels);
  if (roofline) showRoofline(roofline);
}

main();
