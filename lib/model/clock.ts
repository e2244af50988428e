export interface Clock {
  /** Minutes past midnight. */
  minute: number;
  /** 0 is Sunday. */
  day: number;
}

const DAYS = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];
const latest = new Map<string, { format: Intl.DateTimeFormat; epochMinute: number; clock: Clock }>();

function formatIn(timeZone: string): Intl.DateTimeFormat {
  return new Intl.DateTimeFormat("en-GB", {
    timeZone,
    weekday: "short",
    hour: "numeric",
    minute: "numeric",
    hourCycle: "h23",
  });
}

/** Kept for the minute, because matching asks once for each machine. */
export function clockIn(timeZone: string, nowSeconds: number): Clock {
  const epochMinute = Math.floor(nowSeconds / 60);
  const known = latest.get(timeZone);
  if (known?.epochMinute === epochMinute) return known.clock;
  const format = known?.format ?? formatIn(timeZone);
  const parts = Object.fromEntries(format.formatToParts(nowSeconds * 1000).map(({ type, value }) => [type, value]));
  const clock = { minute: Number(parts.hour) * 60 + Number(parts.minute), day: DAYS.indexOf(parts.weekday ?? "") };
  latest.set(timeZone, { format, epochMinute, clock });
  return clock;
}

export function isTimeZone(name: string): boolean {
  try {
    formatIn(name);
    return true;
  } catch {
    return false;
  }
}

/** Such as "Mon 09:00". */
export function clockText(timeZone: string, at: number): string {
  const { day, minute } = clockIn(timeZone, at / 1000);
  return `${DAYS[day]} ${timeOfDay(minute)}`;
}

export const timeOfDay = (minute: number): string =>
  [Math.floor(minute / 60), minute % 60].map((part) => String(part).padStart(2, "0")).join(":");
