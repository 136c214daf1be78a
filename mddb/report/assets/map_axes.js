// Which rows and columns the map shows, and their labels.

const MOST_UNFOLDED = 24;
// From this rank on, a class matches only by a part of an instruction's name.
const WEAK = 6;

const foldsByDefault = (map) => !map.rows[0]?.[0].role
  && [map.rows, map.columns].some((groups) => groups.flat().length > MOST_UNFOLDED);

// The map to show: declared latencies, or the scheduler's (the role map). Unless the address
// chooses, the role map is shown if it exists and matches the address's filters and selection.
function chosenMap(on) {
  const { heat_map: declared, role_map: scheduled } = on.view;
  if (!scheduled || address.get("figures") === "declared") return declared;
  const has = (end, groups) => {
    const rank = on.memberRanking(address.get(`${end}s`));
    return groups.flat().some((member) => rank(member) < WEAK && [member.name, ""].includes(address.get(end)));
  };
  const fits = has("producer", scheduled.rows) && has("consumer", scheduled.columns);
  return fits || address.get("figures") === "scheduler" ? scheduled : declared;
}

// The tracks (rows or columns) to show, best match first. Each has its `members`, and its `index`
// in the map's data. The member `chosen` comes first in its track, even if the CPU lacks it.
function tracks(on, groups, query, fold, chosen) {
  const rank = on.memberRanking(query);
  // Of equal matches, those with a role come first, and integer roles before the others.
  const firstRole = ({ member }) => [...on.view.roles, null].findIndex(
    (role) => !role || (!member.stand_in && role.classes.includes(member.declared_as ?? member.name)));
  const matching = groups
    .flatMap((group, index) => group.map((member) => ({ member, index, rank: rank(member) })))
    .filter(({ member, rank: own }) => own < Infinity
      && (member.name === chosen || isShown(on.lacksClass(member.declared_as ?? member.name), own, query)))
    .sort((a, b) => a.rank - b.rank || (query.trim() ? firstRole(a) - firstRole(b) : 0));
  const found = matching.filter((each) => each.rank < WEAK || matching[0].rank >= WEAK);
  if (!fold) return found.map(({ member, index }) => ({ index, members: [member] }));
  const folded = new Map();
  for (const { member, index } of found) append(folded, index, member);
  return [...folded].map(([index, members]) => ({
    index,
    members: members.sort((a, b) => (b.name === chosen) - (a.name === chosen)),
    all: groups.length === 1 && !query.trim() && members.length > 1,
  }));
}

// A track's label: its first member's name without `prefix`, and a count of its other members.
function trackLabel({ members, all }, prefix) {
  if (all) return [`all ${grouped(members.length)}`, ""];
  const { name } = members[0];
  const short = name.startsWith(prefix) ? name.slice(prefix.length) : name;
  return [short || name, members.length > 1 ? `+${members.length - 1}` : ""];
}

// The name abbreviated to `room` characters. The abbreviation that matches the fewest `others`
// is chosen. Ties go to one that keeps both ends of the name.
function shortened(name, others, room) {
  if (name.length <= room) return name;
  const cuts = Array.from({ length: room }, (_, head) => {
    const [start, end] = [name.slice(0, head), name.slice(name.length - (room - 1 - head))];
    const fits = (other) => other.startsWith(start) && other.endsWith(end);
    return { text: `${start}…${end}`, fits, lopsided: Math.abs(head - room / 3) };
  });
  const middles = Array.from({ length: name.length - room }, (_, at) => {
    const middle = name.slice(at + 1, at + room - 1);
    return { text: `…${middle}…`, fits: (other) => other.includes(middle), lopsided: name.length * 2 - at };
  });
  const long = others.filter((other) => other.length >= room);
  const ways = [...cuts, ...middles].map((way) => ({ ...way, alike: long.filter(way.fits).length }));
  return ways.sort((a, b) => a.alike - b.alike || a.lopsided - b.lopsided)[0].text;
}
