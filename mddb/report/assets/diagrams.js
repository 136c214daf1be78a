// Diagrams of units against cycles.

const FEWEST_CYCLES = 8;
const MOST_TICKS = 12;

// The spacing of tick marks: the first of 1, 2, 5, 10, 20... that leaves room for the labels.
function tickStep(cycles) {
  for (let power = 1; ; power *= 10) {
    const step = [power, 2 * power, 5 * power].find((each) => cycles / each <= MOST_TICKS);
    if (step) return step;
  }
}

function chart({ bars, latency }) {
  const end = bars.reduce((most, bar) => Math.max(most, bar.start + bar.cycles), latency ?? 0);
  const cycles = Math.max(end + 1, FEWEST_CYCLES);
  const step = tickStep(cycles);
  const placed = (made, start, length) => {
    made.style.left = `${(100 * start) / cycles}%`;
    if (length) made.style.width = `${(100 * length) / cycles}%`;
    return made;
  };
  const ticks = Array.from({ length: Math.ceil(cycles / step) }, (_, at) =>
    placed(element("span", at * step), at * step, step === 1 && 1));
  const lanes = new Map();
  for (const { unit, start, cycles: length, kind } of bars) {
    const label = `${unit}: ${kind}, ${counted(length, "cycle")} from cycle ${start}`;
    const bar = element(`span.bar.${kind}`, length > 1 && length / cycles > 0.08 && element("b", length));
    if (!lanes.has(unit)) lanes.set(unit, element("div.lane"));
    lanes.get(unit).append(having(placed(bar, start, length), { role: "img", title: label }));
  }
  for (const lane of latency === null ? [] : lanes.values()) {
    lane.append(placed(element("span.ready"), latency));
  }
  const made = element("div.chart", element("span.aside", "cycle"), element("div.ticks", ticks),
    [...lanes].flatMap(([unit, lane]) => [having(element("code", unit), { title: unit }), lane]));
  made.style.setProperty("--step", `${(100 * step) / cycles}%`);
  return made;
}

const neverChosenTag = () => having(element("span.tag.warns", "never chosen"),
  { title: "No instruction gets this reservation on this CPU." });

function diagramCard(on, diagram, lacked) {
  const { name, kind, latency, throughput, uops, text, operand_cycles: operands, bypasses, where, bars, complete } = diagram;
  const figure = (label, value) => element("span", `${label} `, element("b", value));
  return element("article.card.diagram",
    element("h2", element("code", name),
      diagram.never_chosen ? neverChosenTag() : lacked ? lackedTag() : element("span.tag", kind)),
    element("p.figures",
      figure(kind === "itinerary" ? "stage latency" : "latency", latency ?? "?"),
      throughput !== null && figure("throughput", rounded(throughput)),
      uops !== null && figure("µops", uops),
      operands && figure("operand cycles", operands),
      bypasses && figure("bypasses", bypasses)),
    bars.length > 0 && chart(diagram),
    !complete && element("p.aside", "? Some of its units are not in what was read."),
    complete && !bars.length && element("p.aside", "It takes no units."),
    element("div.written", text && code(text), element("p", place(where, { short: true }), " ",
      links(on.toUsers(name), on.classInMap(name), on.toFindings(name)))));
}

class Diagrams {
  list = new PagedList("units", {
    size: 24,
    draw: (diagram, lacked) => diagramCard(this.on, diagram, lacked),
    nothing: "This model has no reservations, writes or itineraries.",
  });

  show(on) {
    this.on = on;
    this.list.show(on.view.diagrams.map((diagram) => {
      const [name, ...more] = on.classTexts(diagram.name);
      const units = searchText(diagram.bars.map((bar) => bar.unit), diagram.never_chosen && "never chosen");
      return { value: diagram, texts: [name, units, ...more], lacked: on.lacksClass(diagram.name) };
    }));
  }
}
