// The main area when no picture is open: tabs, limits, cards or a table, and the bar below them.
import { button, h, plural } from "./dom.js";
import { answer, clearAnswers, confirmGuesses } from "./answers.js";
import { grid, table } from "./cards.js";

export function tabList(name, tabs, chosen, choose) {
  return h(
    `div.tabs.${name}`,
    { role: "tablist" },
    tabs.map(([tab, text]) =>
      button(text, () => choose(tab), {
        key: tab,
        role: "tab",
        "aria-selected": tab === chosen,
        tabindex: tab === chosen ? 0 : -1,
      }),
    ),
  );
}

export function release(app) {
  if (app.isHolding || app.view.held) app.ask("release");
  app.isHolding = false;
}

function limits(app) {
  const { view } = app,
    chip = (text, remove) =>
      h("span.chip", { key: text }, h("span.name", {}, text), button("✕", remove, { "aria-label": `Remove: ${text}` }));
  const chips = [
    ...(view.limits ?? []).map(([kind, text]) => chip(text, () => app.ask("unlimit", { kind }))),
    view.text && chip(`Showing only names with “${view.text}”`, () => app.ask("filter", { text: "" })),
  ].filter(Boolean);
  return chips.length > 0 && h("div.bar.limits", {}, chips);
}

function selectionBar(app) {
  const { job, tab } = app.view,
    keys = () => [...app.selected],
    isAnswers = tab === "answers";
  return [
    h("strong", {}, `${app.selected.size.toLocaleString("en")} selected`),
    job === "find" && [
      button("Yes", () => answer(app, keys(), "yes", false), {}, ".yes"),
      button("No", () => answer(app, keys(), "no", false), {}, ".no"),
    ],
    job === "sort" &&
      app.view.is_started &&
      !isAnswers &&
      button("These are right", () => confirmGuesses(app, keys(), false), {}, ".yes"),
    job === "count" && !isAnswers && button("No objects here", () => answer(app, keys(), null, false), {}, ".no"),
    job !== "review" &&
      (job !== "paint" || isAnswers) &&
      button("Clear answers", () => clearAnswers(app, keys(), false)),
    app.selected.size < app.view.total &&
      button(`Select all ${app.view.total.toLocaleString("en")}`, () => app.selectBy("keys"), {}, ".link"),
    button(
      "Select none",
      () => {
        app.selected.clear();
        app.draw();
      },
      {},
      ".link",
    ),
  ];
}

function restingBar(app) {
  const { view } = app,
    isAsking = view.job === "sort" && view.tab === "questions" && !view.text;
  return [
    h(
      "span.faint",
      {},
      isAsking
        ? view.is_checking
          ? "Random checks: answer all of them"
          : "The pictures whose answers will teach most"
        : plural(view.total, view.tab === "answers" ? "answer" : view.is_tiled && !view.table ? "tile" : "picture"),
    ),
    isAsking && !view.is_checking && button("Skip the rest", () => app.ask("skip_rest"), {}, ".link"),
    view.matches > 0 &&
      button(
        "Search within the matches",
        () => app.ask("search_within"),
        { title: "Start a new session that keeps to them" },
        ".link",
      ),
    view.held && !isAsking && button("Show the new order (R)", () => release(app), {}, ".main"),
  ];
}

function pager(app) {
  const { page, pages } = app.view,
    turn = (to) => to >= 0 && to < pages && app.ask("turn", { page: to });
  const onchange = (event) => {
    event.target.isEdited = false;
    turn(Math.min(Math.max(Math.round(event.target.value), 1), pages) - 1);
  };
  return (
    pages > 1 &&
    h(
      "div.row",
      {},
      button("Previous", () => turn(page - 1), { "aria-disabled": !page }),
      h("input.page", { type: "number", min: 1, max: pages, value: page + 1, "aria-label": "Page", onchange }),
      `of ${pages.toLocaleString("en")}`,
      button("Next", () => turn(page + 1), { "aria-disabled": page + 1 === pages }),
    )
  );
}

export function browser(app) {
  const { view } = app,
    place = `${view.epoch} ${view.tab} ${view.page} ${view.text}`;
  const oninput = (event) => {
    clearTimeout(app.typing);
    app.typing = setTimeout(() => {
      app.typing = 0;
      app.ask("filter", { text: event.target.value });
    }, 200);
    app.draw();
  };
  const empty = {
    answers: "You have given no answers yet.",
    duplicates: "There are no duplicates.",
    table: "There is nothing to measure yet.",
  }[view.tab];
  return [
    h(
      "div.bar",
      {},
      tabList("lists", view.tabs, view.tab, (tab) => app.ask("show", { tab })),
      h("span.grow"),
      h("input.filter", {
        key: view.epoch,
        type: "search",
        placeholder: "Filter by name",
        "aria-label": "Filter by name",
        value: view.text,
        oninput,
      }),
      view.folders?.length > 0 &&
        h(
          "select",
          {
            "aria-label": "Sub-folder",
            value: view.folder,
            onchange: (event) => app.ask("limit", { folder: event.target.value }),
          },
          h("option", { value: "" }, "All folders"),
          view.folders.map((name) => h("option", { value: name }, name)),
        ),
    ),
    limits(app),
    h(
      "div.scroll",
      {
        key: place,
        tabindex: -1,
        onpointerleave: (event) => event.pointerType === "mouse" && !app.view.viewer && release(app),
      },
      !view.cards.length
        ? h("p.empty", {}, view.problem ? "" : (!view.text && empty) || "Nothing to show here.")
        : view.table
          ? table(app, view.table)
          : grid(app, "results", view.cards),
    ),
    h("div.bar.footer", {}, app.selected.size ? selectionBar(app) : restingBar(app), h("span.grow"), pager(app)),
  ];
}
