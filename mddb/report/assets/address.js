// The address holds the page's whole state, so a link, a reload and Back all show the same thing.
// A control never changes the page: it calls `go`, and the page is drawn from the address.

const address = {
  fields: new URLSearchParams(),
  onChange: null,
  // Consecutive changes with the same `run`, such as typing a word, share one history entry.
  run: null,

  get(name) {
    return this.fields.get(name) ?? "";
  },

  with(changes) {
    const fields = new URLSearchParams(this.fields);
    for (const [name, value] of Object.entries(changes)) {
      if (value === null || value === "") fields.delete(name);
      else fields.set(name, value);
    }
    return fields;
  },

  // Browsers limit how often the history may be written, so a held key passes `save: false`.
  go(changes, { run = null, save = true } = {}) {
    const fields = this.with(changes);
    if (String(fields) === String(this.fields)) return;
    this.fields = fields;
    if (run === null || run !== this.run) history.pushState(null, "", `#${fields}`);
    else if (save) this.save();
    this.run = run;
    this.onChange();
  },

  save() {
    history.replaceState(null, "", `#${this.fields}`);
  },

  follow() {
    this.fields = new URLSearchParams(location.hash.slice(1));
    this.run = null;
    this.onChange();
  },
};

const link = (changes, ...children) =>
  having(element("a", ...children), { href: `#${address.with(changes)}` });

// The address changes for a search that a link starts. Changing the CPU clears such a search.
const linkedSearch = (field, name) => ({ [field]: quoted(name), [`${field}-linked`]: 1 });

// The address changes that clear those searches.
const withoutLinkedSearches = () => Object.fromEntries([...address.fields.keys()]
  .filter((name) => name.endsWith("-linked"))
  .flatMap((name) => [[name, null], [name.replace(/-linked$/, ""), null]]));

// Ties a search box to a field of the address. A new search clears the fields in `resets`.
function searchBox(input, field, resets) {
  const cleared = Object.fromEntries([...resets, `${field}-linked`].map((name) => [name, null]));
  input.addEventListener("input", () =>
    address.go({ [field]: input.value, ...cleared }, { run: field }));
  input.addEventListener("change", () => (address.run = null));
  return () => {
    if (input.value !== address.get(field)) input.value = address.get(field);
    return input.value;
  };
}
