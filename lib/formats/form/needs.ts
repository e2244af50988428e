import { bytesIn, invalid, type Needs } from "@/lib/model";
import { countIn } from "./values";

export type NeedsTexts = Record<"cpus" | "memory" | "disk" | "gpus" | "system" | "time" | "retries", string>;

const sizeText = (mebibytes: number): string =>
  mebibytes % 1_024 === 0 ? `${mebibytes / 1_024} GB` : `${mebibytes} MB`;

export function textsOfNeeds({ cpus, memoryMiB, diskMiB, gpus, system, minutes, retries }: Needs): NeedsTexts {
  const time = minutes === null ? "" : minutes % 60 === 0 ? `${minutes / 60} h` : `${minutes} min`;
  return {
    cpus: String(cpus),
    memory: sizeText(memoryMiB),
    disk: sizeText(diskMiB),
    gpus: String(gpus),
    system,
    time,
    retries: String(retries),
  };
}

/** `1,5` is one and a half. `1,500` is left as it is, and so refused. */
const pointed = (text: string): string => text.trim().replace(/^(\d+),(\d\d?)(?!\d)/, "$1.$2");

/** A bare number is refused, since 2 and 2000 would both be meant in different units. */
function mebibytesIn(text: string, label: string): number {
  const bytes = /[a-z]/i.test(text) ? bytesIn(pointed(text), 1) : undefined;
  if (!bytes) throw invalid("Give a size with its unit, such as 512 MB or 1.5 GB.", label);
  return Math.ceil(bytes / 1024 ** 2);
}

const MINUTES_IN = { s: 1 / 60, m: 1, h: 60, d: 1_440 };

function minutesIn(text: string): number | null {
  if (text.trim() === "") return null;
  const part =
    /\s*(\d{1,6}(?:\.\d+)?)\s*(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?)(?![a-z])/gy;
  const typed = pointed(text).toLowerCase();
  const minutes = [...typed.matchAll(part)].reduce(
    (sum, [, amount, unit = "m"]) => sum + Number(amount) * MINUTES_IN[unit.charAt(0) as keyof typeof MINUTES_IN],
    0,
  );
  if (minutes === 0 || typed.replace(part, "") !== "")
    throw invalid("Give a time such as 30 min or 2 h, or leave it empty.", "Time limit");
  return minutes;
}

export function needsIn({ cpus, memory, disk, gpus, system, time, retries }: NeedsTexts): Needs {
  return {
    cpus: countIn(cpus, "Cores", 1, 1_024),
    memoryMiB: mebibytesIn(memory, "Memory"),
    diskMiB: mebibytesIn(disk, "Disk"),
    gpus: countIn(gpus, "GPUs", 0, 64),
    system: system === "linux" || system === "windows" ? system : "any",
    minutes: minutesIn(time),
    retries: countIn(retries, "Retries", 0, 100),
  };
}
