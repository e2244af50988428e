import pLimit from "p-limit";
import { api } from "@/lib/client/hooks";
import { type FileEntry, messageOf } from "@/lib/model";
import type { Submitted } from "@/lib/protocol";
import { type Draft, templateOf } from "./draft";

/** So that a second try sends only what the first did not. */
const uploaded = new WeakMap<File, FileEntry>();
/** Sending the same draft again, after a reply was lost, must not queue it twice. */
const keys = new WeakMap<Draft, string>();

const randomWords = (count: number): Uint32Array => crypto.getRandomValues(new Uint32Array(count));

async function upload(file: File): Promise<FileEntry> {
  const blob = await api.call("uploadFile", {}, { bytes: file }).catch((error: unknown) => {
    throw new Error(`${file.name} was not uploaded. ${messageOf(error)} If it is a folder, pack it in an archive.`);
  });
  return { kind: "file", path: file.name, executable: false, ...blob };
}

export async function send(draft: Draft, onUploaded: (files: number) => void): Promise<Submitted> {
  const template = templateOf(draft, randomWords(1)[0] ?? 0);
  const key = keys.get(draft) ?? randomWords(4).join("-");
  keys.set(draft, key);
  let done = 0;
  const files = await pLimit(4).map([...(draft.program ? [draft.program] : []), ...draft.inputs], async (file) => {
    const entry = uploaded.get(file) ?? (await upload(file));
    uploaded.set(file, entry);
    onUploaded(++done);
    return entry;
  });
  return api.call("submitBatch", { template, files, key });
}
