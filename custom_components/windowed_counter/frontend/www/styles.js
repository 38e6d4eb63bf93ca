// The card's frame and colours, and the styles of its parts gathered into one sheet.

import { CONTROLS_STYLES } from "./controls.js";
import { DEVICE_LIST_STYLES } from "./device-list.js";
import { METER_STYLES } from "./meter.js";
import { OVERVIEW_STYLES } from "./overview.js";
import { SOURCES_STYLES } from "./sources.js";
import { TIMELINE_STYLES } from "./timeline.js";

const SHARED = `
  :host { display: block; height: 100%;
    --surface: var(--card-background-color, #fff);
    --track: color-mix(in srgb, var(--primary-text-color) 13%, transparent);
    --wash: color-mix(in srgb, var(--primary-text-color) 5%, transparent);
    --alarm: var(--error-color); }
  [data-tone="rest"] { --tone: var(--secondary-text-color); }
  [data-tone="busy"] { --tone: var(--primary-color); }
  [data-tone="good"] { --tone: var(--success-color); }
  [data-tone="hold"] { --tone: var(--warning-color); }
  [data-tone="alarm"] { --tone: var(--alarm); }
  [hidden] { display: none !important; }
  .one-line { min-width: 0; overflow: hidden; white-space: nowrap; text-overflow: ellipsis; }
  .word { font-weight: 500; white-space: nowrap;
    color: color-mix(in srgb, var(--tone) 75%, var(--primary-text-color)); }
  button { font: inherit; color: inherit; background: none; border: 0; padding: 0;
    border-radius: 8px; cursor: pointer; }
  :focus-visible { outline: 2px solid var(--primary-color); outline-offset: -2px; }
  .icon-button { display: flex; align-items: center; justify-content: center; gap: 5px; flex: none;
    min-height: 40px; min-width: 40px; padding: 0 8px; font-size: 13px; font-weight: 500;
    white-space: nowrap; color: var(--primary-color); --mdc-icon-size: 18px; }
  .icon-button ha-icon { display: flex; flex: none; }
  @media (hover) { .icon-button:hover { background: var(--wash); } }
  .icon-button[aria-disabled="true"] { color: var(--disabled-text-color); background: none;
    cursor: default; }
`;

const FRAME = `
  ha-card { height: 100%; box-sizing: border-box; container-type: inline-size; overflow: hidden; }
  .frame { display: flex; flex-direction: column; gap: 8px; height: 100%; box-sizing: border-box;
    padding: 12px 16px 4px; }
  header { display: grid; grid-template-columns: minmax(0, 1fr) auto; column-gap: 12px;
    align-items: baseline; flex: none; }
  .name { justify-self: start; max-width: 100%; font-size: 16px; font-weight: 500;
    text-align: start; border-radius: 2px; }
  header .score { font-size: 15px; line-height: 30px; }
  header .count { font-size: 26px; }
  .status { grid-column: 1 / -1; font-size: 13px; line-height: 18px;
    color: var(--secondary-text-color); font-variant-numeric: tabular-nums; }
  .body { display: flex; flex-direction: column; gap: 8px; min-height: 0; margin: 0 -8px -6px;
    padding: 0 8px; overflow: hidden auto; scrollbar-width: thin; }
  .body > * { flex: none; }
  .body > .timeline { flex: 0 1 auto; min-height: 4px; }
  .body > .sources:not([hidden]) ~ .axis { position: sticky; bottom: 0; background: var(--surface); }
  .last-trigger, .previous, .problem { display: flex; gap: 6px; font-size: 12px; line-height: 16px;
    color: var(--secondary-text-color); --mdc-icon-size: 16px; }
  .last-trigger ha-icon, .problem ha-icon { display: flex; flex: none; }
  .last-trigger ha-icon { color: var(--alarm); }
  .problem { padding: 6px 8px; border-radius: 8px; color: var(--primary-text-color);
    background: color-mix(in srgb, var(--warning-color) 18%, transparent); text-decoration: none; }
  .problem ha-icon { color: var(--warning-color); }
  .absent .score, .absent .body, .absent footer { opacity: 0.4; }
  .empty .frame { padding-bottom: 14px; }
  .empty .status { overflow-wrap: anywhere; }
  :host([in-dialog]) { height: auto; margin-bottom: 8px; }
  :host([in-dialog]) ha-card { border: 0; box-shadow: none; background: none; overflow: visible; }
  :host([in-dialog]) .frame { padding: 0; }
  :host([in-dialog]) .name { display: none; }
  :host([in-dialog]) .status { grid-area: 1 / 1; }
  .flash { animation: flash 1.5s ease-out; }
  @keyframes flash { from { box-shadow: inset 0 0 0 100vmax
    color-mix(in srgb, var(--flash) 35%, transparent); } }
  @media (prefers-reduced-motion) { .flash { animation-timing-function: step-end; } }
`;

// A card can be half as wide as a phone, and as low as two rows of the dashboard's grid.
const SMALL = `
  @container (max-width: 260px) {
    .frame { padding-inline: 12px; --lane: 32px; }
    header { grid-template-columns: minmax(0, 1fr); }
    .name { font-size: 14px; }
    header .score { font-size: 13px; }
    header .count { font-size: 22px; }
    .status { font-size: 12px; line-height: 16px; }
    .status .detail { display: block; min-height: 32px; }
    .status .joint { display: none; }
    .source .about { grid-column: 1 / -1; padding: 0; }
  }
  .short .frame { padding-block: 8px 0; gap: 6px; }
  .short header { grid-template-columns: minmax(0, 1fr) auto; column-gap: 6px; }
  .short .name { font-size: 14px; line-height: 22px; }
  .short header .score { font-size: 12px; line-height: 20px; }
  .short header .count { font-size: 18px; }
  .short:not(.empty) .status { display: -webkit-box; -webkit-box-orient: vertical;
    -webkit-line-clamp: 2; overflow: hidden; line-height: 16px; }
  .short .status .detail, .short .status .joint { display: inline; }
  .short .body { gap: 6px; margin-bottom: -4px; }
  .short .meter { height: 4px; }
  .short .sources { gap: 0; }
  .short .source .about { grid-column: auto; flex-wrap: nowrap; padding-inline-end: 8px; }
  .short .source .timeline, .short .sources:not([hidden]) ~ .axis { display: none; }
  .short .last-trigger span { overflow: hidden; white-space: nowrap; text-overflow: ellipsis; }
  .short .problem { padding-block: 2px; }
  .short footer .icon-button { min-height: 32px; }
  .short .source .wait { flex: 1 1 0; overflow: hidden; white-space: nowrap;
    text-overflow: ellipsis; }
  @container (max-width: 260px) {
    .short:not(.empty, .low:has(.last-trigger:not([hidden]))) .status { -webkit-line-clamp: 3; }
    .low .meter { display: none; }
    .short .source :is(.word, .wait) { display: none; }
    .short .source .sign { display: flex; }
    .short .source .about { column-gap: 3px; padding-inline-end: 4px; }
    .short .source .count { color: var(--tone); }
  }
  .low .frame { padding-top: 5px; gap: 3px; --lane: 26px; }
  .low .body { gap: 2px; }
  .low .axis, .short .previous, .low:not(.overview) .problem:not([hidden]) ~ *,
  .low .meter:has(~ .last-trigger:not([hidden])) { display: none; }
`;

export const STYLES = [
  SHARED,
  FRAME,
  METER_STYLES,
  TIMELINE_STYLES,
  SOURCES_STYLES,
  CONTROLS_STYLES,
  DEVICE_LIST_STYLES,
  SMALL,
  OVERVIEW_STYLES,
].join("");
