// Says how a cycle stands: one word, a colour, and what happens next.

import { HOUR } from "./locale.js";

/** Returns whether a counter only waits for a sign of life, so that its count says little. */
export const isHeartbeat = (picture) => picture.watches && picture.all_clear_at === 1;

/** Returns whether nothing expires in a counter, so that its window has no time to draw. */
export const isEndless = (picture) => picture.window_mode === "until_reset";

/** Returns whether each of a counter's sources learns a window of its own. */
export const isAutomatic = (picture) => picture.window_mode === "automatic";

/** Returns when a cycle last counted, and what it has learnt of its pace, in words. */
export function describeHeard(picture, { last_heard: heard, usual_silence: usual }, now, locale) {
  const lasting = (key, time) => locale.say(key, { duration: locale.timePassed(time) });
  const key = isAutomatic(picture) ? "silent_for" : "heard_ago";
  const silence = heard === null ? locale.say("not_heard") : lasting(key, now - heard);
  if (!isAutomatic(picture)) return silence;
  return `${usual === null ? locale.say("learning") : lasting("usually", usual)}, ${silence}`;
}

/** Returns whether a cycle only counts, so that its running empty would be no news. */
const onlyCounts = (picture, cycle) => cycle.state === "counting" && !picture.watches;

/** Returns the cycle for the headline, which is the one that decides the next change. */
export function leaderOf(picture, worst) {
  const leader = picture.cycles[picture.leader];
  // The last source to run empty may have the lowest count, so there the worst one is shown.
  return onlyCounts(picture, leader) ? worst : leader;
}

/** Returns what `describe` does, but with the time of the counter as a whole. */
export function describeLeader(picture, cycle, now, locale) {
  const described = describe(picture, cycle, now, locale);
  if (!(picture.sources > 1 && picture.window && onlyCounts(picture, cycle))) return described;
  const duration = locale.timeLeft(picture.next_change - now);
  return { ...described, detail: locale.say("all_expire_in", { duration }) };
}

/** Returns the `word`, `detail` and `tone` of one of a picture's cycles. */
export function describe(picture, cycle, now, locale) {
  const [word, tone, next] = verdict(picture, cycle, now, locale);
  const heard = isHeartbeat(picture) && describeHeard(picture, cycle, now, locale);
  const detail = [heard, next].filter(Boolean).join(", ");
  if (!picture.is_disabled) return { word: locale.say(word), tone, detail };
  // A disabled counter does not watch for silence, but its counts still expire.
  const isOn = cycle.state === "active";
  return {
    word: locale.say("disabled"),
    tone: isOn ? tone : "rest",
    detail: isOn ? locale.say(word) : picture.watches ? "" : detail,
  };
}

function verdict(picture, cycle, now, locale) {
  const until = (key, time) =>
    time === null
      ? locale.say("until_reset")
      : locale.say(key, { duration: locale.timeLeft(time - now) });
  if (cycle.state === "active") {
    const values = {
      duration: locale.timePassed(now - cycle.active_since),
      count: locale.number(picture.all_clear_at),
      left: cycle.held_until && locale.timeLeft(cycle.held_until - now),
    };
    // The usual silence and the present one say enough.
    if (isAutomatic(picture) && cycle.last_heard !== null) return [picture.rule, "alarm", ""];
    if (isHeartbeat(picture)) return [picture.rule, "alarm", locale.say("overdue", values)];
    if (isEndless(picture)) return [picture.rule, "alarm", locale.say("active_until_reset", values)];
    // An episode is held if its count has fallen while the counter could not see.
    const key = cycle.waits_for ? `waits_for_${cycle.waits_for}` : "active_for";
    return [picture.rule, "alarm", locale.say(key, values)];
  }
  if (cycle.state === "cooldown") return ["cooldown", "hold", until("ends_in", cycle.ends)];
  if (cycle.state === "full") return ["full", "hold", until("room_in", cycle.below_limit_at)];
  if (picture.watches) {
    const turnsOn = Math.max(cycle.below_limit_at ?? 0, cycle.watched_from + cycle.window);
    // Nothing is due while there is no source to watch.
    const detail = picture.sources === 0 ? "" : until("too_rarely_in", turnsOn);
    return cycle.below_limit_at ? ["enough", "good", detail] : ["watching", "busy", detail];
  }
  if (cycle.state === "idle") return ["ready", "rest", ""];
  return ["counting", "busy", until(cycle.period ? "window_ends_in" : "expires_in", cycle.ends)];
}

/** Returns the line about the last trigger, which outlasts the flash. */
export function describeTrigger({ last_trigger: trigger }, now, locale) {
  if (!trigger) return "";
  const when = locale.say("triggered_ago", { duration: locale.timePassed(now - trigger.time) });
  return trigger.source ? `${when} · ${locale.source(trigger.source)}` : when;
}

/** Returns the line about the count of the period before, or that before the last reset. */
export function describePrevious(picture, locale) {
  if (picture.previous_count === null || picture.window) return "";
  const count = locale.number(picture.previous_count);
  return locale.say(isEndless(picture) ? "previous_reset" : "previous_period", { count });
}

/** Returns the action that takes these cycles back to the start, or nothing if none would. */
export function clearingAction(picture, cycles) {
  if (cycles.some((cycle) => cycle.state === "cooldown")) return "stop";
  // A reset also starts a watch for silence over.
  const isUseful = picture.watches || cycles.some((cycle) => cycle.count);
  return isUseful ? "reset" : undefined;
}

/** Returns what to ask before these cycles are cleared, if time would not soon undo that. */
export function clearingQuestion(picture, cycles, name, locale) {
  const isLasting = !picture.window || picture.window > HOUR;
  if (isLasting && picture.watches) return locale.say("sure_watch", { name });
  const counts = cycles.map((cycle) => cycle.count).filter(Boolean);
  if (isLasting && counts.length) {
    const count = locale.number(counts[0]);
    return locale.say(cycles.length > 1 ? "sure_counts" : "sure_count", { name, count });
  }
  const isCooling = cycles.some((cycle) => cycle.state === "cooldown");
  const isLong = isLasting || picture.cooldown > HOUR;
  return isCooling && isLong ? locale.say("sure_cooldown", { name }) : undefined;
}

export const ACTION_ICONS = {
  reset: "mdi:restore",
  stop: "mdi:stop-circle-outline",
  disable: "mdi:pause",
  enable: "mdi:play",
};
