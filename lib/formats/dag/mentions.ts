import { isAbsolute, resolvePath } from "@/lib/model";
import type { Folder } from "../folder";
import { glob } from "../submit/glob";

const LARGEST_SCRIPT_BYTES = 256 * 1024;

/**
 * The files that some words name, and those that the small text files among them name in turn. A script declares no
 * inputs, and uploading the user's whole folder for it would be far too much.
 */
export function mentionedFiles(words: string[], directory: string, folder: Folder, depth = 2): string[] {
  const paths = [...new Set(words)].slice(0, 2_000).flatMap((word) => {
    const path = resolvePath(directory, word);
    if (isAbsolute(word) && SYSTEM_PATH.test(word)) return [];
    if (word.includes("*")) return /\w/.test(word) ? glob(folder, path).filter((each) => !each.endsWith("/")) : [];
    return /\w/.test(word) && word.length < 255 && folder.kindOf(path) === "file" ? [path] : [];
  });
  return depth === 0 || paths.length === 0
    ? paths
    : [...new Set([...paths, ...mentionedIn(paths, directory, folder, depth - 1)])];
}

/** The files that the scripts among these files name. */
export function mentionedIn(paths: string[], directory: string, folder: Folder, depth = 2): string[] {
  const words = paths
    .filter((path) => folder.sizeOf(path) <= LARGEST_SCRIPT_BYTES && isScript(path, folder))
    .flatMap((path) => wordsIn(new TextDecoder().decode(folder.read(path))));
  return mentionedFiles(
    words.filter((word) => !isAbsolute(word)),
    directory,
    folder,
    depth,
  );
}

const SYSTEM_PATH = /^\/(bin|sbin|usr|dev|etc|proc|sys)\//;

const isScript = (path: string, folder: Folder): boolean =>
  /\.(sh|bash|py|pl|r|bat|cmd|sub|submit|dag|template|[cm]?js)$/i.test(path) ||
  new TextDecoder().decode(folder.read(path).subarray(0, 2)) === "#!";

export const wordsIn = (text: string): string[] => text.match(/[\p{L}\p{N}_.*/+-]+/gu) ?? [];
