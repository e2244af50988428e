import { Command, InvalidArgumentError } from "commander";
import { type AdTexts, joinWords, printExpr } from "@/lib/classad";
import { Client } from "@/lib/client";
import {
  countOf,
  invalid,
  KEYS_PER_RANK,
  literally,
  nearestSpelling,
  Plan,
  readArguments,
  readMaxMemory,
  readRequest,
  readWalltime,
  REQUEST_NAMES,
  REQUESTS,
  type Setting,
  standardName,
  SUPPORTED_KEYS,
  supportedKey,
  TEMPLATE_VERSION,
  type Target,
} from "@/lib/model";
import { jobIdIn, target } from "../arguments";
import { connect } from "../connection";
import { named } from "../naming";
import { settingIn } from "../reading";
import { print } from "../terminal";

/** Takes a submit key as well as an attribute, with its units: `request_memory=2GB` is `RequestMemory=2048`. */
export function attributeFor({ key, value }: Setting): [string, string] {
  const names = {
    request_walltime: "AllowedJobDuration",
    priority: "JobPrio",
    max_retries: "JobMaxRetries",
    success_exit_code: "JobSuccessExitCode",
    checkpoint_exit_code: "SuccessCheckpointExitCode",
  };
  // The requests of a job with ranks are for one rank.
  const perRank = REQUEST_NAMES.find((each) => KEYS_PER_RANK[each] === key.toLowerCase());
  const known = perRank ? REQUESTS[perRank].key : supportedKey(key);
  const name =
    names[known as keyof typeof names] ??
    standardName((known ?? key).replaceAll("_", "")) ??
    key.replace(/^(\+|my\.)/i, "");
  if (known && !standardName(name)) throw invalid(`${key} cannot be changed.`);
  const meant = known || standardName(name) || name !== key ? undefined : nearestSpelling(key, SUPPORTED_KEYS);
  if (meant)
    throw invalid(`${key} is not a submit key. Did you mean ${meant}? For an attribute of your own, write +${key}.`);
  const job = new Plan(
    {
      version: TEMPLATE_VERSION,
      seed: 0,
      groups: [{ copies: 1, settings: [{ key: known ?? key, value: literally(value) }] }],
    },
    0,
  ).job(0);

  const request = REQUEST_NAMES.find((each) => each === name && known);
  const expr = request && readRequest(job, request);
  if (expr) return [name, printExpr(expr, "submit")];
  if (known === "max_memory") return [name, String(readMaxMemory(job))];
  if (known === "request_walltime") return [name, String(readWalltime(job))];
  // `Arguments="a b"` is the attribute, whose value is an expression.
  const isArguments = known === "arguments" && (key === known || !value.startsWith('"'));
  const text = isArguments
    ? joinWords(readArguments(job) ?? [])
    : key === "concurrency_limits" || (known === "run_at" && !value.startsWith('"'))
      ? value
      : undefined;
  return [name, text === undefined ? value : printExpr({ kind: "literal", value: text }, "submit")];
}

export async function editTarget(client: Client, id: Target, attributes: AdTexts): Promise<number> {
  const job = jobIdIn(id);
  return (
    await (job
      ? client.call("editJob", { job, attributes })
      : client.call("editBatch", { batch: id.batchId, attributes }))
  ).changed;
}

async function change(id: Target, attributes: AdTexts): Promise<void> {
  const client = connect();
  const changed = await editTarget(client, id, attributes);
  if (changed === 0) {
    const what = await named(client, id);
    throw new Error(`There is no unfinished job to change in ${what.kind} ${what.id}.`);
  }
  print(
    `Set ${Object.entries(attributes)
      .map((pair) => pair.join(" = "))
      .join(", ")} for ${countOf(changed, "job")}.`,
  );
}

export const edit = new Command("edit")
  .description("change what unfinished jobs ask for; a running job gets the change at its next attempt")
  .argument("<id>", "a batch, a workflow or a job", target)
  .argument("<name=value...>", "submit keys or attributes, such as request_memory=4GB")
  .action((id: Target, words: string[]) => {
    // condor_qedit takes a name and a value apart, so people type that too.
    const texts = words.length === 2 && !words[0]?.includes("=") ? [words.join("=")] : words;
    return change(id, Object.fromEntries(texts.map((text) => attributeFor(settingIn(text, "edit")))));
  });

export const prio = new Command("prio")
  .description("set the priority among your own jobs; higher goes first")
  .argument("<id>", "a batch, a workflow or a job", target)
  .argument("<priority>", "a whole number", (text: string) => {
    if (!/^[-+]?\d{1,9}$/.test(text)) throw new InvalidArgumentError("Expected a whole number.");
    return String(Number(text));
  })
  .action((id: Target, JobPrio: string) => change(id, { JobPrio }));
