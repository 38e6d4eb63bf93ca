// Builds and updates elements. No markup is ever parsed, so users' text stays text.

const SVG_TAGS = new Set(["svg", "path"]);

/** Returns a new element, such as `make("div.row.wide", { title }, child, "text")`. */
export function make(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** Sets a text only if it differs, or a screen reader would repeat it. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Sets a text, and hides the element while there is none. */
export function showText(element, text) {
  setText(element, text || "");
  element.hidden = !text;
}

/** Gives a parent these children. Those that it has keep their focus, and are moved least. */
export function arrange(parent, children) {
  const focused = parent.querySelector(":focus");
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let place = parent.firstElementChild;
  for (const child of children) {
    if (child === place) place = place.nextElementSibling;
    else parent.insertBefore(child, place);
  }
  // A child that has gone leaves the focus to the card, where a second press does nothing.
  const heir = focused?.isConnected ? focused : focused && parent.closest(".body");
  heir?.focus({ preventScroll: true });
}

export const percent = (share) => `${(100 * share).toFixed(3)}%`;

export const clamp = (value, lowest, highest) => Math.min(highest, Math.max(lowest, value));

/** A button with an icon, and a label that narrow layouts hide. */
export class IconButton {
  constructor(name, onPress) {
    this._icon = make("ha-icon");
    this._label = make("span.label");
    this.element = make(`button.icon-button.${name}`, {}, this._icon, this._label);
    this.element.onclick = () => this._isUseful && onPress();
  }

  show(icon, label, isUseful = true) {
    this._isUseful = isUseful;
    this._icon.setAttribute("icon", icon);
    setText(this._label, label);
    this.element.title = label;
    this.element.setAttribute("aria-label", label);
    // The disabled attribute would drop the keyboard's focus after a press.
    this.element.setAttribute("aria-disabled", !isUseful);
  }
}
