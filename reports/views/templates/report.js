"use strict";
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const form = document.querySelector(".filters");
const fields = all("input, select", form);
const choices = all("select", form);
const claims = all(".claim");
const entries = all(".entry");
const links = all('a[href^="#"]');

// Searching ignores case, accents and punctuation, and takes "2-D" for "2D".
function words(text) {
  const plain = text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/(\d)[\p{Pd}\s]d\b/gu, "$1d");
  return (plain.replace(/(\p{L})(\d)/gu, "$1 $2").match(/[\p{L}\p{N}]+/gu) ?? []).join(" ");
}

// Each word must begin a word of the text. A number is whole, and follows the word before it: Lemma 5 is not Lemma 15.
function patterns(query) {
  const terms = words(query).match(/\p{L}+ \d+(?!d|\d)\S*|\S+/gu) ?? [];
  return terms.map((term) => new RegExp(`(^| )${term.replace(" ", "\\S* ")}(?!(?<=\\d)\\d)`, "u"));
}

// The dots keep the symbols of a formula apart, or 2√D would read as 2-D.
const spelt = (node) => node.data ?? [...node.childNodes].map(spelt).join(node instanceof MathMLElement ? "." : "");

const texts = new Map([...claims, ...entries].map((item) => {
  const parts = all("h4, .outcome, .statement, .note, .argument, .coq p, td", item);
  return [item, parts.map((part) => words(spelt(part))).join(" | ")];
}));

let guest = ""; // The id that a link led to. It is shown even if the filters would hide it.

function filter() {
  const query = form.elements.search.value.trim();
  const wanted = patterns(query);
  const chosen = choices.filter((choice) => choice.value);
  const matching = new Set();
  for (const [item, text] of texts) {
    if (chosen.every(({ id, value }) => item.dataset[id] === value) && wanted.every((each) => each.test(text))) {
      matching.add(item);
    }
    item.classList.toggle("guest", item.id !== "" && item.id === guest && !matching.has(item));
    item.hidden = !matching.has(item) && !(guest && item.closest(`#${CSS.escape(guest)}:is(.claim, .part)`));
  }
  for (const part of all(".part")) part.hidden = !part.querySelector(":is(.claim, .entry):not([hidden])");

  const active = chosen.map((choice) => `${choice.id}: ${choice.selectedOptions[0].text}`);
  if (query) active.push(`search: “${query}”`);
  const share = (items) => `${items.filter((item) => matching.has(item)).length} of ${items.length}`;
  const shown = `${share(claims)} claims` + (entries.length && active.length ? `, ${share(entries)} other statements` : "");
  form.elements.shown.value = shown;
  form.querySelector(".clear").hidden = !active.length;
  document.getElementById("nothing").hidden = matching.size > 0 || !active.length;
  for (const notice of all(".filtered")) {
    notice.hidden = !active.length;
    notice.textContent = `This copy is filtered (${active.join("; ")}). It shows ${shown}.`;
  }
}

// Each entry of the history keeps its filters and the link by which it was left, so that Back returns to both.
function remember(link) {
  const place = link && { link: links.indexOf(link), top: link.getBoundingClientRect().top };
  history.replaceState({ values: fields.map((field) => field.value), guest, place }, "");
}

function arrive() {
  if (history.state) {
    const { values, place } = history.state;
    fields.forEach((field, index) => (field.value = values[index] ?? ""));
    guest = history.state.guest;
    filter();
    // The browser restores a position of its own first, which the filters may have made stale.
    if (place) requestAnimationFrame(() => scrollBy(0, links[place.link].getBoundingClientRect().top - place.top));
  } else {
    guest = location.hash.slice(1);
    filter();
    document.getElementById(guest)?.scrollIntoView();
    remember();
  }
}

function refilter() {
  const stuck = form.getBoundingClientRect().top <= 0;
  guest = "";
  filter();
  remember();
  if (stuck) scrollBy(0, form.previousElementSibling.getBoundingClientRect().bottom);
}

form.hidden = false;
new ResizeObserver(() => {
  document.documentElement.style.scrollPaddingTop = `${form.offsetHeight + 12}px`;
}).observe(form);
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", refilter);
for (const button of all(".clear")) {
  button.addEventListener("click", () => {
    form.reset();
    refilter();
    form.elements.search.focus({ preventScroll: true });
  });
}
for (const link of links) {
  link.addEventListener("click", () => {
    remember(link);
    guest = link.getAttribute("href").slice(1);
    filter();
  });
}
window.addEventListener("popstate", arrive);
window.addEventListener("pageshow", arrive);

const folded = [];
window.addEventListener("beforeprint", () => {
  folded.push(...all("details:not([open])"));
  for (const fold of folded) fold.open = true;
});
window.addEventListener("afterprint", () => {
  for (const fold of folded.splice(0)) fold.open = false;
});

for (const button of all(".command button")) {
  button.hidden = !navigator.clipboard;
  button.addEventListener("click", async () => {
    const copied = navigator.clipboard.writeText(button.previousElementSibling.textContent);
    button.textContent = await copied.then(() => "Copied", () => "Not copied");
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
}

const edges = all("#graph path");
const nodes = all("#graph svg a");

function trace(start) {
  const lit = new Set();
  for (const [from, to] of [["base", "top"], ["top", "base"]]) {
    const reached = new Set(start ? [start] : []);
    for (const id of reached) {
      lit.add(id);
      for (const edge of edges.filter((edge) => edge.dataset[from] === id)) {
        lit.add(edge);
        reached.add(edge.dataset[to]);
      }
    }
  }
  for (const edge of edges) edge.classList.toggle("lit", lit.has(edge));
  for (const item of [...edges, ...nodes]) {
    item.classList.toggle("faded", Boolean(start) && !lit.has(item.dataset.id ?? item));
  }
}

for (const node of nodes) {
  for (const event of ["mouseenter", "focus"]) node.addEventListener(event, () => trace(node.dataset.id));
  for (const event of ["mouseleave", "blur"]) node.addEventListener(event, () => trace(null));
}
