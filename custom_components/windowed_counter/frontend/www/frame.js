// What every counter's card has: its name, a line of status, an open repair and a body.

import { make, setText } from "./dom.js";

/** Returns a line that begins with an icon. */
export const noted = (kind, icon) => make(kind, {}, make("ha-icon", { icon }), make("span"));

export class Frame {
  constructor(showDetails) {
    this._name = make("button.name.one-line");
    this._name.onclick = showDetails;
    this._status = ["worst", "word", "joint", "detail"].map((part) => make(`span.${part}`));
    this._problem = noted("a.problem", "mdi:alert-outline");
    this.body = make("div.body", { tabindex: -1 }, this._problem);
    this._header = make("header", {}, this._name, make("div.status", {}, ...this._status));
    this._parts = [this.body];
    this.element = make("ha-card", {}, make("div.frame", {}, this._header, this.body));
  }

  /** Puts one element beside the name, and perhaps another below the body. */
  add(corner, ...foot) {
    this._name.after(corner);
    this.body.after(...foot);
    this._parts.push(corner, ...foot);
  }

  /** `absence` says why there is no current picture, and `problem` names an open repair. */
  show({ name, picture, absence, problem, rows }) {
    this._absence = undefined;
    setText(this._name, name);
    this._name.title = name;
    const { classList } = this.element;
    classList.toggle("low", rows <= 2);
    classList.toggle("short", rows <= 3);
    classList.toggle("absent", Boolean(absence));
    classList.toggle("empty", !picture);
    for (const part of this._parts) {
      part.hidden = !picture;
      part.inert = Boolean(absence);
    }
    if (absence || !picture) this.showStatus({ tone: "rest", detail: absence });
    this._absence = absence;
    this._problem.hidden = !problem;
    setText(this._problem.lastChild, problem ?? "");
    if (picture?.is_admin) this._problem.href = "/config/repairs";
  }

  /** Sets the line of status, unless it is saying why the counter is absent. */
  showStatus({ source = "", word = "", joint = " · ", detail = "", tone }) {
    if (this._absence) return;
    const texts = [source && `${source}: `, word, word && detail && joint, detail];
    this._status.forEach((part, index) => setText(part, texts[index] || ""));
    this.element.dataset.tone = tone;
  }
}
