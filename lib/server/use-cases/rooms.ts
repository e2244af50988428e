import { createReadStream } from "node:fs";
import * as engine from "@/lib/engine";
import { type EnrolmentRecord, invalid, Refusal, type RoomRecord } from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";
import { hashOfSecret, newSecret } from "../auth/bearer-secrets";
import { builtInstallers } from "../machines/installers";
import { agentBundleOf } from "../services";
import { presentClosure } from "./closures";
import { checkEtag, etagOf } from "./etags";
import { noticesOnUsers } from "./unknown-users";
import { byName, timeText, type UseCase } from "./use-case";

/** Its timetable has an etag of its own. */
const etagOfRoom = ({ policy, timeZone, parallel, energy, sharedFolders }: RoomRecord): string =>
  etagOf({ policy, timeZone, parallel, energy, sharedFolders });

function present(pool: engine.Pool, room: RoomRecord): ReplyOf<"listRooms">["rooms"][number] {
  const closures = room.timetable.closures.map(presentClosure);
  return { ...engine.termsOf(pool, room), closures, energy: room.energy, etag: etagOfRoom(room) };
}

export const listRooms: UseCase<"listRooms"> = ({ loop: { pool } }) => {
  const rooms = [...pool.rooms.values()].filter(({ isRemoved }) => !isRemoved);
  return Promise.resolve({ rooms: rooms.map((room) => present(pool, room)).sort(byName) });
};

/** A new room is taken to be in the portal's time zone. */
export const setRoom: UseCase<"setRoom"> = async (call, { room: name, etag, ...change }) => {
  const notices = await noticesOnUsers(call, [
    ...(change.options?.users ?? []),
    ...Object.keys(change.sharedFolders?.accounts ?? {}),
  ]);
  const usualTimeZone = Intl.DateTimeFormat().resolvedOptions().timeZone ?? "UTC";
  return call.run((pool, now) => {
    const known = pool.rooms.get(name);
    checkEtag(`the room ${name}`, etag, known && !known.isRemoved ? etagOfRoom(known) : null);
    if (!known || known.isRemoved) call.audit.note({ isNew: true });
    engine.onSetRoom(pool, { ...change, name, usualTimeZone }, now);
    return { ...present(pool, engine.roomNamed(pool, name)), notices };
  });
};

export const removeRoom: UseCase<"removeRoom"> = async ({ run }, { room }) => {
  await run((pool) => engine.onRemoveRoom(pool, { name: room }));
  return {};
};

export const tryPolicy: UseCase<"tryPolicy"> = ({ loop }, { room, ...change }) =>
  Promise.resolve({ machines: engine.tryPolicy(loop.pool, { ...change, name: room }, Date.now()).sort(byName) });

/** The portal's own bundle is stored like any file, so that upgrading the portal does not change what a room was given. */
export const updateRoom: UseCase<"updateRoom"> = async (call, { room, bundle }) => {
  const { blobs, caller, run, store } = call;
  if (bundle && (await store.uploadsAmong(caller.name, [bundle])).size === 0)
    throw invalid("The bundle has not been uploaded.");
  const hash = bundle ?? (await blobs.put(createReadStream(agentBundleOf(call)), {})).hash;
  return { bundle: hash, machines: await run((pool, now) => engine.onUpdateRoom(pool, { name: room, hash }, now)) };
};

export const listInstallers: UseCase<"listInstallers"> = (call) =>
  Promise.resolve({ installers: builtInstallers(call) });

export const createEnrolment: UseCase<"createEnrolment"> = async ({ run, caller }, { room, uses, validHours }) => {
  const token = newSecret("enrol");
  const expiresAt = Date.now() + Math.round(validHours * 3_600_000);
  await run((pool) =>
    engine.onCreateEnrolment(pool, {
      tokenHash: hashOfSecret(token),
      room,
      createdBy: caller.name,
      usesLeft: uses,
      createdAt: Date.now(),
      expiresAt,
    }),
  );
  return { token, expiresAt: timeText(expiresAt) };
};

const idOf = ({ tokenHash }: EnrolmentRecord): string => tokenHash.slice(0, 12);

export const listEnrolments: UseCase<"listEnrolments"> = ({ loop }) => {
  const returns = engine.returnsByToken(loop.pool);
  const good = [...loop.pool.enrolments.values()].filter(
    (each) => engine.isUsableEnrolment(each, Date.now()) || returns.has(each.tokenHash),
  );
  return Promise.resolve({
    enrolments: good.map((each) => ({
      id: idOf(each),
      room: each.room,
      createdBy: each.createdBy,
      usesLeft: engine.isUsableEnrolment(each, Date.now()) ? each.usesLeft : 0,
      machines: returns.get(each.tokenHash) ?? 0,
      expiresAt: timeText(each.expiresAt),
    })),
  });
};

export const endEnrolment: UseCase<"endEnrolment"> = ({ run, audit }, { enrolment }) =>
  run((pool) => {
    const chosen = [...pool.enrolments.values()].find((each) => idOf(each) === enrolment);
    if (!chosen || !engine.onWithdrawEnrolment(pool, chosen))
      throw new Refusal("not-found", "There is no such enrolment token.");
    audit.note({ room: chosen.room });
    return {};
  });
