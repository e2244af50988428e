import {
  Ban,
  CircleCheck,
  CircleDashed,
  CirclePause,
  CirclePlay,
  CircleX,
  Hourglass,
  type LucideIcon,
  Moon,
  Power,
  Unplug,
} from "lucide-react";
import type { ReactNode } from "react";
import { formatCount, type JobCounts, type JobState, type LinkState } from "@/lib/model";

interface Look {
  label: string;
  icon: LucideIcon;
  text: string;
}

/** A state has the same word, icon and colour on every page. They are in the order of a progress bar. */
export const JOB_LOOKS: Record<JobState, Look & { fill: string }> = {
  succeeded: { label: "Succeeded", icon: CircleCheck, text: "text-good", fill: "bg-good" },
  failed: { label: "Failed", icon: CircleX, text: "text-bad", fill: "bg-bad" },
  cancelled: { label: "Cancelled", icon: Ban, text: "text-muted", fill: "bg-edge" },
  active: { label: "Running", icon: CirclePlay, text: "text-busy", fill: "bg-busy" },
  held: { label: "Held", icon: CirclePause, text: "text-warn", fill: "bg-warn" },
  queued: { label: "Queued", icon: CircleDashed, text: "text-muted", fill: "bg-line" },
  blocked: { label: "Blocked", icon: Hourglass, text: "text-muted", fill: "bg-line" },
};

export const LINK_LOOKS: Record<LinkState, Look> = {
  online: { label: "Online", icon: CircleCheck, text: "text-good" },
  suspect: { label: "Not answering", icon: Unplug, text: "text-warn" },
  offline: { label: "Offline", icon: Power, text: "text-muted" },
  asleep: { label: "Asleep", icon: Moon, text: "text-muted" },
  waking: { label: "Waking", icon: Hourglass, text: "text-busy" },
};

export const statesIn = (counts: JobCounts): JobState[] =>
  (Object.keys(JOB_LOOKS) as JobState[]).filter((state) => counts[state] > 0);

export function StateLabel({ look: { label, icon: Icon, text } }: { look: Look }): ReactNode {
  return (
    <span className={`inline-flex items-center gap-1.5 align-bottom font-medium whitespace-nowrap ${text}`}>
      <Icon size={15} aria-hidden />
      {label}
    </span>
  );
}

export function CountsBar({ counts }: { counts: JobCounts }): ReactNode {
  const label = statesIn(counts)
    .map((state) => `${formatCount(counts[state])} ${JOB_LOOKS[state].label.toLowerCase()}`)
    .join(", ");
  return (
    <div role="img" aria-label={label} title={label} className="flex h-2 min-w-16 gap-px overflow-hidden rounded-full">
      {statesIn(counts).map((state) => (
        <div
          key={state}
          className={`min-w-1 transition-[flex-grow] ${JOB_LOOKS[state].fill}`}
          style={{ flexGrow: counts[state] }}
        />
      ))}
    </div>
  );
}
