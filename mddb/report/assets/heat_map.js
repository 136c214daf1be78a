// The heat map. Only the cells in sight are in the document.

const ROW_HEIGHT = 30;
const LETTER_WIDTH = 7.3;
const OVERSCAN = 3;
const MOST_UNFOLDED = 24;
const MOST_MEMBERS = 200;
// The highest latency of each shade but the darkest.
const SHADES = [0, 1, 2, 3, 5, 9, 19];
const VIAS = {
  default: "the reservation’s own latency",
  bypass: "a define_bypass",
  write: "the write’s own latency",
  "read-advance": "a ReadAdvance",
  itinerary: "the operand cycles",
  forwarding: "a pipeline bypass",
  fallback: "the compiler’s rule where the description is silent",
};

const clamp = (value, least, most) => Math.max(least, Math.min(value, most));
const shade = (latency) => `shade${SHADES.filter((most) => latency > most).length}`;
const isForwarded = (cell) => cell.some((each) => each.without_rule !== null);

function cellText(cell) {
  const known = cell.map((each) => each.latency).filter((latency) => latency !== null);
  const ends = known.length ? [...new Set([Math.min(...known), Math.max(...known)])] : [];
  const fallback = cell.some((each) => each.via === "fallback");
  return `${ends.join("–")}${known.length < cell.length ? "?" : ""}${fallback ? "*" : ""}`;
}

function cellClasses(cell) {
  const { latency, via } = cell.at(-1);
  const tone = latency === null ? "unknown" : via === "fallback" ? "fallback" : shade(latency);
  return [tone, isForwarded(cell) && "rule", cell.length > 1 && "guarded"].filter(Boolean);
}

// The rows or columns to show: for each, its members and its place in the folded map.
function tracks(groups, input, fold) {
  const matches = matcher(input);
  return groups.flatMap((group, index) => {
    const members = group.filter((member) => matches(searchText(member.name)));
    const all = groups.length === 1 && members.length === group.length && members.length > 1;
    if (fold) return members.length ? [{ index, members, all }] : [];
    return members.map((member) => ({ index, members: [member] }));
  });
}

function caseItem(each, cell, producers, consumers) {
  const [noun, owners] =
    each.via === "read-advance" ? ["consumer", consumers] : ["producer", producers];
  const own = owners.length === 1 ? place(owners[0].where) : `each ${noun}’s own line`;
  const otherwise = cell.length > 1 ? "otherwise" : "always";
  return element(
    "li",
    element("b.cycles", latencyText(each)),
    element(
      "div",
      element("p", each.when ? ["if ", code(each.when)] : otherwise),
      element("p.aside", each.via ? `via ${each.via}: ${VIAS[each.via]}` : "not in what was read",
        each.without_rule !== null && `, in place of ${each.without_rule}`),
      element("p.aside", place(each.where) ?? own),
      each.guard_where && element("p.aside", "guard at ", place(each.guard_where)),
    ),
  );
}

function memberList(noun, members) {
  const items = members.slice(0, MOST_MEMBERS).map(({ name, where, example }) =>
    element("li", element("code", name), " ",
      element("span.aside", example && `as in ${example} `, place(where, { short: true }))));
  const more = members.length - items.length;
  return [
    element("h3", members.length > 1 ? counted(members.length, noun) : noun),
    element("ul.members", items, more > 0 && element("li.aside", `and ${grouped(more)} more`)),
  ];
}

class HeatMap {
  constructor() {
    this.grid = byId("grid");
    this.filters = [byId("producer-filter"), byId("consumer-filter")];
    this.fold = byId("fold");
    for (const control of [...this.filters, this.fold]) {
      control.addEventListener("input", () => this.arrange());
    }
    this.grid.addEventListener("scroll", () => this.draw());
    this.grid.addEventListener("keydown", (event) => this.press(event));
    this.grid.addEventListener("pointermove", ({ target }) => this.describe(target.at));
    this.grid.addEventListener("pointerleave", () => this.describe(this.chosen));
    this.grid.addEventListener("click", ({ target }) => target.at && this.choose(target.at));
    new ResizeObserver(() => this.grid.offsetParent && this.measure()).observe(this.grid);
    byId("scale").append(...[...SHADES, Infinity].map((most, at) => {
      const least = (SHADES[at - 1] ?? -1) + 1;
      return element(`span.cell.${shade(least)}`, most === least ? `${least}` : `${least}+`);
    }));
  }

  show(chapter, view) {
    this.map = view.heat_map;
    this.declared = chapter.declared;
    this.fold.checked = [this.map.rows, this.map.columns].some(
      (groups) => groups.flat().length > MOST_UNFOLDED);
    this.arrange();
  }

  cell([row, column]) {
    return this.map.cells[this.rows[row].index][this.columns[column].index];
  }

  arrange() {
    const { map, filters, fold } = this;
    this.rows = tracks(map.rows, filters[0], fold.checked);
    this.columns = tracks(map.columns, filters[1], fold.checked);
    const empty = !this.rows.length || !this.columns.length;
    // A name in brackets stands for the lack of a class.
    const total = (shown) =>
      grouped(shown.flatMap((track) => track.members).filter(({ name }) => name[0] !== "(").length);
    byId("map-status").textContent = empty ? ""
      : `${total(this.rows)} ${map.producers} × ${total(this.columns)} ${map.consumers}`;
    byId("map-body").hidden = empty;
    byId("map-empty").hidden = !empty;
    byId("map-empty").textContent = map.absent ?? "Nothing matches the filters.";
    if (empty) return;
    this.chosen = this.firstWhere((cell) => cell.length > 1) ?? this.firstWhere(isForwarded) ?? [0, 0];
    this.described = null;
    this.grid.scrollTo(0, 0);
    this.measure();
    this.describe(this.chosen);
  }

  // The map opens on a pair that is worth reading about, if one is near its corner.
  firstWhere(test) {
    for (let row = 0; row < Math.min(this.rows.length, 16); row++) {
      for (let column = 0; column < Math.min(this.columns.length, 16); column++) {
        if (test(this.cell([row, column]))) return [row, column];
      }
    }
    return null;
  }

  label({ members, all }) {
    if (all) return [`all ${grouped(members.length)}`, ""];
    const { name } = members[0];
    const short = name.startsWith(this.map.prefix) ? name.slice(this.map.prefix.length) : name;
    return [short || name, members.length > 1 ? `+${members.length - 1}` : ""];
  }

  measure() {
    const longest = (shown) => LETTER_WIDTH * shown.reduce(
      (most, track) => Math.max(most, this.label(track).join(" ").length), 0);
    const room = this.grid.clientWidth;
    const slanted = clamp(longest(this.columns) + 12, 60, 210);
    this.left = Math.round(clamp(longest(this.rows) + 28, 130, Math.min(300, room * 0.42)));
    this.top = Math.round(slanted * Math.SQRT1_2) + 24;
    this.width = Math.floor(clamp((room - this.left - this.top) / this.columns.length, 42, 72));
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
      columns.map((at) => this.inColumn(this.heading(this.columns[at], "columnheader"), at)));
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
    const made = element("div.row", this.heading(this.rows[row], "rowheader"), cells);
    made.style.top = `${this.top + row * ROW_HEIGHT}px`;
    return having(made, { role: "row", "aria-rowindex": row + 2 });
  }

  heading(track, role) {
    const [name, more] = this.label(track);
    const label = element("div.label", element("span", name), more && element("small", more));
    return having(element(`div.${role}`, label), { role, title: track.members[0].name });
  }

  inColumn(made, column) {
    made.style.left = `${this.left + column * this.width}px`;
    return having(made, { "aria-colindex": column + 2 });
  }

  highlight() {
    for (const old of this.grid.querySelectorAll(".lit")) old.classList.remove("lit");
    const [row, column] = this.described ?? this.chosen;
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
    this.choose([clamp(to[0], 0, this.rows.length - 1), clamp(to[1], 0, this.columns.length - 1)]);
  }

  choose(at) {
    const { grid, width } = this;
    const [y, x] = [at[0] * ROW_HEIGHT, at[1] * width];
    this.chosen = at;
    grid.scrollTop = clamp(grid.scrollTop, y + ROW_HEIGHT + this.top - grid.clientHeight, y);
    grid.scrollLeft = clamp(grid.scrollLeft, x + width + this.left - grid.clientWidth, x);
    this.describe(at);
    this.draw();
  }

  describe(at) {
    if (!at || String(at) === String(this.described)) return;
    this.described = at;
    const cell = this.cell(at);
    const [producers, consumers] = [this.rows[at[0]].members, this.columns[at[1]].members];
    const named = ({ members, all }) => (all ? "any" : [element("code", members[0].name),
      members.length > 1 && element("small", ` +${members.length - 1}`)]);
    byId("detail").replaceChildren(element("div",
      element("h2", named(this.rows[at[0]]), " → ", named(this.columns[at[1]])),
      element("ol.cases", cell.map((each) => caseItem(each, cell, producers, consumers))),
      this.declared && element("p.aside", this.declared),
      memberList("producer", producers),
      memberList("consumer", consumers)));
    this.highlight();
  }
}
