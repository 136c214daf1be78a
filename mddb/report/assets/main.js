// Draws the header and the chosen tab from the address.

const chapters = unpack(JSON.parse(byId("data").textContent));
const panels = {
  latencies: new HeatMap(),
  units: new Diagrams(),
  instructions: new Instructions(),
  findings: new Findings(),
};
const tabs = Object.keys(panels);
const chooser = byId("cpu");
const choices = listCpus(chapters, chooser);
const crossReference = (choice) => (choice.crossReference ??= new CrossReference(choice));
const chosenTab = () => (tabs.includes(address.get("tab")) ? address.get("tab") : tabs[0]);
const chosenCpu = () => findCpu(choices, address.get("source"), address.get("cpu"));

// Messages on how the selected cell moved when the CPU changed. They are shown once.
let moves = [];

function showHeader(on) {
  const { chapter, view, cpu } = on;
  const others = view.cpus.filter((other) => other !== cpu && !other.internal).map(({ name }) => name);
  const facts = [
    view.model && element("span", "model ", element("code", view.model)),
    view.issue_width > 0 && element("span", `issue width ${view.issue_width}`),
    others.length > 0 && having(element("span", `shared with ${counted(others.length, "other CPU")}`),
      { title: others.join(", ") }),
    place(view.where),
  ];
  const all = address.get("all") !== "";
  const counts = {
    units: view.diagrams.filter(({ name }) => all || !on.lacksClass(name)),
    instructions: chapter.entries.filter((entry) => all || !on.lacks(entry)),
    findings: cpu.findings,
  };
  document.title = `${cpu.name} · ${chapter.source} · mddb`;
  byId("source").textContent = chapter.source;
  byId("cpu-name").textContent = cpu.name;
  byId("facts").replaceChildren(...facts.filter(Boolean));
  byId("lacked").hidden = !on.missing.size;
  byId("all").checked = all;
  for (const [name, list] of Object.entries(counts)) {
    byId(`${name}-tab`).querySelector(".count").textContent = grouped(list.length);
  }
}

function showNotices({ chapter, view, cpu }, unknown) {
  const meant = cpu.internal && choices.find((other) =>
    other.chapter === chapter && !other.cpu.internal && loose(other.cpu.name) === loose(cpu.name));
  byId("notices").replaceChildren(...[
    unknown && element("p.notice.warning", `This page has no ${unknown}. It shows ${cpu.name}.`),
    cpu.internal && element("p.notice", `${cpu.name} is the port’s own name for a pipeline, not a -mtune name. `,
      meant && ["See ", link({ cpu: meant.cpu.name }, meant.cpu.name), "."]),
    moves.length > 0 && chosenTab() === "latencies" && element("p.notice", moves.join(" ")),
    !view.described && element("p.notice.warning",
      `${cpu.name} has no scheduling model. Any figure here is the compiler’s fallback.`),
  ].filter(Boolean));
}

function show() {
  const { choice, unknown } = chosenCpu();
  const on = crossReference(choice);
  const tab = chosenTab();
  chooser.selectedIndex = choices.indexOf(choice);
  showHeader(on);
  showNotices(choice, unknown);
  moves = [];
  for (const name of tabs) {
    byId(name).hidden = name !== tab;
    having(byId(`${name}-tab`), { "aria-selected": name === tab, tabindex: name === tab ? 0 : -1 });
  }
  panels[tab].show(on);
}

// Switches CPU. The new CPU may have other classes, so the selected producer and consumer each
// move to the class that their instructions get there, or are cleared.
function changeCpu() {
  const [from, to] = [chosenCpu().choice, choices[chooser.selectedIndex]].map(crossReference);
  const sameSource = from.chapter === to.chapter;
  const moved = (end, axis) => {
    const members = (map) => map?.[axis].flat() ?? [];
    const member = members(chosenMap(from)).find(({ name }) => name === address.get(end));
    if (!member) return null;
    const same = members(member.role ? to.view.role_map : to.view.heat_map).find((other) => (member.role
      ? other.role === member.role && other.example === member.example && operandOf(other) === operandOf(member)
      : other.name === member.name));
    const wanted = end === "producer" ? address.get("instruction") : "";
    const followed = sameSource && !member.role && to.counterpart(axis, member, from, wanted);
    if (sameSource && same && !(followed && followed.instruction === wanted)) return same.name;
    if (followed?.name !== member.name) {
      moves.push(followed
        ? `The ${end} follows ${followed.instruction}, from ${member.name} to ${followed.name}.`
        : `${to.cpu.name} has no counterpart of ${member.name}, so the ${end} is cleared.`);
    }
    return followed ? followed.name : null;
  };
  const [producer, consumer] = [moved("producer", "rows"), moved("consumer", "columns")];
  address.go({ ...withoutLinkedSearches(), source: to.chapter.source, cpu: to.cpu.name, producer, consumer });
}

for (const [at, name] of tabs.entries()) {
  byId(`${name}-tab`).addEventListener("click", () => address.go({ tab: name }));
  byId(`${name}-tab`).addEventListener("keydown", ({ key, altKey, metaKey }) => {
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[key];
    if (to === undefined || altKey || metaKey) return;
    address.go({ tab: tabs.at(to % tabs.length) }, { run: "tabs" });
    byId(`${chosenTab()}-tab`).focus();
  });
}
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.type === "search") return;
  event.preventDefault();
  byId(chosenTab()).querySelector("input").focus();
});
chooser.addEventListener("change", changeCpu);
byId("all").addEventListener("change", ({ target }) => address.go({ all: target.checked ? 1 : null }));
addEventListener("hashchange", () => address.follow());
address.onChange = show;
address.follow();
// A copied address must name its CPU, or a later page could open on another.
if (!address.get("cpu")) {
  const { chapter, cpu } = chosenCpu().choice;
  address.fields = address.with({ source: address.get("source") || chapter.source, cpu: cpu.name });
  address.save();
  show();
}
