// Compares any two releases. It has the rules of compare.go, and draws what templates/release.html does for neighbours.
"use strict";

document.addEventListener("DOMContentLoaded", () => {
  const form = document.getElementById("compare");
  if (!form) return;
  const { rows, cases } = hipmatrix.comparer;
  const place = document.getElementById("comparison");

  // comparable pairs a case's results by setup, each build with itself if it can be.
  function comparable(older, newer) {
    const withRow = result => ({ ...rows[result.row], ...result });
    return newer.map(withRow).flatMap(after => {
      const alike = older.map(withRow).filter(before => before.setup === after.setup);
      const before = alike.find(other => other.build === after.build) ?? alike[0];
      return before ? [{ before, after }] : [];
    });
  }

  const isSame = ({ before, after }) => before.outcome === after.outcome && (!["crash", "hang"].includes(after.outcome) || before.call === after.call);

  function compareCases(from, to) {
    const groups = [["Stops holding", "bad"], ["Starts holding", "good"], ["Fails in another way", "other"]].map(([title, id]) => ({ title, id, moves: [] }));
    const counts = { same: 0, unknown: 0 };
    cases.forEach((entry, i) => {
      const pairs = comparable(from.results[i], to.results[i]);
      // The worst that happens on any GPU decides.
      const verdicts = pairs.filter(pair => !isSame(pair)).map(pair => [pair.before.outcome, pair.after.outcome, "pass"].indexOf("pass"));
      if (verdicts.length) {
        groups[Math.min(...verdicts)].moves.push({ entry, before: pairs.map(pair => pair.before), after: pairs.map(pair => pair.after) });
      } else {
        counts[pairs.length ? "same" : "unknown"]++;
      }
    });
    return { groups, ...counts };
  }

  const heading = (text, style) => element("th", style ? { scope: "col", class: style } : { scope: "col" }, text);

  function drawMove({ entry, before, after }, from, to) {
    const page = hipmatrix.root + entry.page;
    const symptom = results => results.find(r => r.symptom)?.symptom;
    return element("tr", { "data-uses": entry.uses },
      element("th", { scope: "row", class: "label" }, element("a", { href: page }, element("code", {}, entry.id), element("small", {}, entry.claim))),
      element("td", {}, tileElement(sumUp(before), `${page}#${from.name}`)),
      element("td", {}, tileElement(sumUp(after), `${page}#${to.name}`)),
      element("td", { class: "why" }, symptom(after) ?? `on ${from.name}, ${symptom(before)}`));
  }

  function drawGroup({ title, id, moves }, from, to) {
    const note = {
      bad: "What breaks: code that relies on one of these needs a change.",
      good: `What can be deleted: a guard or workaround for one of these, once you need no release before ${to.name}.`,
    }[id];
    return moves.length > 0 && element("section", { id, "data-narrowed": "" },
      element("h2", {}, `${title} `, element("span", { class: "quiet" }, `from ${from.name} to ${to.name}`)),
      note && element("p", { class: "note" }, note),
      element("div", { class: "card" }, element("table", { class: "grid moves" },
        element("thead", {}, element("tr", {}, heading("Case", "label"), heading(from.name), heading(to.name), heading("What goes wrong", "why"))),
        element("tbody", {}, moves.map(move => drawMove(move, from, to))))));
  }

  function drawCases(from, to) {
    const { groups, same, unknown } = compareCases(from, to);
    const whole = (count, title) => element("li", { "data-whole": "" }, element("b", {}, String(count)), title);
    return [
      element("ul", { class: "figures" },
        groups.map(({ title, id, moves }) => element("li", { class: moves.length ? id : "" }, element("b", { "data-counts": id }, String(moves.length)), title)),
        whole(same, "Unchanged"), unknown > 0 && whole(unknown, "No GPU has evidence on both")),
      groups.map(group => drawGroup(group, from, to)),
    ];
  }

  function drawAttributes(from, to) {
    const changes = new Map();
    rows.forEach((row, i) => {
      const before = new Map(Object.entries(from.attributes[i]));
      for (const [name, value] of Object.entries(to.attributes[i])) {
        if (!before.has(name) || before.get(name) === value) continue;
        const key = JSON.stringify([name, before.get(name), value]);
        changes.set(key, [...(changes.get(key) ?? []), row.label]);
      }
    });
    const lines = [...changes].map(([key, labels]) => {
      const [name, ...values] = JSON.parse(key);
      return element("tr", {}, element("th", { scope: "row" }, element("code", {}, name)),
        values.map(value => element("td", {}, value)), element("td", { class: "quiet" }, labels.join(", ")));
    });
    return lines.length > 0 && element("section", { id: "attributes" },
      element("h2", {}, "Device attributes"),
      element("div", { class: "card scroll" }, element("table", { class: "plain" },
        element("thead", {}, element("tr", {}, ["Attribute", from.name, to.name, "On"].map(text => heading(text)))),
        element("tbody", {}, lines))));
  }

  function drawExports(from, to) {
    const known = from.symbols.length > 0 && to.symbols.length > 0;
    const lacking = (one, another) => {
      const may = new Set([...another.symbols, ...another.unread]);
      return known ? one.symbols.filter(name => !may.has(name)) : [];
    };
    const lists = Object.entries({ removed: lacking(from, to), added: lacking(to, from) }).filter(([, names]) => names.length);
    const count = to.symbols.length;
    const remark = known ? `Both export the same ${count} function${count === 1 ? "" : "s"}.` : "The exports of one of these releases were not read.";
    return element("section", { id: "exports" },
      element("h2", {}, "Exported functions"),
      lists.length === 0 && element("p", { class: "quiet" }, remark),
      lists.map(([id, names]) => element("div", { id, "data-narrowed": "" },
        element("h3", {}, element("span", { "data-counts": id }, String(names.length)), ` ${id}`),
        element("ul", { class: "card names" }, names.map(name => element("li", { "data-uses": name }, name))))));
  }

  const say = text => place.replaceChildren(element("p", { class: "card empty" }, text));

  async function draw() {
    const chosen = () => chosenReleases(form).map(option => option.value);
    const names = chosen();
    const loaded = await Promise.all(names.map(name => loadData(hipmatrix.releases, name, `data/releases/${name}.js`)));
    if (String(chosen()) !== String(names)) return; // Another pair was chosen meanwhile.
    const [from, to] = loaded.map((data, i) => ({ ...data, name: names[i] }));
    const title = `From ROCm ${from.name} to ${to.name}`;
    document.querySelector("h1").textContent = title;
    document.title = `${title} · hipmatrix`;
    if (loaded.includes(undefined)) return say("The data of one of these releases could not be loaded.");
    if (from.name === to.name) return say("Choose two different releases.");
    place.replaceChildren(element("div", {}, drawCases(from, to), drawAttributes(from, to), drawExports(from, to)));
    place.querySelectorAll(".grid").forEach(limitTabStops);
    document.getElementById("uses").dispatchEvent(new Event("narrow"));
  }

  form.addEventListener("input", () => {
    for (const name of ["from", "to"]) setParameter(name, [form.elements[name].value]);
    draw();
  });

  // A release that this site lacks gets no comparison: another one's would pass for its own.
  const wanted = new URLSearchParams(location.search);
  const absent = ["from", "to"].filter(name => wanted.has(name) && wanted.get(name) !== form.elements[name].value);
  if (absent.length) say(`This site has no results for ROCm ${absent.map(name => wanted.get(name)).join(" and ")}.`);
  else draw();
});
