// The brush and the eraser. A line is drawn here at once, and stays until the kernel's tiles show it.
import { colourOf } from "./answers.js";

export class Brush {
  #line = null;
  #sent = [];
  width = 10; // in screen pixels

  constructor(app, stage) {
    Object.assign(this, { app, stage });
  }

  cursor() {
    return "crosshair";
  }

  down(point) {
    const name = this.app.tool === "brush" ? this.app.activeClass : null;
    this.#line = {
      entry: this.stage.viewer.entry,
      points: [point],
      width: Math.max(this.width / this.stage.scale, 1),
      name,
    };
  }

  move(point) {
    const last = this.#line?.points.at(-1);
    if (last && Math.hypot(point[0] - last[0], point[1] - last[1]) * this.stage.scale >= 2)
      this.#line.points.push(point);
  }

  up() {
    if (!this.#line) return;
    const { name, ...line } = this.#line;
    this.app.ask(name ? "paint" : "erase", name ? this.#line : line);
    this.#sent.push({ ...this.#line, number: this.app.link.number });
    this.#line = null;
  }

  draw(context, areTilesFresh) {
    const { app, stage } = this;
    if (areTilesFresh) this.#sent = this.#sent.filter((line) => line.number > app.after);
    context.lineCap = context.lineJoin = "round";
    for (const line of [...this.#sent, this.#line].filter((one) => one?.entry === stage.viewer.entry)) {
      context.beginPath();
      for (const point of [line.points[0], ...line.points]) context.lineTo(...stage.onScreen(point));
      [context.strokeStyle, context.lineWidth] = [
        line.name ? colourOf(app, line.name) : "#fff9",
        line.width * stage.scale * devicePixelRatio,
      ];
      context.stroke();
    }
    if (!stage.pointer || stage.tool !== this) return;
    context.beginPath();
    context.arc(
      ...stage.onScreen(stage.pointer),
      (Math.max(this.width, stage.scale) / 2) * devicePixelRatio,
      0,
      2 * Math.PI,
    );
    for (const [style, width] of [
      ["#000", 3],
      ["#fff", 1.5],
    ]) {
      [context.strokeStyle, context.lineWidth] = [style, width];
      context.stroke();
    }
  }
}
