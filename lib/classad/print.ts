import { compareIgnoringCase, toBytes } from "./bytes";
import { STEPS_TO } from "./limits";
import { isAttributeName } from "./parse";
import type { Dialect, Expr } from "./syntax";
import { ERROR, type Scalar } from "./value";
import { spendWork } from "./work";

const ESCAPES: Record<string, string> = {
  "\x07": "a",
  "\b": "b",
  "\f": "f",
  "\n": "n",
  "\r": "r",
  "\t": "t",
  "\v": "v",
};

/** `htcondor` is the spelling that `string()` and `unparse()` must give. It rounds reals, so nothing is stored in it. */
export type Style = Dialect | "htcondor";

export function quoteString(text: string, dialect: Dialect = "native"): string {
  return dialect === "submit" ? `"${text.replaceAll('"', '\\"')}"` : quote(text, '"');
}

const octalEscape = (byte: string): string => `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`;

function quote(text: string, mark: string): string {
  const escaped = text.replace(/[\\"']|[^ -\uffff]/g, (character) => {
    if (character === mark || character === "\\") return `\\${character}`;
    if (character >= " ") return character;
    return character in ESCAPES ? `\\${ESCAPES[character]}` : octalEscape(character);
  });
  return mark + escaped + mark;
}

export const printName = (name: string): string => (isAttributeName(name) ? name : quote(name, "'"));

function printReal(value: number, style: Style): string {
  if (Number.isNaN(value)) return 'real("NaN")';
  if (!Number.isFinite(value)) return value > 0 ? 'real("INF")' : 'real("-INF")';
  if (value === 0) return Object.is(value, -0) ? "-0.0" : "0.0";
  if (style !== "htcondor") return /[.e]/.test(String(value)) ? String(value) : `${value}.0`;
  return value
    .toExponential(15)
    .replace(/e([-+])(\d+)/, (_, sign: string, n: string) => `E${sign}${n.padStart(2, "0")}`);
}

export function printScalar(value: Scalar, style: Style = "native"): string {
  if (value === ERROR) return "error";
  if (typeof value === "number") return printReal(value, style);
  if (typeof value !== "string") return String(value);
  return style === "htcondor"
    ? toBytes(quote(value, '"')).replace(/[\x7f-\xff]/g, octalEscape)
    : quoteString(value, style);
}

/**
 * Prints a tree that the parser made. It adds no brackets, since the tree holds the author's.
 * With `indent`, lists and ads are laid out over lines, as `unparse()` does it.
 */
export function printExpr(expr: Expr, style: Style = "native", indent?: number): string {
  const characters = expr.kind === "literal" && typeof expr.value === "string" ? expr.value.length : 0;
  spendWork(STEPS_TO.printNode + characters / 4);
  if (expr.kind === "literal") return printScalar(expr.value, style);
  if (expr.kind !== "name") return printBranch(expr, style, indent);
  return style === "htcondor" && expr.name.toLowerCase() === "parent" ? `'${expr.name}'` : printName(expr.name);
}

/** Apart from the leaves, which are most of what is printed and need no closure. */
function printBranch(expr: Exclude<Expr, { kind: "literal" | "name" }>, style: Style, indent?: number): string {
  const print = (child: Expr): string => printExpr(child, style, indent);
  const exact = style === "htcondor";
  switch (expr.kind) {
    case "select":
      return `${expr.isAbsolute ? "" : print(expr.from)}.${printName(expr.name)}`;
    case "subscript":
      return `${print(expr.from)}[${print(expr.index)}]`;
    case "unary":
      return exact ? ` ${expr.operator}${print(expr.operand)}` : prefix(expr.operator, print(expr.operand));
    case "binary": {
      const word = expr.operator === "=?=" ? "is" : expr.operator === "=!=" ? "isnt" : undefined;
      return `${print(expr.left)} ${(exact && word) || expr.operator} ${print(expr.right)}`;
    }
    case "conditional":
      return `${print(expr.test)} ? ${print(expr.then)} : ${print(expr.otherwise)}`;
    case "default":
      return `${print(expr.value)} ${expr.spaced ? "? :" : "?:"} ${print(expr.fallback)}`;
    case "call":
      return `${printName(expr.name)}(${expr.args.map(print).join(exact ? "," : ", ")})`;
    case "list":
      if (indent !== undefined)
        return block(
          "{,}",
          expr.items.map((item) => printExpr(item, style, indent + 6)),
          indent,
          3,
        );
      return `{ ${expr.items.map(print).join(exact ? "," : ", ")} }`;
    case "ad":
      return printAd(expr.attributes, style, indent);
    case "brackets":
      return `(${print(expr.inner)})`;
  }
}

function printAd(attributes: [string, Expr][], style: Style, indent: number | undefined): string {
  const inner = indent === undefined ? undefined : indent + 8;
  const lines = (style === "htcondor" ? inHtcondorOrder(attributes) : attributes).map(
    ([name, value]) => `${printName(name)} = ${printExpr(value, style, inner)}`,
  );
  return indent === undefined ? `[ ${lines.join("; ")} ]` : block("[; ]", lines, indent, 4);
}

/** The shortest name comes first, and of two with one name only the later is kept. */
function inHtcondorOrder(attributes: [string, Expr][]): [string, Expr][] {
  const byKey = new Map(attributes.map((attribute) => [attribute[0].toLowerCase(), attribute]));
  return [...byKey.values()].sort(([one], [other]) => one.length - other.length || compareIgnoringCase(one, other));
}

/** `marks` is the opening bracket, the separator and the closing bracket. */
function block(marks: string, lines: string[], indent: number, step: number): string {
  const margin = `\n${" ".repeat(indent + step)}`;
  const body = lines.map((line) => margin + " ".repeat(step) + line).join(marks.slice(1, -1));
  return margin + marks.slice(0, 1) + body + margin + marks.slice(-1);
}

/** A minus that touched a digit would be read back as part of the number. */
function prefix(operator: string, operand: string): string {
  return operator === "-" && /^\d/.test(operand) ? `- ${operand}` : operator + operand;
}
