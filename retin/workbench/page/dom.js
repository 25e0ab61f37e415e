// Describes elements, and changes the page to match. Elements that stay are kept, and with them the focus, the scroll
// position and what is half typed. Text is only ever set as text.

const SVG_TAGS = new Set(["svg", "path"]);

export function h(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  if (classes.length) properties = { ...properties, class: classes.map((name) => `rt-${name}`).join(" ") };
  return { tag, properties, children: present(children) };
}

function present(children) {
  return children.flat(Infinity).filter((child) => child || child === 0);
}

function setProperties(element, properties) {
  const before = element.described ?? {};
  for (const name of Object.keys({ ...before, ...properties })) {
    const value = properties[name];
    if (name === "key" || name === "ref") continue;
    if (name.startsWith("on")) element[name] = value ?? null;
    else if (name === "value") {
      const isBeingEdited = element.matches(":focus") && element.isEdited;
      if (!isBeingEdited && (value !== before.value || element.matches("select, [type=range]")))
        element.value = value ?? "";
    } else if (value === before[name]) continue;
    else if (name === "checked") element.checked = Boolean(value);
    else if (value == null || (value === false && !name.startsWith("aria-"))) element.removeAttribute(name);
    else element.setAttribute(name, value);
  }
  element.described = properties;
}

function create(child) {
  if (typeof child !== "object") return document.createTextNode("");
  if (SVG_TAGS.has(child.tag)) return document.createElementNS("http://www.w3.org/2000/svg", child.tag);
  const element = document.createElement(child.tag);
  if (child.tag === "input") {
    element.addEventListener("input", () => (element.isEdited = true));
    element.addEventListener("blur", () => (element.isEdited = false));
  }
  return element;
}

function identity(child) {
  return typeof child === "object" ? `${child.tag} ${child.properties.class} ${child.properties.key}` : "text";
}

export function patch(parent, ...described) {
  const spare = Map.groupBy(parent.childNodes, (node) => node.identity);
  const children = present(described);
  const nodes = children.map((child) => {
    if (child instanceof Node) return child;
    return spare.get(identity(child))?.shift() ?? Object.assign(create(child), { identity: identity(child) });
  });
  const kept = new Set(nodes);
  for (const node of [...parent.childNodes]) if (!kept.has(node)) node.remove();
  nodes.forEach((node, place) => {
    const child = children[place];
    if (parent.childNodes[place] !== node) parent.insertBefore(node, parent.childNodes[place] ?? null);
    if (child instanceof Node) return;
    if (typeof child !== "object") return void (node.data !== String(child) && (node.data = child));
    patch(node, child.children);
    setProperties(node, child.properties);
  });
}

export function button(text, onclick, more = {}, style = "") {
  return h(`button${style}`, { type: "button", onclick, ...more }, text);
}

const DOUBLE_CLICK = 400; // milliseconds
let lastClick = { timeStamp: -Infinity };

// A button whose second click, in a double click, does nothing: not even if another button has taken its place.
export function once(text, act, more = {}, style = "") {
  const onclick = (event) => {
    const isNear = Math.hypot(event.clientX - lastClick.clientX, event.clientY - lastClick.clientY) < 5;
    const isSecond =
      event.detail > 1 || (event.detail && isNear && event.timeStamp - lastClick.timeStamp < DOUBLE_CLICK);
    lastClick = event;
    event.stopPropagation();
    if (!isSecond) act();
  };
  return button(text, onclick, more, style);
}

// A form whose fields reach `submit` only by Enter or by its button, never by losing the focus.
export function form(submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit(Object.fromEntries(new FormData(event.target)), event.target);
  };
  return h("form", { onsubmit, autocomplete: "off" }, ...children);
}

export function plural(number, one, many = `${one}s`) {
  return `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
}

export function percent(share) {
  return `${Math.round(100 * share)}%`;
}
