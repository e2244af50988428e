// Reads YAML by a schema, which says what each key may hold. YAML alone would make a number of the account 0123, and a
// schema alone would pass over a mistyped key.

import {
  type Document,
  isAlias,
  isMap,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  parseDocument,
  type Scalar,
  type YAMLMap,
} from "yaml";
import * as z from "zod";
import { invalid, nearestSpelling, quoted, someOf } from "@/lib/model";

export type Path = PropertyKey[];

/** Where in a file each value is. It is plain data, so that it can pass between threads. */
export interface Source {
  file: string;
  lines: Map<string, number>;
}

/** Such as `pool.yaml:12`. A key that is not there is placed at what should hold it. */
export function placeOf({ file, lines }: Source, path: Path): string {
  const line = path.map((_, dropped) => lines.get(path.slice(0, path.length - dropped).join("\n"))).find(Boolean);
  return line ? `${file}:${line}` : file;
}

const MOST_FAULTS = 10;
const SWITCHES = new Map(Object.entries({ true: true, yes: true, on: true, false: false, no: false, off: false }));
const TOO_DEEP = "Too many keys or lists lie inside each other.";
const QUOTE_IT = "If it is part of a value, put the whole value in single quotes.";
/** By the library's codes, for those of its messages that only somebody who knows YAML well could act on. */
const SYNTAX_FAULTS: Partial<Record<string, string>> = {
  RESOURCE_EXHAUSTION: TOO_DEEP,
  TAB_AS_INDENT: "This line is indented with a tab. Use spaces.",
  MULTIPLE_DOCS: "A second document begins here, and a pool's file has only one.",
  BAD_INDENT: "This line is not indented like those beside it, or a bracket before it is not closed.",
  BLOCK_AS_IMPLICIT_KEY: `This line, or the next, has a colon too many or is wrongly indented. ${QUOTE_IT}`,
  MULTILINE_IMPLICIT_KEY: "This line needs a colon and a space after its key, or is wrongly indented.",
  UNEXPECTED_TOKEN: `This line cannot be read as YAML. Check its indentation and its quotes. A value that begins with a quote or a sign needs single quotes around all of it.`,
};

function parse(text: string, file: string, lineCounter: LineCounter): Document.Parsed {
  const { stackTraceLimit } = Error;
  // The library makes an error of each stray sign, and a stack for each of 100,000 would take many seconds.
  Error.stackTraceLimit = 0;
  try {
    const options = { lineCounter, schema: "failsafe", uniqueKeys: false, prettyErrors: false };
    const document = parseDocument(text.replace(/\r\n?/g, "\n"), options);
    const [error] = document.errors;
    if (!error) return document;
    const cause = SYNTAX_FAULTS[error.code] ?? `This cannot be read as YAML: ${error.message}.`;
    throw invalid(cause, `${file}:${lineCounter.linePos(error.pos[0]).line}`);
  } catch (error) {
    throw error instanceof RangeError ? invalid(TOO_DEEP, file) : error;
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

export function readYaml<Schema extends z.ZodType>(
  text: string,
  file: string,
  schema: Schema,
): { value: z.output<Schema>; source: Source } {
  const lineCounter = new LineCounter();
  const document = parse(text, file, lineCounter);
  const reader = new Reader(file, lineCounter);
  const given = reader.valueOf(document.contents, schema, []);
  const { source, faults } = reader;
  const result = faults.length === 0 ? schema.safeParse(given, { reportInput: true }) : undefined;
  if (result?.success) return { value: result.data, source };
  for (const issue of result?.error.issues ?? []) faults.push(`${placeOf(source, issue.path)}: ${sentenceOf(issue)}`);
  throw invalid(someOf(faults, MOST_FAULTS, "\n"));
}

const keyOf = (path: Path): string => String(path.findLast((key) => typeof key === "string") ?? "The file");

function sentenceOf(issue: z.core.$ZodIssue): string {
  const key = keyOf(issue.path);
  if (issue.input === undefined && issue.code !== "custom")
    return `${keyOf(issue.path.slice(0, -1))} needs the key ${key}.`;
  if (issue.code === "too_big" && issue.origin !== "string" && issue.origin !== "array")
    return `${key} must be at most ${issue.maximum}.`;
  if (issue.code === "too_small" && issue.origin === "number")
    return `${key} must be ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}.`;
  if (issue.code === "invalid_type" && issue.expected === "int") return `${key} must be a whole number.`;
  return `${key}: ${issue.message.replace(/\.?$/, ".")}`;
}

/** Without what only says that it may be left out, or how it is converted afterwards. */
function unwrapped(schema: z.core.$ZodType): { kind: z.core.$ZodType; isNullable: boolean } {
  if (schema instanceof z.ZodNullable) return { ...unwrapped(schema.unwrap()), isNullable: true };
  if (schema instanceof z.ZodPipe) return unwrapped(schema.in);
  const { innerType } = schema._zod.def as { innerType?: z.core.$ZodType };
  return innerType ? unwrapped(innerType) : { kind: schema, isNullable: false };
}

const textOf = ({ value }: Scalar): string => (typeof value === "string" ? value : "");

/** The text of a value that is not in quotes, in lower case. */
const bareWordOf = (node: Node | null): string | undefined =>
  node === null ? "" : isScalar(node) && node.type === "PLAIN" ? textOf(node).toLowerCase() : undefined;

const sameWord = (one: string, other: string): boolean => one.toLowerCase() === other.toLowerCase();

function suggestion(typed: string, known: string[], what: string): string {
  const nearest = nearestSpelling(typed, known);
  return nearest ? `Did you mean ${nearest}?` : `The ${what} are ${known.join(", ")}.`;
}

class Reader {
  readonly source: Source;
  readonly faults: string[] = [];

  constructor(
    file: string,
    private readonly lineCounter: LineCounter,
  ) {
    this.source = { file, lines: new Map() };
  }

  valueOf(node: Node | null, schema: z.core.$ZodType, path: Path): unknown {
    if (isAlias(node) || node?.anchor !== undefined || node?.tag !== undefined)
      return this.fault(
        path,
        `${keyOf(path)} begins with *, & or !, which YAML takes for an instruction. Put the value in single quotes.`,
      );
    const { kind, isNullable } = unwrapped(schema);
    const word = bareWordOf(node);
    const isNothing = word === "" || word === "null" || word === "~";
    if (isNullable && (isNothing || word === "none")) return null;
    if (kind instanceof z.ZodArray) return isNothing ? [] : this.listOf(node, kind, path);
    if (kind instanceof z.ZodObject || kind instanceof z.ZodRecord || kind instanceof z.ZodDiscriminatedUnion) {
      if (isMap(node)) return this.fieldsOf(node, kind, path);
      return isNothing
        ? {}
        : this.fault(path, `${keyOf(path)} must hold keys, each on a line of its own as "key: value".`);
    }
    if (word === "") return this.fault(path, `${keyOf(path)} has no value. Give it one, or take the line out.`);
    if (isScalar(node)) return this.scalarOf(textOf(node), kind, path);
    return this.fault(
      path,
      `${keyOf(path)} takes one value. If that has a colon or brackets in it, put it in single quotes.`,
    );
  }

  private scalarOf(text: string, kind: z.core.$ZodType, path: Path): unknown {
    const wrong = (what: string): undefined => this.fault(path, `${keyOf(path)} must be ${what}, not ${quoted(text)}.`);
    // An escape in double quotes can make what the database cannot store.
    if (/[\0\p{Surrogate}]/u.test(text)) return this.fault(path, `${keyOf(path)} holds a NUL or a broken character.`);
    if (kind instanceof z.ZodNumber)
      return /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i.test(text) ? Number(text) : wrong("a number such as 5 or 0.5");
    if (kind instanceof z.ZodBoolean) return SWITCHES.get(text.toLowerCase()) ?? wrong("true or false");
    if (!(kind instanceof z.ZodEnum || kind instanceof z.ZodLiteral)) return text;
    const choices = (kind instanceof z.ZodEnum ? kind.options : [...kind.values]).map(String);
    return (
      choices.find((choice) => sameWord(choice, text)) ??
      this.fault(path, `${keyOf(path)} cannot be ${quoted(text)}. ${suggestion(text, choices, "choices")}`)
    );
  }

  private listOf(node: Node | null, { element }: z.ZodArray, path: Path): unknown {
    if (!isSeq(node))
      return this.fault(
        path,
        `${keyOf(path)} must be a list: [one, another], or a line that starts with "- " for each.`,
      );
    return (node.items as Node[]).map((item, position) => {
      this.source.lines.set([...path, position].join("\n"), this.lineOf(item));
      return this.valueOf(item, element, [...path, position]);
    });
  }

  private fieldsOf(map: YAMLMap, kind: z.ZodObject | z.ZodRecord | z.ZodDiscriminatedUnion, path: Path): unknown {
    const schema = kind instanceof z.ZodDiscriminatedUnion ? this.variantOf(map, kind, path) : kind;
    if (!schema) return undefined;
    const fields = new Map<string, unknown>();
    for (const { key, value } of map.items) {
      const line = this.lineOf(isScalar(key) ? key : map);
      const fault = (cause: string): unknown => this.faults.push(`${this.source.file}:${line}: ${cause}`);
      const field = fieldNamed(isScalar(key) ? textOf(key) : "", schema);
      if (typeof field === "string") fault(field);
      else if (fields.has(field.name))
        fault(
          `${field.name} is given twice. It is also on line ${this.source.lines.get([...path, field.name].join("\n"))}.`,
        );
      else {
        this.source.lines.set([...path, field.name].join("\n"), line);
        fields.set(field.name, this.valueOf(value as Node | null, field.schema, [...path, field.name]));
      }
    }
    return Object.fromEntries(fields);
  }

  private variantOf(map: YAMLMap, union: z.ZodDiscriminatedUnion, path: Path): z.ZodObject | undefined {
    const key = union.def.discriminator;
    const given = map.items.find((pair) => sameWord(String(pair.key), key))?.value as Scalar | undefined;
    const variants = union.options as z.ZodObject<Record<string, z.ZodLiteral>>[];
    const names = variants.map(({ shape }) => String(shape[key]?.value));
    const variant = variants[names.findIndex((name) => sameWord(name, String(given?.value)))];
    return variant ?? this.fault(path, `${keyOf(path)} needs the key ${key}, as one of ${names.join(", ")}.`);
  }

  private lineOf(node: Node): number {
    return this.lineCounter.linePos(node.range?.[0] ?? 0).line;
  }

  private fault(path: Path, cause: string): undefined {
    this.faults.push(`${placeOf(this.source, path)}: ${cause}`);
  }
}

/** The key as the schema spells it, or else why it cannot be one. */
function fieldNamed(
  typed: string,
  schema: z.ZodObject | z.ZodRecord,
): { name: string; schema: z.core.$ZodType } | string {
  if (schema instanceof z.ZodRecord) {
    const { data, error } = z.safeParse(schema.keyType, typed);
    if (error || typed === "__proto__")
      return `${quoted(typed)} cannot be a name here: ${error?.issues[0]?.message ?? "choose another"}.`;
    return { name: String(data), schema: schema.valueType };
  }
  const fields = Object.entries<z.core.$ZodType>(schema.shape);
  const [name, field] = fields.find(([known]) => sameWord(known, typed)) ?? [];
  if (name && field) return { name, schema: field };
  return `There is no key ${quoted(typed)} here. ${suggestion(typed, Object.keys(schema.shape), "keys at this indentation")}`;
}
