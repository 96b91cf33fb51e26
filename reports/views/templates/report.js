"use strict";
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const form = document.querySelector(".filters");
const fields = all("input, select", form);
const choices = all("select", form);
const claims = all(".claim");
const entries = all(".entry");
const links = all('a[href^="#"]');

// Searching ignores case, accents and punctuation, and takes "2-D" for "2D" and "17(b)" for "17b".
function words(text) {
  const plain = text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const joined = plain.replace(/(\d)[\p{Pd}\s]d\b/gu, "$1d").replace(/(\d) ?\((\p{L})\)/gu, "$1$2");
  return (joined.replace(/(\p{L})(\d)/gu, "$1 $2").match(/[\p{L}\p{N}]+/gu) ?? []).join(" ");
}

const NUMBER = String.raw`\d+(?:\([a-z]\))?`;
const LIST = new RegExp(String.raw`(\p{L}+s)\.? (${NUMBER}(?:(?:,? and |,? or |, | to |–)${NUMBER})+)`, "gu");

// "Lemmas 2, 5 to 7 and 17(b)" also counts as "Lemmas 2", "Lemmas 5", "Lemmas 6" and so on.
function listed(text) {
  return [...text.matchAll(LIST)].flatMap(([, noun, list]) => {
    const numbers = [...list.match(new RegExp(NUMBER, "g"))];
    for (const [, first, last] of list.matchAll(/\b(\d\d?)(?: to |–)(\d\d?)\b/g)) {
      for (let number = Number(first) + 1; number < Number(last); number++) numbers.push(number);
    }
    return numbers.map((number) => `${noun} ${number}`);
  });
}

// Each word must begin a word of the text. A number is whole, and follows the word before it: Lemma 5 is not Lemma 15.
function patterns(query) {
  const terms = words(query).match(/\p{L}+ \d+(?!d|\d)\S*|\S+/gu) ?? [];
  return terms.map((term) => new RegExp(`(^| )${term.replace(" ", "\\S* ")}(?!(?<=\\d)\\d)`, "u"));
}

// The dots keep the symbols of a formula apart, or 2√D would read as 2-D.
const spelt = (node) => node.data ?? [...node.childNodes].map(spelt).join(node instanceof MathMLElement ? "." : "");

const texts = new Map([...claims, ...entries].map((item) => {
  const parts = all("h4, .outcome, .statement, .note, .argument, .coq p, td", item).map(spelt);
  return [item, [...parts, ...parts.flatMap(listed)].map(words).join(" | ")];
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
  // As in every other count on the page, a claim that is counted with another adds nothing.
  const counted = claims.filter((claim) => !claim.dataset.countedWith);
  const others = claims.filter((claim) => claim.dataset.countedWith && matching.has(claim)).length;
  let shown = `${share(counted)} claims`;
  if (others) shown += ` (and ${others} counted with another)`;
  if (entries.length && active.length) shown += `, ${share(entries)} other statements`;
  form.elements.shown.value = shown;
  form.querySelector(".clear").hidden = !active.length;
  document.getElementById("nothing").hidden = matching.size > 0 || !active.length;
  for (const notice of all(".filtered")) {
    notice.hidden = !active.length;
    notice.textContent = `This copy is filtered (${active.join("; ")}). It shows ${shown}.`;
  }
}

// Each entry of the history keeps its filters and its place, so that Back and Forward return to both. The place is
// the link by which the entry was left, if it was, and otherwise the distance scrolled.
function remember(link) {
  const place = link ? { link: links.indexOf(link), top: link.getBoundingClientRect().top } : { scrolled: scrollY };
  history.replaceState({ values: fields.map((field) => field.value), guest, place }, "");
}

function restoreFilters() {
  if (history.state) fields.forEach((field, index) => (field.value = history.state.values[index] ?? ""));
  guest = history.state?.guest ?? location.hash.slice(1);
  filter();
}

function restorePlace({ link, top, scrolled }) {
  if (links[link]) {
    scrollBy(0, links[link].getBoundingClientRect().top - top);
    links[link].focus({ preventScroll: true });
  } else {
    scrollTo(0, scrolled);
  }
  remember();
}

// Show what a link led to, and give it the focus, so that the keyboard and a screen reader go on from there.
function showGuest() {
  const target = document.getElementById(guest);
  if (target) {
    target.closest("details")?.setAttribute("open", "");
    target.tabIndex = -1;
    target.focus({ preventScroll: true });
    target.scrollIntoView();
  }
  remember();
}

function travel() {
  const place = history.state?.place;
  restoreFilters();
  // The browser first restores a place and a focus of its own, which the filters may have made stale.
  requestAnimationFrame(() => (place ? restorePlace(place) : showGuest()));
}

function refilter() {
  const stuck = form.getBoundingClientRect().top <= 0;
  guest = "";
  filter();
  remember();
  if (stuck) scrollBy(0, form.previousElementSibling.getBoundingClientRect().bottom);
}

form.hidden = false;
new ResizeObserver(() => document.documentElement.style.setProperty("--bar", `${form.offsetHeight}px`)).observe(form);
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
  link.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return; // It opens elsewhere.
    remember(link);
    guest = link.getAttribute("href").slice(1);
    filter();
    if (location.hash === `#${guest}`) requestAnimationFrame(showGuest); // The history does not move then.
  });
}

// After a reload the browser finds the place itself, provided that the filters are back before it looks.
const isFirstVisit = !history.state;
restoreFilters();
window.addEventListener("load", () => isFirstVisit && showGuest());
window.addEventListener("popstate", travel);
// A scroll can end just as an entry is left or regained, and must not replace a link that is still to be restored.
window.addEventListener("scrollend", () => history.state?.place?.link === undefined && remember());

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
