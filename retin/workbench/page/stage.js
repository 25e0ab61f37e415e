// The viewer's canvas: it pans and zooms, draws the layers, and hands drags to the present tool.
import { Tiles } from "./tiles.js";
import { Boxes } from "./boxes.js";
import { Brush } from "./brush.js";

const CLOSEST = 48; // screen pixels to one of the picture's
const MOST_CLASS_TILES = 48; // on the screen; each takes up to half a second to classify

export class Stage {
  #frame = 0;
  #pan = null;
  #overlay = {};

  constructor(app) {
    Object.assign(this, { app, boxes: new Boxes(app, this), brush: new Brush(app, this), pointer: null });
    const canvas = (this.canvas = Object.assign(document.createElement("canvas"), {
      className: "rt-canvas",
      tabIndex: 0,
      ariaLabel: "Picture",
    }));
    canvas.addEventListener(
      "wheel",
      (event) => {
        event.preventDefault();
        this.zoom(
          Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : event.ctrlKey ? 0.01 : 0.002)),
          this.pointOf(event),
        );
      },
      { passive: false },
    );
    canvas.onpointerdown = (event) => this.#down(event);
    canvas.onpointermove = (event) => this.#move(event);
    canvas.onpointerup = canvas.onpointercancel = (event) => this.#up(event);
    canvas.onpointerleave = () => {
      this.pointer = null;
      this.redraw();
    };
    canvas.oncontextmenu = (event) => {
      event.preventDefault();
      event.stopPropagation();
    };
    new ResizeObserver(() => {
      this.wanted ??= this.fitted;
      this.redraw();
    }).observe(canvas);
  }

  get tool() {
    return { box: this.boxes, regions: this.boxes, brush: this.brush, eraser: this.brush }[this.app.tool];
  }

  show(viewer, epoch) {
    const [place, page] = [viewer && `${epoch} ${viewer.entry}`, viewer && `${epoch} ${viewer.page}`];
    if (viewer && page !== this.page)
      this.tiles = new Tiles(this.app.link, viewer.page, viewer.size, () => this.redraw());
    if (place !== this.place) [this.wanted, this.boxes.chosen, this.boxes.points] = [viewer?.window, null, []];
    Object.assign(this, { viewer, place, page });
    this.redraw();
  }

  #scaleFor([x0, y0, x1, y1]) {
    return 0.97 * Math.min(this.canvas.clientWidth / (x1 - x0), this.canvas.clientHeight / (y1 - y0));
  }

  // A tile is shown with some of its surroundings.
  fit(window) {
    const whole = [0, 0, ...this.viewer.size],
      box = window?.[2] ? window : whole;
    this.wanted = null;
    this.fitted = box; // until the user pans or zooms, it follows the canvas's size
    this.scale = Math.max(this.#scaleFor(box) / 1.5, this.#scaleFor(whole));
    this.centre = [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2];
    this.redraw();
  }

  zoom(factor, about = this.centre) {
    const least = this.#scaleFor([0, 0, ...this.viewer.size]) / 1.5;
    const scale = Math.max(Math.min(this.scale * factor, CLOSEST), least);
    this.centre = this.centre.map((value, axis) => about[axis] + ((value - about[axis]) * this.scale) / scale);
    [this.scale, this.fitted] = [scale, null];
    this.redraw();
  }

  pointOf(event) {
    const { left, top, width, height } = this.canvas.getBoundingClientRect();
    return [event.clientX - left - width / 2, event.clientY - top - height / 2].map(
      (offset, axis) => this.centre[axis] + offset / this.scale,
    );
  }

  inside(box) {
    return box.map((value, place) => Math.min(Math.max(value, 0), this.viewer.size[place % 2]));
  }

  get window() {
    const [across, down] = [this.canvas.clientWidth, this.canvas.clientHeight].map((length) => length / 2 / this.scale);
    const [x, y] = this.centre;
    return this.inside([Math.floor(x - across), Math.floor(y - down), Math.ceil(x + across), Math.ceil(y + down)]);
  }

  // From the picture's pixels to the canvas's, for a point or a box.
  onScreen(values) {
    const middle = [this.canvas.width / 2, this.canvas.height / 2];
    return values.map(
      (value, place) => middle[place % 2] + (value - this.centre[place % 2]) * this.scale * devicePixelRatio,
    );
  }

  #down(event) {
    this.canvas.setPointerCapture(event.pointerId);
    this.canvas.focus({ preventScroll: true });
    if (event.button || event.shiftKey || !this.tool) [this.#pan, this.fitted] = [this.pointOf(event), null];
    else this.tool.down(this.pointOf(event));
    this.redraw();
  }

  #move(event) {
    if (!this.scale) return;
    if (this.#pan)
      this.centre = this.inside(this.pointOf(event).map((value, axis) => this.centre[axis] + this.#pan[axis] - value));
    else this.tool?.move(this.pointOf(event));
    this.pointer = this.pointOf(event);
    this.redraw();
  }

  #up(event) {
    if (!this.#pan) this.tool?.up(this.pointOf(event));
    this.#pan = null;
    this.redraw();
  }

  redraw() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      if (this.viewer && this.canvas.clientWidth) this.#draw();
    });
  }

  #drawOverlay(context, { src, window }) {
    if (this.#overlay.address !== src)
      this.#overlay = Object.assign(new Image(), { src, address: src, onload: () => this.redraw() });
    const [x0, y0, x1, y1] = this.onScreen(window);
    context.drawImage(this.#overlay, x0, y0, x1 - x0, y1 - y0);
  }

  #draw() {
    const { app, canvas, tiles, viewer } = this,
      context = canvas.getContext("2d");
    [canvas.width, canvas.height] = [canvas.clientWidth, canvas.clientHeight].map((length) =>
      Math.round(length * devicePixelRatio),
    );
    if (this.wanted) this.fit(this.wanted);
    const level = Math.min(Math.max(Math.floor(-Math.log2(this.scale * devicePixelRatio)), 0), tiles.top),
      window = this.window;
    const layer = (name, version, places) => tiles.draw(context, (box) => this.onScreen(box), name, version, places);
    context.imageSmoothingEnabled = this.scale < 4; // closer than that, single pixels are what is wanted
    context.imageSmoothingQuality = "high";
    tiles.begin();
    let isReady = layer("picture", 0, tiles.within(level, window)),
      hint = tiles.error;
    if (isReady) tiles.want("picture", 0, [tiles.top, 0, 0]); // to stand in for whatever comes into view next
    if (viewer.overlay) this.#drawOverlay(context, viewer.overlay);
    if (app.view.job === "paint") {
      const places = app.showsResult && app.view.is_started ? tiles.within(Math.min(level, 1), window) : [];
      if (places.length > MOST_CLASS_TILES) hint ||= "Zoom in to see the class map.";
      else isReady &= layer("classes", app.view.version, places);
      const hasStrokes = layer("strokes", app.view.version, tiles.within(level, window));
      this.brush.draw(context, hasStrokes);
      isReady &= hasStrokes;
    }
    this.boxes.draw(context);
    tiles.fetch();
    canvas.style.cursor = this.#pan ? "grabbing" : (this.tool?.cursor() ?? "grab");
    Object.assign(canvas.dataset, { ready: Boolean(isReady), scale: this.scale, centre: this.centre });
    if (hint !== this.hint || this.scale !== this.shownScale) {
      [this.hint, this.shownScale] = [hint, this.scale];
      app.draw();
    }
  }
}
