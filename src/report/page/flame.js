// A flame graph with its roots at the top. Its boxes are buttons, so a keyboard can zoom it too.

class Flame {
  static rowHeight = 21;
  static narrowest = 0.002;

  // Each node has a `parent`, a `name`, a `hue`, `calls`, and `self` for each event.
  constructor(nodes) {
    this.root = { name: "all", hue: null, self: [], children: [], depth: 0 };
    this.nodes = [this.root];
    for (const node of nodes) {
      const above = this.nodes[node.parent + 1];
      this.nodes.push({ ...node, above, children: [], depth: above.depth + 1 });
      above.children.push(this.nodes.at(-1));
    }
    this.focus = this.root;
    find("#flame-reset").onclick = () => this.zoom(this.root);
  }

  show(column, event, matches) {
    this.event = event;
    for (const node of this.nodes) {
      node.total = node.own = Math.max(node.self[column] ?? 0, 0);
      node.isFound = matches !== null && node !== this.root && matches(node.name);
      node.found = 0;
    }
    for (const node of this.nodes.slice(1).reverse()) {
      if (node.isFound) node.found = node.total;
      node.above.total += node.total;
      node.above.found += node.found;
    }
    find("#flame-found").textContent = matches ? `Found: ${percent(this.root.found / this.root.total)}` : "";
    this.zoom(this.focus.total > 0 ? this.focus : this.root);
  }

  describe(node, name = shortName(node.name)) {
    const part = (count) => `${amount(count, this.event.unit)} (${percent(count / this.root.total)})`;
    const calls = node.calls ? `, ${grouped(node.calls)} call${node.calls > 1 ? "s" : ""}` : "";
    return `${name}: ${part(node.total)}, self ${part(node.own)}${calls}`;
  }

  box(node, left, width) {
    const tell = () => { find("#flame-detail").textContent = this.describe(node); };
    const box = element("button", {
      type: "button", title: this.describe(node, node.name), onmouseenter: tell, onfocus: tell,
      onclick: () => this.zoom(node).focus(),
    }, width > 0.02 ? shortName(node.name) : "");
    const variety = sum([...node.name.slice(0, 64)].map((letter) => letter.codePointAt(0))) % 17;
    Object.assign(box.style, {
      left: `${100 * left}%`, width: `${100 * width}%`, top: `${node.depth * Flame.rowHeight}px`,
      background: node.hue === null ? "#cfd4db" : `hsl(${node.hue + variety} 78% ${70 + variety / 2}%)`,
    });
    box.classList.toggle("found", node.isFound);
    box.classList.toggle("ancestor", node.depth < this.focus.depth);
    return box;
  }

  // Returns the node's box.
  zoom(focus) {
    this.focus = focus;
    const boxes = document.createDocumentFragment();
    for (let node = focus.above; node; node = node.above) boxes.prepend(this.box(node, 0, 1));
    let depth = 0;
    for (const waiting = [[focus, 0]]; waiting.length > 0;) {
      let [node, left] = waiting.pop();
      const box = boxes.appendChild(this.box(node, left, node.total / focus.total));
      depth = Math.max(depth, node.depth);
      for (const child of node.children.sort((first, second) => second.total - first.total)) {
        const width = child.total / focus.total;
        if (width >= Flame.narrowest) waiting.push([child, left]);
        else if (child.found > 0) box.classList.add("holds-found");
        left += width;
      }
    }
    const graph = find("#flame-graph");
    graph.replaceChildren(boxes);
    graph.style.height = `${(depth + 1) * Flame.rowHeight}px`;
    find("#flame-reset").hidden = focus === this.root;
    find("#flame-detail").textContent = this.describe(focus);
    return graph.children[focus.depth];
  }
}
