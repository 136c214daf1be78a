// DOM helpers for the whole page. Text enters the document only as text nodes.

const byId = (id) => document.getElementById(id);
const clamp = (value, least, most) => Math.max(least, Math.min(value, most));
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

// A figure that the compiler's code has changed is no longer the fallback.
const isFallback = (figure) => figure.via === "fallback" && !figure.adjusted_where;
const latencyText = (figure) => `${figure.latency ?? "?"}${isFallback(figure) ? "*" : ""}`;

// A source location. With `short`, the folders appear only in the tooltip.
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

const lackedTag = () => having(element("span.tag", "lacked"), { title: "This CPU lacks it." });

const allLacked = (count) => element("span",
  `This CPU lacks all that matches (${grouped(count)}). `, link({ all: 1 }, "Show it"));

// A list can have thousands of items, so all but the first few are drawn when asked for.
function longList(items, draw, most) {
  const made = element("ul.members", items.slice(0, most).map(draw));
  if (items.length <= most) return made;
  const more = element("button.link", `and ${grouped(items.length - most)} more`);
  more.addEventListener("click", () => {
    made.lastChild.remove();
    for (const item of items.slice(most)) made.append(draw(item));
    having(made.children[most], { tabindex: -1 }).focus();
  });
  made.append(element("li.aside", more));
  return made;
}
