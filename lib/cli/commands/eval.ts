import { createInterface } from "node:readline";
import { Command } from "commander";
import * as z from "zod";
import {
  ClassAd,
  ClassAdSyntaxError,
  compile,
  evaluateToJson,
  parseExpr,
  printTypedJson,
  type TypedJson,
} from "@/lib/classad";
import { messageOf } from "@/lib/model";
import { print, printJson, tell } from "../terminal";

const question = z.object({ expr: z.string(), my: z.string().nullish(), target: z.string().nullish() });
type Question = z.infer<typeof question>;

export const evalCommand = new Command("eval")
  .description("evaluate a ClassAd expression; needs no portal")
  .argument("[expression]")
  .option("--my <ad>", "the ad to evaluate it in, such as '[ Cpus = 4 ]'")
  .option("--target <ad>", "the ad on the other side")
  .option("--json", "print {type, value}")
  .option("--jsonl", "read {expr, my?, target?} lines, and print a {type, value} line for each")
  // So that `gleaner eval -1+2` is an expression.
  .allowUnknownOption()
  .action(
    async (
      expr: string | undefined,
      { my, target, json, jsonl }: Omit<Question, "expr"> & { json?: boolean; jsonl?: boolean },
    ) => {
      if (jsonl) return answerLines();
      if (expr === undefined) throw new Error("Give an expression, or --jsonl.");
      try {
        const value = answer({ expr, my, target });
        return json ? printJson(value) : print(printTypedJson(value));
      } catch (error) {
        throw error instanceof ClassAdSyntaxError
          ? new Error(`At character ${error.offset + 1}: ${error.message}`)
          : error;
      }
    },
  );

function answer({ expr, my, target }: Question): TypedJson {
  const context = { nowSeconds: Date.now() / 1000, random: Math.random };
  return evaluateToJson(
    compile(parseExpr(expr)),
    ClassAd.parse(my || "[]"),
    target ? ClassAd.parse(target) : undefined,
    context,
  );
}

/** A line that is not a question still gets an answer, so that the lines stay in step. */
async function answerLines(): Promise<void> {
  let number = 0;
  for await (const line of createInterface({ input: process.stdin, crlfDelay: Infinity })) {
    number++;
    if (line.trim() === "") continue;
    try {
      printJson(answer(question.parse(JSON.parse(line.trim()))));
    } catch (error) {
      printJson({ type: "parse-error" });
      if (error instanceof ClassAdSyntaxError) continue;
      tell(
        `Line ${number}: expected {"expr": "...", "my": "[...]", "target": "[...]"}${error instanceof SyntaxError ? ` (${messageOf(error)})` : ""}`,
      );
      process.exitCode = 1;
    }
  }
}
