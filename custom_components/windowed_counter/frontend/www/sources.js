// Lists the sources of a counter that counts each one separately, worst first.

import { excludeButton, pageOf } from "./device-list.js";
import { IconButton, arrange, make, setText, showText } from "./dom.js";
import { Meter } from "./meter.js";
import {
  ACTION_ICONS,
  clearingAction,
  clearingQuestion,
  describe,
  describeHeard,
  isHeartbeat,
} from "./status.js";
import { Timeline } from "./timeline.js";

const SHOWN_AT_FIRST = 5;
const STILL_FOR = 1500;
// Where a row has no room for its word, it shows a shape as well as a colour.
const SIGNS = {
  alarm: "mdi:alert",
  hold: "mdi:timer-sand",
  good: "mdi:check",
  busy: "mdi:circle-medium",
  rest: "mdi:minus",
};
const CLEARED = { state: "idle", count: 0, bars: [], notable: [], waits_for: null, active_since: null };

export const SOURCES_STYLES = `
  .sources { display: grid; grid-template-columns: minmax(0, 1fr); gap: 10px; margin: 0;
    padding: 0; list-style: none; --lane: 18px; }
  .source { display: grid; grid-template-columns: minmax(0, 1fr) auto auto auto;
    align-items: center; }
  .source-name { color: inherit; text-decoration: none; }
  .source-name[href]:hover { text-decoration: underline; }
  .source .about { display: flex; align-items: baseline; column-gap: 8px; flex-wrap: wrap;
    padding-inline-end: 8px; }
  .source .sign { display: none; flex: none; align-self: center; color: var(--tone);
    --mdc-icon-size: 14px; }
  .source .word, .source .wait { font-size: 12px; }
  .source .wait { color: var(--secondary-text-color); }
  .source .icon-button { min-height: 32px; min-width: 32px; padding: 0; margin-inline-end: -7px;
    color: var(--secondary-text-color); }
  .source .exclude { margin-inline-start: 7px; }
  .source .label { display: none; }
  .source .timeline { grid-column: 1 / -1; border-radius: 5px; }
  .more { align-self: start; font-size: 12px; min-height: 24px; color: var(--primary-color); }
  .unlisted { font-size: 12px; color: var(--secondary-text-color); }
`;

/** Returns a picture's cycles. One in a cooldown has just reached the limit, so it leads. */
export function inOrder({ cycles }) {
  const isCooling = (cycle) => Number(cycle.state === "cooldown");
  return [...cycles].sort((one, other) => isCooling(other) - isCooling(one));
}

export class SourceList {
  /** `act` takes an action and a key, and `exclude` a device. `redraw` asks for other rows. */
  constructor({ act, exclude, redraw }) {
    this._act = act;
    this._exclude = (device) => {
      this.holdStill();
      exclude(device);
    };
    this._redraw = redraw;
    this._rows = new Map();
    this.element = make("ul.sources");
    this.more = make("button.more");
    this.unlisted = make("div.unlisted");
    this.more.onclick = () => {
      this._isExpanded = !this._isExpanded;
      this._stillness = undefined;
      redraw();
    };
  }

  get shown() {
    return this._rows.size;
  }

  /** Returns how many rows are whole within an element that scrolls. */
  shownWithin(element) {
    const { top, bottom } = element.getBoundingClientRect();
    const boxes = [...this.element.children].map((row) => row.getBoundingClientRect());
    return boxes.filter((box) => box.top > top - 1 && box.bottom < bottom + 1).length;
  }

  /** Keeps each row in its place for a moment, so that a second tap hits nothing else. */
  holdStill() {
    clearTimeout(this._stillness);
    this._stillness = setTimeout(() => {
      this._stillness = undefined;
      this._redraw();
    }, STILL_FOR);
  }

  show(picture, locale) {
    const all = picture.sources ? inOrder(picture) : [];
    const byId = new Map(all.map((cycle, index) => [cycle.source?.key ?? index, cycle]));
    if (!this._stillness) {
      this._arrange([...byId.keys()].slice(0, this._isExpanded ? undefined : SHOWN_AT_FIRST));
      this._offerMore(picture.sources - this.shown, all.length > SHOWN_AT_FIRST, locale);
    }
    for (const [id, row] of this._rows) {
      row.show(picture, byId.get(id) ?? { ...row.cycle, ...CLEARED }, locale);
    }
  }

  // A row lasts as long as its source, so that a press or the focus survives an update.
  _arrange(ids) {
    const before = this._rows;
    const rowOf = (id) => before.get(id) ?? new Row(this._act, this._exclude);
    this._rows = new Map(ids.map((id) => [id, rowOf(id)]));
    arrange(this.element, [...this._rows.values()].map((row) => row.element));
    this.element.hidden = !ids.length;
  }

  _offerMore(number, isLong, locale) {
    const others = { count: locale.number(number) };
    const toggle = this._isExpanded ? locale.say("fewer") : locale.say("more", others);
    showText(this.more, isLong && toggle);
    showText(this.unlisted, this._isExpanded && number > 0 && locale.say("unlisted", others));
  }

  /** Moves to the present, and returns how soon it is worth moving again. */
  tick(now) {
    return Math.min(...[...this._rows.values()].map((row) => row.tick(now)));
  }
}

class Row {
  constructor(act, exclude) {
    this._sign = make("ha-icon.sign", { role: "img" });
    this._name = make("a.source-name.one-line");
    this._word = make("span.word.one-line");
    this._wait = make("span.wait");
    this._meter = new Meter();
    this._timeline = new Timeline();
    this._clear = new IconButton("clear", () => {
      const { _picture: picture, _locale: locale, _action: action, cycle } = this;
      const question = clearingQuestion(picture, [cycle], locale.source(cycle.source), locale);
      if (!question || window.confirm(question)) act(action, cycle.source.key);
    });
    this._onExclude = exclude;
    this._exclude = new IconButton("exclude", () => this._excluding.press());
    this.element = make(
      "li.source",
      {},
      make("div.about", {}, this._sign, this._name, this._word, this._wait),
      this._meter.score,
      this._clear.element,
      this._exclude.element,
      this._timeline.element,
    );
  }

  show(picture, cycle, locale) {
    this._picture = picture;
    this.cycle = cycle;
    this._locale = locale;
    const name = locale.source(cycle.source);
    setText(this._name, name);
    this._name.title = name;
    this._meter.show(picture, cycle, locale);
    this._timeline.show(picture, cycle);
    const action = (this._action = clearingAction(picture, [cycle]) ?? "reset");
    this._clear.show(ACTION_ICONS[action], locale.say(`${action}_one`, { name }));
    this._clear.element.hidden = !picture.may_control;
    // An action with no key would clear every source, so a row without one has no button.
    this._clear.element.style.visibility = cycle.source?.key ? "" : "hidden";
    this._showDevice(picture.is_admin ? cycle.source : null, locale);
  }

  // Only an admin can open a device's page, or leave the device out.
  _showDevice(source, locale) {
    const page = source && pageOf(source);
    if (page) this._name.href = page;
    this._excluding = excludeButton(source ?? {}, locale, this._onExclude);
    this._exclude.show(this._excluding.icon, this._excluding.label);
    this._exclude.element.hidden = !source || !("device_id" in source);
    this._exclude.element.style.visibility = source?.device_id === source?.key ? "" : "hidden";
  }

  tick(now) {
    const { word, detail, tone } = describe(this._picture, this.cycle, now, this._locale);
    setText(this._word, word);
    this._word.title = detail;
    const heard =
      isHeartbeat(this._picture) && describeHeard(this._picture, this.cycle, now, this._locale);
    showText(this._wait, tone === "hold" || this.cycle.waits_for ? detail : heard);
    this.element.dataset.tone = tone;
    this._sign.setAttribute("icon", SIGNS[tone]);
    this._sign.setAttribute("aria-label", word);
    return this._timeline.tick(now);
  }
}
