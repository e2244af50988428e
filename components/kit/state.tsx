import {
  Ban,
  CircleCheck,
  CircleDashed,
  CircleOff,
  CirclePause,
  CirclePlay,
  CircleX,
  Hourglass,
  type LucideIcon,
  Moon,
  Power,
  TriangleAlert,
  UserRound,
} from "lucide-react";
import type { ReactNode } from "react";
import { formatCount, type JobCounts, type JobState, type ShownStatus } from "@/lib/model";

interface Look {
  label: string;
  icon: LucideIcon;
  text: string;
}

/** A state has the same word, icon and colour on every page. They are in the order of a progress bar. */
export const JOB_LOOKS: Record<JobState, Look & { colour: string }> = {
  succeeded: { label: "Succeeded", icon: CircleCheck, text: "text-good", colour: "var(--color-done)" },
  failed: { label: "Failed", icon: CircleX, text: "text-bad", colour: "var(--color-bad)" },
  cancelled: { label: "Cancelled", icon: Ban, text: "text-muted", colour: "var(--color-edge)" },
  active: { label: "Running", icon: CirclePlay, text: "text-busy", colour: "var(--color-busy)" },
  held: { label: "Held", icon: CirclePause, text: "text-warn", colour: "var(--color-warn)" },
  queued: { label: "Queued", icon: CircleDashed, text: "text-muted", colour: "var(--color-line)" },
  blocked: { label: "Blocked", icon: Hourglass, text: "text-muted", colour: "var(--color-line)" },
};

/** Each has a shape of its own too, for those who cannot tell the colours apart. */
export const MACHINE_LOOKS: Record<ShownStatus, Look & { cell: string; colour: string }> = {
  working: {
    label: "Working",
    icon: CirclePlay,
    text: "text-busy",
    cell: "rounded-[3px] bg-busy/80",
    colour: "var(--color-busy)",
  },
  free: {
    label: "Free",
    icon: CircleCheck,
    text: "text-good",
    cell: "rounded-[3px] border-2 border-good bg-good/15",
    colour: "var(--color-good)",
  },
  owner: {
    label: "Owner",
    icon: UserRound,
    text: "text-warn",
    cell: "bg-person",
    colour: "var(--color-owner)",
  },
  closed: {
    label: "Closed",
    icon: Ban,
    text: "text-muted",
    cell: "rounded-[3px] bg-edge",
    colour: "var(--color-edge)",
  },
  asleep: {
    label: "Asleep",
    icon: Moon,
    text: "text-rest",
    cell: "scale-75 rounded-full bg-rest/70",
    colour: "var(--color-rest)",
  },
  offline: {
    label: "Offline",
    icon: Power,
    text: "text-muted",
    cell: "rounded-[3px] border border-dashed border-muted/70",
    colour: "var(--color-line)",
  },
  faulty: {
    label: "Faulty",
    icon: TriangleAlert,
    text: "text-bad",
    cell: "bg-bad [clip-path:polygon(50%_0,100%_100%,0_100%)]",
    colour: "var(--color-bad)",
  },
  draining: {
    label: "Draining",
    icon: Hourglass,
    text: "text-warn",
    cell: "bg-warn [clip-path:polygon(0_0,100%_0,60%_50%,100%_100%,0_100%,40%_50%)]",
    colour: "var(--color-warn)",
  },
  disabled: {
    label: "Disabled",
    icon: CircleOff,
    text: "text-muted",
    cell: "bg-muted [clip-path:polygon(20%_0,50%_30%,80%_0,100%_20%,70%_50%,100%_80%,80%_100%,50%_70%,20%_100%,0_80%,30%_50%,0_20%)]",
    colour: "var(--color-muted)",
  },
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
          className="min-w-1 transition-[flex-grow]"
          style={{ flexGrow: counts[state], background: JOB_LOOKS[state].colour }}
        />
      ))}
    </div>
  );
}
