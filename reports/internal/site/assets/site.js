// What every page shares: tiles, copying, keys, and the small forms.
// Foreign text only ever becomes a text node.
"use strict";

document.documentElement.classList.add("js");

const hipmatrix = { root: document.documentElement.dataset.root, cases: new Map(), releases: new Map(), overview: null, comparer: null };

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

// sumUp turns results ({outcome, os, evidence, provisional, stale}) into a tile, by the rules of tileOf in tile.go.
function sumUp(results) {
  const evidence = results.filter(r => isEvidence(r.outcome));
  const counted = [
    evidence.filter(r => r.evidence !== "profile"),
    evidence,
    ...["error", "skip", "unsupported"].map(outcome => results.filter(r => r.outcome === outcome)),
  ].find(group => group.length);
  if (!counted) return { shows: "none" };
  const shows = counted.every(r => r.outcome === counted[0].outcome) ? counted[0].outcome : "mixed";
  const kinds = ["physical", "virtual", "profile"];
  const bestOn = os => Math.min(...counted.filter(r => r.os === os).map(r => kinds.indexOf(r.evidence)));
  const kind = kinds[Math.max(...counted.map(r => bestOn(r.os)))];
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

// setParameter replaces one parameter of the address, and keeps the others.
function setParameter(name, values) {
  const search = new URLSearchParams(location.search);
  search.delete(name);
  for (const value of values) search.append(name, value);
  replaceAddress({ search });
}

// loadData runs a script of the site's data, unless the map that it fills has the key. A file:// page can fetch nothing else.
function loadData(map, key, path) {
  return map.get(key) ?? new Promise(resolve => {
    const script = element("script", { src: hipmatrix.root + path });
    script.onload = script.onerror = () => resolve(map.get(key));
    document.head.append(script);
  });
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
    const first = row.querySelector("td:not([hidden], .patches, .nightlies) > a.tile");
    for (const tile of row.querySelectorAll("td > a.tile")) tile.tabIndex = tile === first ? 0 : -1;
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

// chosenReleases returns the options that a form for comparing has chosen, the older first.
const chosenReleases = form => [form.elements.from, form.elements.to].map(list => list.selectedOptions[0]).sort((a, b) => a.dataset.at - b.dataset.at);

// setUpCompare opens the page of two neighbours, or else the page that compares any two in the browser.
function setUpCompare(form) {
  const wanted = new URLSearchParams(location.search);
  const unfolded = form.elements.to.querySelectorAll(":scope > option").length;
  const initial = { from: unfolded > 1 ? unfolded - 2 : 1, to: unfolded - 1 };
  for (const [name, index] of Object.entries(initial)) {
    const list = form.elements[name];
    const named = [...list.options].findIndex(option => option.value === wanted.get(name));
    list.selectedIndex = named < 0 ? index : named;
  }
  form.addEventListener("submit", event => {
    event.preventDefault();
    const [older, newer] = chosenReleases(form);
    let page = `compare.html?${new URLSearchParams({ from: older.value, to: newer.value })}`;
    if (older.value === newer.value) page = `${newer.value}.html`;
    if (newer.dataset.neighbours.split(" ").includes(older.value)) page = `${older.value}-to-${newer.value}.html`;
    location.href = `${hipmatrix.root}releases/${page}${usesQuery(document.querySelector("[name=uses]")?.value ?? "")}`;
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
  form.addEventListener("narrow", apply); // compare.js has drawn another pair.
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
  tabs.addEventListener("change", event => setParameter("lang", [event.target.value]));
}

// setUpFolds keeps in the address which folded releases are shown. The style sheet shows them.
function setUpFolds(form) {
  const wanted = new URLSearchParams(location.search).getAll("show");
  const unfolded = document.body.className;
  const chosen = () => new FormData(form).getAll("show");
  const fit = () => (document.body.className = chosen().length && document.querySelector(".grid") ? "dense" : unfolded);
  for (const box of form.elements) box.checked = wanted.includes(box.value);
  fit();
  form.addEventListener("input", () => {
    fit();
    setParameter("show", chosen());
  });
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
  const parts = {
    ".grid": limitTabStops, "#compare": setUpCompare, "#uses": setUpUses, "#find": setUpFind, ".tabs": setUpLanguages, "#folds": setUpFolds,
  };
  for (const [selector, setUp] of Object.entries(parts)) document.querySelectorAll(selector).forEach(part => setUp(part));
  // Where a grid is wider than the screen, start at the newest release.
  for (const grid of document.querySelectorAll(".dense .scroll > .grid")) grid.parentNode.scrollLeft = grid.scrollWidth;
});
