// Boxes in the viewer: drawing, choosing, moving and resizing them, and showing them with their outlines.
import { colourOf } from "./answers.js";

const GRIP = 7; // screen pixels within which an edge can be dragged

const same = (a, b) => String(a) === String(b);
const ordered = ([x0, y0, x1, y1]) =>
  [Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)].map(Math.round);
const area = ([x0, y0, x1, y1]) => (x1 - x0) * (y1 - y0);

export class Boxes {
  #drag = null;
  #edits = [];
  #outlines = { rings: [] };
  #timer;
  chosen = null; // a box
  points = []; // clicked, to pick regions

  constructor(app, stage) {
    Object.assign(this, { app, stage });
  }

  // The kernel's objects, with the edits that it has not yet shown.
  get objects() {
    this.#edits = this.#edits.filter((edit) => edit.number > this.app.after);
    let objects = this.stage.viewer?.objects ?? [];
    for (const { entry, box, added } of this.#edits) {
      if (entry === this.stage.viewer?.entry)
        objects = [...objects.filter((one) => !same(one.box, box)), ...(added ? [added] : [])];
    }
    return objects;
  }

  get chosenObject() {
    return this.chosen && this.objects.find((one) => same(one.box, this.chosen));
  }

  #edit(action, box, added, args = {}) {
    const { entry } = this.stage.viewer;
    this.app.ask(action, { entry, box, ...args });
    this.#edits.push({ entry, box, added, number: this.app.link.number });
    this.chosen = added?.box;
    this.app.draw();
  }

  confirm(name = this.chosenObject?.class, box = this.chosenObject?.box) {
    if (box) this.#edit("add_box", box, { box, class: name, state: "own" }, { name });
  }

  reject() {
    const one = this.chosenObject;
    if (one) this.#edit("reject_box", one.box, { ...one, state: "rejected" });
  }

  // A box that retin found has no answer to withdraw, so to delete it is to reject it.
  remove() {
    const one = this.chosenObject;
    if (one?.state === "found") this.reject();
    else if (one) this.#edit("delete_box", one.box, null);
  }

  // The next box that has no answer, for working by keyboard.
  next() {
    const open = this.objects.filter((one) => one.state === "found" || same(one.box, this.chosen));
    const { box } = open[(open.findIndex((one) => same(one.box, this.chosen)) + 1) % open.length] ?? {};
    const [x0, y0, x1, y1] = this.stage.window;
    if (box && (box[0] < x0 || box[1] < y0 || box[2] > x1 || box[3] > y1)) this.stage.centre = box.slice(0, 2);
    this.chosen = box;
    this.app.draw();
  }

  // Which of the chosen box's four edges a drag from `point` would carry.
  #grip(point) {
    const one = this.chosenObject,
      reach = GRIP / this.stage.scale;
    if (!point || !["own", "found"].includes(one?.state)) return null;
    if (point.some((value, axis) => value < one.box[axis] - reach || value > one.box[axis + 2] + reach)) return null;
    const edges = one.box.map(
      (edge, side) =>
        Math.abs(point[side % 2] - edge) < Math.min(reach, (one.box[(side % 2) + 2] - one.box[side % 2]) / 4),
    );
    return edges.some(Boolean) ? edges : edges.fill(true);
  }

  cursor() {
    const edges = this.app.tool === "box" && this.#grip(this.stage.pointer);
    if (!edges) return "crosshair";
    return edges.every(Boolean)
      ? "move"
      : `${edges[1] ? "n" : edges[3] ? "s" : ""}${edges[0] ? "w" : edges[2] ? "e" : ""}-resize`;
  }

  down(point) {
    if (this.app.tool === "regions") return this.app.ask("pick", { points: (this.points = [...this.points, point]) });
    const edges = this.#grip(point);
    this.#drag = {
      start: point,
      edges: edges ?? [false, false, true, true],
      from: edges ? this.chosen : [...point, ...point],
      moved: edges && this.chosenObject,
    };
  }

  move(point) {
    const drag = this.#drag;
    if (!drag) return;
    const shift = point.map((value, axis) => value - drag.start[axis]);
    if (drag.box || Math.hypot(...shift) * this.stage.scale > 4) {
      drag.box = ordered(
        this.stage.inside(drag.from.map((edge, side) => edge + (drag.edges[side] ? shift[side % 2] : 0))),
      );
    }
  }

  up([x, y]) {
    if (!this.#drag) return;
    const { box, moved } = this.#drag;
    this.#drag = null;
    if (!box) {
      const under = this.objects.filter(({ box: [x0, y0, x1, y1] }) => x0 <= x && x <= x1 && y0 <= y && y <= y1);
      this.chosen = under.sort((a, b) => area(a.box) - area(b.box))[0]?.box;
    } else if (box[2] - box[0] < 2 || box[3] - box[1] < 2)
      this.app.tell("A box must be at least two pixels each way.", true);
    else if (moved)
      this.#edit(
        "move_box",
        moved.box,
        { ...moved, box, state: "own" },
        { to: box, name: moved.class, is_own: moved.state === "own" },
      );
    else if (this.app.view.job === "find") this.app.ask("like_box", { entry: this.stage.viewer.entry, box });
    else this.confirm(this.app.activeClass, box);
    this.app.draw();
  }

  #fetchOutlines() {
    const { app, stage } = this,
      place = `${stage.page} ${app.view.version}`,
      key = `${place} ${stage.window}`;
    if (this.#outlines.key === key) return;
    this.#outlines = { key, place, rings: this.#outlines.place === place ? this.#outlines.rings : [] };
    clearTimeout(this.#timer);
    this.#timer = setTimeout(async () => {
      if (!stage.viewer) return;
      const { outlines } = await app.link.request("outlines", { page: stage.viewer.page, box: stage.window });
      if (this.#outlines.key === key) this.#outlines.rings = outlines ?? [];
      stage.redraw();
    }, 150);
  }

  #frame(context, box, colour, width, dashes = []) {
    const [x0, y0, x1, y1] = this.stage.onScreen(box);
    if (x1 < 0 || y1 < 0 || x0 > context.canvas.width || y0 > context.canvas.height) return;
    context.setLineDash(dashes.map((length) => length * devicePixelRatio));
    for (const [style, extra] of [
      ["#0004", 1],
      [colour, 0],
    ]) {
      [context.strokeStyle, context.lineWidth] = [style, (width + extra) * devicePixelRatio];
      context.strokeRect(x0, y0, x1 - x0, y1 - y0);
    }
    context.setLineDash([]);
  }

  #drawOutlines(context) {
    this.#fetchOutlines();
    for (const { class: name, ring } of this.#outlines.rings) {
      context.beginPath();
      for (const point of ring) context.lineTo(...this.stage.onScreen(point));
      [context.fillStyle, context.strokeStyle, context.lineWidth] = [
        colourOf(this.app, name),
        "#fff",
        devicePixelRatio,
      ];
      context.globalAlpha = 0.12;
      context.fill();
      context.globalAlpha = 0.8;
      context.stroke();
    }
    context.globalAlpha = 1;
  }

  draw(context) {
    const { app, stage } = this,
      { window, size, part } = stage.viewer;
    if (part && area(window) < area([0, 0, ...size]) && app.view.job !== "paint")
      this.#frame(context, window, "#fff", 1, [6, 4]);
    if (app.view.job === "count" && app.showsResult && app.tool !== "regions") {
      this.#drawOutlines(context);
      for (const { box, class: name, state } of this.objects) {
        const styles = {
          own: [colourOf(app, name), 3],
          found: [colourOf(app, name), 1.2],
          rejected: ["#ff5c5c", 1.5, [4, 4]],
          complete: ["#fff", 1.5, [10, 5]],
        };
        if (!(this.#drag?.box && same(box, this.#drag.moved?.box))) this.#frame(context, box, ...styles[state]);
      }
    }
    const box = this.#drag?.box ?? this.chosenObject?.box;
    if (!box) return;
    this.#frame(context, box, "#fff", 1);
    const [x0, y0, x1, y1] = stage.onScreen(box),
      half = 3 * devicePixelRatio;
    context.fillStyle = "#fff";
    for (const x of [x0, x1]) for (const y of [y0, y1]) context.fillRect(x - half, y - half, 2 * half, 2 * half);
  }
}
