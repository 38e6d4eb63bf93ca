// Recognises counters among the entities.

export const DOMAIN = "windowed_counter";
export const STATUS_FILTER = { integration: DOMAIN, domain: "sensor", device_class: "enum" };

export const statusSensors = (hass) =>
  Object.values(hass.entities).filter(
    (entity) => entity.platform === DOMAIN && entity.translation_key === "status",
  );

/** Returns the status sensor of the counter that an entity belongs to, if there is one. */
export function statusSensorOf(hass, entityId) {
  const entity = hass.entities[entityId];
  if (entity?.platform !== DOMAIN) return undefined;
  return statusSensors(hass).find((status) => status.device_id === entity.device_id)?.entity_id;
}
