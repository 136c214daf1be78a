// Links between one CPU's classes, instructions, map cells and findings.

function append(map, key, value) {
  if (map.has(key)) map.get(key).push(value);
  else map.set(key, [value]);
}

// The command line's term for an instruction or alternative: NAME or NAME#N.
const termOf = ({ name, alternative }) => (alternative === null ? name : `${name}#${alternative}`);
const operandOf = (member) => member.name.match(/ op\d+$/)?.[0];

class CrossReference {
  constructor({ chapter, view, cpu }) {
    Object.assign(this, { chapter, view, cpu, texts: new Map() });
    this.missing = new Set(cpu.lacks);
    this.diagrams = new Map(view.diagrams.map((diagram) => [diagram.name, diagram]));
    this.units = new Set(view.diagrams.flatMap(({ bars }) => bars.map((bar) => bar.unit)));
    this.instructions = new Set(chapter.entries.map((entry) => entry.name));
    [this.producers, this.consumers] = [view.heat_map.rows, view.heat_map.columns].map(
      (groups) => new Set(groups.flat().map((member) => member.sched_class)));
    [this.rows, this.columns] = [view.heat_map.rows, view.heat_map.columns].map(
      (groups) => new Set(groups.flat().map((member) => member.name)));
    this.entries = new Map(chapter.entries.map((entry) => [termOf(entry), entry]));
    this.users = new Map();
    for (const entry of chapter.entries) {
      for (const name of view.reached[entry.shape]) append(this.users, name, entry);
    }
    this.findings = new Map();
    for (const finding of cpu.findings) {
      const names = [finding.subject, finding.where, ...finding.related.map(({ name }) => name)];
      for (const name of new Set(names)) append(this.findings, name, finding);
    }
  }

  lacks(entry) {
    return this.missing.has(entry.needs);
  }

  // Whether the CPU lacks every instruction that gets the class.
  lacksClass(name) {
    return this.users.get(name)?.every((entry) => this.lacks(entry)) ?? false;
  }

  shownUsers(name) {
    const users = this.users.get(name) ?? [];
    return address.get("all") ? users : users.filter((entry) => !this.lacks(entry));
  }

  rolesOf(name) {
    return this.view.roles.filter(({ classes }) => classes.includes(name)).map((role) => role.name);
  }

  // A class's search texts: its name, its roles, its instructions that have those roles, and all
  // its instructions.
  classTexts(name) {
    const key = `${address.get("all")} ${name}`;
    if (!this.texts.has(key)) {
      const { prefix } = this.view.heat_map;
      const [roles, users] = [this.rolesOf(name), this.shownUsers(name)];
      const players = users.filter((entry) => entry.roles.split(" ").some((role) => roles.includes(role)));
      const words = (entries) => [...new Set(entries.flatMap((entry) => [entry.name, entry.mnemonics]))];
      this.texts.set(key, [
        searchText(name, name.startsWith(prefix) && name.slice(prefix.length)),
        searchText(roles),
        searchText(words(players)),
        searchText(words(users)),
      ]);
    }
    return this.texts.get(key);
  }

  // A map member's search texts. A member of the role map is searched as an instruction.
  memberTexts({ name, role, example, sched_class: own }) {
    if (!role) return this.classTexts(name);
    const entry = this.entries.get(example);
    return [searchText(role), searchText(name, own), searchText(entry.name, entry.mnemonics)];
  }

  // A function that ranks the members of a map, as `ranking` does.
  memberRanking(query) {
    if (!isLine(query)) {
      const rankOf = ranking(query);
      return (member) => (query.trim() ? rankOf(this.memberTexts(member)) : 0);
    }
    const like = [...entriesLike(query, this.chapter)];
    const standsFor = ({ name, role, example }, entry) =>
      (role ? example === termOf(entry) : this.view.reached[entry.shape].includes(name));
    return (member) => 1 + Math.min(...like.filter(([entry]) => standsFor(member, entry)).map(([, far]) => far));
  }

  search(tab, name, ...label) {
    return link({ tab, ...linkedSearch(tab, name), [`${tab}-page`]: null }, ...label);
  }

  // The name, as a link to its diagram or instruction if it has one.
  named(name) {
    if (this.diagrams.has(name) || this.units.has(name)) return this.search("units", name, code(name));
    const listed = this.instructions.has(name) || this.entries.has(name) || this.users.has(name);
    return listed ? this.search("instructions", name, code(name)) : code(name);
  }

  toUsers(name) {
    const count = this.shownUsers(name).length;
    return count > 0 && this.search("instructions", name, counted(count, "instruction"));
  }

  // `key` is a name or a source line.
  toFindings(key) {
    const count = key && this.findings.get(key)?.length;
    return count > 0 && having(this.search("findings", key, counted(count, "finding")), { class: "warns" });
  }

  toMap(changes, label = "map") {
    const cleared = { producers: null, consumers: null, producer: null, consumer: null, instruction: null };
    return link({ tab: "latencies", figures: "declared", ...cleared, ...changes }, label);
  }

  classInMap(name) {
    if (this.producers.has(name)) return this.toMap(linkedSearch("producers", name));
    return this.consumers.has(name) && this.toMap(linkedSearch("consumers", name));
  }

  // A cell that the rule at this source line decides.
  ruleInMap(where) {
    const { rows, columns, cells } = this.view.heat_map;
    if (!this.rules) {
      this.rules = new Map();
      cells.forEach((row, y) => row.forEach((cell, x) => {
        for (const each of cell) if (!this.rules.has(each.where)) this.rules.set(each.where, [y, x]);
      }));
    }
    const at = where && this.rules.get(where);
    return at && this.toMap({ producer: rows[at[0]][0].name, consumer: columns[at[1]][0].name }, "cell");
  }

  // The member of `groups` whose class comes first in the role's list of classes.
  playing(groups, role) {
    const { classes } = this.view.roles.find(({ name }) => name === role);
    const position = (member) => classes.indexOf(member.declared_as ?? member.name);
    const members = groups.flat().filter((member) => (member.role ?? role) === role && position(member) >= 0);
    return members.sort((a, b) => position(a) - position(b))[0];
  }

  // The names on a map's `axis` of the classes that an instruction can get, for the same operand
  // as `member`.
  namesOf(entry, axis, member) {
    const names = axis === "rows" && !operandOf(member)
      ? this.view.lines[entry.shape].map((line) => line.row) : this.view.reached[entry.shape];
    return [...new Set(names)].filter((name) => this[axis].has(name) && operandOf({ name }) === operandOf(member));
  }

  // This CPU's counterpart of `member`, a class on the CPU `other`, with a sample instruction.
  // It is the class that most of the member's instructions get here. The instructions considered
  // are `wanted` if possible, else those with the member's role, else all of them.
  counterpart(axis, member, other, wanted) {
    const roles = other.rolesOf(member.name);
    const users = (other.users.get(member.name) ?? []).filter((entry) => !other.lacks(entry) && !this.lacks(entry));
    const players = users.filter((entry) => entry.roles.split(" ").some((role) => roles.includes(role)));
    for (const entries of [users.filter((entry) => termOf(entry) === wanted), players, users]) {
      const classes = new Map();
      for (const entry of entries) {
        const [here, there] = [this, other].map((on) => on.namesOf(entry, axis, member));
        if (here.length === 1 && String(there) === member.name) append(classes, here[0], entry);
      }
      const [name, own] = [...classes].sort(([, a], [, b]) => b.length - a.length)[0] ?? [];
      if (name) return { name, instruction: termOf(own[0]) };
    }
    return null;
  }
}

const links = (...parts) => element("span.links", parts);
