import { Info } from "lucide-react";
import type { ReactNode } from "react";
import { More } from "@/components/kit/layout";
import { Time } from "@/components/kit/time";
import { HelpLink } from "@/components/manual/help-link";
import { useApi } from "@/lib/client/hooks";
import { HELP, manualPath } from "@/lib/client/manual-links";
import type { ReplyOf } from "@/lib/protocol";
import { inPlainWords } from "./plain-words";

/** What a queued or frozen job, or a batch or workflow, is waiting for. `quiet` is for one that is moving anyway. */
export function Why({ target, quiet }: { target: { batch: number } | { job: string }; quiet?: boolean }): ReactNode {
  const { data } = useApi("job" in target ? "explainJob" : "explainBatch", target as { batch: number; job: string });
  if (!data) return null;
  if (quiet) return <p className="text-muted">{inPlainWords(data.summary)}</p>;
  return (
    <Explained summary={inPlainWords(data.summary)} details={data.details} help={HELP.waiting}>
      {data.gathering && <Gathering {...data.gathering} />}
    </Explained>
  );
}

function Gathering({ cores, neededCores, startsBy }: NonNullable<ReplyOf<"explainJob">["gathering"]>): ReactNode {
  return (
    <div className="flex flex-wrap items-center gap-x-4 gap-y-1 pl-6">
      <div
        role="progressbar"
        aria-label="Cores gathered"
        aria-valuenow={cores}
        aria-valuemax={neededCores}
        className="h-2 w-48 overflow-hidden rounded-full bg-line"
      >
        <div className="h-full bg-accent" style={{ width: `${(100 * cores) / neededCores}%` }} />
      </div>
      {startsBy && (
        <span className="text-muted">
          Expected by <Time at={startsBy} />
        </span>
      )}
    </div>
  );
}

export function Explained({
  summary,
  details,
  help,
  children,
}: {
  summary: string;
  details: string[];
  /** The manual's page. */
  help: string;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className="space-y-1 rounded-md border border-warn/40 bg-warn/5 px-3 py-2 wrap-anywhere">
      <p className="flex gap-2">
        <Info size={16} aria-hidden className="mt-0.5 shrink-0 text-warn" />
        <span>
          {summary} <HelpLink href={manualPath(help)}>What to do</HelpLink>
        </span>
      </p>
      {children}
      {details.length > 0 && (
        <div className="pl-6 text-xs">
          <More label="Details">
            <ul className="space-y-1 text-muted">
              {details.map((line) => (
                <li key={line}>{line}</li>
              ))}
            </ul>
          </More>
        </div>
      )}
    </div>
  );
}
