// "Set count": puts a number in place of a count that never expires.

import { make, showText } from "./dom.js";
import { shield } from "./modal.js";
import { openPanel } from "./panel.js";

const MAX_COUNT = 1e12;

const SET_COUNT_STYLES = `
  dialog.set-count { --width: 380px; }
  .set-count form, .set-count label { display: grid; grid-template-columns: minmax(0, 1fr); }
  .set-count form { gap: 14px; }
  .set-count label { gap: 4px; }
  .set-count :is(input, select) { box-sizing: border-box; width: 100%; height: 40px; padding: 0 10px;
    font: inherit; font-size: 16px; color: inherit; background: var(--surface);
    border: 1px solid var(--secondary-text-color); border-radius: 8px; }
  .set-count .save { justify-self: end; min-height: 40px; padding: 0 20px; border-radius: 20px;
    font-weight: 500; color: var(--text-primary-color); background: var(--primary-color); }
  .set-count .save:disabled { color: var(--disabled-text-color); background: var(--wash);
    cursor: default; }
`;

/** Returns a choice among the members of the target or, if there is no target, a box for a key. */
function keyField({ cycles, members }, locale) {
  const counted = cycles.map((cycle) => cycle.source).filter((source) => source?.key);
  const sources = new Map([...counted, ...members].map((source) => [source.key, source]));
  const options = [...sources].map(([value, source]) =>
    make("option", { value }, locale.source(source)),
  );
  if (members.length) return [make("select", {}, ...options)];
  const box = make("input", { required: "", list: "keys" });
  return [box, make("datalist", { id: "keys" }, ...options)];
}

export class SetCountPanel {
  /** `save` takes the count, and the key if each source is counted separately. */
  constructor(parent, picture, name, locale, save, onClose) {
    const { say } = locale;
    this._count = make("input", { type: "number", required: "", min: 0, max: MAX_COUNT });
    this._notice = make("p", { role: "status" });
    this._save = make("button.save", {}, say("save"));
    const form = make("form", {}, make("label", {}, say("new_count"), this._count));
    form.append(this._notice, this._save);
    if (picture.sources !== null) {
      const field = keyField(picture, locale);
      this._key = field[0];
      this._key.oninput = () => this._offerCount();
      form.prepend(make("label", {}, say("source"), ...field));
    }
    form.onsubmit = (event) => {
      event.preventDefault();
      this.dialog.close();
      save(this._count.valueAsNumber, this._key?.value);
    };
    const about = { kind: "set-count", title: name, subtitle: say("set_count"), locale, onClose };
    this.dialog = openPanel(parent, about, make("style", {}, SET_COUNT_STYLES), form);
    shield(this.dialog);
    this.show(picture, locale);
    this._offerCount();
    this._count.oninput = () => (this._isTyped = true);
    this._count.select();
    (this._key ?? this._count).focus();
  }

  show(picture, locale) {
    this._picture = picture;
    this._locale = locale;
    // The counter would ignore the new count.
    this._save.disabled = this._cycle()?.state === "cooldown";
    showText(this._notice, this._save.disabled && locale.say("set_in_cooldown"));
  }

  _cycle() {
    return this._picture.cycles.find(({ source }) => !this._key || source?.key === this._key.value);
  }

  _offerCount() {
    if (!this._isTyped) this._count.value = this._cycle()?.count ?? "";
    this.show(this._picture, this._locale);
  }
}
