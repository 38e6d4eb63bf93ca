// Writes words, numbers, durations and times as the user's profile asks.

import { cardLanguage } from "./words.js";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
export const UNITS = { day: DAY, hour: HOUR, minute: MINUTE, second: SECOND };

export const NO_BREAK = "\u00a0";
// The locales behind the profile's number formats.
const NUMBER_LOCALES = {
  comma_decimal: "en-US",
  decimal_comma: "de",
  space_comma: "fr",
  quote_decimal: "de-CH",
};

export class Locale {
  /** Fetches the words of the user's language, and returns a locale that has them. */
  static async load(hass) {
    const { default: words } = await import(`./words/${cardLanguage(hass.locale.language)}.js`);
    return new Locale(hass, words);
  }

  constructor({ locale, config }, words) {
    const { language, number_format: numbers, time_format: times, time_zone: zone } = locale;
    this.say = (key, values = {}) => words[key].replace(/{(\w+)}/g, (_, name) => values[name]);
    this._language = language;
    this.compare = new Intl.Collator(cardLanguage(language), { numeric: true }).compare;
    this._numbers = new Intl.NumberFormat(
      numbers === "system" ? undefined : (NUMBER_LOCALES[numbers] ?? language),
      { useGrouping: numbers !== "none" },
    );
    const usual = new Intl.DateTimeFormat(times === "system" ? undefined : language, {
      hour: "numeric",
    });
    const hasTwelve = times === "12" || (times !== "24" && usual.resolvedOptions().hour12);
    this._clock = {
      hourCycle: hasTwelve ? "h12" : "h23",
      timeZone: zone === "server" ? config.time_zone : undefined,
    };
    // Making a formatter is slow, and the card needs the same few at every tick.
    this._formatters = new Map();
  }

  number(number) {
    return this._numbers.format(number);
  }

  /** Returns the name of a source in a picture. */
  source(source) {
    if (source?.is_hub) return this.say("hub", source);
    return source ? (source.name ?? this.say("hidden_source")) : this.say("no_source");
  }

  /** Returns a duration in its two largest units, such as "29 days 23 hr". */
  duration(milliseconds) {
    if (milliseconds < 10 * SECOND) return this._amount(milliseconds / SECOND, "second");
    let left = Math.round(milliseconds / SECOND) * SECOND;
    const units = Object.entries(UNITS).filter(([, size]) => size <= left);
    const parts = units.slice(0, 2).map(([unit, size]) => {
      const amount = Math.floor(left / size);
      left %= size;
      return amount && this._amount(amount, unit);
    });
    return parts.filter(Boolean).join(NO_BREAK);
  }

  /** Returns the time that is left, in whole seconds at least. */
  timeLeft(milliseconds) {
    return this.duration(Math.max(0, Math.ceil(milliseconds / SECOND)) * SECOND);
  }

  /** Returns the time that has passed. Seconds are left out after the first minute. */
  timePassed(milliseconds) {
    const step = milliseconds < MINUTE ? SECOND : MINUTE;
    return this.duration(Math.max(0, Math.floor(milliseconds / step)) * step);
  }

  /** Returns a duration that was learnt, and so is not exact, without needless detail. */
  roughly(milliseconds) {
    const step = [HOUR, MINUTE].find((unit) => milliseconds >= 5 * unit) ?? SECOND;
    return this.duration(Math.round(milliseconds / step) * step);
  }

  /** Returns the plural name of one of `UNITS`. */
  unitName(unit) {
    const parts = this._unitFormatter(unit, "long").formatToParts(5);
    return parts.find((part) => part.type === "unit").value;
  }

  /** Returns the parts of a time that `fields` names, as `Intl.DateTimeFormat` takes them. */
  time(time, fields) {
    return this._timeFormatter(this._language, fields).format(time);
  }

  /** Returns a time of day, with its date unless that is today's. */
  moment(time, now) {
    const date = { day: "numeric", month: "short" };
    const isToday = now - time < DAY && this.time(time, date) === this.time(now, date);
    return this.time(time, {
      ...(isToday ? {} : date),
      hour: "numeric",
      minute: "2-digit",
      second: "2-digit",
    });
  }

  /** Returns how long after the user's midnight a time is. */
  timeOfDay(time) {
    const fields = { hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" };
    const [hours, minutes, seconds] = this._timeFormatter("en-GB", fields).format(time).split(":");
    return hours * HOUR + minutes * MINUTE + seconds * SECOND + (time % SECOND);
  }

  _amount(amount, unit) {
    return this._unitFormatter(unit, "short").format(amount).replaceAll(" ", NO_BREAK);
  }

  _unitFormatter(unit, unitDisplay) {
    const options = { style: "unit", unit, unitDisplay };
    return this._formatter(Intl.NumberFormat, cardLanguage(this._language), options);
  }

  _timeFormatter(language, fields) {
    return this._formatter(Intl.DateTimeFormat, language, { ...this._clock, ...fields });
  }

  _formatter(Formatter, language, options) {
    const key = JSON.stringify([language, options]);
    if (!this._formatters.has(key)) this._formatters.set(key, new Formatter(language, options));
    return this._formatters.get(key);
  }
}
