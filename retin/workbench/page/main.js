// The page: it draws the kernel's view, and keeps only what belongs to the hand, such as the selection and the tool.
import { patch } from "./dom.js";
import { current } from "./answers.js";
import { frame, openMenu } from "./frame.js";
import { onKey, shieldFromJupyter } from "./keys.js";
import { Link } from "./link.js";
import { Stage } from "./stage.js";
import { toolsOf } from "./viewer.js";

const NOTE_STAYS = 8000,
  NEXT_QUESTIONS = 600; // milliseconds

class App {
  view = null;
  opening = {};
  afterthoughts = {};
  progress = null;
  messages = new Set();
  selected = new Set();
  expected = new Map();
  focused = {};
  showsResult = true;
  asked = 0;
  after = 0; // the numbers of the last action sent, and of the last that the view follows
  #questionsTimer = 0;

  constructor(model) {
    this.root = Object.assign(document.createElement("div"), { className: "rt", tabIndex: -1 });
    this.link = new Link(model, (message) => this.#receive(message));
    this.stage = new Stage(this);
    this.root.onkeydown = (event) => onKey(this, event);
    this.root.addEventListener("focusin", ({ target }) => {
      const card = target.closest(".rt-card");
      if (card) this.focused[card.parentNode.dataset.grid] = card.dataset.key;
    });
    this.root.addEventListener(
      "pointerdown",
      ({ target }) => this.menu && !target.closest(".rt-menu, [data-menu], .rt-toast") && openMenu(this, null),
    );
    this.ask("hello");
  }

  get activeClass() {
    const names = this.view.classes.map(({ name }) => name);
    return names.includes(this.chosenClass) ? this.chosenClass : (names[0] ?? "object");
  }

  cards() {
    return [...this.view.cards, ...(this.view.viewer ? [this.view.viewer] : [])];
  }

  async ask(action, args = {}, buffers = [], isQuiet = false) {
    const replied = this.link.request(action, { epoch: this.view?.epoch, ...args }, buffers);
    this.asked = this.link.number;
    this.draw();
    const reply = await replied;
    if (!isQuiet && (reply.error || reply.note)) this.tell(reply.error ?? reply.note, Boolean(reply.error));
    return reply;
  }

  async selectBy(action) {
    this.selected = new Set((await this.ask(action)).keys);
    this.draw();
  }

  // An error stays until it is dismissed.
  tell(text, isError = false, stays = isError) {
    const message = { text, isError, number: performance.now() };
    this.messages = new Set([...[...this.messages].filter((other) => other.text !== text).slice(-3), message]);
    if (!stays)
      setTimeout(() => {
        this.messages.delete(message);
        this.draw();
      }, NOTE_STAYS);
    this.draw();
  }

  #receive({ view, after, afterthoughts, opening, progress, error }) {
    if (view) this.#show(view, after);
    if (afterthoughts) [this.afterthoughts, this.progress] = [afterthoughts, null];
    if (opening) this.opening = opening;
    if (progress) this.progress = progress;
    if (error) (([this.after, this.progress] = [this.asked, null]), this.tell(error, true));
    this.draw();
    if (view && after >= this.asked) this.#settle();
  }

  #show(view, after) {
    const before = this.view ?? {};
    if (view.epoch !== before.epoch || view.tab !== before.tab || view.text !== before.text) this.selected.clear();
    if (view.epoch !== before.epoch) [this.afterthoughts, this.chosenClass] = [{}, null];
    const hasLostRegions = this.tool === "regions" && view.viewer?.entry !== before.viewer?.entry;
    if (view.job !== before.job || hasLostRegions) this.tool = Object.keys(toolsOf(view))[0];
    for (const [key, { number }] of this.expected) if (number <= after) this.expected.delete(key);
    Object.assign(this, { view, after, progress: null, cut: after >= this.asked ? null : this.cut });
  }

  // Once every action has been shown: put the focus where it was promised, and move on from a batch that is all answered.
  #settle() {
    if (this.focusAfter)
      (this.root.querySelector(this.focusAfter) ?? this.root.querySelector(".rt-results .rt-card"))?.focus();
    this.focusAfter = null;
    const isDone = () => {
      const batch =
        this.view.questions ??
        (this.view.tab === "questions" && !this.view.text && !this.view.viewer ? this.view.cards : []);
      return batch.length > 0 && batch.every((card) => current(this, card).said);
    };
    clearTimeout(this.#questionsTimer);
    this.#questionsTimer =
      isDone() &&
      setTimeout(() => {
        this.#questionsTimer = 0;
        isDone() ? this.ask("ask") : this.draw();
      }, NEXT_QUESTIONS);
    this.draw();
  }

  draw() {
    const { root } = this,
      focus = root.contains(document.activeElement) && document.activeElement;
    const grid = focus && focus.closest("[data-grid]"),
      place = grid && [...grid.querySelectorAll(".rt-card")].indexOf(focus.closest(".rt-card"));
    this.stage.show(this.view?.viewer, this.view?.epoch);
    patch(root, frame(this));
    root.ariaBusy = this.asked > this.after || Boolean(this.typing || this.#questionsTimer);
    if (!focus || document.activeElement === focus) return;
    const cards = grid ? [...root.querySelectorAll(`[data-grid=${grid.dataset.grid}] .rt-card`)] : [];
    const heir =
      focus.isConnected && !focus.disabled
        ? focus
        : (cards[Math.min(place, cards.length - 1)] ?? root.querySelector(".rt-canvas") ?? root);
    heir.focus({ preventScroll: true });
  }
}

function render({ model, el }) {
  const app = new App(model),
    shield = (event) => app.root.contains(event.target) && shieldFromJupyter(app.root, event);
  window.addEventListener("keydown", shield, true);
  el.append(app.root);
  if (document.body.dataset.voila) setTimeout(() => app.root.focus());
  return () => {
    window.removeEventListener("keydown", shield, true);
    app.link.close();
  };
}

export default { render };
