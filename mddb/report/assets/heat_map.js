// The heat map. Only the cells in sight are in the document.

const ROW_HEIGHT = 30;
const LETTER_WIDTH = 7.3;
const OVERSCAN = 3;
// The highest latency for each shade. Higher latencies get the darkest shade.
const SHADES = [0, 1, 2, 3, 5, 9, 19];

const shade = (latency) => `shade${SHADES.filter((most) => latency > most).length}`;
const isForwarded = (cell) => cell.some((each) => each.without_rule !== null);
const isAdjusted = (cell) => cell.some((each) => each.latency !== each.declared);

function cellText(cell) {
  const known = cell.map((each) => each.latency).filter((latency) => latency !== null);
  const ends = known.length ? [...new Set([Math.min(...known), Math.max(...known)])] : [];
  const fallback = cell.some(isFallback);
  return `${ends.join("–")}${known.length < cell.length ? "?" : ""}${fallback ? "*" : ""}`;
}

function cellClasses(cell) {
  const { latency } = cell.at(-1);
  const tone = latency === null ? "unknown" : isFallback(cell.at(-1)) ? "fallback" : shade(latency);
  return [tone, isForwarded(cell) && "rule", cell.length > 1 && "guarded", isAdjusted(cell) && "adjusted"]
    .filter(Boolean);
}

class HeatMap {
  constructor() {
    this.grid = byId("grid");
    this.filters = ["producer", "consumer"].map((end) =>
      searchBox(byId(`${end}-filter`), `${end}s`, [end]));
    byId("fold").addEventListener("change", ({ target }) => address.go({ fold: +target.checked }));
    byId("figures").addEventListener("change", ({ target }) =>
      address.go({ figures: target.value, producer: null, consumer: null }));
    this.grid.addEventListener("scroll", () => this.draw());
    this.grid.addEventListener("keydown", (event) => this.press(event));
    this.grid.addEventListener("keyup", () => address.save());
    this.grid.addEventListener("pointermove", ({ target }) => this.highlight(target.at));
    this.grid.addEventListener("pointerleave", () => this.highlight());
    this.grid.addEventListener("click", ({ target }) => target.at && address.go(this.names(target.at)));
    new ResizeObserver(() => this.grid.offsetParent && this.measure()).observe(this.grid);
    byId("scale").append(...[...SHADES, Infinity].map((most, at) => {
      const least = (SHADES[at - 1] ?? -1) + 1;
      return element(`span.cell.${shade(least)}`, most === least ? `${least}` : `${least}+`);
    }));
  }

  show(on) {
    const map = chosenMap(on);
    byId("figures").hidden = byId("adjusted").hidden = !on.view.role_map;
    byId("figures").value = map === on.view.role_map ? "scheduler" : "declared";
    const queries = this.filters.map((query) => query());
    // The map opens on the pair that people ask about first.
    const asked = [["producer", map.rows, "load"], ["consumer", map.columns, "alu"]].map(
      ([end, groups, role], axis) => address.get(end) || (!queries[axis] && on.playing(groups, role)?.name));
    const fold = address.get("fold") ? address.get("fold") === "1" : foldsByDefault(map);
    [this.rows, this.columns] = [map.rows, map.columns].map((groups, axis) =>
      tracks(on, groups, queries[axis], fold, asked[axis]));
    Object.assign(this, { on, map });
    const empty = !this.rows.length || !this.columns.length;
    byId("fold").checked = fold;
    byId("map-status").textContent = empty ? "" : this.status();
    byId("map-body").hidden = empty;
    byId("map-empty").hidden = !empty;
    byId("map-empty").replaceChildren(map.absent ?? "Nothing matches the filters. ",
      !map.absent && on.missing.size && !address.get("all")
        ? link({ all: 1 }, "Look among what this CPU lacks") : "");
    if (empty) return;
    this.chosen = [this.rows, this.columns].map((shown, axis) =>
      Math.max(shown.findIndex(({ members }) => members[0].name === asked[axis]), 0));
    this.measure();
    this.scrollToChosen();
    const [row, column] = [this.rows[this.chosen[0]], this.columns[this.chosen[1]]];
    const missing = [["producer", row], ["consumer", column]].map(([end, { members }]) =>
      ![members[0].name, ""].includes(address.get(end)) && address.get(end)).filter(Boolean);
    byId("detail").replaceChildren(
      missing.length ? element("p.notice", `This map has no ${missing.join(" and no ")}.`) : "",
      pairPanel(on, this.cell(this.chosen), row, column));
    byId("detail").scrollTo(0, 0);
  }

  status() {
    const total = (shown, noun) =>
      counted(shown.flatMap((track) => track.members).filter((member) => !member.stand_in).length, noun);
    const figures = this.map === this.on.view.role_map ? "As scheduled" : "As declared";
    return `${figures}: ${total(this.rows, this.map.producers)} × ${total(this.columns, this.map.consumers)}`;
  }

  cell([row, column]) {
    return this.map.cells[this.rows[row].index][this.columns[column].index];
  }

  names([row, column]) {
    return { producer: this.rows[row].members[0].name, consumer: this.columns[column].members[0].name };
  }

  measure() {
    if (byId("map-body").hidden) return;
    // In a narrow window the map ends where the panel starts.
    this.grid.style.setProperty("--above", `${this.grid.getBoundingClientRect().top + scrollY}px`);
    this.labels = [this.rows, this.columns].map((shown) =>
      shown.map((track) => trackLabel(track, this.map.prefix)));
    const [rowWidth, columnWidth] = this.labels.map((labels) => LETTER_WIDTH
      * labels.reduce((most, label) => Math.max(most, label.join(" ").length), 0));
    const room = this.grid.clientWidth;
    const slanted = clamp(columnWidth + 12, 60, Math.min(210, room * 0.36));
    this.left = Math.round(clamp(rowWidth + 28, 110, Math.min(300, room * 0.46)));
    this.top = Math.round(slanted * Math.SQRT1_2) + 24;
    this.width = Math.floor(clamp((room - this.left - this.top) / this.columns.length, 42, 72));
    this.letters = [this.left - 20, slanted - 4].map((width) => Math.floor(width / LETTER_WIDTH));
    const sizes = {
      left: this.left, top: this.top, width: this.width, height: ROW_HEIGHT, slanted,
      "full-width": this.left + this.columns.length * this.width + this.top - 24,
      "full-height": this.top + this.rows.length * ROW_HEIGHT,
    };
    for (const [name, size] of Object.entries(sizes)) {
      this.grid.style.setProperty(`--${name}`, `${size}px`);
    }
    having(this.grid, {
      "aria-rowcount": this.rows.length + 1, "aria-colcount": this.columns.length + 1,
    });
    this.draw();
  }

  // The chosen row or column is always drawn, since the keyboard's focus is on it.
  inSight(axis, offset, room, size, count) {
    const first = Math.max(Math.floor(offset / size) - OVERSCAN, 0);
    const end = Math.min(Math.ceil((offset + room) / size) + OVERSCAN, count);
    const range = Array.from({ length: Math.max(end - first, 0) }, (_, at) => first + at);
    return [...new Set([...range, this.chosen[axis]])].sort((a, b) => a - b);
  }

  draw() {
    const { grid } = this;
    if (byId("map-body").hidden) return;
    const rows = this.inSight(0, grid.scrollTop, innerHeight, ROW_HEIGHT, this.rows.length);
    const columns = this.inSight(
      1, grid.scrollLeft, grid.clientWidth, this.width, this.columns.length);
    const corner = element("div.corner", element("span", "consumer →"), element("span", "producer ↓"),
      this.map.prefix && element("code", `${this.map.prefix}…`));
    const head = element("div.head", having(corner, { role: "columnheader" }),
      columns.map((at) => this.inColumn(this.heading(1, at), at)));
    grid.replaceChildren(element("div.canvas", having(head, { role: "row", "aria-rowindex": 1 }),
      rows.map((row) => this.drawRow(row, columns))));
    grid.setAttribute("aria-activedescendant", "chosen");
    this.highlight();
  }

  drawRow(row, columns) {
    const cells = columns.map((column) => {
      const at = [row, column];
      const cell = this.cell(at);
      const made = element(["div.cell", ...cellClasses(cell)].join("."), cellText(cell));
      if (String(at) === String(this.chosen)) made.id = "chosen";
      return Object.assign(this.inColumn(having(made, { role: "gridcell" }), column), { at });
    });
    const made = element("div.row", this.heading(0, row), cells);
    made.style.top = `${this.top + row * ROW_HEIGHT}px`;
    return having(made, { role: "row", "aria-rowindex": row + 2 });
  }

  heading(axis, at) {
    const role = ["rowheader", "columnheader"][axis];
    const [name, more] = this.labels[axis][at];
    const others = this.labels[axis].map(([other]) => other);
    const room = this.letters[axis] - (more ? more.length + 1 : 0);
    const label = element("div.label",
      element("span", shortened(name, others, Math.max(room, 4))), more && element("small", more));
    const title = [this.rows, this.columns][axis][at].members[0].name;
    return having(element(`div.${role}`, label), { role, title });
  }

  inColumn(made, column) {
    made.style.left = `${this.left + column * this.width}px`;
    return having(made, { "aria-colindex": column + 2 });
  }

  highlight([row, column] = this.chosen) {
    for (const old of this.grid.querySelectorAll(".lit")) old.classList.remove("lit");
    const headings =
      `[aria-rowindex="${row + 2}"] .rowheader, .columnheader[aria-colindex="${column + 2}"]`;
    for (const heading of this.grid.querySelectorAll(headings)) heading.classList.add("lit");
  }

  press(event) {
    const [row, column] = this.chosen;
    const page = Math.max(Math.floor((this.grid.clientHeight - this.top) / ROW_HEIGHT), 1);
    const to = {
      ArrowUp: [row - 1, column], ArrowDown: [row + 1, column],
      ArrowLeft: [row, column - 1], ArrowRight: [row, column + 1],
      PageUp: [row - page, column], PageDown: [row + page, column],
      Home: [event.ctrlKey ? 0 : row, 0], End: [event.ctrlKey ? Infinity : row, Infinity],
    }[event.key];
    if (!to || event.altKey || event.metaKey) return;
    event.preventDefault();
    const at = [clamp(to[0], 0, this.rows.length - 1), clamp(to[1], 0, this.columns.length - 1)];
    address.go(this.names(at), { run: "keys", save: !event.repeat });
  }

  scrollToChosen() {
    const { grid, width } = this;
    // A small move scrolls just enough to show the cell. A large move centres the cell.
    const scrolled = (now, start, size, room) => {
      const nearest = clamp(now, start + size - room, start);
      return Math.abs(nearest - now) > size ? start - (room - size) / 2 : nearest;
    };
    const [y, x] = [this.chosen[0] * ROW_HEIGHT, this.chosen[1] * width];
    grid.scrollTop = scrolled(grid.scrollTop, y, ROW_HEIGHT, grid.clientHeight - this.top);
    grid.scrollLeft = scrolled(grid.scrollLeft, x, width, grid.clientWidth - this.left);
    this.draw();
  }
}
