// The overview's search and filters. Their whole state is in the address.
"use strict";

(() => {
  const form = document.getElementById("filters");
  if (!form) return;
  const data = hipmatrix.overview;
  const table = document.getElementById("matrix");
  const search = form.elements.q; // It stands above the features if there are any, outside the form.
  const features = [...document.querySelectorAll(".feature")];
  const areaRow = table.querySelector(".area");
  const rowOf = new Map([...table.querySelectorAll("[data-case]")].map(row => [row.dataset.case, row]));
  const [differs, holdsNowhere, holdsEverywhere, noEvidence] = table.tBodies;

  // resultsOf decodes a case's results, by release, that the filters let through.
  function resultsOf(entry, chosen) {
    const allows = (name, ...values) => !chosen[name].length || values.some(value => chosen[name].includes(value));
    return entry.codes.map((codes, column) => {
      if (!allows("rocm", data.releases[column])) return [];
      return codes.flatMap((code, i) => {
        const row = data.rows[i];
        const result = { outcome: data.outcomes[(code >> 2) - 1], os: row.os, evidence: row.kind, anchor: row.anchor, stale: code & 2, provisional: code & 1 };
        const wanted = allows("os", row.os) && allows("arch", row.arch) && allows("driver", row.driver) &&
          allows("evidence", row.kind, result.provisional && "provisional", result.stale && "stale");
        return code && wanted ? [result] : [];
      });
    });
  }

  // sectionOf follows SpreadOf in view/rows.go.
  function sectionOf(results) {
    const outcomes = new Set(results.map(r => r.outcome).filter(isEvidence));
    if (outcomes.size > 1 || outcomes.has("flaky")) return differs;
    if (outcomes.size === 0) return noEvidence;
    return outcomes.has("pass") ? holdsEverywhere : holdsNowhere;
  }

  function apply() {
    const fields = new FormData(form);
    const chosen = Object.fromEntries(["rocm", "os", "arch", "driver", "evidence", "outcome", "show"].map(name => [name, fields.getAll(name)]));
    const words = fields.get("q").toLowerCase().split(/[\s(),]+/);
    drawFeatures(words, chosen.os);
    // Naming a release unfolds it.
    const shown = data.releases.map((release, column) =>
      chosen.rocm.length ? chosen.rocm.includes(release) : !data.folds[column] || chosen.show.includes(data.folds[column]));
    // A cell must then open on a GPU that was chosen.
    const someGPUs = chosen.os.length + chosen.arch.length + chosen.driver.length + chosen.evidence.length > 0;
    const lists = new Map([...table.tBodies].map(section => [section, []]));
    for (const entry of data.cases) {
      if (!words.every(word => entry.terms.includes(word))) continue;
      const byRelease = resultsOf(entry, chosen);
      const results = byRelease.flat();
      const section = sectionOf(results);
      if (chosen.outcome.length && !results.some(r => chosen.outcome.includes(r.outcome))) continue;
      if (chosen.evidence.length && !results.length) continue;
      if (fields.has("differences") && section !== differs) continue;
      lists.get(section).push({ entry, tiles: byRelease.map(some => ({ ...sumUp(some), anchor: someGPUs && mostTelling(some)?.anchor })) });
    }
    for (const [section, lines] of lists) drawSection(section, lines, shown);
    drawColumns([...lists.values()].flat(), shown);
    limitTabStops(table);
    for (const menu of form.querySelectorAll("details")) {
      const values = [...menu.querySelectorAll(":checked")].map(box => box.value);
      menu.querySelector("summary span").textContent = values.length > 1 ? values.length : printable(values[0] ?? "");
    }
    form.querySelector("[type=reset]").hidden = !query().size;
  }

  function drawFeatures(words, systems) {
    for (const band of document.querySelectorAll(".band[data-os]")) band.hidden = systems.length > 0 && !systems.includes(band.dataset.os);
    for (const feature of features) feature.hidden = !words.every(word => feature.dataset.terms.includes(word));
    document.querySelector("#features .empty")?.toggleAttribute("hidden", features.some(feature => !feature.hidden));
  }

  // openFeature goes to the feature that has the function in the search box, or that is the only match.
  function openFeature() {
    const wanted = search.value.toLowerCase().replace(/[\s()]/g, "");
    const shown = features.filter(feature => !feature.hidden);
    const named = shown.filter(feature => feature.dataset.terms.split(" ").includes(wanted));
    const found = [named, shown].find(some => some.length === 1);
    if (wanted && found) location.href = found[0].href;
  }

  function drawSection(section, lines, shown) {
    const heading = section.rows[0];
    const rows = lines.flatMap(({ entry, tiles }, i) => {
      const row = rowOf.get(entry.slug);
      tiles.forEach((tile, column) => {
        if (!shown[column]) return;
        const cell = row.cells[column + 1];
        const look = JSON.stringify(tile);
        if (cell.look !== look) cell.replaceChildren(tileElement(tile, `cases/${entry.slug}.html#${data.releases[column]}${tile.anchor ? `_${tile.anchor}` : ""}`));
        cell.look = look;
      });
      if (entry.area === lines[i - 1]?.entry.area) return [row];
      const area = areaRow.cloneNode(true);
      area.cells[0].textContent = entry.area;
      return [area, row];
    });
    heading.querySelector("span").textContent = lines.length;
    section.hidden = !lines.length;
    section.replaceChildren(heading, ...rows);
  }

  function drawColumns(lines, shown) {
    const rows = [...table.rows];
    shown.forEach((isShown, column) => {
      const shows = lines.map(line => line.tiles[column].shows).filter(isEvidence);
      const hold = shows.filter(outcome => outcome === "pass").length;
      const head = table.rows[0].cells[column + 1];
      head.querySelector(".tally span").textContent = `${hold}/${shows.length} hold`;
      Object.assign(head.querySelector("progress"), { max: shows.length || 1, value: hold });
      for (const row of rows) row.cells[column + 1]?.toggleAttribute("hidden", !isShown);
    });
    document.body.className = shown.filter(Boolean).length > data.roomy ? "dense" : "roomy";
    const all = data.cases.length;
    document.getElementById("shown").textContent = `${lines.length < all ? `${lines.length} of ` : ""}${all} case${all === 1 ? "" : "s"}`;
    document.getElementById("nothing").hidden = lines.length > 0;
  }

  const query = () => new URLSearchParams([...new FormData(form)].filter(([, value]) => value));

  function readAddress() {
    const wanted = new URLSearchParams(location.search);
    form.elements.q.value = wanted.get("q") ?? "";
    for (const menu of form.querySelectorAll("details")) {
      const boxes = [...menu.querySelectorAll("input")];
      const name = boxes[0]?.name;
      const matches = (box, value) => box.value === value || (name === "rocm" && box.value.startsWith(`${value}.`));
      for (const box of boxes) box.checked = wanted.getAll(name).some(value => matches(box, value));
      // A choice that this site lacks stays chosen: dropping it would pass other GPUs' results off as its own.
      for (const value of wanted.getAll(name).filter(value => value && !boxes.some(box => matches(box, value)))) {
        menu.lastElementChild.append(element("label", {}, element("input", { type: "checkbox", name, value, checked: "" }), value));
      }
    }
    for (const box of form.querySelectorAll("[name=show]")) box.checked = wanted.getAll("show").includes(box.value);
    form.elements.differences.checked = wanted.has("differences");
  }

  function update() {
    apply();
    replaceAddress({ search: query() });
  }

  function closeMenus(except) {
    for (const menu of form.querySelectorAll("details[open]")) menu.open = menu === except;
  }

  form.addEventListener("input", update);
  if (!form.contains(search)) search.addEventListener("input", update);
  search.addEventListener("keydown", event => event.key === "Enter" && openFeature());
  form.addEventListener("submit", event => event.preventDefault());
  form.addEventListener("reset", event => {
    event.preventDefault();
    for (const box of form.querySelectorAll(":checked")) box.checked = false;
    form.elements.q.value = "";
    form.elements.q.focus();
    update();
  });
  form.addEventListener("keydown", event => {
    if (event.key !== "Escape") return;
    event.target.closest("details")?.firstElementChild.focus();
    closeMenus();
  });
  document.addEventListener("click", event => closeMenus(event.target.closest("details")));

  readAddress();
  if (query().size) apply();
  // An address with a filter of the grid is about the grid.
  if (features.length && [...query().keys()].some(name => name !== "q")) document.getElementById("cases").scrollIntoView();
})();
