import { expect, test } from "vitest";
import { onSetRules, onSetShare } from "../commands/set-rules";
import { poolWithSite } from "../testing/site-story";
import { pc, poolOf } from "../testing/story";
import {
  dependentsOfGroup,
  dependentsOfLicence,
  dependentsOfRoom,
  dependentsOfSite,
  dependentsOfUser,
} from "./dependents";

const groups = (...names) => ({ groups: names.map((name) => ({ name, weight: 1, maxCores: null })) });

test("a group is not removed while it has members, or while a room is kept for it alone", () => {
  const pool = poolOf(pc("a")).do(onSetRules, groups("bio", "chem")).do(onSetShare, { user: "amara", group: "bio" });
  expect(() => pool.do(onSetRules, groups("chem"))).toThrow("Group bio still has members: amara.");
  pool.do(onSetShare, { user: "amara", group: null }).room({ options: { groups: ["bio", "chem"] } });
  expect(() => pool.do(onSetRules, groups())).toThrow("Without the group bio, nobody could use the room lab.");
  expect(pool.pool.rules).toMatchObject(groups("bio", "chem"));
});

test("a group that a room names beside others is taken off its list, and the room stays closed to everybody else", () => {
  const pool = poolOf(pc("a"))
    .do(onSetRules, groups("bio"))
    .room({ options: { users: ["bo"], groups: ["bio"] } });
  expect(dependentsOfGroup(pool.pool, "bio")).toEqual({
    obstacle: null,
    effects: ["The group bio is taken off the list of who may use the room lab."],
  });
  pool.do(onSetRules, groups()).restart().hello("a");
  expect(pool.pool.rooms.get("lab").policy.options).toEqual({ users: ["bo"], groups: [] });
  expect(pool.submit("queue").submit("queue", { owner: "bo" }).running).toEqual({ "2.0": "a" });
});

test("a room that was stranded before does not stand in the way of other changes to the rules", () => {
  const pool = poolOf();
  pool.pool.rooms.get("lab").policy.options = { groups: ["gone"] };
  expect(pool.do(onSetRules, groups("bio")).do(onSetRules, groups()).result.groups).toEqual([]);
});

test("a mistyped group is refused with the one that was meant", () => {
  const pool = poolOf().do(onSetRules, groups("physics"));
  expect(() => pool.room({ options: { groups: ["Physics"] } })).toThrow(
    "There is no group Physics. Did you mean physics?",
  );
  expect(() => pool.do(onSetShare, { user: "bo", group: "phisics" })).toThrow("Did you mean physics?");
});

test("a licence, a user and a room each say what depends on them", () => {
  const pool = poolOf(pc("a", { cpus: 4 })).do(onSetRules, { limits: [{ name: "matlab", count: 1 }] });
  pool.room({ options: { users: ["amara"] } }).submit("concurrency_limits = matlab\nqueue 3");
  pool.timetable("lab", { weekly: [{ day: 1, from: 540, to: 600 }] });
  expect(dependentsOfLicence(pool.pool, "matlab").effects).toEqual([
    "Running jobs hold 1 matlab licence.",
    "2 queued jobs of batch 1 may start at once, however few matlab licences there are.",
  ]);
  expect(dependentsOfUser(pool.pool, "amara", pool.now).effects).toEqual([
    "The unfinished jobs of batch 1 go on until somebody cancels them.",
    "Nobody else may use the room lab.",
  ]);
  expect(dependentsOfRoom(pool.pool, "lab", pool.now)).toEqual({
    obstacle: "lab still has 1 machine. Move or revoke them first.",
    effects: ["Its timetable is deleted, with 1 class.", "1 enrolment token for it will add no more machines."],
  });
});

test("a site names the batches that can run nowhere else, and keeps a group as a room does", () => {
  const pool = poolWithSite()
    .do(onSetRules, groups("bio", "chem"))
    .site("hpc", { groups: ["bio", "chem"] });
  pool.submit("queue").submit("run_at = hpc\nqueue");
  expect(dependentsOfSite(pool.pool, "hpc").effects).toEqual([
    "The queued jobs of batch 2 can run nowhere else, and will wait.",
  ]);
  expect(pool.do(onSetRules, groups("chem")).pool.sites.get("hpc").record.settings.groups).toEqual(["chem"]);
  expect(() => pool.do(onSetRules, groups())).toThrow("nobody could use the site hpc");
});
