import type { ReactNode } from "react";
import { useApi } from "@/lib/client/hooks";
import { countOf, messageOf, Plan, readArguments, readExecutable } from "@/lib/model";
import { commandText } from "../jobs/command";
import { Notice } from "../kit/feedback";
import { Code } from "../kit/layout";
import { type Draft, needsOf, templateOf } from "./draft";

/** The first jobs and the last, worked out by the same code that will run them. */
function commandsOf(draft: Draft): string {
  const plan = new Plan(templateOf(draft, 0), 0);
  const line = (index: number): string =>
    commandText([readExecutable(plan.job(index)).path, ...(readArguments(plan.job(index)) ?? [])]);
  const first = Array.from({ length: Math.min(plan.size, plan.size > 4 ? 2 : 4) }, (_, index) => line(index));
  return (plan.size > 4 ? [...first, "…", line(plan.size - 1)] : first).join("\n");
}

function attempt(draft: Draft): { commands: string } | { obstacle: string } {
  try {
    return { commands: commandsOf(draft) };
  } catch (error) {
    return { obstacle: messageOf(error) };
  }
}

export function Preview({ draft }: { draft: Draft }): ReactNode {
  const result = attempt(draft);
  if ("obstacle" in result) return <p className="text-muted">{result.obstacle}</p>;
  return (
    <>
      <Code>{result.commands}</Code>
      <Suitable {...needsOf(draft)} />
    </>
  );
}

function Suitable({ cpus, memoryMiB }: { cpus: number; memoryMiB: number }): ReactNode {
  const machines = useApi("listMachines", {}, { everyMs: () => 10_000 }).data?.machines;
  if (!machines) return null;
  const large = machines.filter(
    ({ link, resources }) => link === "online" && resources.cpus >= cpus && resources.memoryMiB >= memoryMiB,
  );
  if (large.length === 0)
    return <Notice>No machine that is online is large enough. The jobs will wait for one.</Notice>;
  return (
    <p className="text-muted">
      {countOf(large.length, "machine that is online is", "machines that are online are")} large enough.
    </p>
  );
}
