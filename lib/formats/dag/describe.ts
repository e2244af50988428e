// The commands that say something about one node, or about ALL_NODES.

import { invalid, type NodeSpec, quoted } from "@/lib/model";
import type { Draft } from "./order";
import { integerAt, type Statement, variablesIn } from "./statements";

type Describer = (statement: Statement) => { node: string | undefined; apply: (draft: Draft) => void };

function optionAt(statement: Statement, position: number, name: string): number | undefined {
  const word = statement.words[position];
  if (word === undefined) return undefined;
  if (word.toUpperCase().replaceAll("_", "-") !== name)
    throw invalid(`${statement.keyword}: expected ${name}, but found ${quoted(word)}`, statement.at);
  return integerAt(statement, position + 1);
}

const setting =
  (read: (statement: Statement) => Partial<NodeSpec>): Describer =>
  (statement) => {
    const fields = read(statement);
    return { node: statement.words[0], apply: ({ spec }) => void Object.assign(spec, fields) };
  };

const script: Describer = ({ words, at }) => {
  const [kind = "", node, ...command] = /^debug$/i.test(words[0] ?? "") ? words.slice(3) : words;
  const step = kind.toLowerCase();
  if (step === "defer" || step === "hold") throw invalid(`SCRIPT ${kind.toUpperCase()} is not supported`, at);
  if ((step !== "pre" && step !== "post") || command.length === 0)
    throw invalid("write a script as: SCRIPT PRE|POST NODE PROGRAM [ARGUMENTS]", at);
  return { node, apply: ({ spec }) => void (spec[step] = command) };
};

export const DESCRIBERS: Record<string, Describer | undefined> = {
  SCRIPT: script,
  DONE: setting(() => ({ isDone: true })),
  PRIORITY: setting((statement) => ({ priority: integerAt(statement, 1) })),
  PRE_SKIP: setting((statement) => ({ preSkip: integerAt(statement, 1, 1) })),
  RETRY: setting((statement) => ({
    retries: integerAt(statement, 1, 0),
    noRetryOn: optionAt(statement, 2, "UNLESS-EXIT"),
  })),
  "ABORT-DAG-ON": setting((statement) => {
    const on = integerAt(statement, 1);
    return { abort: { on, returns: optionAt(statement, 2, "RETURN") ?? on } };
  }),
  VARS(statement) {
    const variables = variablesIn(statement);
    return { node: statement.words[0], apply: ({ spec }) => void spec.variables.push(...variables) };
  },
};
