// Sorts a judged counter's devices into groups, and says how each stands and is watched.

import { NO_BREAK, SECOND } from "./locale.js";

/** Returns the alerts, and the other devices by group. Leak and smoke sensors lead each. */
export function sortOut(picture, locale) {
  const inOrder = (one, other) =>
    Number(other.is_safety ?? 0) - Number(one.is_safety ?? 0) ||
    locale.compare(one.name, other.name);
  // The ages come apart from the rest, because only they change all the time.
  const devices = Object.keys(picture.devices)
    .sort()
    .map((key, index) => {
      const age = picture.ages[index];
      const since = age === null ? null : picture.now - age * SECOND;
      return { key, device_id: key, since, ...picture.devices[key] };
    })
    .sort(inOrder);
  const groups = { trouble: [], never_seen: [], away: [], fine: [], unjudged: [], unwatched: [] };
  for (const device of devices) groups[groupOf(picture, device)].push(device);
  const alerts = picture.alerts.map((alert) => {
    const members = groups.trouble.filter(({ trouble }) => trouble === alert.key);
    const isOutage = !(alert.key in picture.devices);
    const isSafety = members.some((device) => device.is_safety);
    return { ...alert, is_safety: isSafety, members: isOutage ? members : [] };
  });
  alerts.sort((one, other) => Number(other.is_safety) - Number(one.is_safety));
  return { ...groups, alerts };
}

function groupOf(picture, device) {
  if (picture.is_disabled) return "unwatched";
  if (device.trouble) return "trouble";
  if (device.unjudged === "never_seen") return "never_seen";
  if (device.unjudged || !(device.silence_limit || device.away_limit)) return "unjudged";
  return device.away ? "away" : "fine";
}

/** Returns the line that answers whether everything is all right. */
export function describeAll(picture, groups, locale) {
  const { say } = locale;
  if (picture.is_disabled) {
    return { word: say("disabled"), detail: say("none_watched"), tone: "rest" };
  }
  const devices = Object.values(picture.devices);
  const [trouble, away, fine] = [groups.trouble.length, groups.away.length, groups.fine.length];
  if (!devices.length) return { word: say("no_devices"), tone: "rest" };
  if (!trouble && devices.every(({ unjudged }) => unjudged === "studying")) {
    return { word: say("unjudged_studying"), tone: "busy" };
  }
  const counted = (key, count) =>
    count && say(key, { count: locale.number(count) }).replace(" ", NO_BREAK);
  const [word, ...rest] = [
    counted("count_trouble", trouble) || (away + fine && say("no_trouble")),
    counted("count_away", away),
    counted("count_fine", fine),
    counted("count_unjudged", groups.unjudged.length + groups.never_seen.length),
  ].filter(Boolean);
  const tone = trouble ? "alarm" : fine ? "good" : "rest";
  return { word, joint: ", ", detail: rest.join(", "), tone };
}

/** Returns what is wrong, and for how long. */
export function describeAlert({ reason, since, usual, members }, now, locale) {
  const values = { duration: locale.timePassed(now - since), usual: locale.roughly(usual ?? 0) };
  return {
    state: locale.say(reason === "silent" && usual ? "is_silent_usually" : `is_${reason}`, values),
    note: members.length && locale.say("affected", { count: locale.number(members.length) }),
    tone: "alarm",
  };
}

/** Returns how a device that is not in trouble stands, and how it is watched or why not. */
export function describeDevice(device, now, locale) {
  const { say } = locale;
  const { away, since, unjudged, silence_limit: silence, away_limit: absence } = device;
  if (unjudged === "never_seen") return { note: say("unjudged_never_seen"), tone: "hold" };
  const duration = since !== null && locale.timePassed(now - since);
  const state = duration && say(away ? `is_${away}` : "is_heard", { duration });
  if (unjudged || !(silence || absence)) {
    const tone = device.is_safety ? "hold" : "rest";
    return { state: away && state, note: say(`unjudged_${unjudged ?? "new"}`), tone };
  }
  const key = silence && absence ? "watch_both" : silence ? "watch_silence" : "watch_away";
  const limits = { silence: locale.roughly(silence ?? 0), away: locale.roughly(absence ?? 0) };
  const watch = say(key, limits);
  const note = silence && device.pace === "daily_use" ? `${watch} ${say("watch_daily")}` : watch;
  return { state, note, tone: away ? "hold" : "rest" };
}
