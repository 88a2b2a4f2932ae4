// Labels reach the page only as text nodes, and all state lives in the closure of one widget.
(() => {
  const ROWS = 25, OPTIONS = 1000, ALL_COLUMNS = 12;

  function make(tag, className = "", ...children) {
    const node = document.createElement(tag);
    node.className = className;
    node.append(...children);
    return node;
  }

  const range = (start, stop) => Array.from({ length: stop - start }, (_, i) => start + i);
  const sum = (values) => values.reduce((a, b) => a + b, 0);
  const fixed = (x) => x.toFixed(2).replace(/^-(0\.00)$/, "$1").replace("-", "−");

  function percent(p) {
    if (p > 0 && p < 0.0005) return "<0.1%";
    return p >= 0.9995 && p < 1 ? ">99.9%" : `${(100 * p).toFixed(1)}%`;
  }

  const label = (tag, text) => make(tag, "label", make("span", "", text));

  function cell(className, text, value) {
    const node = make("td", className, text);
    node.dataset.value = value;
    return node;
  }

  function rate(className, p, remark = "") {
    const node = cell(`rate ${className}`, percent(p) + remark, p);
    node.style.setProperty("--share", `${100 * p}%`);
    return node;
  }

  function softmax(harmonies, temperature) {
    const top = harmonies.reduce((a, b) => Math.max(a, b));
    const odds = harmonies.map((h) => Math.exp((h - top) / temperature));
    const total = sum(odds);
    return odds.map((x) => x / total);
  }

  function slider({ name, start, low, high, interval, logarithmic }, changed) {
    const [place, read] = logarithmic ? [Math.log, Math.exp] : [Number, Number];
    const handle = Object.assign(make("input"), { type: "range", step: "any", ariaLabel: name });
    Object.assign(handle, { min: place(low), max: place(high) });
    const box = Object.assign(make("input"), { type: "number", step: "any", ariaLabel: name });
    const track = make("div", "track");
    if (interval) {
      const band = make("div", "interval");
      band.style.left = `${(100 * (interval[0] - low)) / (high - low)}%`;
      band.style.width = `${(100 * (interval[1] - interval[0])) / (high - low)}%`;
      track.append(band);
    }
    const node = make("div", "slider", make("span", "", name), make("div", "", handle, track), box);
    if (interval) node.title = `89% interval: ${interval.map(fixed).join(" to ")}`;
    const control = { node, reset: () => set(start) };
    function set(value, typed) {
      control.value = value;
      handle.value = place(value);
      if (!typed) box.value = Number(value.toPrecision(3));
    }
    handle.oninput = () => (set(read(handle.valueAsNumber)), changed());
    box.oninput = () => {
      if (Number.isFinite(place(box.valueAsNumber))) set(box.valueAsNumber, true), changed();
    };
    box.onblur = () => set(control.value);
    control.reset();
    return control;
  }

  function mount(root, data) {
    const find = (selector) => root.querySelector(selector);
    const k = data.constraints.length, select = find(".inputs"), search = find(".search");
    const ends = [...data.weights, ...data.intervals.flat()];
    // One scale for all the sliders lets the eye compare the weights.
    const low = Math.floor(1.25 * Math.min(0, ...ends));
    const high = Math.ceil(Math.max(5, 1.25 * Math.max(...ends)));
    const weights = data.constraints.map((name, j) =>
      slider({ name, start: data.weights[j], low, high, interval: data.intervals[j] }, draw));
    const start = data.temperature;
    const heat = slider(
      { name: "Temperature", start, low: start / 20, high: start * 20, logarithmic: true }, draw);
    find(".weights").append(...weights.map((weight) => weight.node));
    const longest = Math.max(...data.constraints.map((name) => name.length));
    root.style.setProperty("--label", `${Math.min(Math.max(7, 0.7 * longest), 16)}em`);
    find(".heat").append(heat.node);

    const rowsOf = (t) => range(data.offsets[t], data.offsets[t + 1]);
    const marks = (row) => data.violations.slice(row * k, (row + 1) * k);
    const harmony = (row) => -sum(marks(row).map((v, j) => v * weights[j].value));

    function list(first) {
      const wanted = search.value.toLowerCase();
      const exact = (t) => data.inputs[t] === search.value;
      const found = range(0, data.inputs.length)
        .filter((t) => data.inputs[t].toLowerCase().includes(wanted))
        .sort((a, b) => exact(b) - exact(a));
      search.style.color = found.length ? "" : "var(--seen)";
      if (!found.length) return;
      select.replaceChildren(...found.slice(0, OPTIONS).map((t) => new Option(data.inputs[t], t)));
      if (found.length > OPTIONS) {
        const more = `${(found.length - OPTIONS).toLocaleString("en")} more: search for them`;
        select.append(Object.assign(new Option(more), { disabled: true }));
      }
      select.value = first ?? found[0];
      draw();
    }

    // The tableau, if any, whose marks would push the results out of sight: they then come first.
    let crowded;

    function draw() {
      const t = Number(select.value), rows = rowsOf(t);
      const harmonies = rows.map(harmony), p = softmax(harmonies, heat.value);
      const counts = rows.map((row) => data.counts[row]), total = sum(counts);
      // With hidden structure, what is observed is a form, whose parses add up.
      const formOf = (i) => (data.parses ? data.outputs[rows[i]] : i), forms = new Map();
      rows.forEach((_, i) => {
        const [chance, count] = forms.get(formOf(i)) ?? [0, 0];
        forms.set(formOf(i), [chance + p[i], count + counts[i]]);
      });
      const tokens = (i) => forms.get(formOf(i))[1];
      const ranked = range(0, rows.length).sort((a, b) => harmonies[b] - harmonies[a]);
      let shown = range(0, rows.length);
      if (rows.length > ROWS) {
        const kept = new Set(ranked.filter(tokens).sort((a, b) => tokens(b) - tokens(a)).slice(0, ROWS / 2));
        for (const i of ranked) if (kept.size < ROWS) kept.add(i);
        shown = ranked.filter((i) => kept.has(i));
      }
      const violated = (j, among) => among.some((row) => data.violations[row * k + j]);
      const visible = shown.map((i) => rows[i]);
      const columns = range(0, k).filter((j) => k <= ALL_COLUMNS || violated(j, visible));
      weights.forEach(({ node }, j) => node.classList.toggle("idle", k > ALL_COLUMNS && !violated(j, rows)));

      const letters = sum(columns.map((j) => Math.max(4, data.constraints[j].length)));
      const arrange = (labels, middle, results) =>
        crowded === t ? [...labels, ...results, ...middle] : [...labels, ...middle, ...results];
      const line = (...parts) => make("tr", "", ...arrange(...parts).filter(Boolean));
      find(".tableau").classList.toggle("dense", letters > 60);
      find("thead").replaceChildren(line(
        [label("th", data.inputs[t]), data.parses && label("th", "Parse")],
        columns.map((j) => Object.assign(
          make("th", "mark", make("span", "name", data.constraints[j]), make("span", "weight", fixed(weights[j].value))),
          { title: data.constraints[j] })),
        ["Harmony", "Probability", data.parses && "Of the form", total && "Observed"]
          .map((heading) => heading && make("th", "", heading))));
      find("tbody").replaceChildren(...shown.map((i) => {
        const row = rows[i], violations = marks(row);
        const count = data.tokens ? ` (${tokens(i).toLocaleString("en")})` : "";
        const node = line(
          [label("td", data.outputs[row]), data.parses && label("td", data.parses[row])],
          columns.map((j) => make("td", "mark", violations[j] ? Number(violations[j].toPrecision(6)) : "")),
          [cell("number harmony", fixed(harmonies[i]), harmonies[i]), rate("probability", p[i]),
            data.parses && rate("probability form", forms.get(formOf(i))[0]),
            total && rate("observed", tokens(i) / total, count)]);
        node.classList.toggle("best", harmonies[i] === harmonies[ranked[0]]);
        return node;
      }));
      find(".omitted").textContent = [
        shown.length < rows.length &&
          `Showing ${ROWS} of ${rows.length.toLocaleString("en")} candidates, the most frequent and the most probable. All of them compete.`,
        columns.length < k && `Hidden: ${k - columns.length} of the constraints, which these candidates do not violate.`,
      ].filter(Boolean).join(" ");
      if (crowded !== t && find(".frame").scrollWidth > find(".frame").clientWidth) {
        crowded = t;
        draw();
      }
    }

    select.onchange = draw;
    search.oninput = () => list();
    search.hidden = data.inputs.length <= ROWS;
    find(".reset").onclick = () => ([heat, ...weights].forEach((control) => control.reset()), draw());
    // The input whose outcome is least sure shows best what the sliders do.
    const doubt = (t) => 1 - softmax(rowsOf(t).map(harmony), start).reduce((a, b) => Math.max(a, b));
    const doubts = range(0, Math.min(data.inputs.length, OPTIONS)).map(doubt);
    find(".waiting").hidden = true;
    find(".body").hidden = false;
    list(doubts.indexOf(Math.max(...doubts)));
  }

  for (const root of document.querySelectorAll(".bayesot-live:not([data-mounted])")) {
    root.dataset.mounted = "";
    const bytes = Uint8Array.from(atob(root.dataset.payload), (c) => c.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    new Response(stream).json().then((data) => mount(root, data));
  }
})();
