// Which addresses could name a page at all. Next would answer a faulty escape with 400, and anything under a dynamic
// page with 200 to a visitor who has yet to sign in.

import type * as z from "zod";
import { BUILT_IN_APPLICATIONS } from "@/lib/formats";
import { operations } from "@/lib/protocol";

const fitting = (schema: z.ZodType) => (text: string) => schema.safeParse(text).success;
const isSerial = (text: string): boolean => /^\d{1,9}$/.test(text);

/** By the first part of a path, the test of its second. */
export const DYNAMIC_PAGES: Partial<Record<string, (text: string) => boolean>> = {
  applications: (text) => isSerial(text) || text === "new" || BUILT_IN_APPLICATIONS.has(text),
  batches: isSerial,
  jobs: fitting(operations.getJob.params.shape.job),
  machines: fitting(operations.getMachine.params.shape.machine),
  manual: (text) => /^[\w-]+$/.test(text),
  matlab: (text) => isSerial(text) || text === "runs",
  pilots: isSerial,
  rooms: fitting(operations.setRoom.params.shape.room),
  sites: fitting(operations.getSite.params.shape.site),
};

/** No page has it, so Next answers it with the portal's own page for that, and 404. */
export const NO_SUCH_PAGE = "/no-such-page";

export function isMalformedPage(path: string): boolean {
  let parts: string[];
  try {
    parts = path.split("/").map(decodeURIComponent);
  } catch {
    return true;
  }
  const [, first = "", second] = parts;
  return Boolean(second) && Object.hasOwn(DYNAMIC_PAGES, first) && !DYNAMIC_PAGES[first]?.(second ?? "");
}
