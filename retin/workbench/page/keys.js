// The keyboard. A key that means nothing here is left to the browser and to JupyterLab.
import { answer, clearAnswers, confirmGuesses } from "./answers.js";
import { release } from "./browser.js";
import { openCard, select } from "./cards.js";
import { openMenu } from "./frame.js";
import { useClass } from "./side.js";
import { chooseTool, closeViewer, step } from "./viewer.js";

export const KEYS = [
  ["Arrows", "move among cards; in the viewer, to the next picture"],
  ["Q, G", "go to the questions, or to the grid"],
  ["Space, Ctrl+A", "select a card, or all on the page"],
  ["Y, N", "yes or right; no or reject"],
  ["1 to 9, 0", "a class; none of these"],
  ["Delete", "clear an answer, or delete a box"],
  ["Enter, Esc", "open a picture; go back"],
  ["R", "show the new order"],
  ["U, Shift+U", "undo; redo"],
  ["+, −, F", "zoom in, zoom out, fit"],
  ["B, E, P", "box or brush; eraser; pan"],
  ["J, H", "go to the next box; hide the boxes or the map"],
];

function neighbour(element, key) {
  const cards = [...element.parentNode.querySelectorAll(".rt-card")],
    place = cards.indexOf(element);
  if (key === "ArrowLeft" || key === "ArrowRight") return cards[place + (key === "ArrowLeft" ? -1 : 1)];
  const onward = (key === "ArrowUp" ? cards.slice(0, place).reverse() : cards.slice(place)).filter(
    (card) => card.offsetTop !== element.offsetTop,
  );
  return (
    onward.find((card) => card.offsetTop === onward[0].offsetTop && card.offsetLeft === element.offsetLeft) ?? onward[0]
  );
}

function answerKeys(app, keys, hold) {
  const { job, classes = [] } = app.view,
    bindings = {};
  if (job === "review") return bindings;
  if (job === "count" || job === "paint" || (job === "sort" && keys.length)) {
    classes.slice(0, 9).forEach(({ name }, place) => (bindings[place + 1] = () => useClass(app, name, keys, hold)));
  }
  if (!keys.length) return bindings;
  bindings.Delete = bindings.Backspace = () => clearAnswers(app, keys, hold);
  if (job === "find")
    return { ...bindings, y: () => answer(app, keys, "yes", hold), n: () => answer(app, keys, "no", hold) };
  return job === "sort"
    ? { ...bindings, y: () => confirmGuesses(app, keys, hold), 0: () => answer(app, keys, null, hold) }
    : bindings;
}

function viewerKeys(app) {
  const { stage, view } = app,
    { boxes } = stage,
    isOfPictures = view.job === "find" || view.job === "sort";
  return {
    ...answerKeys(app, isOfPictures ? [view.viewer.key] : [], true),
    ...(view.job === "count" && {
      y: () => boxes.confirm(),
      n: () => boxes.reject(),
      j: () => boxes.next(),
      Delete: () => boxes.remove(),
      Backspace: () => boxes.remove(),
    }),
    Escape: () => (boxes.chosenObject ? ((boxes.chosen = null), app.draw()) : closeViewer(app)),
    ArrowLeft: () => step(app, -1),
    ArrowRight: () => step(app, 1),
    "+": () => stage.zoom(2),
    "=": () => stage.zoom(2),
    "-": () => stage.zoom(1 / 2),
    f: () => stage.fit(),
    b: () => chooseTool(app, view.job === "paint" ? "brush" : "box"),
    e: () => chooseTool(app, "eraser"),
    p: () => chooseTool(app, "pan"),
    h: () => {
      app.showsResult = !app.showsResult;
      app.draw();
    },
  };
}

function gridKeys(app, event) {
  const element = event.target.closest(".rt-card"),
    name = element?.parentNode.dataset.grid;
  const cards = name === "questions" ? app.view.questions : app.view.cards,
    card = cards.find(({ key }) => key === element?.dataset.key);
  const keys = app.selected.size ? [...app.selected] : card ? [card.key] : [];
  const arrows = card
    ? ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown"].map((key) => [key, () => neighbour(element, key)?.focus()])
    : [];
  return {
    ...answerKeys(app, keys, name === "results"),
    ...Object.fromEntries(arrows),
    ...(card && { Enter: () => openCard(app, card), " ": () => select(app, card, cards, event) }),
    ...(app.selected.size && {
      Escape: () => {
        app.selected.clear();
        app.draw();
      },
    }),
    r: () => release(app),
  };
}

function bindingsFor(app, event) {
  const history = (isRedo) => () => app.view[isRedo ? "can_redo" : "can_undo"] && app.ask(isRedo ? "redo" : "undo");
  const goTo = (selector) => () => app.root.querySelector(`${selector} [tabindex="0"]`)?.focus();
  if (app.menu) return { Escape: () => openMenu(app, null) };
  if (event.altKey || event.target.matches("select, input:not([type=range], [type=checkbox])")) return {};
  if (event.ctrlKey || event.metaKey) {
    const selectAll = () => {
      app.view.cards.forEach(({ key }) => app.selected.add(key));
      app.draw();
    };
    return { z: history(event.shiftKey), y: history(true), ...(!app.view.viewer && { a: selectAll }) };
  }
  const tab = (other) => () => event.target[other]?.focus();
  const own = app.view.viewer && !event.target.closest(".rt-card") ? viewerKeys(app) : gridKeys(app, event);
  return {
    ...own,
    u: history(event.shiftKey),
    q: goTo(app.view.job === "find" ? ".rt-questions" : ".rt-results"),
    g: goTo(".rt-results"),
    ...(event.target.role === "tab" && {
      ArrowLeft: tab("previousElementSibling"),
      ArrowRight: tab("nextElementSibling"),
    }),
    ...(event.target.matches("input") && { ArrowLeft: null, ArrowRight: null }),
  };
}

export function onKey(app, event) {
  const action = app.view && bindingsFor(app, event)[event.key.length === 1 ? event.key.toLowerCase() : event.key];
  if (!isJupyters(event)) event.stopPropagation();
  if (!action) return;
  event.preventDefault();
  action();
}

// JupyterLab would take Y to mean "make this a code cell", and Ctrl+Z to undo a cell. Its other shortcuts get through.
function isJupyters(event) {
  return (event.ctrlKey || event.metaKey) && !"zyacxv".includes(event.key.toLowerCase());
}

export function shieldFromJupyter(root, event) {
  root.toggleAttribute("data-lm-suppress-shortcuts", !isJupyters(event));
}
