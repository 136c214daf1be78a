// The instruction table.

class Instructions {
  // `openClass` shows the diagram of the class with a given name.
  constructor(openClass) {
    this.openClass = openClass;
    this.list = new PagedList(byId("instructions"), {
      size: 50,
      draw: (entry) => this.drawEntry(entry),
      nothing: "This source has no instructions.",
    });
    byId("order").addEventListener("change", () => this.show(this.chapter, this.view));
  }

  show(chapter, view) {
    Object.assign(this, { chapter, view });
    this.drawable = new Set(view.diagrams.map((diagram) => diagram.name));
    const withoutUops = view.lines.flat().every((line) => line.uops === null);
    this.list.holder.classList.toggle("without-uops", withoutUops);
    const entries = [...chapter.entries];
    const order = byId("order").value;
    if (order) {
      const worst = view.lines.map((lines) =>
        lines.reduce((most, line) => Math.max(most, line[order] ?? -1), -1));
      entries.sort((a, b) => worst[b.shape] - worst[a.shape]);
    }
    const texts = view.lines.map((lines) =>
      searchText(lines.flatMap((line) => [...line.classes, line.via === "fallback" && line.via])));
    this.list.show(entries, (entry) => searchText(entry.name, entry.mnemonics) + texts[entry.shape]);
  }

  drawEntry({ name, alternative, mnemonics, where, shape }) {
    const lines = this.view.lines[shape];
    const heading = element("th", element("code", name),
      alternative !== null && [" ", element("span.tag", `alt ${alternative}`)],
      element("p.aside", mnemonics && `${mnemonics} · `, place(where, { short: true })));
    having(heading, { scope: "rowgroup", rowspan: lines.length });
    return element("tbody", lines.map((line, at) =>
      element("tr", at === 0 && heading, this.drawLine(line, lines.length > 1))));
  }

  drawLine(line, conditional) {
    const guards = line.chain_if.map(([guard, latency]) =>
      element("p.aside", `chain ${latency ?? "?"} if `, code(guard)));
    const cycles = line.via === "fallback" ? "td.number.fallback" : "td.number";
    return [
      element("td.classes", line.classes.map((name) => this.classLink(name)),
        line.via === "fallback" && element("span.tag", "fallback")),
      element(cycles, element("b", latencyText(line))),
      element(cycles, line.chain === null ? "–" : latencyText({ ...line, latency: line.chain })),
      element("td.number", rounded(line.throughput)),
      element("td.number.uops", rounded(line.uops)),
      element("td.when", line.when ? code(line.when)
        : conditional && element("span.aside", "otherwise"), guards),
      element("td", place(line.where, { short: true })),
    ];
  }

  classLink(name) {
    if (!this.drawable.has(name)) return element("code", name);
    const link = element("button.link", element("code", name));
    link.addEventListener("click", () => this.openClass(name));
    return link;
  }
}
