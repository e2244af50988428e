import { listOf, policyOptions, type RoomRecord, someOf } from "@/lib/model";
import { pushPolicy } from "../machines";
import type { Pool } from "../pool";
import { roomOfSite } from "../sites/terms";

/** A room, or a site as its machines know it. */
export interface Place {
  /** Such as "the room Library". */
  label: string;
  room: RoomRecord;
}

export function placesOf({ rooms, sites }: Pool): Place[] {
  return [
    ...[...rooms.values()].flatMap((room) => (room.isRemoved ? [] : { label: `the room ${room.name}`, room })),
    ...[...sites.values()].flatMap(({ record, room }) =>
      record.isRemoved ? [] : { label: `the site ${room.name}`, room },
    ),
  ];
}

export const placesNaming = (pool: Pool, groups: string[]): Place[] =>
  placesOf(pool).filter(({ room }) => policyOptions(room.policy).groups.some((group) => groups.includes(group)));

/** A place that is kept for these alone would be left to nobody, and taking them off its list would open it to everyone. */
export function obstacleToRemovingGroups(pool: Pool, removed: string[]): string | undefined {
  for (const group of removed) {
    const members = [...pool.matchmaker.shares.records.values()].flatMap((share) =>
      share.group === group ? share.user : [],
    );
    const stranded = placesNaming(pool, [group]).filter(({ room }) => {
      const { users, groups } = policyOptions(room.policy);
      return users.length === 0 && groups.every((each) => removed.includes(each));
    });
    const obstacles = [
      members.length > 0 &&
        `Group ${group} still has members: ${someOf(members, 5)}. Move ${members.length === 1 ? "that user" : "them"} out of it first.`,
      stranded.length > 0 &&
        `Without the group ${group}, nobody could use ${listOf(stranded.map(({ label }) => label))}. Change who may use ${stranded.length === 1 ? "it" : "them"} first.`,
    ].filter(Boolean);
    if (obstacles.length > 0) return obstacles.join(" ");
  }
  return undefined;
}

/** The groups had no members, so who may use each place stays the same. */
export function dropGroupsFromPlaces(pool: Pool, removed: string[]): void {
  for (const { room } of placesNaming(pool, removed)) {
    const groups = policyOptions(room.policy).groups.filter((group) => !removed.includes(group));
    const site = pool.sites.get(room.name);
    if (site?.room === room) {
      site.record.settings = { ...site.record.settings, groups };
      site.room = roomOfSite(site.record);
      pool.journal.rows.sites.add(site.record);
      pushPolicy(pool, site.room);
    } else {
      room.policy = { ...room.policy, options: { ...room.policy.options, groups } };
      pool.journal.rows.rooms.add(room);
      pushPolicy(pool, room);
    }
  }
}
