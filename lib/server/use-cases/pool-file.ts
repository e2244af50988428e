import { Readable } from "node:stream";
import { obstacleToRemovingRoom } from "@/lib/engine";
import { lacksSecrets, Refusal } from "@/lib/model";
import type { InputOf, ReplyOf } from "@/lib/protocol";
import { LOCAL_ROOM } from "../machines/local-room";
import { applyChanges, keptSecrets, obstacleTo, rehearse } from "../pool-file/apply";
import { consequencesOf } from "../pool-file/consequences";
import { differencesBetween, headingOf } from "../pool-file/differences";
import { SECTIONS, type Settings, settingsOf } from "../pool-file/settings";
import { onWorkerThread } from "../worker-thread";
import { streamOf } from "./downloads";
import { noticesOnUsers } from "./unknown-users";
import type { Call, UseCase } from "./use-case";

type Outcome = ReplyOf<"comparePoolFile">;

export const exportPoolFile: UseCase<"exportPoolFile"> = async (call) => {
  const settings = settingsOf(call.loop.pool, Date.now());
  const text = await onWorkerThread(call, (tasks) => tasks.writePoolFile(settings));
  return { name: "pool.yaml", body: streamOf(Readable.from([Buffer.from(text)])) };
};

async function plan(
  call: Call,
  { text, file }: InputOf<"comparePoolFile">,
): Promise<{ outcome: Outcome; before: Settings; wanted: Settings; now: number }> {
  const { pool } = call.loop;
  const { settings, source } = await onWorkerThread(call, (tasks) => tasks.readPoolFile(text, file));
  const now = Date.now();
  const before = structuredClone(settingsOf(pool, now));
  const given = { ...before, ...settings };
  // The portal would make this room again at its next start, and a file from another portal need not have it.
  const localRoom = before.rooms.get(LOCAL_ROOM);
  const keepsLocal = localRoom && !given.rooms.has(LOCAL_ROOM) && obstacleToRemovingRoom(pool, LOCAL_ROOM);
  if (keepsLocal) given.rooms.set(LOCAL_ROOM, localRoom);

  const wanted = rehearse(given, source, now);
  const differences = differencesBetween(before, wanted);
  const obstacles = differences.map((each) => obstacleTo(pool, each, wanted));
  const consequences = await Promise.all(
    differences.map((each) => consequencesOf(each, { ...call, before, wanted, now })),
  );
  const absent = SECTIONS.filter((section) => !settings[section]);
  const outcome = {
    changes: differences.map((each, at) => ({
      ...each,
      consequences: consequences[at]?.map(({ text }) => text) ?? [],
    })),
    obstacles: obstacles.filter((each) => each !== undefined),
    losses: consequences.flat().flatMap(({ text, isLoss }) => (isLoss ? text : [])),
    notices: [
      ...(absent.length > 0
        ? [`The file leaves out these sections, so they stay as they are: ${absent.join(", ")}.`]
        : []),
      ...(keepsLocal ? [`The room ${LOCAL_ROOM} stays, because the portal's own agent is in it.`] : []),
      ...aboutPastClosures(given, now),
      ...aboutSecrets(call, wanted),
      ...(await noticesOnUsers(call, usersIn(wanted))),
    ],
  };
  return { outcome, before, wanted, now };
}

const usersIn = ({ shares, rooms, sites }: Settings): string[] => [
  ...shares.keys(),
  ...[...rooms.values()].flatMap(({ policy, sharedFolders }) => [
    ...(policy.options?.users ?? []),
    ...Object.keys(sharedFolders.accounts ?? {}),
  ]),
  ...[...sites.values()].flatMap(({ users }) => users),
];

const aboutPastClosures = ({ rooms }: Settings, now: number): string[] =>
  [...rooms].flatMap(([name, { timetable }]) =>
    timetable.closures.some(({ to }) => to <= now) ? `A closure of ${name} is over already, so it is left out.` : [],
  );

function* aboutSecrets({ loop: { pool } }: Call, { rooms, sites }: Settings): Generator<string> {
  for (const [name, { timetable }] of rooms) {
    const known = pool.rooms.get(name);
    if (timetable.feed && (!known?.timetable.feed?.url || known.isRemoved))
      yield `The room ${name} needs the address of its timetable feed. Give it on the room's page.`;
  }
  for (const [name, settings] of sites)
    if (lacksSecrets({ settings, secrets: keptSecrets(pool, name, settings) }))
      yield `The site ${name} needs its ${settings.access.by === "ssh" ? "ssh key" : "certificate or token"} before it can be used. Give it on the site's page, or to gleaner site set ${name}.`;
}

export const comparePoolFile: UseCase<"comparePoolFile"> = async (call, input) => (await plan(call, input)).outcome;

export const applyPoolFile: UseCase<"applyPoolFile"> = async (call, { acceptsLosses, ...input }) => {
  const { outcome, before, wanted, now: plannedAt } = await plan(call, input);
  const { changes, losses } = outcome;
  const refuse = (...lines: string[]): never => {
    throw new Refusal("conflict", lines.join("\n"));
  };
  await call.run((pool, now) => {
    // The plan had to wait for the database, and the pool went on meanwhile.
    if (differencesBetween(before, settingsOf(pool, plannedAt)).length > 0)
      refuse("Nothing was changed, because the pool's settings were changed at the same moment. Try again.");
    const obstacles = changes.flatMap((each) => obstacleTo(pool, each, wanted) ?? []);
    if (obstacles.length > 0)
      refuse("Nothing was changed, because the pool cannot be made to match the file yet.", ...obstacles);
    if (losses.length > 0 && !acceptsLosses)
      refuse(
        "Nothing was changed, because some of this could not be undone.",
        ...losses,
        "If that is what you want, apply the file with --yes.",
      );
    call.audit.note({ text: undefined, acceptsLosses: undefined, changes: changes.map(headingOf) });
    applyChanges(pool, changes, wanted, call.caller.name, now);
  });
  for (const { kind, name } of changes) {
    const site = kind === "site" && wanted.sites.has(name ?? "") && call.loop.pool.sites.get(name ?? "");
    if (site) call.pilotManager.visitSoon(site);
  }
  return outcome;
};
