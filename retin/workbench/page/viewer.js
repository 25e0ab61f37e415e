// The bars above and below the viewer's canvas.
import { button, h, percent } from "./dom.js";
import { answerButtons, openCard } from "./cards.js";
import { current } from "./answers.js";

export function toolsOf(view) {
  if (view.job === "paint") return { brush: "Brush", eraser: "Eraser", pan: "Pan" };
  if (view.job === "count") return { box: "Draw", ...(view.is_tiled ? {} : { regions: "Pick regions" }), pan: "Pan" };
  return view.job === "find" && view.is_tiled ? { pan: "Pan", box: "More like a box" } : {};
}

export function chooseTool(app, tool) {
  if (!(tool in toolsOf(app.view))) return;
  const picks = tool === "regions" || app.tool === "regions";
  [app.tool, app.stage.boxes.points, app.stage.boxes.chosen] = [tool, [], null];
  if (picks) app.ask("pick", { points: tool === "regions" ? [] : null });
  app.draw();
}

export function step(app, by) {
  const cards = app.view.cards.filter((card) => card.entry !== undefined);
  const next = cards[cards.findIndex((card) => card.entry === app.view.viewer.entry) + by];
  if (next) openCard(app, next);
}

export function closeViewer(app) {
  app.focusAfter = `.rt-results [data-key="${app.view.viewer.entry}"]`;
  app.ask("close");
}

function boxBar(app) {
  const { boxes } = app.stage,
    one = boxes.chosenObject;
  if (app.tool === "regions") {
    const add = () => {
      app.ask("add_picked", { name: app.activeClass });
      chooseTool(app, "box");
    };
    return [
      h("span.faint.grow", {}, "Click the regions that make up one object."),
      button("Add this object", add, { disabled: !boxes.points.length }, ".main"),
    ];
  }
  if (!one) {
    const complete = () => app.ask("complete", { entry: app.view.viewer.entry, window: app.stage.window });
    return [
      h("span.faint.grow", {}, "Drag to draw a box. Click one to correct it."),
      button("All in view are right", complete, {
        disabled: !app.view.objects,
        title: "Confirm every box in view, and say that none is missing",
      }),
    ];
  }
  const what = {
    own: `Your ${one.class}`,
    found: `Found: ${one.class}`,
    rejected: "Rejected",
    complete: "An area in which all are boxed",
  }[one.state];
  return [
    h("span.grow", {}, `${what} · ${one.box.join(", ")}`),
    ["found", "rejected"].includes(one.state) &&
      button("Right", () => boxes.confirm(one.state === "found" ? one.class : app.activeClass), { title: "Y" }, ".yes"),
    ["found", "own"].includes(one.state) &&
      button("Reject", () => boxes.reject(), { title: "N: it is not one" }, ".no"),
    one.state !== "found" && button("Delete", () => boxes.remove(), { title: "Delete: withdraw this answer" }),
  ];
}

function brushBar(app) {
  const { brush } = app.stage;
  return [
    h(
      "label.row",
      {},
      "Size",
      h("input", {
        type: "range",
        min: 1,
        max: 80,
        value: brush.width,
        oninput: (event) => (brush.width = Number(event.target.value)),
      }),
    ),
    h("span.faint.grow", {}, app.stage.hint || "Scroll to zoom. Shift-drag or right-drag to pan."),
  ];
}

function pictureBar(app, card) {
  const layer = (name, text) => {
    const isOn = card.overlay?.name === name;
    return button(text, () => app.ask("explain", { layer: isOn ? "" : name }), { "aria-pressed": isOn });
  };
  const hint = card.overlay
    ? "Red speaks for a match, and blue against."
    : [card.measures, card.note].filter(Boolean).join(" · ");
  return [
    app.view.job === "find" &&
      app.view.matches !== null && [
        layer("why", "Why this one?"),
        app.view.is_tiled && layer("scores", "Scores of the scan"),
      ],
    h("span.faint.grow", {}, app.stage.hint || hint),
    app.view.job === "find" && "chance" in card && h("span", {}, percent(card.chance)),
    h("div.answer", {}, answerButtons(app, card, true)),
  ];
}

export function viewer(app) {
  const { view, stage } = app,
    card = current(app, view.viewer),
    tools = Object.entries(toolsOf(view));
  const overlays = { count: "Show boxes", paint: "Show map" }[view.job];
  const showResult = () => {
    app.showsResult = !app.showsResult;
    app.draw();
  };
  return [
    h(
      "div.bar",
      { key: "viewer" },
      button("← Back", () => closeViewer(app), { title: "Esc" }),
      h("strong.name", { title: card.name }, h("bdi", {}, card.name)),
      h("span.faint.place", {}, card.part),
      tools.length > 0 &&
        h(
          "div.segments",
          {},
          tools.map(([tool, text]) =>
            button(text, () => chooseTool(app, tool), { key: tool, "aria-pressed": app.tool === tool }),
          ),
        ),
      overlays && button(overlays, showResult, { "aria-pressed": app.showsResult, title: "Show or hide (H)" }),
      button("‹", () => step(app, -1), { "aria-label": "Previous picture" }, ".small"),
      button("›", () => step(app, 1), { "aria-label": "Next picture" }, ".small"),
    ),
    h("div.stage", {}, stage.canvas),
    h(
      "div.bar.footer",
      { key: "viewer" },
      view.job === "count" ? boxBar(app) : view.job === "paint" ? brushBar(app) : pictureBar(app, card),
      button("−", () => stage.zoom(1 / 2), { "aria-label": "Zoom out" }, ".small"),
      button(
        percent(stage.scale ?? 1),
        () => stage.fit(),
        { "aria-label": "Fit", title: "Fit the whole picture (F)" },
        ".zoom",
      ),
      button("+", () => stage.zoom(2), { "aria-label": "Zoom in" }, ".small"),
    ),
  ];
}
