// What the API's routes and the agents' routes have in common.

import contentDisposition from "content-disposition";
import type * as z from "zod";
import { formatBytes, invalid, isRefusal, messageOf, Refusal } from "@/lib/model";
import { describeIssues, type ErrorBody, STATUS_OF_ERROR } from "@/lib/protocol";
import { isLostDatabase, LOST_DATABASE } from "../storage/lost-database";

export function parseWith<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const result = schema.safeParse(value);
  if (!result.success) throw invalid(describeIssues(result.error, value));
  return result.data;
}

/** An empty body counts as `{}`. */
export async function readJson<Schema extends z.ZodType>(
  schema: Schema,
  body: AsyncIterable<Uint8Array> | null,
  limitBytes: number,
): Promise<z.output<Schema>> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of body ?? []) {
    if ((bytes += chunk.length) > limitBytes)
      throw new Refusal("too-large", `The request is larger than ${formatBytes(limitBytes)}.`);
    chunks.push(chunk);
  }
  return parseWith(schema, parseJson(new TextDecoder().decode(Buffer.concat(chunks)) || "{}"));
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw invalid(`The body is not JSON: ${messageOf(error)}`);
  }
}

const DATABASE_AWAY = { code: "busy", message: `${LOST_DATABASE} Try again in a moment.` } as const;
const WENT_WRONG = { code: "internal", message: "The portal went wrong. Its log has the cause." } as const;

/** A refusal is shown to the caller. Anything else may hold secrets, so it goes to the log. */
export function errorReply(error: unknown, log: (error: unknown) => void): { status: number; body: ErrorBody } {
  if (!isRefusal(error)) log(error);
  const { code, message } = isRefusal(error) ? error : isLostDatabase(error) ? DATABASE_AWAY : WENT_WRONG;
  return { status: STATUS_OF_ERROR[code], body: { error: { code, message } } };
}

export const headersOfJson = (status: number): Record<string, string> => ({
  "content-type": "application/json",
  "cache-control": "no-store",
  ...(status === 401 && { "www-authenticate": "Bearer" }),
});

/** Always as an attachment of no particular type, so that a job's HTML never runs as a page of the portal. */
export const headersOfDownload = ({
  name,
  sizeBytes,
}: {
  name: string;
  sizeBytes?: number;
}): Record<string, string> => ({
  "content-type": "application/octet-stream",
  "content-disposition": contentDisposition(name, { fallback: name.replace(/[^ -~]/g, "_") }),
  "cache-control": "no-store",
  ...(sizeBytes !== undefined && { "content-length": String(sizeBytes) }),
});
