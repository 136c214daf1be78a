// The ranking that all search boxes use. Each item has a few texts in order of importance: its
// name, then its roles, and so on. A whole-word match in any text outranks a partial match.

const searchText = (...parts) => ` ${parts.flat().filter(Boolean).join(" ").toLowerCase()} `;
const quoted = (name) => `"${name}"`;

// A function from an item's texts to its rank: 0 is best, Infinity no match.
// Each word of the query must occur, and quoted text must match whole words.
function ranking(query) {
  const words = (query.toLowerCase().match(/"[^"]+"|\S+/g) ?? []).map((word) => {
    const bare = word.replace(/^"(.+)"$/, "$1");
    return { whole: ` ${bare} `, part: bare === word ? word : null };
  });
  const rank = (texts, { whole, part }) => {
    const exact = texts.findIndex((text) => text.includes(whole));
    if (exact >= 0) return exact;
    const partial = part ? texts.findIndex((text) => text.includes(part)) : -1;
    return partial >= 0 ? texts.length + partial : Infinity;
  };
  return (texts) => words.reduce((worst, word) => Math.max(worst, rank(texts, word)), 0);
}

// An item that the CPU lacks is shown only with the `all` option, or if the query names it exactly.
const isShown = (lacked, rank, query) =>
  !lacked || address.get("all") !== "" || (rank === 0 && query.trim() !== "");
