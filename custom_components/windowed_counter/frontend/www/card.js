// The script that every page loads. It tells the dashboards and their picker of the card.

import { CounterCard } from "./counter-card.js";
import { statusSensorOf } from "./entities.js";
import { pageWords } from "./words.js";

const TAG = "windowed-counter-card";

if (!customElements.get(TAG)) {
  customElements.define(TAG, CounterCard);
  (window.customCards ??= []).push({
    type: TAG,
    name: "Windowed counter",
    get description() {
      return pageWords()("description");
    },
    preview: true,
    getEntitySuggestion(hass, entityId) {
      const entity = statusSensorOf(hass, entityId);
      return entity ? { config: { type: `custom:${TAG}`, entity } } : null;
    },
  });
}
