import { readFileSync } from "node:fs";

export function readCases(url) {
  return readFileSync(url, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

/** Twelve digits of a real count, and the case of an attribute's name does not. */
export function comparable({ type, value }) {
  if (type === "real" || type === "reltime") return { type, value: Number(value).toPrecision(12) };
  if (type === "list") return { type, value: value.map(comparable) };
  if (type !== "classad") return { type, value };
  const entries = Object.entries(value).map(([name, member]) => [name.toLowerCase(), comparable(member)]);
  return { type, value: Object.fromEntries(entries) };
}
