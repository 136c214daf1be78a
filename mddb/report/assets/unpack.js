// Rebuilds the records of records.py from the list that packing.py makes.

function unpack({ layouts, values }) {
  const made = [];
  for (const value of values) {
    if (!Array.isArray(value)) {
      made.push(value);
      continue;
    }
    const parts = value.slice(1).map((place) => made[place]);
    const fields = layouts[value[0]];
    made.push(fields ? Object.fromEntries(fields.map((name, at) => [name, parts[at]])) : parts);
  }
  return made.at(-1);
}
