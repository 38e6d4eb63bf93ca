// The latest picture of one counter, and the server's time.

import { DOMAIN } from "./entities.js";
import { Subscription } from "./subscription.js";

const REFUSALS = { unauthorized: "forbidden", invalid_format: "missing" };

export class Feed {
  constructor(onChange) {
    this._onChange = onChange;
    // The last picture is kept while the counter is away for a restart or a reload.
    this.picture = undefined;
    // Why the picture is not current, if it is not. It names one of the `absent_` texts.
    this.absent = undefined;
  }

  /** Follows a counter. It costs nothing to call this again with the same wishes. */
  follow(hass, entityId, withRecent) {
    const isLoaded = hass.config.components.includes(DOMAIN);
    const isSettled = isLoaded || hass.config.state === "RUNNING";
    const wishes = JSON.stringify([entityId, withRecent, isLoaded, isSettled]);
    if (wishes === this._wishes) return;
    this.close();
    this._wishes = wishes;
    if (entityId !== this._entityId) this.picture = this.absent = undefined;
    this._entityId = entityId;
    if (!entityId) {
      this._hear({ absent: "unset" });
    } else if (!isLoaded) {
      // Home Assistant loads the integration only if there is a counter.
      this._hear({ absent: isSettled && !this.picture ? "missing" : "waiting" });
    } else {
      this._subscription = new Subscription(
        hass.connection,
        { type: `${DOMAIN}/subscribe`, entity_id: entityId, with_recent: withRecent },
        (event) => this._hear(event),
        (error) => this._hear({ absent: REFUSALS[error?.code] ?? "waiting" }),
      );
    }
  }

  close() {
    this._subscription?.close();
    this._subscription = this._wishes = undefined;
  }

  /** Returns the server's time. The browser's own clock may be wrong, so it is not read. */
  now() {
    const { now, is_paused: isPaused } = this.picture;
    return isPaused ? now : now + Math.round(performance.now() - this._heardAt);
  }

  _hear(event) {
    this.absent = event.absent;
    if (!event.absent) {
      this.picture = event.is_judged ? this._completed(event) : event;
      this._heardAt = performance.now();
    } else if (event.absent !== "waiting") {
      this.picture = undefined;
    }
    this._onChange();
  }

  // After the first, an overview holds only the devices that differ, and null for each that left.
  _completed(overview) {
    if (overview.is_whole) return overview;
    const devices = Object.entries({ ...this.picture.devices, ...overview.devices });
    return { ...overview, devices: Object.fromEntries(devices.filter(([, device]) => device)) };
  }
}
