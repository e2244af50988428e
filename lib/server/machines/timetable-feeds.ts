import * as engine from "@/lib/engine";
import { checkIsCurrent, type ReadTimetable } from "@/lib/formats";
import {
  type Classes,
  formatBytes,
  invalid,
  isEncrypted,
  LIMITS,
  messageOf,
  type RoomRecord,
  type Timetable,
} from "@/lib/model";
import { onWorkerThread } from "../worker-thread";
import type { Services } from "../services";

const FETCH_MS = 30_000;

/** Only an admin can give the address. Throws a refusal that does not repeat it, since such addresses often hold a secret. */
export async function fetchTimetable(address: string): Promise<string> {
  if (isEncrypted(address))
    throw invalid("The feed's address was encrypted with a secret.key that this portal does not have. Enter it again.");
  const url = address.trim().replace(/^webcal:/i, "https:");
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url))
    throw invalid("A feed's address starts with https://, http:// or webcal://.");
  const { username, password } = new URL(url);
  if (username || password)
    throw invalid("A feed's address cannot hold a password. Use a link that works without signing in.");
  const chunks: Uint8Array[] = [];
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(FETCH_MS) });
    if (!response.ok) throw new Error(`it answered ${response.status}`);
    let bytes = 0;
    for await (const chunk of response.body ?? []) {
      if ((bytes += chunk.length) > LIMITS.descriptionBytes)
        throw new Error(`it is larger than ${formatBytes(LIMITS.descriptionBytes)}`);
      chunks.push(chunk);
    }
  } catch (error) {
    throw invalid(
      `The feed could not be read: ${messageOf(error instanceof Error && error.cause ? error.cause : error)}.`,
    );
  }
  return Buffer.concat(chunks).toString();
}

export const classesIn = (
  services: Services,
  text: string,
  { name, timeZone }: RoomRecord,
  location: string | null,
): Promise<ReadTimetable> =>
  onWorkerThread(services, (tasks) =>
    tasks.readTimetable(text, { timeZone, now: Date.now(), room: name, location: location ?? undefined }),
  );

/** A feed that fails, or that has gone back to an old term or to none, leaves the classes as they were. */
export async function refreshFeeds(services: Services): Promise<void> {
  const { loop } = services;
  for (const room of [...loop.pool.rooms.values()]) {
    const { feed } = room.timetable;
    if (!feed?.url || room.isRemoved) continue;
    const change = await fetchTimetable(feed.url)
      .then((text) => classesIn(services, text, room, feed.location))
      .then((read): Partial<Timetable> => {
        checkIsCurrent(read, room.timetable.dated, "feed", Date.now());
        return { ...takenFrom(read), feed: { ...feed, fault: null } };
      })
      .catch((error: unknown) => ({ feed: { ...feed, fault: messageOf(error).slice(0, 500) } }));
    // An admin may have changed it meanwhile.
    await loop.run(
      (pool) =>
        room.timetable.feed === feed && !room.isRemoved && engine.onSetTimetable(pool, { name: room.name, ...change }),
    );
  }
}

/** A calendar has no weekly classes, and leaves those that were drawn. */
export const takenFrom = ({ weekly, dated }: Classes): Partial<Classes> =>
  weekly.length > 0 ? { weekly, dated } : { dated };
