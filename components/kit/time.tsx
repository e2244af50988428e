import type { ReactNode } from "react";

const SHORT = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" });

export function Time({ at }: { at: string | null }): ReactNode {
  if (at === null) return null;
  return (
    <time dateTime={at} title={new Date(at).toString()} className="whitespace-nowrap">
      {SHORT.format(new Date(at))}
    </time>
  );
}

export function formatSeconds(seconds: number): string {
  if (seconds < 59.95) return `${seconds.toFixed(1)} s`;
  const minutes = Math.floor(Math.round(seconds) / 60);
  return minutes < 60
    ? `${minutes} min ${Math.round(seconds) % 60} s`
    : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}
