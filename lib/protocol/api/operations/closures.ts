import * as z from "zod";
import { roomName, text } from "../../common";
import * as schemas from "../schemas";
import type { Operation } from "./parts";

const ofRoom = z.object({ room: roomName });
const when = text(40);
const FORMS = "2027-01-11 or 2027-01-11T09:00 on the room's clock, or a time with Z or an offset";

export const closure = z
  .object({ from: schemas.time, to: schemas.time, reason: z.string().nullable() })
  .meta({ id: "Closure" });

export const closures = {
  closeRoom: {
    method: "POST",
    path: "/rooms/{room}/closures",
    storage: "records",
    summary: "Close a room to all jobs for a time. It replaces a closure that starts at the same time",
    adminOnly: true,
    params: ofRoom,
    body: z.object({
      from: when.optional().describe(`${FORMS}. Without it, the room closes now.`),
      to: when.describe("In the same forms. A date alone is the last day on which the room is closed."),
      reason: text(200).optional().describe("Users see it when they ask why a job waits."),
    }),
    response: z.object({ closure, timeZone: z.string(), notices: z.array(z.string()) }),
  },
  reopenRoom: {
    method: "DELETE",
    path: "/rooms/{room}/closures",
    storage: "relief",
    summary: "Cancel one of a room's closures, or end it early",
    adminOnly: true,
    params: ofRoom,
    query: z.object({
      on: when
        .optional()
        .describe(`A day or a time within the closure: ${FORMS}. Without it, the present or only one.`),
    }),
    response: z.object({ closure, timeZone: z.string() }),
  },
} as const satisfies Record<string, Operation>;
