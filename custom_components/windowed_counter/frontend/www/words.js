// The card's own words. They travel with the script, so they need nothing from the server.
// English is the original, and the other languages are model-made.

import de from "./words/de.js";
import en from "./words/en.js";
import es from "./words/es.js";
import fr from "./words/fr.js";
import nl from "./words/nl.js";

const LANGUAGES = { de, en, es, fr, nl };

/** Returns the nearest language that the card has. */
export function cardLanguage(language = "en") {
  const base = language.split("-")[0];
  return base in LANGUAGES ? base : "en";
}

/** Returns a function that gives a text by its key, with its placeholders filled in. */
export function wordsIn(language) {
  const words = LANGUAGES[cardLanguage(language)];
  return (key, values = {}) => words[key].replace(/{(\w+)}/g, (_, name) => values[name]);
}

/** The same, for code that the frontend calls without saying who the user is. */
export const pageWords = () => wordsIn(document.documentElement.lang);
