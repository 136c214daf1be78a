// Finds the instructions whose forms look most like a line of assembly. It compares the kinds of
// operand and assembles nothing, so it may find more than `query latency LINE` does.

// A comma that no bracket encloses.
const OPERAND_COMMA = /,(?![^[({]*[\])}])/;
const NUMBERED_REGISTER = /\b(?![su]?imm)([a-z]{1,3})\d+\b/g;

const isLine = (query) => /^\s*[^\s"]+\s[^"]*[,[(]/.test(query);
const formsOf = ({ forms }) => forms.mnemonics.map((name, at) => `${name} ${forms.operands[at]}`.trim());

// An operand's `kind`, and its `shape` (its text without register numbers). The kind "word" is a
// placeholder such as `imm` in a form, or a symbol or unnumbered register in a typed line.
function operandShape(text, notations) {
  if (/^\[|\bmem\b|(?<!\bst)\(/.test(text)) {
    return { kind: "memory", shape: `${text.match(NUMBERED_REGISTER)?.length ?? 1} ${text.endsWith("!")}` };
  }
  if (/^[#$]?-?\d/.test(text)) return { kind: "constant" };
  const bare = text.replace(/[%$\s]/g, "");
  const notated = bare.replace(/\w+/g, (word) => notations.find(([, pattern]) => pattern.test(word))?.[0] ?? word);
  const shape = notated === bare ? bare.replace(NUMBERED_REGISTER, "$1") : notated;
  return { kind: shape === bare ? "word" : "register", shape };
}

// The distance between two operands: below 1 if equivalent, and Infinity if incompatible.
function operandDistance(typed, shown) {
  if (!typed || !shown) return 2;
  if (typed.kind === shown.kind) return typed.shape === shown.shape ? 0 : typed.kind === "register" ? 1 : 0.1;
  if (typed.kind === "memory" || shown.kind === "memory") return Infinity;
  if (typed.kind === "constant") return shown.kind === "word" ? 0 : Infinity;
  return typed.kind === "word" ? 0.2 : 3;
}

// A function from a form to how far its operands are from those of the line.
function distanceFrom(line, notations) {
  const patterns = notations.map(([name, pattern]) => [name, new RegExp(`^(?:${pattern})$`)]);
  const shapes = (text) => text.trim().toLowerCase().replace(/^\S+/, "").split(OPERAND_COMMA)
    .map((each) => each.trim()).filter(Boolean).map((each) => operandShape(each, patterns));
  const typed = shapes(line);
  return (form) => {
    const shown = shapes(form);
    return (shown.length > typed.length ? shown : typed)
      .reduce((sum, _, at) => sum + operandDistance(typed[at], shown[at]), 0);
  };
}

const mnemonicOf = (line) => line.trim().toLowerCase().split(/\s/)[0];

// An entry's forms with this mnemonic, or all its forms if the mnemonic is only an alias.
function formsWith(entry, mnemonic) {
  if (entry.forms.mnemonics.includes(mnemonic)) return formsOf(entry).filter((form) => mnemonicOf(form) === mnemonic);
  return entry.mnemonics?.split(" ").includes(mnemonic) ? formsOf(entry) : [];
}

// A map from each of the closest entries to how far its closest form is from the line.
function entriesLike(line, { entries, notations }) {
  const [mnemonic, distance] = [mnemonicOf(line), distanceFrom(line, notations)];
  const found = entries.map((entry) => [entry, Math.min(...formsWith(entry, mnemonic).map(distance))]);
  const limit = Math.floor(found.reduce((least, [, own]) => Math.min(least, own), Infinity)) + 1;
  return new Map(found.filter(([, own]) => own < limit));
}

// An entry's forms, sorted by how well they match the query.
function formsFor(entry, query, { notations }) {
  const [own, distance] = [formsWith(entry, mnemonicOf(query)), distanceFrom(query, notations)];
  const rankOf = ranking(query);
  const rank = (form) => (!isLine(query) ? rankOf([searchText(form)]) : own.includes(form) ? distance(form) : Infinity);
  return formsOf(entry).sort((a, b) => rank(a) - rank(b) || 0);
}
