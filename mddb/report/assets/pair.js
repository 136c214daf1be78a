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
  const [noun, owners] =
    each.via === "read-advance" ? ["consumer", consumers] : ["producer", producers];
  const own = owners.length === 1 ? place(owners[0].where) : `each ${noun}’s own line`;
  const otherwise = cell.length > 1 ? "otherwise" : "always";
  return element("li",
    element("b.cycles", latencyText(each)),
    element("div",
      element("p", each.when ? ["if ", code(each.when)] : otherwise),
      element("p.aside", each.via ? `via ${each.via}: ${VIAS[each.via]}` : "not in what was read",
        each.without_rule !== null && `, in place of ${each.without_rule}`),
      element("p.aside", place(each.where) ?? own, " ", links(on.toFindings(each.where))),
      each.guard_where && element("p.aside", "guard at ", place(each.guard_where))));
}

function memberList(on, noun, members) {
  const item = ({ name, sched_class: own, where, example }) => element("li",
    on.diagrams.has(own) ? on.search("units", own, code(name)) : code(name), " ",
    on.rolesOf(name).flatMap((role) => [element("span.tag", role), " "]),
    on.diagrams.get(own)?.never_chosen && neverChosenTag(),
    element("p.aside", example && ["as in ", on.named(example), " "], place(where, { short: true }), " ",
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
    on.chapter.declared && element("p.aside", on.chapter.declared),
    memberList(on, "producer", row.members),
    memberList(on, "consumer", column.members));
}
