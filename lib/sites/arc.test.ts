import { expect, test, vi } from "vitest";
import { arcScheduler } from "./arc";
import { openRest } from "./arc-rest";
import { requestOf, siteOf } from "./testing/site";

test.each(["", "..", "a\ud800", "a\0b", "a".repeat(300)])("the odd job id %# is refused as unreadable", async (id) => {
  const site = siteOf("arc");
  const rest = openRest(site, {});
  vi.spyOn(rest, "find").mockResolvedValue(JSON.stringify({ job: { "status-code": "201", id } }));
  const scheduler = arcScheduler(site, rest);
  await expect(scheduler.submit(requestOf())).rejects.toThrow(/^The reply of ARC cannot be read/);
  await expect(scheduler.list("gl")).rejects.toThrow(/^The reply of ARC cannot be read/);
});
