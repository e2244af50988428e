import type { ReactNode } from "react";
import { Problem } from "@/components/kit/feedback";
import { MACHINE_LOOKS, StateLabel } from "@/components/kit/state";
import { useApi } from "@/lib/client/hooks";
import { countOf, formatCount, type MachineStatus, someOf } from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";
import type { PolicyChange } from "./policy-draft";

type Tried = ReplyOf<"tryPolicy">["machines"][number];

type Verdict = Tried["starts"] | "full";

const verdictOn = ({ starts, isFull }: Tried): Verdict =>
  isFull && (starts === "yes" || starts === "some") ? "full" : starts;

const START_LABELS: Record<Verdict, { status: MachineStatus; words: string }> = {
  yes: { status: "free", words: "Would take a job" },
  some: { status: "free", words: "Would take some jobs" },
  full: { status: "working", words: "Would take a job once a core is free" },
  no: { status: "closed", words: "Would take no job" },
  unknown: { status: "offline", words: "Asleep or offline" },
};

/** What the room's machines would do this moment under the policy in the editor. */
export function PolicyTrial({ room, policy }: { room: string; policy: PolicyChange }): ReactNode {
  const { data, error } = useApi("tryPolicy", { room, ...policy }, { revision: 0 });
  if (error || !data) return <Problem error={error} />;
  const { machines } = data;
  if (machines.length === 0)
    return <p className="text-muted">Once the room has machines, this shows what each would do.</p>;
  const groups = new Map<string, Tried[]>();
  for (const machine of machines) {
    const key = `${Object.keys(START_LABELS).indexOf(verdictOn(machine))}${machine.reason?.replace(/(used|using) [\d. a-z]+(ago|cores)/, "") ?? ""}`;
    groups.set(key, [...(groups.get(key) ?? []), machine]);
  }
  const open = machines.filter((machine) => START_LABELS[verdictOn(machine)].status === "free").length;
  const full = machines.filter((machine) => verdictOn(machine) === "full").length;
  return (
    <>
      <p role="status" className="text-base font-medium">
        {formatCount(open)} of {countOf(machines.length, "machine")} would take a job now
        {full > 0 && `, and ${formatCount(full)} once a core is free`}
      </p>
      <ul className="space-y-3">
        {[...groups]
          .sort(([one], [other]) => one.localeCompare(other))
          .map(
            ([key, [first, ...rest]]) =>
              first && (
                <li key={key}>
                  <StateLabel
                    look={{
                      ...MACHINE_LOOKS[START_LABELS[verdictOn(first)].status],
                      label: `${START_LABELS[verdictOn(first)].words}: ${rest.length + 1}`,
                    }}
                  />
                  <p className="pl-5.5 text-xs text-muted wrap-anywhere">
                    {someOf(
                      [first, ...rest].map(({ name }) => name),
                      3,
                    )}
                  </p>
                  {first.reason && (
                    <p className="pl-5.5 text-xs wrap-anywhere">
                      {rest.length > 0 && `${first.name}: `}
                      {first.reason}
                    </p>
                  )}
                </li>
              ),
          )}
      </ul>
    </>
  );
}
