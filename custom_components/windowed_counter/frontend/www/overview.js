// The face of a counter that judges devices. Trouble comes first, and the rest folds away.

import { DeviceList, Fold, LeftOut, excludeButton, pageOf } from "./device-list.js";
import { IconButton, make } from "./dom.js";
import { Frame } from "./frame.js";
import { SECOND } from "./locale.js";
import { ACTION_ICONS } from "./status.js";
import { describeAlert, describeAll, describeDevice, sortOut } from "./verdicts.js";

const TICK = 5 * SECOND;

export const OVERVIEW_STYLES = `
  .overview .frame { padding-bottom: 12px; }
  .overview header { grid-template-columns: minmax(0, 1fr) auto; align-items: center; }
  .overview .corner { display: flex; margin: -4px -7px -4px 0; }
  .overview .corner .icon-button { min-height: 32px; min-width: 32px; padding: 0; }
  .overview .corner .label { display: none; }
  .overview .status { margin-top: 4px; font-size: 14px; line-height: 20px; }
  .overview .status .word { white-space: normal; }
  .overview .status :is(.joint, .detail) { display: inline; }
  .overview .body { gap: 0; }
  .overview:not(.sized) .body { max-height: max(70vh, 360px); }
  :host([in-dialog]) .overview .body { max-height: none; }
  .overview :is(.problem, .alerts, .never_seen) { margin-bottom: 6px; }
  .alerts > ul > .device { margin: 0 -8px 4px; padding-inline: 8px; border-radius: 8px;
    background: color-mix(in srgb, var(--alarm) 10%, transparent); }
  .alerts > ul > .device > .about .state { flex-basis: 100%; font-size: 13px; line-height: 18px; }
  .alerts > ul > .device > .about .source-name { font-weight: 500; }
  .alerts .members { padding-inline-start: 12px; }
  .overview.short .frame { padding-bottom: 6px; }
  .overview.short .status { margin-top: 0; font-size: 13px; line-height: 16px; }
  .overview.short .alerts > ul > .device > .about .state { font-size: 12px; line-height: 15px; }
  .overview.low .alerts > ul > .device { padding-block: 2px; }
  @container (max-width: 260px) {
    .overview .status, .overview.short .status { font-size: 12px; line-height: 16px; }
    .overview .corner .clear { display: none; }
    .overview header { column-gap: 0; }
    .overview .device .source-name { font-size: 13px; line-height: 17px; }
    .overview .alerts > ul > .device { grid-template-columns: minmax(0, 1fr); }
    .overview .alerts > ul > .device > .buttons { justify-content: end; }
    .overview.low:has(.alerts:not([hidden])) .status { -webkit-line-clamp: 1; }
  }
`;

export class Overview {
  /** `handlers` has `act`, `exclude`, `include` and `showDetails`. */
  constructor(handlers) {
    this._handlers = handlers;
    this._frame = new Frame(handlers.showDetails);
    this._alerts = new DeviceList("alerts", 10);
    this._lists = {
      never_seen: new DeviceList("never_seen", 3),
      away: new Fold("away"),
      fine: new Fold("fine"),
      unjudged: new Fold("unjudged"),
      unwatched: new Fold("unwatched"),
    };
    this._leftOut = new LeftOut(handlers.include);
    const parts = [this._alerts, ...Object.values(this._lists), this._leftOut];
    this._frame.body.append(...parts.map((part) => part.element));
    this._clear = new IconButton("clear", () => {
      if (window.confirm(this._locale.say("reset_sure"))) handlers.act("reset");
    });
    this._gate = new IconButton("gate", () => handlers.act(this._gating));
    this._frame.add(make("div.corner", {}, this._clear.element, this._gate.element));
    this.element = this._frame.element;
    this.element.classList.add("overview");
  }

  show(view) {
    const { picture, locale, rows } = view;
    this._frame.show(view);
    this.element.classList.toggle("sized", rows > 0);
    this._locale = locale;
    if (picture !== this._picture) this._groups = sortOut(picture, locale);
    this._picture = picture;
    this._frame.showStatus(describeAll(picture, this._groups, locale));
    this._leftOut.show(picture, locale);
    this._clear.show(ACTION_ICONS.reset, locale.say("reset_all"));
    this._clear.element.hidden = !picture.may_control || picture.alerts.length < 2;
    this._gating = picture.is_disabled ? "enable" : "disable";
    this._gate.show(ACTION_ICONS[this._gating], locale.say(this._gating));
    this._gate.element.hidden = !picture.may_control;
  }

  /** Moves to the present, and returns how soon it is worth moving again. */
  tick(now) {
    const describe = (item) => this._describe(item, now);
    this._alerts.show(this._groups.alerts, describe, this._locale);
    for (const [name, list] of Object.entries(this._lists)) {
      list.show(this._groups[name], describe, this._locale);
    }
    return TICK;
  }

  // An item is an alert, or a device. An outage's row speaks for the devices below it.
  _describe(item, now) {
    const [picture, locale] = [this._picture, this._locale];
    const { act, exclude } = this._handlers;
    const isAlert = "reason" in item;
    const name = locale.source(item);
    const buttons = [];
    if (isAlert && picture.may_control) {
      const label = locale.say("reset_one", { name });
      buttons.push({ icon: ACTION_ICONS.reset, label, press: () => act("reset", item.key) });
    }
    if (picture.is_admin && item.key in picture.devices) {
      buttons.push(excludeButton(item, locale, exclude));
    }
    const row = { name, buttons, page: picture.is_admin && pageOf(item) };
    if (isAlert) return { ...row, ...describeAlert(item, now, locale) };
    if (item.trouble || picture.is_disabled) return row;
    return { ...row, ...describeDevice(item, now, locale) };
  }
}
