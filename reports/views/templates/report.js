"use strict";
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const form = document.querySelector(".filters");
const claims = all(".claim");

function filter() {
  const { outcome, evidence, search, shown } = form.elements;
  const words = search.value.toLowerCase().split(/\s+/);
  for (const claim of claims) {
    const text = all("h4, .statement, .note", claim).map((part) => part.textContent.toLowerCase()).join(" ");
    claim.hidden = !(
      ["", claim.dataset.outcome].includes(outcome.value) &&
      ["", claim.dataset.evidence].includes(evidence.value) &&
      words.every((word) => text.includes(word))
    );
  }
  for (const part of all(".part")) part.hidden = !part.querySelector(".claim:not([hidden])");
  shown.value = `${claims.filter((claim) => !claim.hidden).length} of ${claims.length}`;
}

form.hidden = false;
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", () => {
  const stuck = form.getBoundingClientRect().top <= 0;
  filter();
  if (stuck) document.getElementById("claims").scrollIntoView();
});
window.addEventListener("pageshow", filter);

// A link to a claim that the filters hide clears them.
for (const link of all('a[href^="#claim-"]')) {
  link.addEventListener("click", () => {
    if (document.getElementById(link.getAttribute("href").slice(1)).hidden) {
      form.reset();
      filter();
    }
  });
}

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
