// The kernel keeps a uid's keys, such as the tickets of `kinit`, after its processes have gone, and no namespace of a
// sandbox hides them. So the uid's next user could read them.

import { messageOf } from "@/lib/model";
import { log } from "../../log";
import { PYTHON } from "./criu/programs";
import { outputOf } from "./network/namespace";
import { readIfThere } from "./processes";

export const holdsKeys = (uid: number): boolean => new RegExp(`^ *${uid}:`, "m").test(readIfThere("/proc/key-users"));

/** `asUid` is the start of a command that runs as that uid. The keys go a moment later. */
export async function dropKeys(asUid: string[]): Promise<void> {
  const { default: script } = await import("./drop-keys.py?raw");
  await outputOf([...asUid, ...PYTHON, "-"], script).catch((error: unknown) =>
    log(`A job has left keys that could not be removed, so its uid is not used again: ${messageOf(error)}`),
  );
}
