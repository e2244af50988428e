import { normalise } from "@/lib/model";
import type { Folder } from "./folder";

/** A folder of texts, by their paths. */
export function memoryFolder(texts: Record<string, string>): Folder {
  const files = new Map(Object.entries(texts).map(([path, text]) => [normalise(path), new TextEncoder().encode(text)]));
  const list = (folder: string): string[] => {
    const prefix = normalise(folder) === "." ? "" : `${normalise(folder)}/`;
    const inside = [...files.keys()].filter((path) => path.startsWith(prefix));
    return [...new Set(inside.map((path) => path.slice(prefix.length).replace(/\/.*/, "")))];
  };
  const read = (path: string): Uint8Array => files.get(normalise(path)) ?? new Uint8Array();
  return {
    list,
    read,
    sizeOf: (path) => read(path).length,
    kindOf: (path) => (files.has(normalise(path)) ? "file" : list(path).length > 0 ? "folder" : undefined),
  };
}
