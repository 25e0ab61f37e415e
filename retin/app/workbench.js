// Draws the view that the desk sends, and sends back the user's actions. Text is only ever set as text.

const TABS = { overview: "Overview", best: "Best first", all: "All", answers: "Your answers", unusual: "Least typical", duplicates: "Duplicates" };
const LAYERS = { image: "Draw a box", regions: "Pick regions", why: "Why this one?", scan: "Whole scan" };
const HINTS = {
  image: "Drag a box around an object.",
  regions: "Click the regions that make up an object.",
  why: "Red raised the score and blue lowered it. Outlines are an object's matched parts.",
  scan: "Red parts of the scan match, and blue parts do not.",
};

function h(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes);
  element.append(...children.flat().filter((child) => child || child === 0));
  return Object.assign(element, properties);
}

const button = (text, onclick, more = {}) => h("button", { type: "button", onclick, ...more }, text);
const count = (n, one, many = one + "s") => `${n.toLocaleString()} ${n === 1 ? one : many}`;

function download({ name, content }) {
  const href = URL.createObjectURL(new Blob([Uint8Array.from(atob(content), (c) => c.charCodeAt(0))]));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

// The enlarged picture, in a modal dialog.
function closeupDialog(ask, view) {
  const dialog = h("dialog.rt-closeup");
  const message = h("p.rt-hint", { role: "status" });
  let box = null, points = [];

  function draw({ entry, name, layer, src }) {
    const frame = h("div.rt-frame");
    const picture = h("img", { src, alt: name, draggable: false });
    const seek = button(view().tiled ? "Find more like this" : "Find this object", () => ask("seek", { entry, box, points }), { className: "rt-main" });
    const share = (event) => {
      const { left, top, width, height } = picture.getBoundingClientRect();
      return [(event.clientX - left) / width, (event.clientY - top) / height].map((v) => Math.min(Math.max(v, 0), 1));
    };
    box = null;
    if (layer !== "regions") points = [];
    seek.disabled = !points.length;
    picture.onpointerdown = (down) => {
      const [x, y] = share(down);
      if (layer === "regions") return ask("enlarge", { entry, layer, points: (points = [...points, [x, y]]) });
      if (layer !== "image") return;
      picture.setPointerCapture(down.pointerId);
      picture.onpointermove = (move) => {
        const [u, v] = share(move);
        box = [Math.min(x, u), Math.min(y, v), Math.max(x, u), Math.max(y, v)];
        frame.style.inset = [box[1], 1 - box[2], 1 - box[3], box[0]].map((s) => `${100 * s}%`).join(" ");
        frame.style.display = "block";
        seek.disabled = Math.min(box[2] - box[0], box[3] - box[1]) < 0.01;
      };
      picture.onpointerup = () => (picture.onpointermove = null);
    };
    const layers = Object.entries(LAYERS).filter(([key]) => key !== "scan" || view().tiled);
    message.textContent = HINTS[layer];
    dialog.replaceChildren(
      h("div.rt-row", {}, h("strong.rt-grow", {}, name), button("Close", () => dialog.close())),
      h("div.rt-row.rt-tabs", {}, layers.map(([key, text]) => button(text, () => ask("enlarge", { entry, layer: key }), { ariaPressed: key === layer }))),
      h("div.rt-stage", {}, picture, frame),
      h("div.rt-row", {}, message, seek),
    );
    if (!dialog.open) dialog.showModal();
  }
  dialog.addEventListener("close", () => (points = []));
  return { dialog, draw, message };
}

function card(item, ask) {
  const answer = (liked) => ask("answer", { entry: item.entry, liked });
  const enlarge = () => ask("enlarge", { entry: item.entry });
  const keys = { y: () => answer(true), n: () => answer(false), Enter: enlarge };
  const badge = item.group ?? item.score?.toFixed(2);
  const element = h("figure.rt-card", { tabIndex: 0, title: item.name },
    h("img", { src: item.src, alt: item.name, onclick: enlarge }),
    badge && h("span.rt-badge", {}, badge),
    h("figcaption", {}, item.name),
    h("div.rt-answer", {},
      button("✓ Yes", () => answer(true), { className: "rt-yes", tabIndex: -1, ariaPressed: item.said === "yes" }),
      button("✕ No", () => answer(false), { className: "rt-no", tabIndex: -1, ariaPressed: item.said === "no" })));
  element.dataset.said = item.said ?? "";
  element.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const cards = [...element.parentNode.querySelectorAll(".rt-card")];
    const columns = getComputedStyle(element.parentNode).gridTemplateColumns.split(" ").length;
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
    const action = step ? () => cards[cards.indexOf(element) + step]?.focus() : keys[event.key] ?? keys[event.key.toLowerCase()];
    if (action) event.preventDefault(), action();
  };
  return element;
}

// Replaces a grid's cards, and keeps the keyboard at the same place in it.
function refill(grid, children) {
  const cards = () => [...grid.querySelectorAll(".rt-card")];
  const at = cards().findIndex((one) => one.contains(document.activeElement));
  grid.replaceChildren(...children);
  if (at >= 0) cards().at(Math.min(at, cards().length - 1))?.focus({ preventScroll: true });
}

function render({ model, el }) {
  const view = () => model.get("view");
  let waiting = 0, typing;

  function ask(action, args = {}) {
    root.ariaBusy = ++waiting > 0;
    tell("");
    model.send({ action, ...args });
  }
  function tell(text, failed = false) {
    for (const place of closeup.dialog.open && text ? [closeup.message] : [status]) {
      place.textContent = text;
      place.classList.toggle("rt-error", failed);
    }
  }
  function upload() {
    for (const file of chooser.files) {
      if (file.size > 7e6) { tell(`${file.name} is over 7 MB; upload a smaller copy, or put it in the folder and index again.`, true); continue; }
      const reader = new FileReader();
      reader.onload = () => ask("upload", { name: file.name, content: reader.result.split(",")[1] ?? "" });
      reader.readAsDataURL(file);
    }
    chooser.value = "";
  }

  const filter = () => ask("filter", { text: search.value, folder: folder.value });
  function filterSoon() {
    root.ariaBusy = true;
    clearTimeout(typing);
    typing = setTimeout(filter, 250);
  }
  const search = h("input", { type: "search", placeholder: "Filter by name", ariaLabel: "Filter by name", oninput: filterSoon });
  const folder = h("select", { ariaLabel: "Sub-folder", onchange: filter }, h("option", { value: "" }, "All folders"), view().folders.map((name) => h("option", { value: name }, name)));
  const chooser = h("input", { type: "file", multiple: true, hidden: true, onchange: upload });
  const sessions = h("select", { ariaLabel: "Session", onchange: () => ask("resume", { name: sessions.value }) });
  const fresh = h("input", { placeholder: "New session…", ariaLabel: "New session", size: 12, onchange: () => { ask("resume", { name: fresh.value }); fresh.value = ""; } });
  const target = h("input", { placeholder: "Folder to copy into", ariaLabel: "Folder to copy into" });
  const [title, tabs, pager, summary, outside, narrow] = ["div.rt-title.rt-grow", "div.rt-row.rt-tabs", "div.rt-row.rt-pager", "p.rt-summary", "div.rt-row.rt-outside", "span"].map((tag) => h(tag));
  const [results, questions] = [h("div.rt-grid.rt-results"), h("div.rt-grid.rt-questions")];
  const [status, bar] = [h("p.rt-status", { role: "status" }), h("progress", { hidden: true })];
  const undo = button("Undo", () => ask("undo"), { title: "U" });
  const taking = h("div", {},
    h("h3", {}, "Take the matches"),
    h("div.rt-row", {}, [["CSV", "csv"], ["COCO", "coco.json"], ["GeoJSON", "geojson"]].map(([text, kind]) => button(text, () => ask("export", { kind }))), narrow),
    h("div.rt-row", {}, target, button("Copy", () => ask("copy", { folder: target.value }))));
  const asking = h("div", {}, h("h3", {}, "Are these what you want?"), questions);
  const closeup = closeupDialog(ask, view);
  const root = h("div.rt", {},
    h("div.rt-row", {}, title, sessions, fresh, undo),
    h("div.rt-row", {}, search, folder, button("Upload an example", () => chooser.click()), chooser, bar, status),
    h("div.rt-columns", {},
      h("section", {}, tabs, results, pager),
      h("aside", {}, summary, outside, asking, taking, h("p.rt-hint", {}, "Keys: arrows move, Y yes, N no, Enter enlarges, U undoes."))),
    closeup.dialog);
  root.dataset.lmSuppressShortcuts = "true"; // or JupyterLab would take Y to mean "make this a code cell"
  root.onkeydown = (event) => {
    if (!event.target.matches("input, select") && (event.key === "u" || (event.key === "z" && (event.ctrlKey || event.metaKey)))) ask("undo");
    event.stopPropagation();
  };

  function draw() {
    const v = view(), started = v.matches !== null;
    title.replaceChildren(h("strong", {}, v.title), ` ${count(v.size, v.tiled ? "tile" : "picture")}`);
    sessions.replaceChildren(...[...new Set([v.session, ...v.sessions])].map((name) => h("option", { value: name }, name)));
    undo.disabled = !(v.yes + v.no);
    tabs.replaceChildren(...Object.entries(TABS).filter(([tab]) => (tab !== "best" || started) && (tab !== "duplicates" || !v.tiled))
      .map(([tab, text]) => button(text, () => ask("show", { tab }), { ariaPressed: tab === v.tab })));
    const cards = v.cards.map((item) => card(item, ask)), cut = v.matches - v.first;
    if (v.tab === "best" && cut >= 0 && cut < cards.length) cards.splice(cut, 0, h("div.rt-boundary", {}, `↑ ${count(v.matches, "match", "matches")} · the rest probably are not ↓`));
    refill(results, cards.length ? cards : [h("p.rt-hint", {}, "Nothing to show here.")]);
    refill(questions, v.questions.map((item) => card(item, ask)));
    const page = h("input", { type: "number", min: 1, max: v.pages, value: v.page + 1, ariaLabel: "Page", onchange: () => ask("turn", { page: Math.round(page.value) - 1 }) });
    pager.hidden = v.pages === 1;
    pager.replaceChildren(button("← Previous", () => ask("turn", { page: v.page - 1 }), { disabled: !v.page }), page, `of ${v.pages.toLocaleString()}`,
      button("Next →", () => ask("turn", { page: v.page + 1 }), { disabled: v.page + 1 === v.pages }));
    summary.replaceChildren(...(started
      ? [h("strong", {}, count(v.matches, "match", "matches")), ` from ${v.yes} yes and ${v.no} no${v.objects ? ", looking for an object" : ""}`]
      : ["Say ", h("b", {}, "Yes"), " to a picture like the ones you want. To look for an object, click a picture and draw a box around it."]));
    outside.replaceChildren(...v.outside.map((src) => h("img", { src, alt: "An example of yours" })));
    narrow.replaceChildren(button("Search within", () => ask("narrow", { on: !v.narrowed }), { ariaPressed: v.narrowed, title: "Keep to these matches, also in a new session" }));
    asking.hidden = !v.questions.length;
    taking.hidden = !started;
  }

  function receive(message) {
    bar.hidden = !message.progress;
    if (message.progress) return (bar.value = message.share), tell(message.progress);
    waiting = Math.max(waiting - 1, 0);
    root.ariaBusy = waiting > 0;
    if (message.done === "seek" && !message.error) closeup.dialog.close();
    tell(message.error ?? message.note ?? "", Boolean(message.error));
    if (message.closeup) closeup.draw(message.closeup);
    if (message.download) download(message.download);
  }

  model.on("change:view", draw);
  model.on("msg:custom", receive);
  draw();
  el.append(root);
  return () => { model.off("change:view", draw); model.off("msg:custom", receive); };
}

export default { render };
