// Rebuilds the page's records from the flat list that `pack` in report/__init__.py makes.

function unpack({ layouts, values }) {
  const made = [];
  for (const value of values) {
    if (!Array.isArray(value)) {
      made.push(value);
      continue;
    }
    const fields = layouts[value[0]];
    const whole = fields ? {} : [];
    for (let at = 1; at < value.length; at++) whole[fields?.[at - 1] ?? at - 1] = made[value[at]];
    made.push(whole);
  }
  return made.at(-1);
}
