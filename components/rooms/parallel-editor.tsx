import type { ReactNode } from "react";
import { Button } from "@/components/kit/button";
import { Problem } from "@/components/kit/feedback";
import { binding, CheckField, namesIn, SelectField, TextField } from "@/components/kit/field";
import { Card } from "@/components/kit/layout";
import { outcomeOf } from "@/components/kit/outcome";
import { NewerVersion, saveUnlessChanged, useSharedDraft } from "@/components/kit/shared-draft";
import { api, useChange } from "@/lib/client/hooks";
import { countIn, mebibytesIn, sizeText } from "@/lib/formats";
import { gangTermsOf, LIMITS, NETWORKS, type ParallelTerms, USUAL_PARALLEL } from "@/lib/model";
import { NetworkFields } from "./network-fields";
import { amountIn } from "./policy-draft";
import { readRoom, type WholeRoom } from "./read-room";

type Switch = "overridesOwner" | "wholeNodes";
type Draft = Record<Exclude<keyof ParallelTerms, Switch>, string> & Record<Switch, boolean>;

function draftOf(changed: Partial<ParallelTerms>): Draft {
  const terms = { ...USUAL_PARALLEL, ...changed };
  const size = (mebibytes: number | null): string => (mebibytes === null ? "" : sizeText(mebibytes));
  return {
    ...terms,
    accepts: String(terms.accepts),
    group: terms.group ?? "",
    gigabits: String(terms.gigabits),
    maxRanks: String(terms.maxRanks ?? ""),
    sizes: terms.sizes.join(", "),
    maxRankMemoryMiB: size(terms.maxRankMemoryMiB),
    maxNodeMemoryMiB: size(terms.maxNodeMemoryMiB),
    reserveMinutes: String(terms.reserveMinutes ?? ""),
    serialMinutes: String(terms.serialMinutes ?? ""),
  };
}

function termsIn(draft: Draft): ParallelTerms {
  const ranksIn = (text: string, label: string): number => countIn(text, label, 1, LIMITS.ranksPerJob);
  const optional = (text: string, label: string, read: (text: string, label: string) => number): number | null =>
    text.trim() === "" ? null : read(text, label);
  return {
    ...draft,
    accepts: draft.accepts === "null" ? null : draft.accepts === "true",
    group: draft.group.trim() || null,
    network: NETWORKS.find((each) => each === draft.network) ?? "ethernet",
    gigabits: amountIn(draft.gigabits, "Bandwidth in Gbit/s"),
    maxRanks: optional(draft.maxRanks, "Most ranks", ranksIn),
    sizes: namesIn(draft.sizes).map((text) => ranksIn(text, "Only these sizes")),
    maxRankMemoryMiB: optional(draft.maxRankMemoryMiB, "Most memory per rank", mebibytesIn),
    maxNodeMemoryMiB: optional(draft.maxNodeMemoryMiB, "Most memory per node", mebibytesIn),
    reserveMinutes: optional(draft.reserveMinutes, "Minutes of idle reservation", amountIn),
    serialMinutes: optional(draft.serialMinutes, "Longest serial job", amountIn),
  };
}

export function ParallelEditor({ room }: { room: WholeRoom }): ReactNode {
  const shared = useSharedDraft(draftOf(room.parallel));
  const { draft, opened: saved, setDraft } = shared;
  const change = (part: Partial<Draft>): void => setDraft((before) => ({ ...before, ...part }));
  const { overridesOwner, wholeNodes, ...texts } = draft;
  const bound = binding(texts, change);
  const save = useChange(async () => {
    const result = await saveUnlessChanged({
      what: "these terms",
      opened: saved,
      read: () => readRoom(room.name),
      partOf: ({ parallel }) => draftOf(parallel),
      write: ({ etag }) => api.call("setRoom", { room: room.name, parallel: termsIn(draft), etag }),
    });
    shared.noteSaved(draft, draftOf(result.parallel));
  });
  const terms = gangTermsOf({ ...room, parallel: outcomeOf(() => termsIn(draft)).value ?? room.parallel });
  const isChanged = JSON.stringify(draft) !== JSON.stringify(saved);
  return (
    <Card title="Parallel jobs and the network">
      <div className="grid gap-4 sm:grid-cols-2 lg:grid-cols-4">
        <SelectField label="Parallel jobs" {...bound("accepts")}>
          <option value="null">Are taken if it is dedicated</option>
          <option value="true">Are taken</option>
          <option value="false">Are not taken</option>
        </SelectField>
        <NetworkFields network={bound("network")} gigabits={bound("gigabits")} />
        {terms.isFast && (
          <TextField
            label="Longest serial job"
            hint="In minutes of walltime."
            placeholder="No limit"
            {...bound("serialMinutes")}
          />
        )}
      </div>
      {terms.accepts && (
        <>
          <div className="grid gap-4 sm:grid-cols-2 lg:grid-cols-4">
            <TextField label="Most ranks" placeholder="No limit" {...bound("maxRanks")} />
            <TextField
              label="Only these sizes"
              hint="The numbers of ranks that a job may have, such as 8, 16, 32."
              placeholder="Any"
              {...bound("sizes")}
            />
            <TextField label="Most memory per rank" placeholder="No limit" {...bound("maxRankMemoryMiB")} />
            <TextField label="Most memory per node" placeholder="No limit" {...bound("maxNodeMemoryMiB")} />
            <TextField
              label="Network group"
              hint="A job's nodes are all in one group."
              placeholder={room.name}
              {...bound("group")}
            />
            <TextField
              label="Minutes of idle reservation"
              hint="After that, other jobs may use the reserved cores."
              placeholder="No limit"
              {...bound("reserveMinutes")}
            />
          </div>
          <div className="flex flex-wrap gap-x-6 gap-y-2">
            <CheckField
              label="Whole machines only"
              checked={wholeNodes}
              onChange={({ target }) => change({ wholeNodes: target.checked })}
            />
            <CheckField
              label="Parallel jobs stay when the owner returns"
              checked={overridesOwner}
              onChange={({ target }) => change({ overridesOwner: target.checked })}
            />
          </div>
        </>
      )}
      <Problem error={save.error} />
      <NewerVersion of={shared} onChoice={save.reset} />
      {isChanged && (
        <div className="flex justify-end gap-2">
          <Button onClick={shared.discard}>Discard</Button>
          <Button tone="primary" disabled={save.isPending} onClick={() => save.mutate(undefined)}>
            Save these terms
          </Button>
        </div>
      )}
    </Card>
  );
}
