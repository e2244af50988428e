import type { ReactNode } from "react";
import { Card } from "@/components/kit/layout";
import { NeedsFields } from "@/components/submit/needs-fields";
import { useApi } from "@/lib/client/hooks";
import { nameOfSystem } from "@/lib/formats";
import { countOf, type MatlabOffer, type MatlabRuntime, type MatlabTarget } from "@/lib/model";
import { keyOfOffer, type WizardDraft } from "./draft";

export function nameOfTarget({ runtime, release, system }: MatlabTarget): string {
  if (runtime === "matlab" || runtime === "octave") return runtime === "matlab" ? "MATLAB" : "GNU Octave";
  return `${runtime === "compile" ? "Compile once, for the" : "The"} MATLAB Runtime ${release} on ${nameOfSystem(system)}`;
}

const NOTES: Record<MatlabRuntime, string> = {
  matlab: "Each job takes a licence.",
  compile: "Only the compiling takes a licence.",
  compiled: "No licence is needed.",
  octave: "Free, and without MATLAB's toolboxes.",
};

interface Props {
  draft: WizardDraft;
  change: (part: Partial<WizardDraft>) => void;
  /** That of a standalone program, which has no other choice. */
  standalone: { release: string | undefined } | undefined;
}

export function RuntimeStep({ draft, change, standalone }: Props): ReactNode {
  const all = useApi("listMatlabOffers", {}).data?.offers ?? [];
  const offers = all.filter(({ runtime }) => (runtime === "compiled") === (standalone !== undefined));
  const best = offers.find(({ machines }) => machines > 0);
  const isChosen = (offer: MatlabOffer): boolean =>
    standalone
      ? offer.release === standalone.release
      : (draft.offer ?? (best && keyOfOffer(best))) === keyOfOffer(offer);
  return (
    <Card title="3. Runtime">
      {standalone && (
        <p className="text-muted">
          {standalone.release
            ? `The program needs the Runtime of ${standalone.release}.`
            : "Choose the release that the program was compiled with."}
          {offers.length === 0 && " No machine has a MATLAB Runtime."}
        </p>
      )}
      <div role="radiogroup" aria-label="Runtime" className="space-y-1.5">
        {offers.map((offer) => (
          <label
            key={nameOfTarget(offer)}
            className="flex cursor-pointer items-center gap-3 rounded-md border border-line px-3 py-2 has-checked:border-accent"
          >
            <input
              type="radio"
              name="runtime"
              className="size-4 shrink-0"
              checked={isChosen(offer)}
              onChange={() => change(standalone ? { release: offer.release } : { offer: keyOfOffer(offer) })}
            />
            <span className="grow">
              <span className="font-medium">{nameOfTarget(offer)}</span>{" "}
              <span className="block text-xs text-muted">{NOTES[offer.runtime]}</span>
            </span>
            <span className="shrink-0 text-right text-muted">
              {countOf(offer.machines, "machine")}
              {offer.licences !== null && `, ${countOf(offer.licences, "licence")}`}
            </span>
          </label>
        ))}
      </div>
      <NeedsFields
        isSerial
        needs={draft.needs}
        onChange={(part) =>
          change({ needs: { ...draft.needs, ...part }, isMemoryChosen: draft.isMemoryChosen || "memory" in part })
        }
      />
    </Card>
  );
}
