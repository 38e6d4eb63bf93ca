// Fills the card's element. It joins the dashboard, the feed, the face and the panels,
// which it fetches when they are first opened.

import { make } from "./dom.js";
import { DOMAIN } from "./entities.js";
import { Face } from "./face.js";
import { Feed } from "./feed.js";
import { Locale } from "./locale.js";
import { Overview } from "./overview.js";
import { STYLES } from "./styles.js";

export class CounterCard {
  constructor(host) {
    this._host = host;
    this._feed = new Feed(() => this._render());
    this._handlers = {
      act: (action, key) => this._act(action, key),
      exclude: (device) => this._askAbout(device, "exclude"),
      include: (device) => this._askAbout(device, "include"),
      explain: () => this._explain(),
      tune: () => this._tune(),
      setCount: () => this._setCount(),
      showDetails: () => this._showDetails(),
      redraw: () => this._render(),
    };
    this._face = new Face(this._handlers);
    this._root = host.attachShadow({ mode: "open" });
    this._root.append(make("style", {}, STYLES), this._face.element);
  }

  /** Takes up the latest `hass` and options. The frontend calls this at every state change. */
  show(hass, config) {
    const [before, isNew] = [this._hass, config !== this._config];
    this._hass = hass;
    this._config = config;
    const hasChanged = (...names) => names.some((name) => before?.[name] !== hass[name]);
    if (hasChanged("locale", "config")) this._loadLocale();
    if (isNew || hasChanged("config")) this._follow();
    const isRenamed = this._name() !== this._nameShown;
    if (isNew || isRenamed || hasChanged("themes", "formatEntityAttributeValue")) this._render();
  }

  /** Stops everything, until `show` is called again. */
  close() {
    this._config = undefined;
    this._closePanels();
    this._feed.close();
    clearTimeout(this._timer);
  }

  async _loadLocale() {
    const { locale: wanted } = this._hass;
    const locale = await Locale.load(this._hass);
    if (wanted !== this._hass.locale) return;
    this._locale = locale;
    this._render();
  }

  _follow() {
    if (this._config) this._feed.follow(this._hass, this._config.entity, Boolean(this._why));
  }

  _name() {
    const { name, entity } = this._config;
    const { picture } = this._feed;
    const state = this._hass.states[picture?.entity_id ?? entity];
    return String(name || state?.attributes.friendly_name || picture?.name || entity || "");
  }

  _render() {
    if (!this._config || !this._locale) return;
    const { picture, absent } = this._feed;
    const [hass, locale] = [this._hass, this._locale];
    this._nameShown = this._name();
    // The browser draws the sliders, boxes and scroll bars, and needs to know the theme.
    this._host.style.colorScheme = hass.themes.darkMode ? "dark" : "light";
    this._chooseFace(picture?.is_judged ? Overview : Face);
    this._face.show({
      name: this._nameShown,
      picture,
      absence: absent && locale.say(`absent_${absent}`, { entity: this._config.entity }),
      problem: picture?.problem && this._describeProblem(picture),
      rows: this._config.grid_options?.rows,
      locale,
    });
    if (picture && !picture.is_judged) this._why?.show(picture, locale);
    else this._closePanels();
    if (picture?.is_settable) this._setting?.show(picture, locale);
    else this._setting?.dialog.close();
    this._tick();
  }

  _chooseFace(Kind) {
    if (this._face instanceof Kind) return;
    const { element } = this._face;
    this._face = new Kind(this._handlers);
    element.replaceWith(this._face.element);
  }

  _describeProblem({ entity_id: entityId, problem }) {
    const status = this._hass.states[entityId];
    return status ? this._hass.formatEntityAttributeValue(status, "problem", problem) : problem;
  }

  _tick() {
    clearTimeout(this._timer);
    if (!this._feed.picture) return;
    const wait = this._face.tick(this._feed.now());
    if (!this._feed.absent) this._timer = setTimeout(() => this._tick(), wait);
  }

  _act(action, key, fields = {}) {
    const target = { entity_id: this._feed.picture.entity_id };
    // The frontend has already shown any failure to the user.
    this._hass.callService(DOMAIN, action, key ? { ...fields, key } : fields, target).catch(() => {});
  }

  _askAbout(device, command) {
    const target = { entity_id: this._feed.picture.entity_id, device_id: device };
    this._hass
      .callWS({ type: `${DOMAIN}/${command}`, ...target })
      .catch(({ message }) => this._fire("hass-notification", { message }));
  }

  _showDetails() {
    this._fire("hass-more-info", { entityId: this._config.entity });
  }

  _fire(type, detail) {
    this._host.dispatchEvent(new CustomEvent(type, { detail, bubbles: true, composed: true }));
  }

  _closePanels() {
    this._why?.dialog.close();
    this._tuning?.dialog.close();
    this._setting?.dialog.close();
  }

  // While a panel was being fetched, a second press or a change of page may have come.
  get _mayOpenPanel() {
    return this._config && this._feed.picture && !this._why && !this._tuning && !this._setting;
  }

  async _explain() {
    const { WhyPanel } = await import("./why.js");
    if (!this._mayOpenPanel) return;
    this._why = new WhyPanel(this._root, this._name(), this._locale, () => {
      this._why = undefined;
      this._follow();
    });
    this._follow();
  }

  async _setCount() {
    const { SetCountPanel } = await import("./set-count.js");
    if (!this._mayOpenPanel) return;
    const { _root: root, _locale: locale } = this;
    const save = (count, key) => this._act("setcount", key, { count });
    this._setting = new SetCountPanel(root, this._feed.picture, this._name(), locale, save, () => {
      this._setting = undefined;
    });
  }

  async _tune() {
    const { TuningPanel } = await import("./tuning.js");
    if (!this._mayOpenPanel) return;
    const { _root: root, _hass: hass, _locale: locale } = this;
    this._tuning = new TuningPanel(root, hass, this._feed.picture, this._name(), locale, () => {
      this._tuning = undefined;
    });
  }
}
