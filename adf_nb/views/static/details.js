// The details panel: an activity's attempts, its values, and its fault.

function detailsPanel(looks, send, editable) {
  const [title, attempts, values, form] = [h("header"), h("div", { class: "rows" }), h("div"), h("div")];
  const [progress, flow] = [h("div"), h("div", { class: "adf-flow" })];
  const faultBox = h("details", {}, h("summary", {}, "Set a fault"), form);
  const element = h("aside", { class: "adf-details", "aria-label": "Details" }, title, attempts, progress, flow, editable && faultBox, values);
  const opened = { Traceback: true, Error: true, Output: true, Input: false };

  const showTitle = slot(title, (step, name, type, ended) => {
    const act = (action, label, disabled) => h("button", { "data-key": action, disabled, onclick: () => send(action, { step }) }, label);
    return [h("b", {}, name), h("span", { class: "soft" }, type),
      h("span", { class: "adf-actions" }, editable && act("stop", "Debug until here"), act("rerun", "Rerun from here", !ended))];
  });
  const showProgress = slot(progress, (state) => state && [state.text, h("progress", { max: state.total, value: state.total && state.done })]);
  const showFlow = slot(flow, (report) => report && flowReport(report));
  const showAttempts = slot(attempts, (step, rows, more, chosen) => {
    if (!rows.length) return [];
    const looped = rows.some((each) => each.iteration !== null);
    const cells = (tag, ...texts) => texts.filter((text) => text !== false).map((text) => h(tag, {}, text));
    return [
      h("table", {},
        h("thead", {}, h("tr", {}, cells("th", "Status", looped && "Iteration", "Attempt", "Start", "Took"))),
        h("tbody", {}, rows.map((each) =>
          row(each.index, each.index === chosen, () => send("select", { step, record: each.index }),
            cells("td", chip(looks, each.status), looped && each.iteration, each.attempt, each.start, each.duration))))),
      more > 0 && h("div", { class: "soft" }, `and ${more.toLocaleString("en")} more`),
    ];
  });
  const showValues = slot(values, (remark, parts) => [
    remark && h("p", {}, remark),
    ...parts.map(([label, text]) =>
      h("details", { open: opened[label], "data-value": label, ontoggle: (event) => { opened[label] = event.target.open; } },
        h("summary", {}, label), h("pre", {}, text))),
  ]);
  const showForm = slot(form, (step, fault, canHang, hasRows) => faultForm(fault, canHang, hasRows, (next) => send("fault", { step, fault: next })));

  function show(step, details, ended) {
    element.hidden = !details;
    if (!details) return;
    showTitle(step, details.name, details.type, ended);
    showProgress(details.progress);
    showFlow(details.flow);
    showAttempts(step, details.rows, details.more, details.chosen);
    const current = attempts.querySelector('[aria-current="true"]');
    if (current && details.rows.length > 4) attempts.scrollTop = current.offsetTop - attempts.clientHeight / 2;
    showValues(details.remark, details.values);
    showForm(step, details.fault, details.can_hang, details.has_rows);
  }
  return { element, show };
}

/** Where a data flow's rows went, and a few of those that were rejected for each cause. */
function flowReport({ summary, stages, rejects, files }) {
  const table = (rows) => h("table", {}, h("tbody", {}, rows.map((cells) => h("tr", {}, cells))));
  const cell = (name, ...content) => h("td", { class: name }, ...content);
  return [
    h("p", {}, summary),
    table(stages.map(({ type, label, rows, lost, left_out, branch }) => [
      cell(branch ? "place branch" : "place", branch ? `↳ ${type}` : type),
      cell("soft", label, left_out ? h("div", { class: "lost" }, left_out) : null), cell("count", rows), cell("lost place", lost)])),
    ...rejects.map(({ title, samples }) => h("details", {}, h("summary", {}, title),
      table(samples.map(([place, message, values]) => [cell("place", place), cell(null, message, h("div", { class: "soft" }, values))])))),
    files.length > 0 && h("p", { class: "soft" }, `Rejected rows are in ${files.join(", ")}.`),
  ];
}

/** What is typed goes to the kernel as text, which checks it and says what is wrong. */
function faultForm(fault, canHang, hasRows, apply) {
  const field = (name, label, placeholder, wide) => h("label", { class: wide && "wide" }, label,
    h("input", { name, placeholder, "data-key": name, value: [fault?.[name] ?? ""].flat().join(", ") }));
  const current = !fault ? "works" : fault.hang ? "hangs" : "fails";
  const modes = ["works", "fails", canHang && "hangs"].filter(Boolean);
  const form = h("form", { class: "adf-fault", onsubmit: submit, oninput: typed },
    h("label", {}, "The activity",
      h("select", { name: "mode", "data-key": "mode" }, modes.map((mode) => h("option", { selected: mode === current }, mode)))),
    field("attempts", "First n attempts", "all"),
    field("iterations", "In iterations", "all, or 0, 2"),
    field("probability", "With probability", "1"),
    field("message", "Message", "Simulated failure", true),
    field("code", "Error code", "2200"),
    hasRows && field("after_rows", "After n rows", "0"),
    h("button", { type: "submit", "data-key": "apply" }, "Apply"));

  function typed(event) {
    if (event.target.name !== "mode" && form.elements.mode.value === "works") form.elements.mode.value = "fails";
  }
  function submit(event) {
    event.preventDefault();
    const { mode, ...texts } = Object.fromEntries(new FormData(form));
    const next = Object.fromEntries(Object.entries(texts).map(([name, text]) => [name, text.trim() || null]));
    next.iterations &&= next.iterations.split(/[\s,;]+/).filter(Boolean);
    apply(mode === "works" ? null : { ...next, hang: mode === "hangs" });
  }
  return form;
}
