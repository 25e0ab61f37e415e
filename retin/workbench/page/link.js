// The page's line to the kernel: numbered requests, their replies, and whether anyone is still there.

const PATIENCE = 6000; // milliseconds that a ping may go unanswered
const PART = 4 * 2 ** 20; // bytes of an upload in one message

export class Link {
  #model;
  #replies = new Map();
  #timer;
  #pinged = 0;
  #receive;
  number = 0;
  isLost = false;

  constructor(model, onMessage) {
    this.#model = model;
    // Two views of one widget hear each other's replies, so each numbers its requests from a different start.
    this.number = Date.now() * 1000;
    this.#receive = (message, buffers) => {
      const wasLost = this.isLost,
        reply = this.#replies.get(message.number);
      [this.#pinged, this.isLost] = [0, false];
      this.#replies.delete(message.number);
      if (reply) reply({ ...message, bytes: buffers?.[0] });
      if (message.number == null || wasLost) onMessage(message);
    };
    model.on("msg:custom", this.#receive);
    this.#timer = setInterval(() => {
      if (document.hidden || this.isLost) return;
      if (!this.#pinged) this.#ping();
      else this.isLost = Date.now() - this.#pinged > PATIENCE;
      if (this.isLost) onMessage({});
    }, 2000);
  }

  #ping() {
    this.#pinged = Date.now();
    this.request("ping");
  }

  request(action, args = {}, buffers = []) {
    const number = ++this.number;
    return new Promise((resolve) => {
      this.#replies.set(number, resolve);
      try {
        this.#model.send({ number, action, ...args }, undefined, buffers);
      } catch {
        this.isLost = true; // the kernel has been ended
      }
    });
  }

  close() {
    clearInterval(this.#timer);
    this.#model.off("msg:custom", this.#receive);
  }
}

export async function upload(app, files) {
  for (const file of files) {
    if (file.size > 200 * 2 ** 20) {
      app.tell(`${file.name} is over 200 MB; put it in the folder instead.`, true);
      continue;
    }
    for (let start = 0; start < Math.max(file.size, 1); start += PART) {
      const args = { name: file.name, is_first: !start, is_last: start + PART >= file.size };
      await app.ask("upload", args, [await file.slice(start, start + PART).arrayBuffer()]);
    }
  }
}

export function download(name, bytes) {
  const href = URL.createObjectURL(new Blob([bytes]));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}
