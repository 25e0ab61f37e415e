// A page as a pyramid of tiles, fetched as they come into view. Level 0 is full size, and each level above is half the last.

const SIDE = 512,
  AT_ONCE = 3,
  KEPT = 400;

export class Tiles {
  #cache = new Map();
  #asked = new Set();
  #wanted = [];

  constructor(link, page, size, onLoad) {
    Object.assign(this, { link, page, size, onLoad, error: "" });
    this.top = Math.max(Math.ceil(Math.log2(Math.max(...size) / SIDE)), 0);
  }

  #box(level, column, row) {
    const span = SIDE * 2 ** level;
    return [
      column * span,
      row * span,
      Math.min((column + 1) * span, this.size[0]),
      Math.min((row + 1) * span, this.size[1]),
    ];
  }

  // The places of the tiles that meet a window, the middle ones first.
  within(level, [x0, y0, x1, y1]) {
    const span = SIDE * 2 ** level,
      places = [];
    for (let row = Math.floor(y0 / span); row * span < y1; row++) {
      for (let column = Math.floor(x0 / span); column * span < x1; column++) places.push([level, column, row]);
    }
    const remoteness = ([, column, row]) =>
      Math.hypot((2 * column + 1) * span - x0 - x1, (2 * row + 1) * span - y0 - y1);
    return places.sort((a, b) => remoteness(a) - remoteness(b));
  }

  begin() {
    this.#wanted = [];
  }

  // Says whether it has yet to be fetched.
  want(layer, version, place) {
    const isLacking = this.#cache.get(`${layer} ${place}`)?.version !== version;
    if (isLacking) this.#wanted.push({ layer, version, place });
    return isLacking;
  }

  // Draws the best that is at hand: an earlier version of a tile, or part of a coarser one. Says whether all were fresh.
  draw(context, onScreen, layer, version, places) {
    let isFresh = true;
    for (const place of places) {
      if (this.want(layer, version, place)) isFresh = false;
      let [level, column, row] = place;
      while (level <= this.top && !this.#cache.get(`${layer} ${[level, column, row]}`)?.image)
        [level, column, row] = [level + 1, column >> 1, row >> 1];
      if (level > this.top) continue;
      const { image, box } = this.#cache.get(`${layer} ${[level, column, row]}`),
        part = this.#box(...place);
      const [across, down] = [image.width / (box[2] - box[0]), image.height / (box[3] - box[1])];
      const [x0, y0, x1, y1] = onScreen(part).map(Math.round);
      const source = [
        (part[0] - box[0]) * across,
        (part[1] - box[1]) * down,
        (part[2] - part[0]) * across,
        (part[3] - part[1]) * down,
      ];
      context.drawImage(image, ...source, x0, y0, x1 - x0, y1 - y0);
    }
    return isFresh;
  }

  fetch() {
    for (const { layer, version, place } of this.#wanted) {
      const key = `${layer} ${place}`;
      if (this.#asked.size < AT_ONCE && !this.#asked.has(key)) this.#load(key, layer, version, place);
    }
  }

  async #load(key, layer, version, place) {
    const box = this.#box(...place),
      size = [box[2] - box[0], box[3] - box[1]].map((length) => Math.ceil(length / 2 ** place[0]));
    this.#asked.add(key);
    const { bytes, error } = await this.link.request("tile", { layer, page: this.page, box, size });
    const image = bytes && (await createImageBitmap(new Blob([bytes])));
    if (layer === "picture") this.error = error ?? "";
    this.#asked.delete(key);
    this.#cache.delete(key);
    this.#cache.set(key, { image, box, version });
    const oldest = [...this.#cache.keys()].find((other) => !other.startsWith(`picture ${this.top},`));
    if (this.#cache.size > KEPT) this.#cache.delete(oldest);
    this.onLoad();
  }
}
