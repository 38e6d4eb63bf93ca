// The face of a counter that counts. It lays the parts out, and hands each its share of a picture.

import { Controls } from "./controls.js";
import { LeftOut } from "./device-list.js";
import { make, setText, showText } from "./dom.js";
import { Frame, noted } from "./frame.js";
import { SECOND } from "./locale.js";
import { Meter } from "./meter.js";
import { SourceList, inOrder } from "./sources.js";
import { describeLeader, describePrevious, describeTrigger, leaderOf } from "./status.js";
import { Axis, Timeline } from "./timeline.js";

export class Face {
  /** `handlers` holds what the face's buttons do. `CounterCard` lists them. */
  constructor(handlers) {
    this._frame = new Frame(handlers.showDetails);
    this._meter = new Meter();
    this._timeline = new Timeline();
    this._axis = new Axis();
    const act = (action, key) => {
      this._sources.holdStill();
      handlers.act(action, key);
    };
    const sourcesInSight = () => this._sources.shownWithin(this._frame.body);
    this._sources = new SourceList({ ...handlers, act });
    this._controls = new Controls({ ...handlers, act, sourcesInSight });
    this._leftOut = new LeftOut(handlers.include);
    this._trigger = noted("div.last-trigger", "mdi:bell-ring-outline");
    this._previous = make("div.previous");
    this._frame.body.append(
      this._meter.bar,
      this._timeline.element,
      this._sources.element,
      this._axis.element,
      this._sources.unlisted,
      this._sources.more,
      this._previous,
      this._trigger,
      this._leftOut.element,
    );
    this._frame.add(this._meter.score, this._controls.element);
    this.element = this._frame.element;
    this.element.onanimationend = () => this.element.classList.remove("flash");
  }

  show(view) {
    const { picture, rows, locale } = view;
    this._flashIfTriggered(picture);
    this._picture = picture;
    this._locale = locale;
    this._frame.show(view);
    if (!picture) return;

    // A low card has no room for the list, so a source in a cooldown counts as its worst.
    const isLow = rows <= 2;
    const [worst] = isLow ? inOrder(picture) : picture.cycles;
    const leader = (this._leader = leaderOf(picture, worst));
    this._meter.show(picture, leader, locale);
    this._timeline.show(picture, leader);
    this._sources.show(isLow ? { ...picture, sources: 0 } : picture, locale);
    this._timeline.element.hidden ||= this._sources.shown > 0;
    this._axis.show(picture, leader, locale);
    showText(this._previous, describePrevious(picture, locale));
    this._controls.show(picture, locale);
    this._leftOut.show(picture, locale);

    this._trigger.hidden = !picture.last_trigger;
    // A rate limit's trigger only says that one was let through.
    const flash = picture.lets_through ? "var(--tone)" : "var(--alarm)";
    this.element.style.setProperty("--flash", flash);
  }

  /** Moves to the present, and returns how soon it is worth moving again. */
  tick(now) {
    const [picture, leader, locale] = [this._picture, this._leader, this._locale];
    const source = picture.sources ? locale.source(leader.source) : "";
    this._frame.showStatus({ source, ...describeLeader(picture, leader, now, locale) });
    setText(this._trigger.lastChild, describeTrigger(picture, now, locale));
    return Math.min(SECOND, this._timeline.tick(now), this._sources.tick(now));
  }

  _flashIfTriggered(picture) {
    const before = this._picture;
    if (!picture?.last_trigger || before?.entity_id !== picture.entity_id) return;
    const isNew = picture.last_trigger.time !== before.last_trigger?.time;
    // A trigger that happened while the card was out of sight is no news.
    if (isNew && picture.now - picture.last_trigger.time < 5 * SECOND) {
      this.element.classList.add("flash");
    }
  }
}
