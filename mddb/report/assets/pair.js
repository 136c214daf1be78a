// The panel that describes the outlined cell of the map.

const MOST_MEMBERS = 20;
const VIAS = {
  default: "the reservation’s own latency",
  bypass: "a define_bypass",
  write: "the write’s own latency",
  "read-advance": "a ReadAdvance",
  itinerary: "the operand cycles",
  forwarding: "a pipeline bypass",
  fallback: "the compiler’s rule where the description is silent",
};

function caseItem(on, each, cell, producers, consumers) {
  const [owner, ...others] = each.via === "read-advance" ? consumers : producers;
  const own = owner.where && [place(owner.where), others.length > 0 && ` for ${owner.name}`];
  const otherwise = cell.length > 1 ? "otherwise" : "always";
  return element("li",
    element("b.cycles", latencyText(each)),
    element("div",
      element("p", each.when ? ["if ", code(each.when)] : otherwise),
      each.latency !== each.declared && element("p.adjustment",
        each.latency === null ? "undecided" : "the scheduler’s figure",
        each.adjusted_where && [", by ", place(each.adjusted_where, { short: true })], `; declared ${each.declared ?? "?"}`),
      each.note && element("p.aside", each.note),
      element("p.aside", each.via ? `via ${each.via}: ${VIAS[each.via]}` : "not in what was read",
        each.without_rule !== null && `, in place of ${each.without_rule}`),
      element("p.aside", place(each.where) ?? own, " ", links(on.toFindings(each.where))),
      each.guard_where && element("p.aside", "guard at ", place(each.guard_where))));
}

// A note that links to the role map, if the compiler's code changes this pair's latency there.
function adjustedNote(on, producer, consumer) {
  const { rows, columns, cells } = on.view.role_map;
  const within = (groups, { name }) => groups.flatMap((group, at) =>
    group.filter((member) => member.declared_as === name).map((member) => [member, at]));
  for (const [first, y] of within(rows, producer)) {
    const [second, x] = within(columns, consumer).find(([, at]) => isAdjusted(cells[y][at])) ?? [];
    if (!second) continue;
    const pair = { figures: "scheduler", producer: first.name, consumer: second.name };
    return element("p.notice", "This is the declared figure. The scheduler’s is ",
      on.toMap(pair, `${cellText(cells[y][x])} from ${first.example} to ${second.example}`), ".");
  }
  return null;
}

function memberList(on, noun, members) {
  const item = ({ name, sched_class: own, where, example, role }) => element("li",
    on.diagrams.has(own) ? on.search("units", own, code(name)) : code(name), " ",
    !role && on.rolesOf(name).flatMap((each) => [element("span.tag", each), " "]),
    on.diagrams.get(own)?.never_chosen && neverChosenTag(),
    element("p.aside", example && ["as in ", on.named(example), " · "], place(where, { short: true }), " ",
      links(on.toUsers(own), on.toFindings(own))));
  return [
    element("h3", members.length > 1 ? counted(members.length, noun) : noun),
    longList(members, item, MOST_MEMBERS),
  ];
}

function pairPanel(on, cell, row, column) {
  const named = ({ members, all }) => (all ? "any" : [element("code", members[0].name),
    members.length > 1 && element("small", ` +${members.length - 1}`)]);
  return element("div",
    element("h2", named(row), " → ", named(column)),
    element("ol.cases", cell.map((each) => caseItem(on, each, cell, row.members, column.members))),
    on.view.role_map && adjustedNote(on, row.members[0], column.members[0]),
    memberList(on, "producer", row.members),
    memberList(on, "consumer", column.members));
}
