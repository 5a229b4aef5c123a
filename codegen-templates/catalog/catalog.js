// Filters the front page. The address holds the filters, so that any view can be linked to.
const form = document.querySelector("form");
const cards = [...document.querySelectorAll(".card")].map((element) => ({
  element,
  words: `${element.textContent} ${element.dataset.words}`.toLowerCase(),
  tags: [...element.querySelectorAll(".tag")].map((tag) => tag.dataset.tag),
}));

function matches(card, name, value) {
  if (name === "q") return value.toLowerCase().split(/\s+/).every((word) => card.words.includes(word));
  return name === "tag" ? card.tags.includes(value) : card.element.dataset[name] === value;
}

function show(filters) {
  const wanted = [...filters].filter(([name, value]) => value && form.elements.namedItem(name));
  for (const card of cards) card.element.hidden = !wanted.every(([name, value]) => matches(card, name, value));
  for (const area of document.querySelectorAll(".area")) area.hidden = !area.querySelector(".card:not([hidden])");
  const shown = cards.filter((card) => !card.element.hidden).length;
  document.querySelector("#count").textContent = `Showing ${shown} of ${cards.length}`;
}

function followAddress() {
  const filters = new URLSearchParams(location.hash.slice(1));
  for (const field of form.querySelectorAll("[name]")) field.value = filters.get(field.name) ?? "";
  show(filters);
}

function choose(filters) {
  history.replaceState(null, "", `#${filters}`);
  show(filters);
}

form.addEventListener("input", () => choose(new URLSearchParams([...new FormData(form)].filter(([, value]) => value))));
form.addEventListener("reset", () => choose(new URLSearchParams()));
form.addEventListener("submit", (event) => event.preventDefault());
addEventListener("hashchange", followAddress);
form.hidden = false;
followAddress();
