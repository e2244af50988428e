import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { BackupFolder } from "./folder";
import { Backups, nextTryAt } from "./schedule";

test("a backup is due at the first time after the last, also if that has passed, and a failed one half an hour later", () => {
  const january = (day, hour, minute = 0) => new Date(2030, 0, day, hour, minute).getTime();
  const state = { schedule: { days: [1, 4], time: "02:30", keep: 1 }, dueAfter: january(7, 2, 31), triedAt: 0 };
  expect(nextTryAt(state)).toBe(january(10, 2, 30));
  expect(nextTryAt({ ...state, triedAt: january(12, 9) })).toBe(january(12, 9, 30));
  expect(nextTryAt({ ...state, schedule: null })).toBeNull();
});

test("only the pool's own backups are deleted, and never its last complete one", async () => {
  const path = mkdtempSync(join(tmpdir(), "backups-"));
  onTestFinished(() => rmSync(path, { recursive: true }));
  const stay = [
    "gleaner-another1-2030-01-01T020000Z.tar",
    "gleaner-thispool-2030-01-02T020000Z.tar",
    "gleaner-thispool-2030-01-04T020000Z-incomplete.tar",
    "pool.tar",
  ];
  const go = ["gleaner-thispool-2030-01-01T020000Z.tar", "gleaner-thispool-2030-01-03T020000Z-incomplete.tar"];
  for (const name of [...stay, ...go]) writeFileSync(join(path, name), "");
  await new BackupFolder(path, "thispool").keepNewest(1);
  expect(readdirSync(path).sort()).toEqual(stay);
});

test("while a backup is being downloaded, another is refused, and a scheduled one waits without losing its turn", async () => {
  const store = { findPortalRecord() {}, savePortalRecord() {}, poolId: () => "thispool" };
  const backups = await Backups.open({ store, collector: { isBackingUp: true } }, tmpdir(), 0);
  await backups.setSchedule({ days: [1], time: "02:30", keep: 1 }, 0);
  const due = nextTryAt(backups.state);
  await backups.takeIfDue(due);
  expect([backups.isRunning, nextTryAt(backups.state)]).toEqual([true, due]);
  expect(() => backups.take(due)).toThrow("Another backup is being taken.");
});
