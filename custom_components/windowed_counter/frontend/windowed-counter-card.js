// The dashboard card. It reads only the status sensor, so it works for every user,
// and it counts down by itself, so the server has nothing to write.

const DOMAIN = "windowed_counter";
const TAG = "windowed-counter-card";
const COUNTER = { integration: DOMAIN, domain: "sensor", device_class: "enum" };
const SETTINGS = ["locale", "localize", "formatEntityState"];

// Users' text never goes through this markup; it is set as textContent.
const MARKUP = `
<style>
  ha-card { --tone: var(--state-inactive-color); box-sizing: border-box; height: 100%;
    display: flex; flex-direction: column; gap: 8px; padding: 16px 16px 8px; }
  ha-card[data-state="counting"] { --tone: var(--primary-color); }
  ha-card[data-state="cooldown"] { --tone: var(--warning-color); }
  [hidden] { display: none !important; }
  button { font: inherit; color: inherit; background: none; border: 0; padding: 0;
    border-radius: 8px; cursor: pointer; }
  button:focus-visible { outline: 2px solid var(--primary-color); outline-offset: 2px; }
  header { display: flex; align-items: baseline; justify-content: space-between; gap: 12px; }
  #name { font-size: 1.15em; font-weight: 500; text-align: start; overflow-wrap: anywhere; }
  #count { font-size: 1.7em; white-space: nowrap; }
  #count, #status { font-variant-numeric: tabular-nums; }
  #status, #note { overflow-wrap: anywhere; }
  #note { color: var(--secondary-text-color); font-size: 0.9em; min-height: 1lh; }
  #track { height: 8px; border-radius: 4px; overflow: hidden; background: var(--divider-color); }
  #bar { height: 100%; background: var(--tone); }
  footer { display: flex; flex-wrap: wrap; margin: auto -8px 0; }
  footer button { min-height: 40px; padding: 0 8px; font-weight: 500; color: var(--primary-color); }
  footer button:hover { background: var(--secondary-background-color); }
  footer button[aria-disabled="true"] { color: var(--disabled-text-color); background: none;
    cursor: default; }
  #gate { margin-inline-end: auto; }
  ha-card.flash { animation: flash 1.5s ease-out; }
  @keyframes flash { from { box-shadow: inset 0 0 0 100vmax
    color-mix(in srgb, var(--error-color) 40%, transparent); } }
  @media (prefers-reduced-motion) { ha-card.flash { animation-timing-function: step-end; } }
</style>
<ha-card>
  <header><button id="name"></button><span id="count"></span></header>
  <div id="status"></div>
  <div id="track" role="progressbar" aria-labelledby="status"><div id="bar"></div></div>
  <div id="note" aria-live="polite"></div>
  <footer>
    <button id="gate"></button><button id="reset"></button><button id="stop"></button>
  </footer>
</ha-card>`;

// The locales behind the profile's number formats.
const NUMBER_LOCALES = {
  comma_decimal: "en-US",
  decimal_comma: "de",
  space_comma: "fr",
  quote_decimal: "de-CH",
};

function formatNumber(number, { language, number_format: format }) {
  const locale = format === "system" ? undefined : (NUMBER_LOCALES[format] ?? language);
  return number.toLocaleString(locale, { useGrouping: format !== "none" });
}

function formatCountdown(milliseconds) {
  const seconds = Math.ceil(milliseconds / 1000);
  return [seconds / 3600, (seconds / 60) % 60, seconds % 60]
    .map((part) => String(Math.floor(part)).padStart(2, "0"))
    .join(":");
}

const isCounter = (hass, entityId) =>
  hass.entities[entityId]?.platform === DOMAIN &&
  hass.states[entityId]?.attributes.device_class === COUNTER.device_class;

// The frontend swaps the element registry as it starts, and would miss an earlier card.
await customElements.whenDefined("home-assistant");

class WindowedCounterCard extends HTMLElement {
  static getConfigForm() {
    return {
      schema: [
        { name: "entity", required: true, selector: { entity: { filter: COUNTER } } },
        { name: "name", selector: { text: {} } },
      ],
    };
  }

  static getStubConfig(hass) {
    return { entity: Object.keys(hass.states).find((id) => isCounter(hass, id)) ?? "" };
  }

  constructor() {
    super();
    this.attachShadow({ mode: "open" }).innerHTML = MARKUP;
    this._card = this.shadowRoot.querySelector("ha-card");
    this._card.onanimationend = () => this._card.classList.remove("flash");
    this._part("name").onclick = () => {
      const detail = { entityId: this._config.entity };
      this.dispatchEvent(new CustomEvent("hass-more-info", { detail, bubbles: true, composed: true }));
    };
    for (const button of this.shadowRoot.querySelectorAll("footer button")) {
      button.onclick = () => this._act(button);
    }
  }

  setConfig(config) {
    if (typeof config.entity !== "string") {
      throw new Error("Set entity to a windowed counter's status sensor.");
    }
    this._config = config;
    this._lastTriggered = undefined;
    this._render();
  }

  set hass(hass) {
    const before = this._hass;
    this._hass = hass;
    // Once these have loaded, the card is handed a hass with a new localize.
    if (before?.language !== hass.language) hass.loadBackendTranslation("common", DOMAIN);
    const entity = this._config?.entity;
    const sameSettings = SETTINGS.every((key) => before?.[key] === hass[key]);
    if (!sameSettings || before.states[entity] !== hass.states[entity]) this._render();
  }

  connectedCallback() {
    this._render();
  }

  disconnectedCallback() {
    clearTimeout(this._tick);
    this._lastTriggered = undefined;
  }

  getCardSize() {
    return 3;
  }

  getGridOptions() {
    return { columns: 12, min_columns: 6 };
  }

  _part(id) {
    return this.shadowRoot.getElementById(id);
  }

  _say(key, values) {
    return this._hass.localize(`component.${DOMAIN}.common.card_${key}`, values);
  }

  // Leaves unchanged text alone, or a screen reader would repeat it each second.
  _show(id, text) {
    if (this._part(id).textContent !== text) this._part(id).textContent = text;
  }

  _act(button) {
    if (button.ariaDisabled === "true") return;
    // The frontend has already shown any failure to the user.
    this._hass
      .callService(DOMAIN, button.dataset.action, {}, { entity_id: this._config.entity })
      .catch(() => {});
  }

  _render() {
    clearTimeout(this._tick);
    if (!this._config || !this._hass || !this.isConnected) return;
    const { entity, name } = this._config;
    const sensor = this._hass.states[entity];
    const working = sensor?.attributes.count_limit !== undefined;
    this._card.dataset.state = sensor?.state;
    this._show("name", name || sensor?.attributes.friendly_name || entity);
    for (const part of this.shadowRoot.querySelectorAll("#count, #track, #note, footer")) {
      part.hidden = !working;
    }
    if (working) {
      this._renderCounter(sensor);
    } else if (sensor?.state === "unavailable") {
      this._show("status", this._hass.formatEntityState(sensor));
    } else {
      this._show("status", this._say("not_found", { entity }));
    }
  }

  _renderCounter(sensor) {
    const hass = this._hass;
    const { attributes } = sensor;
    // The state hides the phase while the counter is disabled.
    const phase = attributes.count ? "counting" : attributes.ends_at ? "cooldown" : "idle";
    const disabled = sensor.state === "disabled";
    const count = formatNumber(attributes.count, hass.locale);
    const limit = formatNumber(attributes.count_limit, hass.locale);
    const left = phase === "idle" ? 0 : Math.max(0, Date.parse(attributes.ends_at) - Date.now());

    const status = disabled ? [hass.formatEntityState(sensor)] : [];
    const phaseName = hass.formatEntityState(sensor, phase);
    if (phase === "counting") {
      const ending = this._say(attributes.window_mode === "fixed" ? "window" : "oldest");
      status.push(`${phaseName}: ${count}/${limit}`, `${ending}: ${formatCountdown(left)}`);
    } else {
      status.push(phase === "idle" ? phaseName : `${phaseName}: ${formatCountdown(left)}`);
    }
    this._show("status", status.join(" | "));
    this._show("count", `${count}/${limit}`);

    const whole = 1000 * (phase === "cooldown" ? attributes.cooldown : attributes.window);
    const percent = left && Math.min(100, (100 * left) / whole);
    this._part("bar").style.width = `${percent}%`;
    this._part("track").ariaValueNow = Math.round(percent);
    if (left) this._tick = setTimeout(() => this._render(), left % 250 || 250);

    this._renderTrigger(sensor);
    this._renderButton("gate", disabled ? "enable" : "disable", true);
    this._renderButton("reset", "reset", phase === "counting");
    this._renderButton("stop", "stop", phase !== "idle");
  }

  _renderTrigger(sensor) {
    const { key, last_triggered: triggered } = sensor.attributes;
    const time = triggered && this._hass.formatEntityAttributeValue(sensor, "last_triggered");
    const source = this._hass.states[key]?.attributes?.friendly_name ?? key;
    this._show("note", [source, time && this._say("triggered", { time })].filter(Boolean).join(" · "));
    if (this._lastTriggered !== undefined && triggered && triggered !== this._lastTriggered) {
      this._card.classList.add("flash");
    }
    this._lastTriggered = triggered;
  }

  // Not the disabled attribute, which would drop the keyboard's focus after a press.
  _renderButton(id, action, useful) {
    this._show(id, this._say(action));
    this._part(id).dataset.action = action;
    this._part(id).ariaDisabled = String(!useful);
  }
}

if (!customElements.get(TAG)) {
  customElements.define(TAG, WindowedCounterCard);
  (window.customCards ??= []).push({
    type: TAG,
    name: "Windowed counter",
    description: "A windowed counter's count, countdown and controls.",
    preview: true,
  });
}
