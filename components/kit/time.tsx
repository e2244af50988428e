import { createContext, type ReactNode, use } from "react";

/** The times within it are shown in this zone, and say so. Outside one they are in the browser's. */
export const TimeZone = createContext<string | undefined>(undefined);

const STYLES = {
  time: { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" },
  day: { dateStyle: "medium" },
} satisfies Record<string, Intl.DateTimeFormatOptions>;

/** Making a format takes far longer than using one. */
const formats = new Map<string, Intl.DateTimeFormat>();

function formatOf(style: keyof typeof STYLES, timeZone: string | undefined): Intl.DateTimeFormat {
  const key = `${style} ${timeZone}`;
  const timeZoneName = timeZone && style === "time" ? "short" : undefined;
  const format = formats.get(key) ?? new Intl.DateTimeFormat("en-GB", { ...STYLES[style], timeZone, timeZoneName });
  formats.set(key, format);
  return format;
}

function Moment({ at, style }: { at: string; style: keyof typeof STYLES }): ReactNode {
  const format = formatOf(style, use(TimeZone));
  return (
    <time dateTime={at} title={new Date(at).toString()} className="whitespace-nowrap">
      {format.format(new Date(at))}
    </time>
  );
}

export function Time({ at }: { at: string | null }): ReactNode {
  return at !== null && <Moment at={at} style="time" />;
}

/** For a time that is far enough off for its year to matter more than its hour. */
export function Day({ at }: { at: string }): ReactNode {
  return <Moment at={at} style="day" />;
}
