import {
  Expansion,
  formatBytes,
  type Group,
  invalid,
  LIMITS,
  literally,
  type MacroUse,
  quoted,
  Refusal,
  replaceMacros,
  seededRandom,
  type Setting,
  splitDefault,
  supportedKey,
  type Template,
} from "@/lib/model";
import { type Folder, readText } from "../folder";
import { conditionHolds, Conditions } from "./conditions";
import { type Line, LineReader, valueWithoutComment, withoutComment } from "./lines";
import { parseQueue } from "./queue";

/** What a description may depend on, apart from files. It is all frozen into the template. */
export interface Surroundings {
  folder: Folder;
  /** The folder's absolute path, if it has one. */
  folderPath?: string;
  environment: Record<string, string | undefined>;
  seed: number;
}

export interface ParsedDescription {
  template: Template;
  notices: string[];
  /** Macros that were used up while reading, in lower case. */
  usedMacros: Set<string>;
}

export function parseSubmitFile(path: string, surroundings: Surroundings): ParsedDescription {
  return new SubmitParser(surroundings).parse(path);
}

class SubmitParser {
  private readonly values = new Map<string, string>();
  private readonly groups: Group[] = [];
  private readonly notices: string[] = [];
  private readonly usedMacros = new Set<string>();
  /** Set since the last queue statement. */
  private pending = new Map<string, Setting>();
  private characters = 0;

  constructor(private readonly surroundings: Surroundings) {}

  parse(path: string): ParsedDescription {
    this.readFile(path, undefined, 0);
    if (this.groups.length === 0) {
      if (this.pending.size === 0)
        throw invalid("the file is empty; it needs at least an executable and a queue line", path);
      this.notices.push(`${path}: there is no queue line, so one job is queued`);
      this.queue({ copies: 1 });
    }
    for (const { key, at } of this.pending.values())
      this.notices.push(`${at}: ${key} comes after the last queue line, so it has no effect`);
    const { seed, folderPath: folder } = this.surroundings;
    return {
      template: { version: 1, seed, folder, groups: this.groups },
      notices: this.notices,
      usedMacros: this.usedMacros,
    };
  }

  private readFile(path: string, at: string | undefined, depth: number): void {
    if (depth > LIMITS.includeDepth)
      throw invalid(`files include each other in a circle, or over ${LIMITS.includeDepth} deep`, at);
    const text = readText(this.surroundings.folder, path, at);
    // Each file counts for something, or a few empty ones could include each other a billion times.
    this.charge(text.length + 1_000, path);
    const lines = new LineReader(path, text);
    const conditions = new Conditions();
    for (let line = lines.statement(); line; line = lines.statement())
      this.readStatement(line, lines, conditions, depth);
    conditions.checkClosed();
  }

  private readStatement(line: Line, lines: LineReader, conditions: Conditions, depth: number): void {
    const { text, at } = line;
    const assignment = /^(\+?[\w.]+)\s*=([^]*)$/.exec(text);
    const word = /^[a-z]+(?![\w.])/i.exec(text)?.[0].toLowerCase() ?? "";
    const rest = withoutComment(text.slice(word.length)).trim();
    if (!assignment && ["if", "elif", "else", "endif"].includes(word)) {
      const isDefined = (name: string): boolean =>
        name !== "" && (!/^[\w.]+$/.test(name) || this.expand(`$(${name})`, line) !== "");
      return conditions.follow(word, line, () => conditionHolds(this.expand(rest, line), isDefined, at));
    }
    if (!conditions.active) return;
    if (word === "queue")
      return this.queue(
        parseQueue(this.expand(rest, line), {
          at,
          lines,
          folder: this.surroundings.folder,
          notice: (each) => this.notices.push(each),
        }),
      );
    if (assignment) return this.assign(assignment[1] ?? "", (assignment[2] ?? "").trim(), at);
    if (word === "include") return this.include(rest, line, depth);
    throw invalid(`expected "key = value" or "queue", but found ${quoted(text)}`, at);
  }

  private assign(typedKey: string, typedValue: string, at: string): void {
    const key = typedKey.replace(/^\+/, "MY.");
    if (/^my\./i.test(key) && !/^my\.[a-z_]\w*$/i.test(key))
      throw invalid(`${quoted(typedKey)} is not a name for an attribute`, at);
    const value = this.frozen(valueWithoutComment(key, typedValue), key.toLowerCase());
    if (supportedKey(key) === "arguments" && !value.startsWith('"') && /(^|\s)#/.test(value)) {
      this.notices.push(
        `${at}: the # and what follows it are passed to the program; a comment needs a line of its own here`,
      );
    }
    this.charge(Math.max(value.length - typedValue.length, 0), at);
    this.values.set(key.toLowerCase(), value);
    this.pending.set(key.toLowerCase(), { key, value, at });
  }

  /** Fills in what cannot wait: the environment, and a macro's own earlier value in `opts = $(opts) -v`. */
  private frozen(text: string, ownKey = "", depth = 0): string {
    if (!text.includes("$") || depth > LIMITS.macroDepth) return text;
    return replaceMacros(text, ({ prefix, body }: MacroUse) => {
      const inner = this.frozen(body, ownKey, depth + 1);
      const [name, fallback = ""] = splitDefault(inner);
      if (prefix === "ENV") return literally(this.surroundings.environment[name] ?? "") || fallback;
      if (prefix === "" && name.toLowerCase() === ownKey) return this.values.get(ownKey) || fallback;
      return `$${prefix}(${inner})`;
    });
  }

  private include(text: string, line: Line, depth: number): void {
    const [, mode, target = ""] = /^([\w ]*):([^]*)$/.exec(text) ?? [];
    if (mode === undefined) throw invalid("write an include as: include : FILE", line.at);
    if (/command/i.test(mode) || target.endsWith("|"))
      throw invalid("including the output of a command is not supported", line.at);
    const path = this.expand(target.trim(), line);
    if (/ifexist/i.test(mode) && !this.surroundings.folder.kindOf(path)) return;
    this.readFile(path, line.at, depth + 1);
  }

  private queue(statement: Omit<Group, "settings">): void {
    const { table } = statement;
    const rows = table?.rows.map((row) => row.map((cell) => this.frozen(cell))) ?? [];
    this.charge(rows.reduce((sum, row) => sum + row.join().length, 0) / 2, "queue");
    this.groups.push({
      settings: [...this.pending.values()],
      ...statement,
      ...(table && { table: { ...table, rows } }),
    });
    this.pending = new Map();
  }

  private expand(text: string, { at }: Line): string {
    const source = {
      raw: (key: string): string | undefined => (this.usedMacros.add(key), this.values.get(key)),
      random: (purpose: string): number => seededRandom(`${this.surroundings.seed}/${at}/${purpose}`)(),
      folder: this.surroundings.folderPath ?? ".",
    };
    return text.includes("$") ? new Expansion(source, "this line", at).expand(this.frozen(text)) : text;
  }

  private charge(characters: number, at: string): void {
    this.characters += characters;
    if (this.characters > 2 * LIMITS.descriptionBytes) {
      throw new Refusal(
        "too-large",
        `${at}: the description grows beyond ${formatBytes(2 * LIMITS.descriptionBytes)} with its includes, items and macros`,
      );
    }
  }
}
