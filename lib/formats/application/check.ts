import { type ApplicationDefinition, type ApplicationField, invalid, SWEEP_FIELD_TYPES } from "@/lib/model";
import { COUNTERS, fillIn, type Word, wordsOf } from "../form/words";
import { readField } from "./fields";

const RESERVED = ["number", "index", "result"];
const SHELLS =
  /^((ba|da|z|k|c|tc|fi)?sh|cmd|powershell|pwsh|python[\d.]*|perl|ruby|node|r|rscript|octave(-cli)?|matlab|[gm]?awk|env|xargs)(\.exe)?$/i;

export const takesFiles = ({ type }: Pick<ApplicationField, "type">): boolean =>
  ["file", "files", "each", "parts"].includes(type);

/** The file field that gives the program, if one does. */
export const programFieldOf = ({ program, fields }: ApplicationDefinition): ApplicationField | undefined =>
  fields.find(({ name, type }) => type === "file" && program === `{${name}}`);

/** Refuses an application that no user could run. `paths` are its own files. */
export function checkApplication(definition: ApplicationDefinition, paths: string[]): void {
  const { runner, program, fields } = definition;
  for (const [position, field] of fields.entries()) checkField(field, fields.slice(0, position));
  const sweeps = fields.filter(({ type }) => SWEEP_FIELD_TYPES.some((each) => each === type));
  if (sweeps.length > 1 && sweeps.some(({ type }) => type === "parts"))
    throw invalid("An application that splits a table can have no other field that makes jobs.");
  if (sweeps.filter(({ type }) => type === "count").length > 1)
    throw invalid("Only one field can be the number of jobs.");
  if (runner === "installed" ? /^\s*$|[{}]/.test(program) : !paths.includes(program) && !programFieldOf(definition))
    throw invalid(
      runner === "installed" ? "Name the program." : "Choose one of the application's files, or a file field.",
      "Program",
    );
  if (runner === "installed" && SHELLS.test(program.trim().replace(/.*[/\\]/, "")) && fields.length > 0)
    throw invalid(
      `${program} would run a field's value as code. Add a script as a file, and choose what runs it.`,
      "Program",
    );
  checkArguments(definition);
}

function checkField(field: ApplicationField, earlier: ApplicationField[]): void {
  const { name, label, type, options = [], flag, least = -Infinity, most = Infinity, initial } = field;
  if (RESERVED.includes(name)) throw invalid(`{${name}} has a meaning of its own. Choose another name.`, label);
  if (earlier.some((other) => other.name === name)) throw invalid(`Two fields are called {${name}}.`, label);
  if (type === "choice" && options.length === 0) throw invalid("List what can be chosen.", label);
  if (type === "switch" && !flag) throw invalid("Give the argument that it adds, such as --verbose.", label);
  if (least > most) throw invalid("Its least value is above its greatest.", label);
  if (initial && !takesFiles(field)) readField(field, initial, []);
}

function checkArguments({ fields, arguments: line }: ApplicationDefinition): void {
  const splits = fields.some(({ type }) => type === "parts");
  const names = [...fields.map(({ name }) => name), ...(splits ? ["result"] : [])];
  const known = new Map([...COUNTERS, ...names.map((name): [string, Word] => [name, []])]);
  const lists = fields.filter(({ type }) => type === "words" || type === "files").map(({ name }) => `{${name}}`);
  for (const word of wordsOf(line)) {
    fillIn(word, known);
    const list = lists.find((each) => word.toLowerCase().includes(each) && word.length > each.length);
    if (list) throw invalid(`${list} may be several arguments, so it must stand alone.`, "Arguments");
  }
}
