// Chooses a CPU and a tab, and keeps both in the address so that a link can name them.

const chapters = unpack(JSON.parse(byId("data").textContent));
const panels = {
  latencies: new HeatMap(),
  units: new Diagrams(),
  instructions: new Instructions(openClass),
  findings: new Findings(),
};
const tabs = Object.keys(panels);
const chooser = byId("cpu");
const choices = [];
const viewsShown = new Map();
let tab = tabs[0];

function listCpus() {
  for (const chapter of chapters) {
    const own = chapter.views.flatMap((view) =>
      (view.cpus.length ? view.cpus : ["(no CPU)"]).map((cpu) => ({ chapter, view, cpu })));
    own.sort((a, b) => a.cpu.localeCompare(b.cpu, "en", { numeric: true }));
    const options = own.map(({ cpu }) => element("option", cpu));
    chooser.append(having(element("optgroup", options), { label: chapter.source }));
    choices.push(...own);
  }
}

function showHeader({ chapter, view, cpu }) {
  const others = view.cpus.filter((other) => other !== cpu);
  const facts = [
    view.model && element("span", "model ", element("code", view.model)),
    view.issue_width > 0 && element("span", `issue width ${view.issue_width}`),
    others.length > 0 && having(element("span", `shared with ${counted(others.length, "other CPU")}`),
      { title: others.join(", ") }),
    place(view.where),
  ];
  byId("source").textContent = chapter.source;
  byId("cpu-name").textContent = cpu;
  byId("facts").replaceChildren(...facts.filter(Boolean));
  const lists = { units: view.diagrams, instructions: chapter.entries, findings: view.findings };
  for (const [name, list] of Object.entries(lists)) {
    byId(`${name}-tab`).querySelector(".count").textContent = grouped(list.length);
  }
}

function show(wanted = tab) {
  const { chapter, view, cpu } = choices[chooser.selectedIndex];
  tab = wanted;
  showHeader({ chapter, view, cpu });
  for (const name of tabs) {
    byId(name).hidden = name !== tab;
    having(byId(`${name}-tab`), { "aria-selected": name === tab, tabindex: name === tab ? 0 : -1 });
  }
  if (viewsShown.get(tab) !== view) panels[tab].show(chapter, view);
  viewsShown.set(tab, view);
  history.replaceState(null, "", `#${new URLSearchParams({ source: chapter.source, cpu, tab })}`);
}

function followAddress() {
  const asked = new URLSearchParams(location.hash.slice(1));
  const fits = (key, value) => !asked.has(key) || asked.get(key) === value;
  const named = choices.filter(({ chapter, cpu }) => fits("source", chapter.source) && fits("cpu", cpu));
  const choice = named.find(({ view }) => view.diagrams.length) ?? named[0] ?? choices[0];
  chooser.selectedIndex = choices.indexOf(choice);
  show(tabs.includes(asked.get("tab")) ? asked.get("tab") : tabs[0]);
}

function openClass(name) {
  const { list } = panels.units;
  show("units");
  list.input.value = `"${name}"`;
  list.search();
  list.input.focus();
}

for (const [at, name] of tabs.entries()) {
  byId(`${name}-tab`).addEventListener("click", () => show(name));
  byId(`${name}-tab`).addEventListener("keydown", ({ key }) => {
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[key];
    if (to === undefined) return;
    show(tabs.at(to % tabs.length));
    byId(`${tab}-tab`).focus();
  });
}
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.type === "search") return;
  event.preventDefault();
  byId(tab).querySelector("input").focus();
});
chooser.addEventListener("change", () => show());
addEventListener("hashchange", followAddress);
listCpus();
followAddress();
