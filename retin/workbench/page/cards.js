// Grids of cards, and tables.
import { button, h, once, percent, plural } from "./dom.js";
import { clearAnswers, colourOf, confirmGuesses, current, toggle } from "./answers.js";

const SAID = { none: "None", skipped: "Skipped", complete: "All boxed", painted: "Painted", yes: "Yes", no: "No" };

export function select(app, card, cards, event = {}) {
  const [from, to] = [app.anchor, card.key].map((key) => cards.findIndex((one) => one.key === key));
  if (event.shiftKey && from >= 0) {
    for (const one of cards.slice(Math.min(from, to), Math.max(from, to) + 1)) app.selected.add(one.key);
  } else if (!app.selected.delete(card.key)) app.selected.add(card.key);
  app.anchor = card.key;
  app.draw();
}

export function openCard(app, card) {
  if (card.entry === undefined) return;
  app.focusAfter = ".rt-canvas";
  app.ask("open", { entry: card.entry });
}

function boxesOn(app, card) {
  const [x0, y0, x1, y1] = card.window;
  const path = (boxes) => boxes.map(([a, b, c, d]) => `M${a} ${b}H${c}V${d}H${a}Z`).join("");
  return h(
    "svg",
    { viewBox: `${x0} ${y0} ${x1 - x0} ${y1 - y0}` },
    card.boxes.map(({ boxes }) => h("path.halo", { d: path(boxes) })),
    card.boxes.map((group) => h("path", { d: path(group.boxes), stroke: colourOf(app, group.class ?? "object") })),
  );
}

export function classTag(app, card) {
  const name = card.said ? card.class : card.guess;
  if (!card.said && !("guess" in card)) return null;
  const word = card.said === "none" && card.part.startsWith("box") ? "Rejected" : SAID[card.said];
  const text = card.said ? `✓ ${name ?? word}` : name ? `${name} ${percent(card.chance)}` : "None of these";
  return h(
    "span.tag",
    { "data-own": Boolean(card.said), title: text, style: `--colour: ${colourOf(app, name)}` },
    text,
  );
}

export function answerButtons(app, card, hold, more = {}) {
  const pressed = (word) => ({ "aria-pressed": card.said === word, ...more });
  if (card.is_answer) {
    const flips = app.view.job === "find" && ["yes", "no"].includes(card.said);
    return [
      flips
        ? once(
            SAID[card.said],
            () => toggle(app, card, card.said === "yes" ? "no" : "yes", hold),
            { ...pressed(card.said), title: "Change it" },
            `.${card.said}`,
          )
        : classTag(app, card),
      once(card.said ? "Remove" : "Removed", () => clearAnswers(app, [card.key], hold), {
        disabled: !card.said,
        ...more,
      }),
    ];
  }
  if (app.view.job === "find")
    return ["yes", "no"].map((word) =>
      once(SAID[word], () => toggle(app, card, word, hold), pressed(word), `.${word}`),
    );
  if (app.view.job === "sort") {
    const act = card.said
      ? once(
          "✕",
          () => clearAnswers(app, [card.key], hold),
          { "aria-label": "Clear", title: "Clear this answer", ...more },
          ".small",
        )
      : "guess" in card &&
        once(
          "✓",
          () => confirmGuesses(app, [card.key], hold),
          { "aria-label": "Right", title: "This is right (Y)", ...more },
          ".small",
        );
    return [classTag(app, card) ?? h("span.faint", {}, "No class yet"), act];
  }
  return app.view.job === "count" && card.said ? [classTag(app, card)] : [];
}

function badgeOf(app, card) {
  if (app.view.job === "find" && "chance" in card) return percent(card.chance);
  if (card.group) return `Group ${card.group}${card.is_keeper ? " · keep" : ""}`;
  return card.badge ?? (card.count > 0 && plural(card.count, "object"));
}

function cardElement(app, plain, cards, isStop, hold) {
  const card = current(app, plain),
    isSelected = app.selected.has(card.key),
    badge = badgeOf(app, card);
  const opensOnClick = ["count", "paint"].includes(app.view.job) && app.view.tab !== "answers";
  const onclick = (event) => {
    if (opensOnClick && !app.selected.size && !event.shiftKey && !event.ctrlKey && !event.metaKey) openCard(app, card);
    else select(app, card, cards, event);
  };
  const properties = {
    key: card.key,
    role: "option",
    tabindex: isStop ? 0 : -1,
    title: [card.name, card.part].filter(Boolean).join(", "),
    "aria-selected": isSelected,
    "data-key": card.key,
    "data-said": card.said,
    "data-match": card.is_match && "yes",
    "data-keeper": card.is_keeper && "yes",
    "data-group": card.group % 2 === 1 && "odd",
  };
  const buttons = answerButtons(app, card, hold, { tabindex: -1 });
  return h(
    "figure.card",
    properties,
    h(
      "div.picture",
      { onclick, ondblclick: () => opensOnClick || openCard(app, card) },
      h("img", { src: card.src, alt: "", draggable: "false" }),
      card.boxes && boxesOn(app, card),
      badge && h("span.badge", {}, badge),
      card.part && h("span.part", {}, card.part),
      button(
        "✓",
        (event) => {
          event.stopPropagation();
          select(app, card, cards, event);
        },
        { tabindex: -1, "aria-label": "Select" },
        ".check",
      ),
      card.entry !== undefined &&
        once("⤢", () => openCard(app, card), { tabindex: -1, "aria-label": "Enlarge" }, ".enlarge"),
    ),
    h("figcaption", {}, h("bdi", {}, card.name)),
    card.measures && h("div.note", {}, card.measures),
    card.note && h("div.note", {}, card.note),
    buttons.length > 0 && h("div.answer", {}, buttons),
  );
}

// One card of a grid is a stop for Tab; the arrow keys reach the rest.
export function grid(app, name, cards, key) {
  const stop = cards.find((card) => card.key === app.focused[name]) ?? cards[0];
  const elements = cards.map((card) => cardElement(app, card, cards, card === stop, name === "results"));
  return h(
    `div.grid.${name}`,
    { key, role: "listbox", "aria-multiselectable": true, "aria-label": name, "data-grid": name },
    elements,
  );
}

export function table(app, { headings, rows, totals }) {
  const cells = (tag, texts) => texts.map((text) => h(tag, {}, text ?? ""));
  return h(
    "table",
    {},
    h("thead", {}, h("tr", {}, cells("th", headings))),
    h(
      "tbody",
      {},
      rows.map(({ entry, cells: [name, ...rest] }) =>
        h(
          "tr",
          { key: entry },
          h(
            "td",
            {},
            button(name, () => openCard(app, { entry }), {}, ".link"),
          ),
          cells("td", rest),
        ),
      ),
    ),
    totals && h("tfoot", {}, h("tr", {}, cells("th", totals))),
  );
}
