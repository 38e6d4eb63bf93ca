// The buttons at the foot of the card.

import { IconButton, make } from "./dom.js";
import { ACTION_ICONS, clearingAction, clearingQuestion } from "./status.js";

// Words differ in length between languages. A label that has no room wraps onto a second
// line, which is out of sight, so that its button shows an icon and not half a word.
export const CONTROLS_STYLES = `
  footer { display: flex; flex: none; margin: auto -8px 0; }
  footer .spacer { margin-inline: auto; }
  footer .gate .label { display: none; }
  @container (min-width: 261px) {
    footer .tune { flex: 1 1 0; max-width: max-content; }
    footer .clear { flex: 0 1 auto; }
    footer .set { flex: 0 1 auto; }
    footer .set:not([hidden]) ~ .clear .label { display: none; }
    footer :is(.tune, .set, .clear) { flex-wrap: wrap; height: 0; overflow: hidden; }
    footer .tune { justify-content: start; }
    footer :is(.set, .clear) { justify-content: end; }
    footer :is(.tune, .set, .clear) > * { display: flex; align-items: center; height: 100%; }
  }
  @container (min-width: 261px) and (max-width: 335px) {
    footer .why ha-icon { display: none; }
    footer .icon-button { min-width: 34px; }
  }
  @container (max-width: 260px) {
    footer .label, footer .spacer { display: none; }
    footer .icon-button { flex: 1; min-width: 0; padding: 0; }
  }
`;

export class Controls {
  /** `sourcesInSight` returns how many of the counter's sources the user can see. */
  constructor({ act, explain, tune, setCount, sourcesInSight }) {
    this._why = new IconButton("why", explain);
    this._tune = new IconButton("tune", tune);
    this._set = new IconButton("set", setCount);
    this._clear = new IconButton("clear", () => {
      const clearsUnseen = this._sources > Math.max(1, sourcesInSight());
      const [action, question] = [this._clearing, this._question || (clearsUnseen && this._unseen)];
      if (!question || window.confirm(question)) act(action);
    });
    this._gate = new IconButton("gate", () => act(this._gating));
    const elements = (...buttons) => buttons.map((button) => button.element);
    this.element = make("footer", {}, ...elements(this._why, this._tune), make("div.spacer"));
    this.element.append(...elements(this._set, this._clear, this._gate));
  }

  show(picture, locale) {
    const { say } = locale;
    this._why.show("mdi:help-circle-outline", say("why"));
    this._tune.show("mdi:tune-variant", say("tune"));
    this._tune.element.hidden = !picture.is_admin;
    this._set.show("mdi:pencil-outline", say("set_count"));
    this._set.element.hidden = !picture.is_settable || !picture.may_control;

    this._clearing = clearingAction(picture, picture.cycles);
    const action = this._clearing ?? "reset";
    const label = say(picture.sources === null ? action : `${action}_all`);
    this._clear.show(ACTION_ICONS[action], label, Boolean(this._clearing));
    this._sources = picture.sources;
    this._question = clearingQuestion(picture, picture.cycles, picture.name, locale);
    this._unseen = say("clear_all", { count: locale.number(picture.sources) });

    this._gating = picture.is_disabled ? "enable" : "disable";
    this._gate.show(ACTION_ICONS[this._gating], say(this._gating));
    this._clear.element.hidden = this._gate.element.hidden = !picture.may_control;
  }
}
