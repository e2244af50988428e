// Runs cases, in a process that the supervisor can end. It says which case it is on before it starts that case.

import { writeSync } from "node:fs";
import { inspect } from "node:util";
import { ClassAdSyntaxError } from "@/lib/classad";
import { isRefusal } from "@/lib/model";
import { arcReplies } from "./arc";
import { ad, expression } from "./classads";
import { dag, shortDescription, submitFile, xrsl } from "./descriptions";
import { RandomChoices, type Target } from "./random-choices";
import * as files from "./files";
import { poolFile } from "./pool-file";
import { room } from "./rooms";
import { schedulerReplies } from "./schedulers";
import type { Assignment, Note } from "./supervisor";
import { agentMessages, portalMessages } from "./wire";

const TARGETS: Record<string, Target> = {
  ...{ expression, ad, submitFile, shortDescription, xrsl, dag },
  ...files,
  ...{ agentMessages, portalMessages, room, poolFile, schedulerReplies, arcReplies },
};
/** With a longer line, a refusal is no longer clear. */
const LINE_CHARACTERS = 5_000;

const tell = (note: Note): unknown => writeSync(3, `${JSON.stringify(note)}\n`);

const shown = (input: unknown): string =>
  inspect(input, { depth: 5, maxStringLength: Infinity })
    .replace(/([^]{1,60}?)\1{9,}/g, (all, part: string) => `«${part}» × ${all.length / part.length}`)
    .slice(0, 3_000);

function faultIn(error: unknown): string | undefined {
  if (!isRefusal(error) && !(error instanceof ClassAdSyntaxError))
    return error instanceof Error ? (error.stack ?? error.message).slice(0, 1_200) : String(error);
  if (error.message.split("\n").some((line) => line.length > LINE_CHARACTERS))
    return `A refusal is too long to read\n${error.message.slice(0, 200)}`;
  return /call stack|Cannot read prop|is not a function\b(?! of)|\[object Object\]/.test(error.message)
    ? `A refusal is not clear\n${error.message}`
    : undefined;
}

async function outcomeOf(run: () => unknown): Promise<Note> {
  try {
    await run();
    return { kind: "result" };
  } catch (error) {
    const fault = faultIn(error);
    return fault ? { kind: "fault", fault } : { kind: "refusal" };
  }
}

const { seed, secondsPerCase, from, to, only, until, shows } = JSON.parse(process.argv[2] ?? "") as Assignment;
const names = only ?? Object.keys(TARGETS);
for (let number = from; number < (to ?? Infinity) && Date.now() < (until ?? Infinity); number++) {
  const name = names[number % names.length] ?? "";
  const round = Math.floor(number / names.length);
  const target = TARGETS[name];
  if (!target) throw new Error(`There is no target ${name}. Choose from ${Object.keys(TARGETS).join(", ")}.`);
  tell({ kind: "began", number, target: name, round });
  const { input, run } = await target(new RandomChoices(`${seed} ${name} ${round}`));
  if (shows) console.log(shown(input));
  const before = process.cpuUsage();
  const outcome = await outcomeOf(run);
  const { user, system } = process.cpuUsage(before);
  const seconds = (user + system) / 1e6;
  const note: Note = seconds > secondsPerCase ? { kind: "fault", fault: `It takes ${seconds.toFixed(0)} s` } : outcome;
  tell(note.kind === "fault" ? { ...note, fault: `${note.fault}\n${shown(input)}` } : note);
}
