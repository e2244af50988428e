import { closest, distance } from "fastest-levenshtein";
import { HARMLESS_KEYS, type Setting, SUPPORTED_KEYS, supportedKey, UNSUPPORTED_KEYS } from "@/lib/model";
import type { ParsedDescription } from "./parser";

const KNOWN_KEYS = [...SUPPORTED_KEYS, ...HARMLESS_KEYS, ...UNSUPPORTED_KEYS];

/** Says which lines have no effect, so that none is ignored in silence. */
export function noticesOnKeys({ template, usedMacros }: ParsedDescription): string[] {
  const settings = template.groups.flatMap((group) => group.settings);
  const cells = template.groups.flatMap((group) => group.table?.rows.flat() ?? []);
  const withMacros = [...settings.map(({ value }) => value), ...cells].filter((text) => text.includes("$"));
  const mentioned = new Set([
    ...usedMacros,
    ...withMacros.flatMap((text) => text.toLowerCase().match(/(?<=[(,] ?)[\w.]+/g) ?? []),
  ]);
  const lastOfEach = new Map(settings.map((setting) => [setting.key.toLowerCase(), setting]));
  return [...lastOfEach].flatMap(([key, setting]) => {
    const notice = noticeOn(key, setting, mentioned.has(key));
    return notice ? [`${setting.at}: ${notice}`] : [];
  });
}

function noticeOn(key: string, setting: Setting, isUsedAsMacro: boolean): string | undefined {
  if (supportedKey(key) === "log") return "no log file is written; gleaner q and gleaner history show what happened";
  if (supportedKey(key) || UNSUPPORTED_KEYS.has(key) || key.startsWith("my.") || isUsedAsMacro) return undefined;
  if (HARMLESS_KEYS.has(key)) return `${setting.key} has no effect here`;
  const nearest = closest(key, KNOWN_KEYS);
  const suggestion = distance(key, nearest) <= Math.min(3, key.length / 3) ? `. Did you mean ${nearest}?` : "";
  return `${setting.key} is neither a submit key nor used as a macro${suggestion}`;
}
