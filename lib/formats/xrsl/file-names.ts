import { isConfined, literally, normalise, quoted } from "@/lib/model";
import type { Relation } from "./syntax";
import { faultIn } from "./vocabulary";

/** Refuses what a submit file's lists would cut up or trim. */
export function listable(path: string, relation: Relation, at = relation.at): string {
  if (/[,\n]|^\s|[\s\\]$/.test(path))
    throw faultIn(relation, `${quoted(path)} has a comma or a line break in it, or a space or a \\ at an end`, at);
  return path;
}

export function nameInJob(typed: string, relation: Relation, at = relation.at): string {
  const name = normalise(typed);
  if (!isConfined(name)) throw faultIn(relation, `${quoted(typed)} is not inside the job's folder`, at);
  return listable(name, relation, at);
}

/** `file:///data/x` is the path `/data/x`. */
export const localPath = (location: string): string => location.replace(/^file:(\/\/)?/i, "");

/** A submit file takes one pair of quotes off a name or a list, so a text that starts with its own needs another. */
export const asValue = (text: string): string => literally(/^"|^$/.test(text) ? `"${text}"` : text);

export const asList = (names: string[]): string => asValue(names.join(", "));

export const asRemaps = (remaps: [from: string, to: string][]): string =>
  asValue(remaps.map((pair) => pair.map((name) => name.replace(/[;=]/g, "\\$&")).join(" = ")).join("; "));
