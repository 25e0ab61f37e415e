// What surrounds every job: the header, its menus, messages, and the screen while a folder is opened.
import { button, form, h, percent, plural } from "./dom.js";
import { browser, tabList } from "./browser.js";
import { download } from "./link.js";
import { side } from "./side.js";
import { viewer } from "./viewer.js";
import { KEYS } from "./keys.js";

const JOBS = [
  ["find", "Find"],
  ["sort", "Sort"],
  ["count", "Count"],
  ["paint", "Paint"],
  ["review", "Review"],
];

export function openMenu(app, menu) {
  const before = app.menu;
  [app.menu, app.exported] = [menu === before ? null : menu, null];
  app.draw();
  app.root
    .querySelector(app.menu ? ".rt-menu :is(:checked, [aria-current=true]), .rt-menu.rt-keys" : `[data-menu=${before}]`)
    ?.focus();
}

function sessionMenu(app) {
  const go = async (action, name) => (await app.ask(action, { name })).error || (app.menu && openMenu(app, null));
  return [
    h("h2", {}, "Sessions"),
    h(
      "div.choices",
      {},
      app.view.sessions.map((name) =>
        button(name, () => go("resume", name), { key: name, "aria-current": name === app.view.session }),
      ),
    ),
    form(
      ({ name }) => go("start", name),
      h("input.grow", { name: "name", placeholder: "New session", "aria-label": "New session", required: true }),
      h("button", {}, "Start"),
    ),
  ];
}

function exportMenu(app) {
  const { exports, job } = app.view,
    chosen = exports.find(({ kind }) => kind === app.exportKind) ?? exports[0];
  if (!chosen) return [h("h2", {}, "Export"), h("p.faint", {}, "There is no result to export yet.")];
  const run = async ({ folder }) => {
    app.exported = null;
    const reply = await app.ask(
      "export",
      { kind: chosen.kind, folder, ...(job === "review" && { keys: [...app.selected] }) },
      [],
      true,
    );
    if (reply.download) download(reply.download, reply.bytes);
    app.exported = {
      text: reply.error ?? reply.note ?? `Downloaded ${reply.download}.`,
      isError: Boolean(reply.error),
    };
    if (app.menu !== "export") app.tell(app.exported.text, app.exported.isError);
    app.draw();
  };
  const choice = ({ kind, title, to_folder }) =>
    h(
      "label.row",
      { key: kind },
      h("input", {
        type: "radio",
        name: "kind",
        checked: kind === chosen.kind,
        onchange: () => {
          [app.exportKind, app.exported] = [kind, null];
          app.draw();
        },
      }),
      h("span.grow", {}, title),
      h("span.faint", {}, to_folder ? "folder" : "file"),
    );
  return [
    h("h2", {}, job === "review" ? `Export the ${app.selected.size.toLocaleString("en")} selected` : "Export"),
    form(
      run,
      h("div.choices", {}, exports.map(choice)),
      h(
        "div.row",
        {},
        chosen.to_folder
          ? h("input.grow", {
              name: "folder",
              placeholder: "Folder to write into",
              "aria-label": "Folder to write into",
            })
          : h("span.grow"),
        h("button.main", {}, chosen.to_folder ? "Write" : "Download"),
      ),
    ),
    app.exported && h(app.exported.isError ? "p.outcome.error" : "p.outcome", { role: "status" }, app.exported.text),
  ];
}

function keysMenu() {
  return [
    h("h2", {}, "Keys"),
    h(
      "table",
      {},
      KEYS.map(([keys, meaning]) => h("tr", {}, h("td", {}, keys), h("td", {}, meaning))),
    ),
  ];
}

function header(app) {
  const { view } = app,
    opener = (menu, text, style, more) =>
      button(
        text,
        () => openMenu(app, menu),
        { "data-menu": menu, "aria-expanded": app.menu === menu, ...more },
        style,
      );
  const toCards = () => app.root.querySelector('.rt-card[tabindex="0"], .rt-canvas')?.focus();
  return h(
    "header",
    {},
    button(view.questions?.length ? "Go to the questions" : "Go to the pictures", toCards, {}, ".skip"),
    h(
      "div.title",
      {},
      h("strong.name", {}, view.title),
      h(
        "span.faint",
        {},
        plural(view.size, view.is_tiled ? "tile" : "picture"),
        view.skipped > 0 && `, ${view.skipped} unreadable`,
      ),
    ),
    tabList("jobs", JOBS, view.job, (job) => app.ask("choose_job", { job })),
    h("span.grow"),
    view.session &&
      opener("sessions", [h("span.name", {}, view.session), " ▾"], ".session", {
        "aria-label": `Session: ${view.session}`,
      }),
    button("Undo", () => view.can_undo && app.ask("undo"), { "aria-disabled": !view.can_undo, title: "U" }),
    view.session &&
      button("Redo", () => view.can_redo && app.ask("redo"), { "aria-disabled": !view.can_redo, title: "Shift+U" }),
    opener("export", "Export", ".main"),
    opener("keys", "?", ".small", { "aria-label": "Keys" }),
  );
}

function progress(app, canStop) {
  const { task, done, total } = app.progress;
  return h(
    "div.toast.progress",
    { role: "status" },
    h(
      "span.name",
      {},
      `${task[0].toUpperCase()}${task.slice(1)}: ${done.toLocaleString("en")} of ${total.toLocaleString("en")}`,
    ),
    h("progress", { value: done / Math.max(total, 1), "aria-label": percent(done / Math.max(total, 1)) }),
    canStop && button("Stop", () => app.link.request("stop")),
  );
}

function messages(app) {
  const dismiss = (message) => {
    app.messages.delete(message);
    app.draw();
  };
  return h(
    "div.toasts",
    {},
    [...app.messages].map((message) =>
      h(
        message.isError ? "div.toast.error" : "div.toast",
        { key: message.number, role: message.isError ? "alert" : "status" },
        h("span.grow", {}, message.text),
        button("✕", () => dismiss(message), { "aria-label": "Dismiss" }, ".small"),
      ),
    ),
    app.progress && app.view && progress(app, true),
  );
}

function opening(app) {
  const { title = "", cards = [] } = app.opening;
  return [
    h(
      "header",
      {},
      h("div.title", {}, h("strong.name", {}, title)),
      h("span.grow"),
      !app.messages.size && (app.progress ? progress(app, false) : h("span.faint", {}, "Opening…")),
    ),
    h(
      "main.opening",
      {},
      cards.length > 0 &&
        h("p.faint", {}, "retin is looking at each picture, which it does only once. Here are some of them."),
      h(
        "div.grid",
        {},
        cards.map(({ key, src, name }) =>
          h(
            "figure.card",
            { key },
            h("div.picture", {}, h("img", { src, alt: "" })),
            h("figcaption", {}, h("bdi", {}, name)),
          ),
        ),
      ),
    ),
  ];
}

function working(app) {
  const { view, menu } = app,
    problem = view.problem && `${view.problem[0].toUpperCase()}${view.problem.slice(1)}`;
  return [
    header(app),
    menu &&
      h(
        `div.menu.${menu}`,
        { role: "dialog", "aria-label": menu, tabindex: -1 },
        { sessions: sessionMenu, export: exportMenu, keys: keysMenu }[menu](app),
      ),
    h(
      "div.body",
      {},
      side(app),
      h(
        "main",
        {},
        problem &&
          h(
            "div.bar.problem",
            { role: "alert" },
            h("span.grow", {}, problem),
            button("Try again", () => app.ask("retry")),
          ),
        view.viewer ? viewer(app) : browser(app),
      ),
    ),
  ];
}

export function frame(app) {
  return [
    h("div.page-content", { inert: app.link.isLost }, app.view ? working(app) : opening(app)),
    messages(app),
    app.link.isLost &&
      h(
        "div.lost",
        { role: "alert" },
        h(
          "p",
          {},
          h("strong", {}, "retin is not answering."),
          " It has been stopped, or its kernel is busy. Your earlier answers are saved; the last few seconds' may not be.",
        ),
      ),
  ];
}
