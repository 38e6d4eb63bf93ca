// Lists of devices, which can be cut short or folded away.

import { IconButton, arrange, make, setText, showText } from "./dom.js";

const STILL_FOR = 1000;

export const DEVICE_LIST_STYLES = `
  .devices { margin: 0; padding: 0; list-style: none; }
  .device { display: grid; grid-template-columns: minmax(0, 1fr) auto; align-items: start;
    padding-block: 4px; }
  .device .about { display: flex; flex-wrap: wrap; align-items: baseline; column-gap: 8px;
    align-self: center; font-size: 12px; line-height: 16px; color: var(--secondary-text-color); }
  .device .source-name { font-size: 14px; line-height: 20px; color: var(--primary-text-color); }
  .device .state { color: color-mix(in srgb, var(--tone) 75%, var(--primary-text-color)); }
  .device .note { flex-basis: 100%; }
  .device .safety { --mdc-icon-size: 15px; display: flex; align-self: center; }
  .device .title { display: flex; align-items: baseline; gap: 4px; min-width: 0; }
  .device .buttons { display: flex; margin-inline-end: -7px; }
  .device .icon-button { min-height: 32px; min-width: 32px; padding: 0;
    color: var(--secondary-text-color); }
  .device .label { display: none; }
  .device > .device-list { grid-column: 1 / -1; }
  .device .device { padding-block: 0; }
  .device .device .source-name { font-size: 13px; }
  .device .more { text-align: start; }
  .still .buttons { pointer-events: none; }
  .fold { border-top: 1px solid var(--track); }
  .fold summary { position: sticky; top: 0; z-index: 1; padding-block: 7px; font-size: 13px;
    line-height: 18px; font-weight: 500; cursor: pointer; }
  .fold[open] { padding-bottom: 4px; }
  .fold[open] summary { background: var(--surface); }
  .fold summary::marker { color: var(--secondary-text-color); }
`;

/** Returns the address of the page of a source's device or integration, if it has one. */
export function pageOf({ device_id: device, integration }) {
  if (device) return `/config/devices/device/${device}`;
  return integration && `/config/integrations/integration/${integration}`;
}

/** Returns the button that leaves a device out, once the user has agreed. */
export function excludeButton({ device_id: device, name }, locale, exclude) {
  return {
    icon: "mdi:eye-off-outline",
    label: locale.say("exclude", { name }),
    press: () => window.confirm(locale.say("exclude_sure", { name })) && exclude(device),
  };
}

export class DeviceList {
  /** Rows beyond `most` are shown when the user asks for them. */
  constructor(kind, most = Infinity) {
    this._most = most;
    this._rows = new Map();
    this._list = make("ul.devices");
    this._more = make("button.more");
    this._more.onclick = () => {
      this._isExpanded = !this._isExpanded;
      this.show(...this._shown);
    };
    this.element = make(`div.device-list.${kind}`, {}, this._list, this._more);
  }

  /** `describe` returns what an item's row shows. It is asked only about rows that exist. */
  show(items, describe, locale) {
    this._shown = [items, describe, locale];
    const shown = this._isExpanded ? items : items.slice(0, this._most);
    const before = this._rows;
    this._rows = new Map(shown.map(({ key }) => [key, before.get(key) ?? new Row()]));
    arrange(this._list, [...this._rows.values()].map((row) => row.element));
    for (const item of shown) this._rows.get(item.key).show(item, describe, locale);
    const count = locale.number(items.length - shown.length);
    const toggle = this._isExpanded ? locale.say("fewer") : locale.say("more", { count });
    showText(this._more, items.length > this._most && toggle);
    this.element.hidden = !items.length;
  }
}

/** A list behind a heading. It has rows only while it is open. */
export class Fold {
  constructor(kind) {
    this._kind = kind;
    this._heading = make("summary");
    this._list = new DeviceList("folded");
    this.element = make(`details.fold.${kind}`, { hidden: "" }, this._heading, this._list.element);
    this.element.ontoggle = () => this.show(...this._shown);
  }

  show(items, describe, locale) {
    this._shown = [items, describe, locale];
    setText(this._heading, `${locale.say(`group_${this._kind}`)} (${locale.number(items.length)})`);
    this._list.show(this.element.open ? items : [], describe, locale);
    this.element.hidden = !items.length;
  }
}

/** The devices that have been left out, which an admin can put back. */
export class LeftOut {
  constructor(include) {
    this._include = include;
    this._fold = new Fold("left_out");
    this.element = this._fold.element;
  }

  show({ left_out: devices }, locale) {
    const describe = (device) => {
      const label = locale.say("include", device);
      const press = () => this._include(device.key);
      return { page: pageOf(device), buttons: [{ icon: "mdi:eye-outline", label, press }] };
    };
    const inOrder = [...devices].sort((one, other) => locale.compare(one.name, other.name));
    this._fold.show(inOrder, describe, locale);
  }
}

class Row {
  constructor() {
    this._name = make("a.source-name.one-line");
    this._title = make("span.title", {}, this._name);
    this._state = make("span.state");
    this._note = make("span.note");
    this._buttons = [];
    this._bar = make("div.buttons");
    const about = make("div.about", {}, this._title, this._state, this._note);
    this.element = make("li.device", {}, about, this._bar);
  }

  show(item, describe, locale) {
    const { name = item.name, state, note, tone = "rest", page, buttons } = describe(item);
    setText(this._name, name);
    this._name.title = name;
    if (page) this._name.href = page;
    showText(this._state, state);
    showText(this._note, note);
    this.element.dataset.tone = tone;
    this._showSafety(item.is_safety, locale);
    this._showButtons(buttons);
    if (item.members?.length && !this._members) {
      this._members = new DeviceList("members", 3);
      this.element.append(this._members.element);
    }
    this._members?.show(item.members, describe, locale);
  }

  _showSafety(isSafety, locale) {
    if (isSafety && !this._safety) {
      this._safety = make("ha-icon.safety", { icon: "mdi:shield-outline", role: "img" });
      this._title.prepend(this._safety);
    }
    if (!this._safety) return;
    this._safety.hidden = !isSafety;
    this._safety.title = this._safety.ariaLabel = locale.say("safety");
  }

  _showButtons(wanted) {
    this._wanted = wanted;
    wanted.forEach(({ icon, label }, index) => {
      this._buttons[index] ??= new IconButton("act", () => this._press(index));
      this._buttons[index].show(icon, label);
    });
    arrange(this._bar, this._buttons.slice(0, wanted.length).map((button) => button.element));
  }

  // This row is about to go, and a second tap must not hit the one that takes its place.
  _press(index) {
    const { classList } = this.element.closest(".body");
    this._wanted[index].press();
    classList.add("still");
    setTimeout(() => classList.remove("still"), STILL_FOR);
  }
}
