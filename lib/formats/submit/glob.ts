import { matcherFor } from "../pattern";
import type { Folder } from "../folder";

/** Like a shell: `*` stays inside one folder and skips hidden names. Sorted, with a `/` after each folder. */
export function glob(folder: Folder, pattern: string): string[] {
  const segments = pattern.split("/").filter(Boolean);
  const paths = segments.reduce(
    (parents, segment) => parents.flatMap((parent) => step(folder, parent, segment)),
    [pattern.startsWith("/") ? "/" : ""],
  );
  return paths.filter((path) => path.endsWith("/") || !pattern.endsWith("/")).sort();
}

function step(folder: Folder, parent: string, segment: string): string[] {
  if (parent !== "" && !parent.endsWith("/")) return [];
  const isMatch = matcherFor(segment, {
    nobrace: true,
    noextglob: true,
    nonegate: true,
    noglobstar: true,
    posix: true,
  });
  const names = /[*?[]/.test(segment) ? folder.list(parent || ".").filter((name) => isMatch(name)) : [segment];
  return names.flatMap((name) => {
    const kind = folder.kindOf(parent + name);
    return kind ? [parent + name + (kind === "folder" ? "/" : "")] : [];
  });
}
