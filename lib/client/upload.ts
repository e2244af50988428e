import type { HttpResponse } from "tus-js-client";
import { baseName, formatBytes, LIMITS } from "@/lib/model";
import { type ReplyOf, UPLOADS_ROOT } from "@/lib/protocol";
import { ApiError, Client } from "./index";

/** Below this, sending a file again costs less than the round trips that resuming needs. */
const RESUMABLE_FROM_BYTES = 4 * 1024 ** 2;
/** Within what proxies usually allow a request. */
const CHUNK_BYTES = 64 * 1024 ** 2;
/** About ten minutes in all. The count starts again whenever something gets through. */
const RETRY_DELAYS_MS = [0, 1_000, 3_000, ...new Array<number>(60).fill(10_000)];

export interface Sending {
  onProgress: (sentBytes: number) => void;
  signal: AbortSignal;
}

export type Uploaded = ReplyOf<"uploadFile">;

/** Sends a file from a browser, through cuts in the connection. After a reload, the same file carries on where it was. */
export async function uploadFromBrowser(client: Client, file: File, sending: Sending): Promise<Uploaded> {
  const { signal } = sending;
  if (file.size > LIMITS.fileBytes) throw new Error(`A file may be at most ${formatBytes(LIMITS.fileBytes)}.`);
  if (file.size < RESUMABLE_FROM_BYTES) {
    // Read first, so that a file that cannot be read is not taken for a lost connection.
    const bytes = new Blob([await file.arrayBuffer()]);
    return retrying(signal, () => client.call("uploadFile", {}, { bytes, signal }));
  }
  const upload = await sendInParts(file, sending);
  return retrying(signal, () => client.call("finishUpload", { upload }, { signal }));
}

async function retrying<Result>(signal: AbortSignal, call: () => Promise<Result>): Promise<Result> {
  for (const delay of RETRY_DELAYS_MS) {
    try {
      return await call();
    } catch (error) {
      if (signal.aborted || !(error instanceof ApiError && error.isPassing)) throw error;
      await new Promise((resolve) => setTimeout(resolve, delay));
    }
  }
  return call();
}

/** Gives the upload's id. */
async function sendInParts(file: File, { onProgress, signal }: Sending): Promise<string> {
  const { Upload } = await import("tus-js-client");
  return new Promise((resolve, reject) => {
    const upload = new Upload(file, {
      endpoint: UPLOADS_ROOT,
      chunkSize: CHUNK_BYTES,
      retryDelays: RETRY_DELAYS_MS,
      removeFingerprintOnSuccess: true,
      // Unlike the usual rule, this keeps trying while the browser is offline.
      onShouldRetry: ({ originalResponse }) =>
        ![401, 403, 404, 410, 413, 500, 507].includes(originalResponse?.getStatus() ?? 0),
      onProgress,
      onSuccess: () => resolve(baseName(upload.url ?? "")),
      onError: (error) => reject(new Error(whyStopped("originalResponse" in error ? error.originalResponse : null))),
    });
    signal.addEventListener("abort", () => {
      upload.abort(true).catch(() => {}); // What is left expires.
      reject(new Error("The upload was cancelled."));
    });
    upload.findPreviousUploads().then(([earlier]) => {
      if (earlier) upload.resumeFromPreviousUpload(earlier);
      if (!signal.aborted) upload.start();
    }, reject);
  });
}

function whyStopped(response: HttpResponse | null): string {
  const status = response?.getStatus();
  // The portal's own refusals, for a quota or a full disk, say what to do. A proxy's have no such header.
  if ((status === 413 || status === 507) && response?.getHeader("tus-resumable")) return response.getBody().trim();
  if (status === 401) return "You have been signed out. Sign in and add the file again, and it will carry on.";
  if (status === 413) return "The portal, or a proxy in front of it, refuses a request this large. Tell an admin.";
  if (status === 500) return "The portal could not store it. Tell an admin.";
  return `The upload stopped${status ? ` with status ${status}` : ""}. Add the file again, and it will carry on.`;
}
