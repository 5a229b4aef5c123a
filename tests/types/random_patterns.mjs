// Prints seeded random patterns, each with JavaScript's own verdict on every short text, as a row of 0 and 1.
let seed = 1;
const below = (sides) => (seed = (seed * 48271) % 2147483647) % sides;
const pick = (...choices) => choices[below(choices.length)];

function atom(depth) {
  const repeat = pick("", "", "", "*", "+", "?", "{2}", "{1,2}", "{2,}", "*?");
  const kind = below(depth ? 10 : 5);
  if (kind === 0) return pick("^", "$", "^", "$", "\\b", "\\B");
  if (kind < 5) return pick("a", "b", ".", "[^a]", "[a-]", "\\w", "\\W", "\\x61") + repeat;
  const inner = sequence(depth - 1);
  if (kind === 5) return `(${pick("?=", "?!", "?=", "?!", "?<=", "?<!")}${inner})`;
  if (kind < 8) return `(?:${inner}|${sequence(depth - 1)})${repeat}`;
  return `(${inner})${pick("", repeat)}${pick("", "", "\\1")}`;
}

function sequence(depth) {
  return Array.from({ length: 1 + below(3) }, () => atom(depth)).join("");
}

const texts = [""];
for (let index = 0; index < 40; index++) texts.push(...[..."ab-"].map((last) => texts[index] + last));

const rows = new Map();
while (rows.size < 250) {
  const pattern = below(2) ? sequence(2) : `^${sequence(2)}$`;
  const regex = new RegExp(pattern, "u");
  const row = texts.map((text) => Number(regex.test(text))).join("");
  if (row.includes("1") && row.includes("0")) rows.set(pattern, row);
}
const lines = [...rows].map(([pattern, row]) => `${JSON.stringify(pattern)}: "${row}"`);
console.log(`{"texts": ${JSON.stringify(texts)}, "verdicts": {\n${lines.join(",\n")}\n}}`);
