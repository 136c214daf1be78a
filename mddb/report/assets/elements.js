// What the parts of the page share. Text enters the document only as text nodes.

const byId = (id) => document.getElementById(id);
const grouped = (number) => number.toLocaleString("en-US");
const counted = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;
const rounded = (number) => (number === null ? "–" : String(Number(number.toFixed(2))));

// element("p.note", "text", child). Children that are null, false or empty are left out.
function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag);
  if (classes.length) made.className = classes.join(" ");
  for (const child of children.flat()) if (child || child === 0) made.append(child);
  return made;
}

function having(made, attributes) {
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

function latencyText({ latency, via }) {
  return `${latency ?? "?"}${via === "fallback" ? "*" : ""}`;
}

// Where there is little room, the folders are only in the tooltip.
function place(where, { short = false } = {}) {
  if (!where) return null;
  const shown = short ? where.slice(where.lastIndexOf("/") + 1) : where;
  return having(element("span.place", shown), { title: where });
}

const LONGEST_CODE = 160;

function code(text) {
  if (text.length <= LONGEST_CODE) return element("code", text);
  const start = element("summary", element("code", `${text.slice(0, LONGEST_CODE / 2)}…`));
  return element("details.long", start, element("code", text));
}

// A test of a text in small letters: it must hold every word. A word in quotes must stand alone.
function matcher(input) {
  const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
  const wanted = words.map((word) => word.replace(/^"(.+)"$/, " $1 "));
  return (text) => wanted.every((word) => text.includes(word));
}

const searchText = (...parts) => ` ${parts.flat().filter(Boolean).join(" ").toLowerCase()} `;

// A searchable list of which one page is in the document.
class PagedList {
  constructor(panel, { size, draw, nothing }) {
    Object.assign(this, { size, draw, nothing, drawn: [] });
    this.input = panel.querySelector("input");
    this.holder = panel.querySelector(".items");
    this.empty = panel.appendChild(element("p.empty"));
    this.status = having(element("span.status"), { role: "status" });
    this.previous = this.button("‹", "Previous page", -1);
    this.next = this.button("›", "Next page", 1);
    panel.querySelector(".pager").append(this.status, this.previous, this.next);
    this.input.addEventListener("input", () => this.search());
  }

  button(sign, label, step) {
    const made = having(element("button", sign), { "aria-label": label });
    made.addEventListener("click", () => this.turnTo(this.page + step));
    return made;
  }

  show(items, textOf) {
    this.items = items;
    this.texts = items.map(textOf);
    this.search();
  }

  search() {
    const matches = matcher(this.input);
    this.found = this.items.filter((_, at) => matches(this.texts[at]));
    this.turnTo(0);
  }

  turnTo(page) {
    const total = this.found.length;
    const last = Math.max(Math.ceil(total / this.size) - 1, 0);
    if (page < 0 || page > last) return;
    this.page = page;
    const start = page * this.size;
    const shown = this.found.slice(start, start + this.size);
    for (const old of this.drawn) old.remove();
    this.drawn = shown.map(this.draw);
    this.holder.append(...this.drawn);
    const range = total ? `${grouped(start + 1)}–${grouped(start + shown.length)}` : "0";
    this.status.textContent = `${range} of ${grouped(total)}`;
    // A button that is really disabled would drop the keyboard's focus.
    this.previous.setAttribute("aria-disabled", page === 0);
    this.next.setAttribute("aria-disabled", page === last);
    this.empty.hidden = total > 0;
    this.empty.textContent = this.items.length ? "Nothing matches the search." : this.nothing;
  }
}
