// What every page shares: tiles, copying, keys, and the small forms.
// Foreign text only ever becomes a text node.
"use strict";

document.documentElement.classList.add("js");

const hipmatrix = { root: document.documentElement.dataset.root, cases: new Map(), overview: null };

// element builds an element. Children may be nodes, strings, arrays of them, or anything false.
function element(name, attributes, ...children) {
  const node = document.createElement(name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  node.append(...children.flat(Infinity).filter(Boolean).map(child => (child instanceof Node ? child : printable(child))));
  return node;
}

// printable drops a log's colours, and marks characters that would hide or reorder text.
function printable(text) {
  return String(text).replace(/\x1b\[[0-9;:?]*[ -/]*[@-~]/g, "").replace(/\r\n?/g, "\n").replace(/(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu, "\ufffd");
}

const isEvidence = outcome => !["unsupported", "skip", "error", "none"].includes(outcome);

// sumUp turns results ({outcome, evidence, provisional, stale}) into a tile, by the rules of tileOf in tile.go.
function sumUp(results) {
  const evidence = results.filter(r => isEvidence(r.outcome));
  const counted = [
    evidence.filter(r => r.evidence !== "profile"),
    evidence,
    ...["error", "skip", "unsupported"].map(outcome => results.filter(r => r.outcome === outcome)),
  ].find(group => group.length);
  if (!counted) return { shows: "none" };
  const shows = counted.every(r => r.outcome === counted[0].outcome) ? counted[0].outcome : "mixed";
  const kind = ["physical", "virtual", "profile"].find(k => counted.some(r => r.evidence === k));
  return {
    shows,
    kind,
    provisional: counted.some(r => r.provisional) && (kind !== "physical" || shows === "mixed"),
    stale: counted.some(r => r.stale),
    whatIf: shows !== "mixed" && evidence.some(r => r.outcome !== shows),
  };
}

// mostTelling picks the result that most needs explaining.
function mostTelling(results) {
  const evidence = results.filter(r => isEvidence(r.outcome));
  return evidence.find(r => r.outcome !== "pass" && r.evidence !== "profile") ?? evidence[0] ?? results[0];
}

function tileElement({ shows, kind, provisional, stale, whatIf }, href) {
  const join = (separator, ...parts) => parts.filter(Boolean).join(separator);
  const word = { none: "not run", unsupported: "n/a" }[shows] ?? shows;
  const marks = join("", provisional && "?", stale && "*", whatIf && "†");
  const attributes = {
    class: join(" ", "tile", shows, kind, provisional && "provisional", stale && "stale"),
    title: join(", ", word, kind === "profile" ? "fault profile" : kind, provisional && "provisional", stale && "stale", whatIf && "differs under a fault profile"),
  };
  const linked = href && shows !== "none";
  return element(linked ? "a" : "span", linked ? { ...attributes, href } : attributes, element("b", {}, word), marks && element("sup", {}, marks));
}

// replaceAddress changes the address without a new page or a new step in the history.
function replaceAddress(parts) {
  history.replaceState(null, "", Object.assign(new URL(location), parts));
}

async function copy(button) {
  const code = button.closest(".copyable").querySelector("code");
  let copied = true;
  try {
    await navigator.clipboard.writeText(code.textContent);
  } catch {
    // Plain HTTP has no clipboard API.
    const area = element("textarea", {}, code.textContent);
    button.after(area);
    area.select();
    copied = document.execCommand("copy");
    area.remove();
    button.focus();
  }
  button.setAttribute("aria-live", "polite");
  button.textContent = copied ? "Copied" : "Not allowed";
  button.classList.toggle("done", copied);
  setTimeout(() => {
    button.textContent = "Copy";
    button.classList.remove("done");
  }, 1500);
}

// A row's tiles are reached with the arrow keys, so that Tab need not visit thousands.
function limitTabStops(grid) {
  for (const row of grid.rows) {
    [...row.querySelectorAll("td:not([hidden]) > a.tile")].forEach((tile, i) => (tile.tabIndex = i ? -1 : 0));
  }
}

function moveInGrid(event) {
  const cell = event.target.closest(".grid tbody :is(td, th)");
  const step = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[event.key];
  if (!cell || !step || event.altKey || event.ctrlKey || event.metaKey) return;
  const rows = cell.closest("table").rows;
  let [row, column] = [cell.parentNode.rowIndex, cell.cellIndex];
  while (rows[(row += step[0])] && (column += step[1]) >= 0 && column < rows[0].cells.length) {
    const target = rows[row].cells[column]?.querySelector("a, button");
    if (target?.offsetParent && row > 0) {
      event.preventDefault();
      return target.focus();
    }
  }
}

function setUpCompare(form) {
  const { from, to } = form.elements;
  [from.selectedIndex, to.selectedIndex] = [from.length - 2, to.length - 1];
  form.addEventListener("submit", event => {
    event.preventDefault();
    const [older, newer] = from.selectedIndex < to.selectedIndex ? [from, to] : [to, from];
    const page = older.value === newer.value ? `${newer.value}.html` : `${older.value}-to-${newer.value}.html`;
    location.href = `${hipmatrix.root}releases/${page}${usesQuery(form.elements.uses?.value ?? "")}`;
  });
}

// functionsIn picks the names of HIP functions out of any text, such as a list or a piece of source code.
const functionsIn = text => [...new Set(text.match(/\bhip\w+/gi) ?? [])];

// The list follows the "#", so that it is never sent to a server.
const usesQuery = text => (functionsIn(text).length ? `#uses=${functionsIn(text).join(",")}` : "");

// setUpUses narrows a release's page to what concerns the functions that a project calls.
function setUpUses(form) {
  const box = form.elements.uses;
  const apply = () => {
    const uses = new Set(functionsIn(box.value).map(name => name.toLowerCase()));
    const concerns = item => item.dataset.uses.toLowerCase().split(" ").some(name => uses.has(name));
    for (const item of document.querySelectorAll("[data-uses]")) item.hidden = uses.size > 0 && !concerns(item);
    for (const part of document.querySelectorAll("[data-narrowed]")) {
      const count = part.querySelectorAll("[data-uses]:not([hidden])").length;
      part.hidden = count === 0;
      for (const figure of document.querySelectorAll(`[data-counts="${part.id}"]`)) figure.textContent = count;
    }
    for (const part of document.querySelectorAll("[data-whole]")) part.hidden = uses.size > 0;
    form.querySelector("[role=status]").textContent = uses.size
      ? "Only cases about these functions are shown. A function that no case is about may still have changed."
      : "";
  };
  box.value = functionsIn(location.hash.startsWith("#uses=") ? location.hash : "").join(" ");
  apply();
  form.addEventListener("input", () => {
    apply();
    replaceAddress({ hash: usesQuery(box.value) });
  });
}

function setUpFind(form) {
  const box = form.elements.q;
  const apply = () => {
    const wanted = box.value.trim().toLowerCase();
    const items = [...document.querySelectorAll("[data-name]")];
    for (const item of items) item.hidden = !item.dataset.name.toLowerCase().includes(wanted);
    for (const section of document.querySelectorAll("main section")) section.hidden = !section.querySelector("[data-name]:not([hidden])");
    form.querySelector("[role=status]").textContent = wanted && `${items.filter(item => !item.hidden).length} of ${items.length}`;
  };
  box.value = new URLSearchParams(location.search).get("q") ?? "";
  apply();
  form.addEventListener("submit", event => event.preventDefault());
  form.addEventListener("input", () => {
    apply();
    replaceAddress({ search: box.value && new URLSearchParams({ q: box.value }) });
  });
}

function setUpLanguages(tabs) {
  const wanted = new URLSearchParams(location.search).get("lang");
  for (const input of tabs.querySelectorAll("input")) input.checked ||= input.value === wanted;
  tabs.addEventListener("change", event => replaceAddress({ search: `lang=${event.target.value}` }));
}

document.addEventListener("click", event => {
  if (event.target.matches(".copy")) copy(event.target);
});

document.addEventListener("keydown", event => {
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search && event.target !== search && !document.querySelector("dialog[open]")) {
    event.preventDefault();
    search.focus();
  }
  moveInGrid(event);
});

document.addEventListener("DOMContentLoaded", () => {
  const parts = { ".grid": limitTabStops, "#compare": setUpCompare, "#uses": setUpUses, "#find": setUpFind, ".tabs": setUpLanguages };
  for (const [selector, setUp] of Object.entries(parts)) document.querySelectorAll(selector).forEach(part => setUp(part));
  // Where a grid is wider than the screen, start at the newest release.
  for (const grid of document.querySelectorAll(".dense .scroll > .grid")) grid.parentNode.scrollLeft = grid.scrollWidth;
});
