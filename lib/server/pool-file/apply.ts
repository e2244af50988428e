// A command cannot be undone, so a file is first applied to an empty pool that nothing else sees. That makes every check
// of the engine's which does not depend on machines or pilots, and gives the settings as the engine would store them.

import * as engine from "@/lib/engine";
import {
  type Instant,
  invalid,
  NO_FEED_ADDRESS,
  POLICY_EXPRESSIONS,
  quoted,
  schedulerOf,
  type SiteSecrets,
  type SiteSettings,
} from "@/lib/model";
import { checkRequestTerms, hostKeyIn, newTagPrefix } from "@/lib/sites";
import type { Difference } from "./differences";
import { atPath } from "./read";
import { type RoomSettings, type Settings, settingsOf, USUAL_SHARE } from "./settings";
import { type Path, placeOf, type Source } from "./yaml-values";

const groupsOf = ({ groups }: Settings): engine.Pool["rules"]["groups"] =>
  Array.from(groups, ([name, rule]) => ({ name, ...rule }));

function setRoom(pool: engine.Pool, name: string, { policy, timetable, ...terms }: RoomSettings, now: Instant): void {
  engine.onSetRoom(pool, { name, ...policy, ...terms, usualTimeZone: terms.timeZone, replaces: true }, now);
  const { closures, feed, dated, ...rest } = timetable;
  const kept = engine.roomNamed(pool, name).timetable.feed ?? { url: "", fault: NO_FEED_ADDRESS };
  engine.onSetTimetable(pool, { name, ...rest, ...(feed ? { feed: { ...kept, ...feed } } : { feed, dated }) });
  engine.onSetClosures(pool, { name, closures }, now);
}

/** Its secrets stay only while it is the same scheduler, or a file could have a token sent to another server. */
export function keptSecrets(pool: engine.Pool, name: string, settings: SiteSettings): SiteSecrets {
  const known = pool.sites.get(name)?.record;
  return known && schedulerOf(known.settings) === schedulerOf(settings) ? known.secrets : {};
}

function setSite(pool: engine.Pool, name: string, settings: SiteSettings, createdBy: string, now: Instant): void {
  const secrets = keptSecrets(pool, name, settings);
  engine.onSetSite(pool, { name, settings, secrets, tagPrefix: newTagPrefix(), createdBy }, now);
}

function checkGroupsAreListed({ groups, shares, rooms, sites }: Settings, source: Source): void {
  const check = (names: (string | null)[], user: string, path: Path): void => {
    const unknown = names.find((name) => name !== null && !groups.has(name));
    if (typeof unknown === "string")
      throw invalid(
        `${user} needs the group ${quoted(unknown)}, which is not listed under groups.`,
        placeOf(source, path),
      );
  };
  for (const [user, { group }] of shares) check([group], `The share of ${user}`, ["shares", user, "group"]);
  for (const [name, { policy }] of rooms)
    check(policy.options?.groups ?? [], `The room ${name}`, ["rooms", name, "options", "groups"]);
  for (const [name, site] of sites) check(site.groups, `The site ${name}`, ["sites", name, "groups"]);
}

/** Part by part, so that a refusal has the line of the part that it is about. */
function rehearseRoom(pool: engine.Pool, name: string, room: RoomSettings, source: Source, now: Instant): void {
  const parts = [
    ...POLICY_EXPRESSIONS.map((key) => [key, room.policy[key]] as const),
    ...(["energy", "sharedFolders"] as const).map((key) => [key, room[key]] as const),
  ];
  for (const [key, value] of parts.filter(([, given]) => given !== undefined))
    atPath(source, ["rooms", name, key], () =>
      engine.onSetRoom(pool, { name, usualTimeZone: room.timeZone, [key]: value }, now),
    );
  const { closures } = room.timetable;
  atPath(source, ["rooms", name, "timetable", "closures"], () => engine.onSetClosures(pool, { name, closures }, now));
  atPath(source, ["rooms", name], () => setRoom(pool, name, room, now));
}

/** The settings as a pool would have them. Throws a refusal, with its line, if no pool could. */
export function rehearse(wanted: Settings, source: Source, now: Instant): Settings {
  checkGroupsAreListed(wanted, source);
  const pool = new engine.Pool({ leaseMs: 0, random: Math.random });
  engine.onSetRules(pool, { ...wanted.rules, groups: groupsOf(wanted) }, now);
  for (const [user, terms] of wanted.shares) engine.onSetShare(pool, { user, ...terms }, now);
  for (const [name, room] of wanted.rooms) rehearseRoom(pool, name, room, source, now);
  for (const [name, { access: given, ...rest }] of wanted.sites) {
    const access = atPath(source, ["sites", name, "access", "hostKey"], () =>
      given.by === "ssh" ? { ...given, hostKey: hostKeyIn(given.hostKey) } : given,
    );
    atPath(source, ["sites", name], () => {
      checkRequestTerms({ ...rest, access });
      setSite(pool, name, { ...rest, access }, "", now);
    });
  }
  return settingsOf(pool, now);
}

/** Why this pool, with its machines and pilots, could not take a change that has been rehearsed. */
export function obstacleTo(
  pool: engine.Pool,
  { action, kind, name }: Difference,
  wanted: Settings,
): string | undefined {
  if (name === null || action === "add") return undefined;
  if (kind === "room" && action === "remove") return engine.obstacleToRemovingRoom(pool, name);
  if (kind !== "site") return undefined;
  const site = engine.siteNamed(pool, name);
  const settings = wanted.sites.get(name);
  return settings ? engine.obstacleToChangingSite(site, settings) : engine.obstacleToRemovingSite(site);
}

/** Only for changes that have been rehearsed and have no obstacle. What does not differ is not touched. */
export function applyChanges(
  pool: engine.Pool,
  changes: Difference[],
  wanted: Settings,
  admin: string,
  now: Instant,
): void {
  const named = (kind: Difference["kind"]): string[] =>
    changes.flatMap((each) => (each.kind === kind ? (each.name ?? "") : []));
  const hasRules = named("rules").length + named("group").length > 0;
  // Old groups stay until nothing names them, and a site may take the name of a room that goes, or the reverse.
  const going = pool.rules.groups.filter(({ name }) => !wanted.groups.has(name));
  if (hasRules) engine.onSetRules(pool, { groups: [...groupsOf(wanted), ...going] }, now);
  for (const name of named("room")) if (!wanted.rooms.has(name)) engine.onRemoveRoom(pool, { name });
  for (const name of named("site")) if (!wanted.sites.has(name)) engine.onRemoveSite(pool, { name }, now);
  for (const user of named("share"))
    engine.onSetShare(pool, { user, ...(wanted.shares.get(user) ?? USUAL_SHARE) }, now);
  for (const name of named("room")) {
    const room = wanted.rooms.get(name);
    if (room) setRoom(pool, name, room, now);
  }
  for (const name of named("site")) {
    const site = wanted.sites.get(name);
    if (site) setSite(pool, name, site, admin, now);
  }
  if (hasRules) engine.onSetRules(pool, { ...wanted.rules, groups: groupsOf(wanted) }, now);
}
