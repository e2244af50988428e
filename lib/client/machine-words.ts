import type { AdminState, MachineAction } from "@/lib/model";

/** `admin` is the state in which the action leaves a machine. */
export const MACHINE_ACTION_WORDS: Record<MachineAction, { verb: string; done: string; admin?: AdminState }> = {
  drain: { verb: "Drain", done: "Began to drain", admin: "draining" },
  disable: { verb: "Disable", done: "Disabled", admin: "disabled" },
  enable: { verb: "Enable", done: "Enabled", admin: "enabled" },
  move: { verb: "Move", done: "Moved" },
  wake: { verb: "Wake", done: "Sent wake-ups to" },
  revoke: { verb: "Revoke", done: "Revoked" },
};
