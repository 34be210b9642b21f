// The panel with a cell's details. A link to a case's page whose fragment names
// a release or a cell opens it in place; the address then leads back to it.
"use strict";

(() => {
  const panel = element("dialog", { class: "panel", "aria-label": "Details of a result" });
  const casePath = /\/cases\/([\w-]+\/[\w.-]+)\.html$/;
  const ownCase = document.querySelector(".by-gpu")?.dataset.case;
  const isCell = anchor => /^(\d+\.\d+\.\d+((a|rc|\.dev)\d+)?|cuda)(_[\w-]+)?$/.test(anchor);
  const columnOf = anchor => anchor.split("_")[0];

  async function open(slug, anchor) {
    const data = await loadData(hipmatrix.cases, slug, `data/panels/${slug}.js`);
    const siblings = data?.results.filter(r => columnOf(r.anchor) === columnOf(anchor)) ?? [];
    const result = anchor.includes("_") ? siblings.find(r => r.anchor === anchor) : mostTelling(siblings);
    const focused = panel.contains(document.activeElement) && document.activeElement.dataset.control;
    if (result) {
      panel.replaceChildren(element("div", {}, heading(slug, data, result), chooser(slug, siblings, result), details(result)));
      replaceAddress({ hash: slug === ownCase ? result.anchor : `${slug}/${result.anchor}` });
    } else {
      panel.replaceChildren(element("div", {}, element("header", {}, element("h2", {}, "This site has no such result."), closeButton())));
    }
    if (!panel.open) panel.showModal();
    (panel.querySelector(`[data-control="${focused}"]:enabled`) ?? panel.querySelector('[data-control="close"]')).focus();
  }

  function button(control, attributes, action, ...children) {
    const node = element("button", { type: "button", "data-control": control, ...attributes }, children);
    node.disabled = !action;
    node.onclick = action;
    return node;
  }

  const closeButton = () => button("close", { "aria-label": "Close", title: "Close (Esc)" }, () => panel.close(), "×");

  function heading(slug, data, result) {
    const row = data.results.filter(r => r.anchor.split("_")[1] === result.anchor.split("_")[1]);
    const step = (control, by, label, sign) => {
      const next = row[row.indexOf(result) + by];
      return button(control, { "aria-label": label, title: `${label} (${sign})` }, next && (() => open(slug, next.anchor)), sign);
    };
    return [
      element("header", {},
        element("h2", {},
          element("a", { href: hipmatrix.root + data.page }, element("code", {}, data.case)),
          element("span", {}, result.runtime === "cuda" ? "CUDA reference" : `ROCm ${result.rocm}`)),
        step("older", -1, "Older release", "←"), step("newer", 1, "Newer release", "→"), closeButton()),
      element("p", { class: "claim" }, data.claim),
    ];
  }

  function chooser(slug, siblings, result) {
    return element("div", { class: "siblings", role: "group", "aria-label": "GPU" }, siblings.map((r, i) =>
      button(`gpu-${i}`, { "aria-pressed": r === result }, () => open(slug, r.anchor), tileElement(sumUp([r])), r.row)));
  }

  const part = (title, content) => content && [element("h3", {}, title), content];
  const block = text => text && element("pre", { tabindex: 0 }, text);

  function details(r) {
    const attempts = r.attempts?.map(a => `${a.count} × ${a.outcome}${a.call ? ` in ${a.call}` : ""}${a.reason ? `: ${a.reason}` : ""}`);
    return [
      finding(r),
      (r.observed || r.expected) && element("div", { class: "versus" },
        element("div", {}, part("Observed", block(r.observed || "nothing"))), element("div", {}, part("Expected", block(r.expected || "nothing")))),
      part("Attempts", block(attempts?.join("\n"))),
      part("Calls", trace(r)),
      part("Output", block(r.output)),
      part("Kernel log", block(r.kernel_log?.join("\n"))),
      part("Run it again", element("div", { class: "copyable" }, block(element("code", {}, r.rerun)), element("button", { type: "button", class: "copy" }, "Copy"))),
      part("What was measured", identity(r)),
    ];
  }

  function finding(r) {
    const tag = (style, text = style) => element("span", { class: `tag ${style}` }, text);
    const remarks = [
      r.provisional && `Needs hardware to confirm${r.caveat ? `: ${r.caveat}` : "."}`,
      r.dissent && `Note that ${r.dissent}.`,
      r.in_progress && `Calls in progress: ${r.in_progress.join(", ")}.`,
      r.model === "rocr" && r.outcome !== "error" && "From the former virtual GPU, which replaced ROCr and so hid its bugs. Run it again.",
      r.stale && `Stale: ${r.stale}.`,
      r.wine && "Windows programs under Wine, answered by a Linux runtime: no evidence about Windows.",
      r.evidence === "profile" && !r.wine && "A fault profile is a stated what-if about the driver, not a measurement of one.",
      r.outside_support && `Outside AMD's support: ${r.outside_support}`,
      r.runtime === "cuda" && "A check on the case, never evidence about ROCm.",
      r.outcome === "error" && "hipmatrix or the machine failed, which says nothing about ROCm.",
    ];
    return element("div", { class: "finding" },
      element("p", {}, element("b", {}, r.summary, r.signal && ` (${r.signal})`), " ",
        tag(r.device), r.evidence === "profile" && tag("profile", "fault profile"), r.provisional && tag("provisional"), r.stale && tag("stale")),
      r.reason && element("p", {}, r.reason),
      remarks.map(text => text && element("p", { class: "quiet" }, text)));
  }

  function trace(r) {
    const calls = [...(r.trace ?? [])];
    const fatal = { crash: "crashed here", hang: "hung here" }[r.outcome];
    let culprit = -1;
    if (fatal) {
      culprit = calls.findLastIndex(call => !call.status && call.name === r.call);
      // The teardown is no call, and a trace may have been left out of an export.
      if (culprit < 0 && r.call) culprit = calls.push({ name: r.call }) - 1;
    } else if (r.outcome !== "pass") {
      const named = calls.filter(call => call.name === r.call);
      const seen = named.filter(call => call.status && r.observed?.includes(call.status));
      const suspects = seen.length ? seen : named;
      if (suspects.length === 1) culprit = calls.indexOf(suspects[0]);
    }
    return calls.length > 0 && element("ol", { class: "trace" }, calls.map((call, i) => [
      call.omitted && element("li", {}, `… ${call.omitted} more`),
      element("li", i === culprit ? { class: "culprit" } : {},
        element("span", {}, element("b", {}, call.name), `(${call.args ?? ""})`, call.out && element("small", {}, `→ ${call.out}`)),
        element("span", /Error/.test(call.status) ? { class: "refused" } : {}, call.status || (i === culprit && fatal) || "never returned")),
    ]));
  }

  function identity(r) {
    const facts = {
      Release: r.rocm && `${r.rocm}, ${r.build} build${r.label ? `, configured as ${r.label}` : ""}`,
      [r.runtime === "cuda" ? "CUDA version" : "HIP version"]: r.hip_version,
      System: r.wine ? `Wine ${r.wine}` : { linux: "Linux", windows: "Windows" }[r.os],
      GPU: [r.gpu, r.product].filter(Boolean).join(", "),
      ROCr: r.rocr,
      Devices: r.devices,
      Driver: r.driver,
      "Kernel interface": r.kfd && `KFD ${r.kfd}`,
      "Virtual GPU's model": r.model,
      Kernel: r.kernel,
      Variant: r.variant && [r.variant, ...(r.environment ?? [])].join(" "),
      "SHA-256": r.sha256,
      Image: r.image,
      "Image id": r.image_id,
      Library: r.library,
      "Library hash": r.library_hash,
      Executor: r.executor,
      Limits: r.limits?.join(" "),
      Date: `${new Date(r.time).toISOString().slice(0, 19).replace("T", " ")} UTC`,
      Run: r.run,
    };
    return element("dl", { class: "facts" }, Object.entries(facts).map(([name, value]) => value && [element("dt", {}, name), element("dd", {}, element("code", {}, value))]));
  }

  function openFromAddress() {
    const [, slug = ownCase, anchor] = /^#(?:([\w-]+\/[\w-][\w.-]*)\/)?([^/]*)$/.exec(location.hash) ?? [];
    if (slug && isCell(anchor)) open(slug, anchor);
  }

  document.addEventListener("click", event => {
    if (event.target === panel) return panel.close(); // the backdrop
    const link = event.target.closest("a[href]");
    if (link?.host !== location.host) return;
    const slug = casePath.exec(link.pathname)?.[1] ?? ownCase;
    if (!slug || !isCell(link.hash.slice(1)) || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    open(slug, link.hash.slice(1));
  });
  panel.addEventListener("keydown", event => {
    const control = { ArrowLeft: "older", ArrowRight: "newer" }[event.key];
    if (control && !event.altKey && !event.metaKey) panel.querySelector(`[data-control="${control}"]`)?.click();
  });
  panel.addEventListener("close", () => panel.open || replaceAddress({ hash: "" }));
  addEventListener("hashchange", openFromAddress);
  document.body.append(panel);
  openFromAddress();
})();
