// What belongs together on one CPU: classes, the instructions that get them, cells and findings.

function append(map, key, value) {
  if (map.has(key)) map.get(key).push(value);
  else map.set(key, [value]);
}

class CrossReference {
  constructor({ chapter, view, cpu }) {
    Object.assign(this, { chapter, view, cpu, texts: new Map() });
    this.missing = new Set(cpu.lacks);
    this.diagrams = new Map(view.diagrams.map((diagram) => [diagram.name, diagram]));
    this.units = new Set(view.diagrams.flatMap(({ bars }) => bars.map((bar) => bar.unit)));
    this.instructions = new Set(chapter.entries.map((entry) => entry.name));
    [this.producers, this.consumers] = [view.heat_map.rows, view.heat_map.columns].map(
      (groups) => new Set(groups.flat().map((member) => member.sched_class)));
    this.users = new Map();
    for (const entry of chapter.entries) {
      for (const name of view.reached[entry.shape]) append(this.users, name, entry);
    }
    this.findings = new Map();
    for (const finding of view.findings) {
      const names = [finding.subject, finding.where, ...finding.related.map(({ name }) => name)];
      for (const name of new Set(names)) append(this.findings, name, finding);
    }
  }

  lacks(entry) {
    return this.missing.has(entry.needs);
  }

  // Only instructions that the CPU lacks get the class.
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

  // What a class is searched by: its name, its roles, the instructions that play those, and any
  // that get it.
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

  search(tab, name, ...label) {
    return link({ tab, [tab]: quoted(name), [`${tab}-page`]: null }, ...label);
  }

  // The name, as a link to its diagram or instruction if it has one.
  named(name) {
    if (this.diagrams.has(name) || this.units.has(name)) return this.search("units", name, code(name));
    const listed = this.instructions.has(name) || this.users.has(name);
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
    const cleared = { producers: null, consumers: null, producer: null, consumer: null };
    return link({ tab: "latencies", ...cleared, ...changes }, label);
  }

  classInMap(name) {
    if (this.producers.has(name)) return this.toMap({ producers: quoted(name) });
    return this.consumers.has(name) && this.toMap({ consumers: quoted(name) });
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

  // The member of `groups` that leads a role.
  playing(groups, role) {
    const { classes } = this.view.roles.find(({ name }) => name === role);
    const members = groups.flat().filter(({ name }) => classes.includes(name));
    return members.sort((a, b) => classes.indexOf(a.name) - classes.indexOf(b.name))[0];
  }

  // The member of `groups` that stands for most of the instructions that `member` did on `other`.
  counterpart(groups, member, other) {
    const words = (on, { name }) => new Set(on.classTexts(name).slice(1).join("").split(" "));
    const wanted = words(other, member);
    let [best, most] = [null, 0];
    for (const each of groups.flat()) {
      if (each.name === member.name) return each;
      const own = words(this, each);
      const shared = [...own].filter((word) => word && wanted.has(word)).length;
      const score = shared / (own.size + wanted.size);
      if (score > most) [best, most] = [each, score];
    }
    return best;
  }
}

const links = (...parts) => element("span.links", parts);
