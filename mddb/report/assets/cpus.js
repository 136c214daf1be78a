// The CPUs to choose from, and which of them an address means.

const loose = (name) => name.toLowerCase().replace(/[-_]/g, "");
const best = (choices, ...scores) => scores.reduce((left, score) => {
  const most = Math.max(...left.map(score));
  return left.filter((choice) => Number(score(choice)) === most);
}, choices)[0];

// Fills the chooser, and returns a choice for each of its options.
function listCpus(chapters, chooser) {
  return chapters.flatMap((chapter) => [false, true].flatMap((internal) => {
    const own = chapter.views
      .flatMap((view) => view.cpus.map((cpu) => ({ chapter, view, cpu })))
      .filter(({ cpu }) => cpu.internal === internal)
      .sort((a, b) => a.cpu.name.localeCompare(b.cpu.name, "en", { numeric: true }));
    const options = own.map(({ view, cpu }) =>
      element("option", cpu.name, !view.described && " (no model)"));
    const label = internal ? `${chapter.source}: internal names` : chapter.source;
    if (own.length) chooser.append(having(element("optgroup", options), { label }));
    return own;
  }));
}

// The default CPU. It prefers a model that many CPUs use, and the CPU that model is named after.
const opening = (choices) => best(choices,
  ({ view }) => view.described,
  ({ cpu }) => !cpu.internal,
  ({ chapter }) => -choices.findIndex((choice) => choice.chapter === chapter),
  ({ view }) => view.cpus.length,
  ({ view, cpu }) => (loose(view.model ?? "").includes(loose(cpu.name)) ? cpu.name.length : 0));

// Finds a CPU as `--source` and `--cpu` do. `unknown` describes a name that matched nothing.
function findCpu(choices, source, name) {
  const isSource = ({ chapter }) => [chapter.source, ...chapter.source.split("/")]
    .some((part) => part.toLowerCase() === source.toLowerCase());
  const ofSource = choices.filter(isSource);
  const pool = ofSource.length ? ofSource : choices;
  const named = pool.filter(({ cpu }) => [cpu.name, ...cpu.aliases].map(loose).includes(loose(name)));
  const choice = named.length ? best(named,
    ({ chapter }) => chapter.source === source,
    ({ cpu }) => cpu.name === name,
    ({ cpu }) => !cpu.internal) : opening(pool);
  if (name && !named.length) return { choice, unknown: `CPU called ${name}` };
  return { choice, unknown: source && !ofSource.length ? `source called ${source}` : null };
}
