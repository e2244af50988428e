import { createReadStream } from "node:fs";
import { adToJson } from "@/lib/classad";
import {
  onCreateEnrolment,
  onRevoke,
  onSetMachine,
  onSetRoom,
  onUpdateRoom,
  onWake,
  reportMachines,
  termsOf,
} from "@/lib/engine";
import { invalid } from "@/lib/model";
import { hashOfSecret, newSecret } from "../auth/secrets";
import { agentBundleOf } from "../services";
import { timeText, type UseCase } from "./use-case";

const byName = (one: { name: string }, other: { name: string }): number =>
  one.name.localeCompare(other.name, "en", { numeric: true });

export const listMachines: UseCase<"listMachines"> = ({ loop }, { adTexts }) => {
  const machines = reportMachines(loop.pool, Date.now()).sort(byName);
  return Promise.resolve({
    machines: machines.map(({ ad, ...machine }) => ({
      ...machine,
      ad: adToJson(ad),
      adTexts: adTexts ? ad.toTexts() : undefined,
      lastSeenAt: timeText(machine.lastSeenAt),
    })),
  });
};

export const revokeMachine: UseCase<"revokeMachine"> = async ({ loop }, { machine }) => {
  await loop.run((pool, now) => onRevoke(pool, { name: machine }, now));
  return {};
};

export const listRooms: UseCase<"listRooms"> = ({ loop }) =>
  Promise.resolve({ rooms: [...loop.pool.rooms.values()].map((room) => termsOf(loop.pool, room)).sort(byName) });

/** A new room is taken to be in the portal's time zone. */
export const setRoom: UseCase<"setRoom"> = ({ loop }, { room, ...change }) =>
  loop.run((pool) =>
    onSetRoom(pool, {
      ...change,
      name: room,
      usualTimeZone: Intl.DateTimeFormat().resolvedOptions().timeZone ?? "UTC",
    }),
  );

export const createEnrolment: UseCase<"createEnrolment"> = async ({ loop, caller }, { room, uses, validHours }) => {
  const [token, expiresAt] = [newSecret("enrol"), Date.now() + Math.round(validHours * 3_600_000)];
  await loop.run((pool) =>
    onCreateEnrolment(pool, {
      tokenHash: hashOfSecret(token),
      room,
      createdBy: caller.name,
      usesLeft: uses,
      expiresAt,
    }),
  );
  return { token, expiresAt: timeText(expiresAt) };
};

export const setMachine: UseCase<"setMachine"> = async ({ loop }, { machine, ...change }) => {
  await loop.run((pool) => onSetMachine(pool, { name: machine, ...change }));
  return {};
};

export const wakeMachine: UseCase<"wakeMachine"> = async ({ loop }, { machine }) => ({
  by: await loop.run((pool, now) => onWake(pool, { name: machine }, now)),
});

/** The portal's own bundle is stored like any file, so that upgrading the portal does not change what a room was given. */
export const updateRoom: UseCase<"updateRoom"> = async (call, { room, bundle }) => {
  const { blobs, caller, loop, store } = call;
  if (bundle && (await store.uploadsAmong(caller.name, [bundle])).size === 0)
    throw invalid("The bundle has not been uploaded.");
  const hash = bundle ?? (await blobs.put(createReadStream(agentBundleOf(call)), {})).hash;
  return { bundle: hash, machines: await loop.run((pool, now) => onUpdateRoom(pool, { name: room, hash }, now)) };
};
