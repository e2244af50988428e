import { readdirSync, readFileSync, type Stats, statSync } from "node:fs";
import { resolve } from "node:path";
import type { Folder } from "@/lib/formats";

export function diskFolder(root: string): Folder {
  const statsOf = (path: string): Stats | undefined => {
    try {
      return statSync(resolve(root, path));
    } catch (error) {
      if (["ENOENT", "ENOTDIR", "ENAMETOOLONG"].includes((error as NodeJS.ErrnoException).code ?? "")) return undefined;
      throw error;
    }
  };
  return {
    kindOf(path) {
      const stats = statsOf(path);
      if (stats && !stats.isFile() && !stats.isDirectory())
        throw new Error(`${path} is a device or a pipe, not an ordinary file.`);
      return stats && (stats.isFile() ? "file" : "folder");
    },
    list: (path) => readdirSync(resolve(root, path)),
    sizeOf: (path) => statsOf(path)?.size ?? 0,
    read: (path) => readFileSync(resolve(root, path)),
  };
}
