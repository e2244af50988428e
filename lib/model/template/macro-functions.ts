import { printScalar } from "@/lib/classad";
import { resolvePath } from "../paths";
import { quoted, type Refusal } from "../refusal";
import { constantIn, integerIn, numberIn } from "./expressions";
import { printf } from "./printf";

export interface MacroCall {
  args: string[];
  valueOf: (name: string) => string | undefined;
  random: () => number;
  folder: string;
  refusal: (cause: string) => Refusal;
}

type MacroFunction = (call: MacroCall) => string;

/** An argument is a macro's name or, failing that, stands for itself. */
const argument = ({ args, valueOf }: MacroCall, position: number): string =>
  valueOf(args[position] ?? "") ?? args[position] ?? "";

function integerArgument(call: MacroCall, position: number): number {
  const value = integerIn(argument(call, position));
  if (value === undefined) throw call.refusal(`${quoted(argument(call, position))} is not a whole number`);
  return value;
}

function formatted(call: MacroCall, usualFormat: string, value: bigint | number | string): string {
  const format = call.args.slice(1).join(",") || usualFormat;
  const text = printf(format, value);
  if (text === undefined) throw call.refusal(`${quoted(format)} is not a format such as ${usualFormat}`);
  return text;
}

function numeric(usualFormat: string): MacroFunction {
  return (call) => {
    const value = numberIn(argument(call, 0));
    if (value === undefined) throw call.refusal(`${quoted(argument(call, 0))} is not a number`);
    return formatted(call, usualFormat, value);
  };
}

function evaluated(text: string): string {
  const value = constantIn(text);
  if (value === undefined || typeof value === "symbol" || typeof value === "object") return text;
  return typeof value === "string" ? value : printScalar(value);
}

/** The choices are written out, or are the value of one macro. */
function choicesIn({ valueOf }: MacroCall, args: string[]): string[] {
  const list = args.length === 1 ? valueOf(args[0] ?? "") : undefined;
  return list?.split(",").map((choice) => choice.trim()) ?? args;
}

function choice(call: MacroCall): string {
  const choices = choicesIn(call, call.args.slice(1));
  const index = integerArgument(call, 0);
  const chosen = choices[index];
  if (chosen === undefined) throw call.refusal(`there is no choice number ${index}; they are counted from 0`);
  return chosen;
}

function randomChoice(call: MacroCall): string {
  const choices = choicesIn(call, call.args);
  return choices[Math.floor(call.random() * choices.length)] ?? "";
}

function randomInteger(call: MacroCall): string {
  const [low, high] = [integerArgument(call, 0), integerArgument(call, 1)];
  const step = call.args.length > 2 ? integerArgument(call, 2) : 1;
  if (high < low || step < 1) throw call.refusal("give the lowest number, the highest, and a step of at least 1");
  return String(low + step * Math.floor(call.random() * (Math.floor((high - low) / step) + 1)));
}

function substring(call: MacroCall): string {
  const rest = (call.valueOf(call.args[0] ?? "") ?? "").slice(integerArgument(call, 1));
  return call.args.length > 2 ? rest.slice(0, integerArgument(call, 2)) : rest;
}

/** `$Fpdnx`: the whole folder, its last part, the name and the extension. Other letters say how they are written. */
function fileParts(letters: string, call: MacroCall): string {
  const has = (letter: string): boolean => letters.includes(letter);
  const given = (call.valueOf(call.args[0] ?? "") ?? "").replace(/^"(.*)"$/, "$1");
  const path = has("f") ? resolvePath(call.folder, given) : given;
  const cut = Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1;
  const [folder, file] = [path.slice(0, cut), path.slice(cut)];
  const dot = file.lastIndexOf(".") > 0 ? file.lastIndexOf(".") : file.length;
  const levels = letters.split("d").length - 1;
  const front = has("p")
    ? folder
    : levels > 0
      ? folder
          .split(/(?<=[/\\])/)
          .slice(-levels)
          .join("")
      : "";
  let text = /[pdnx]/.test(letters)
    ? front + (has("n") ? file.slice(0, dot) : "") + (has("x") ? file.slice(dot) : "")
    : path;
  if (has("b") && !has("n")) text = has("x") ? text.replace(/^\./, "") : text.replace(/[/\\]$/, "");
  if (has("u")) text = text.replaceAll("\\", "/");
  if (has("w")) text = text.replaceAll("/", "\\");
  const mark = !has("q") ? "" : has("a") ? "'" : '"';
  return mark + text + mark;
}

const FUNCTIONS = new Map<string, MacroFunction>([
  ["INT", numeric("%d")],
  ["REAL", numeric("%.16G")],
  ["STRING", (call) => formatted(call, "%s", evaluated(argument(call, 0)))],
  ["EVAL", (call) => evaluated(call.valueOf(call.args.join(",")) ?? call.args.join(","))],
  ["CHOICE", choice],
  ["RANDOM_CHOICE", randomChoice],
  ["RANDOM_INTEGER", randomInteger],
  ["SUBSTR", substring],
  ["BASENAME", (call) => fileParts("nx", call)],
  ["DIRNAME", (call) => fileParts("p", call)],
]);

export function macroFunction(name: string): MacroFunction | undefined {
  return FUNCTIONS.get(name) ?? (/^F[fpdnxbqauw]*$/.test(name) ? (call) => fileParts(name.slice(1), call) : undefined);
}
