// Whole sentences for what a schema finds wrong with a request.

import type * as z from "zod";
import { capitalised, countOf, formatCount, quoted } from "@/lib/model";
import { fieldName } from "./field-names";

type Issue = z.core.$ZodIssue;
type Path = PropertyKey[];

/** They only group other fields, and no form shows their names. */
const GROUPINGS = new Set(["options", "settings", "definition", "energy", "parallel", "needs", "access", "sharing"]);
/** Their keys are the user's own words. */
const RECORDS = new Set(["attributes", "environment", "values", "accounts", "inherited", "macros"]);
/** Their values are not repeated, since a message may end up in a log. */
const PRIVATE = /secret|password|token|key$|environment|inherited|address|url|source/i;

const TYPES: Partial<Record<string, string>> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  tuple: "a list",
  object: "an object",
  record: "an object",
};
const FORMATS: Partial<Record<string, string>> = {
  date: "a date such as 2027-01-11",
  datetime: "a time such as 2027-01-11T09:00:00Z",
  url: "an address such as https://example.edu",
  base64: "in Base64",
};

/** The first few faults of a value that a schema has refused. */
export function describeIssues({ issues }: z.ZodError, given: unknown): string {
  return [...new Set(issues.slice(0, 5).map((issue) => sentenceOf(issue, issue.path, given)))].join(" ");
}

function sentenceOf(issue: Issue, path: Path, given: unknown): string {
  const closest = issue.code === "invalid_union" ? closestOf(issue.errors) : undefined;
  if (closest) return sentenceOf(closest, [...path, ...closest.path], given);
  if (issue.code === "invalid_key")
    return `${quoted(String(path.at(-1)))} is not a valid name in ${subjectOf(path.slice(0, -1))}.`;
  const value = path.reduce((within, key) => (within as Record<PropertyKey, unknown> | null | undefined)?.[key], given);
  const subject = subjectOf(path);
  if (value === undefined) return `The request lacks ${subject}.`;
  const demand = demandOf(issue);
  if (demand) return `${capitalised(subject)} ${demand}.`;
  const isShown = typeof value === "string" && value !== "" && !path.some((key) => PRIVATE.test(String(key)));
  const refusal = `${isShown ? quoted(value) : "What was given"} is not valid as ${subject}.`;
  return isStock(issue) ? refusal : `${refusal} ${capitalised(issue.message)}.`;
}

/** Of the forms that a value may take, the fault of the one that it follows furthest. */
const closestOf = (alternatives: Issue[][]): Issue | undefined =>
  alternatives
    .flatMap(([first]) => first ?? [])
    .filter(({ code, path }) => path.length > 0 || code !== "invalid_type")
    .sort((one, other) => other.path.length - one.path.length)[0];

/** Zod's own messages start with a capital, and those of our schemas do not. */
const isStock = ({ message }: Issue): boolean => /^[A-Z]/.test(message);

/** What follows the field's name in a sentence. */
function demandOf(issue: Issue): string | undefined {
  if (!isStock(issue)) return issue.message.startsWith("must ") ? issue.message : undefined;
  switch (issue.code) {
    case "invalid_type":
      return `must be ${TYPES[issue.expected] ?? issue.expected}`;
    case "invalid_value":
      return `must be ${new Intl.ListFormat("en-GB", { type: "disjunction" }).format(issue.values.map(String))}`;
    case "unrecognized_keys":
      return `has no field ${quoted(issue.keys[0] ?? "")}`;
    case "invalid_format":
      return FORMATS[issue.format] && `must be ${FORMATS[issue.format]}`;
    case "too_big":
      return boundOf(issue.origin, issue.inclusive === false ? "less than" : "at most", Number(issue.maximum));
    case "too_small":
      if (issue.minimum === 1 && (issue.origin === "string" || issue.origin === "array")) return "must not be empty";
      return boundOf(issue.origin, issue.inclusive === false ? "more than" : "at least", Number(issue.minimum));
    default:
      return undefined;
  }
}

function boundOf(origin: string, relation: string, bound: number): string {
  if (origin === "string") return `must have ${relation} ${countOf(bound, "character")}`;
  if (origin === "array") return `must have ${relation} ${countOf(bound, "entry", "entries")}`;
  return `must be ${relation} ${formatCount(bound)}`;
}

/** `groups.1.name` is "the name of group 2". */
function subjectOf(path: Path): string {
  const parts = path.flatMap((key, at) => {
    const next = path[at + 1];
    const isInList = typeof path[at - 1] === "number";
    if (typeof key === "number") return isInList ? `entry ${key + 1}` : [];
    const name = String(key);
    if (RECORDS.has(String(path[at - 1]))) return quoted(name);
    if (typeof next === "number") return `${singularOf(fieldName(name))} ${next + 1}`;
    if (GROUPINGS.has(name) && next !== undefined) return [];
    return `the ${fieldName(name)}`;
  });
  return parts.reverse().join(" of ") || "the request";
}

/** "hosts for URLs" is "host for URLs". */
const singularOf = (name: string): string =>
  name.replace(/(ies|(?<=ss)es|s)(?= for |$)/, (ending) => (ending === "ies" ? "y" : ""));
