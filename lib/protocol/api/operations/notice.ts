import * as z from "zod";
import { text } from "../../common";
import * as schemas from "../schemas";
import { nothing, type Operation } from "./parts";

const notice = z
  .object({ text: z.string(), endsAt: schemas.time, postedBy: z.string(), postedAt: schemas.time })
  .meta({ id: "Notice" });

export const notices = {
  getNotice: {
    method: "GET",
    path: "/notice",
    summary: "What the admins are telling all users, if anything",
    response: z.object({ notice: notice.nullable() }),
  },
  postNotice: {
    method: "PUT",
    path: "/notice",
    // A full disk is one of the things that users must be told of.
    storage: "relief",
    summary: "Post a notice to all users, in the place of any earlier one",
    adminOnly: true,
    body: z.object({
      // It travels in a header of every reply to a token, and proxies allow those only a few kilobytes.
      text: text(500).describe("Plain text."),
      endsAt: z.iso.datetime({ offset: true }),
    }),
    response: notice,
  },
  removeNotice: {
    method: "DELETE",
    path: "/notice",
    storage: "relief",
    summary: "Take the notice down before its end",
    adminOnly: true,
    response: nothing,
  },
} as const satisfies Record<string, Operation>;
