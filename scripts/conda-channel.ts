import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** What a package's files hold in the place of their folder, until conda installs them. */
export const PREFIX = "/opt/anaconda1anaconda2anaconda3";

const PLATFORMS = ["linux-64", "linux-aarch64", "win-64"];

type Files = Record<string, string | Buffer>;

/** A stand-in for conda-forge with packages that are made here, in a folder that can be served as a mirror. */
export class CondaChannel {
  private readonly packages: Record<string, object> = {};

  constructor(private readonly folder: string) {}

  /** Its files in `bin` can be run. */
  add(name: string, version: string, files: Files, depends: string[] = []): void {
    const index = { name, version, build: "0", build_number: 0, depends, subdir: "noarch", noarch: "generic" };
    const paths = Object.keys(files);
    const withPrefix = paths.filter((path) => files[path]?.includes(PREFIX));
    const source = join(this.folder, "sources", name + version);
    write(source, {
      ...files,
      "info/index.json": JSON.stringify(index),
      "info/files": paths.join("\n"),
      "info/has_prefix": withPrefix.map((path) => `${PREFIX} text ${path}\n`).join(""),
    });
    const file = `${name}-${version}-0.tar.bz2`;
    execFileSync("tar", ["-cjf", file, "info", ...paths], { cwd: source });
    const bytes = readFileSync(join(source, file));
    const [md5, sha256] = ["md5", "sha256"].map((kind) => createHash(kind).update(bytes).digest("hex"));
    this.packages[file] = { ...index, md5, sha256, size: bytes.length };
    write(join(this.folder, "conda-forge"), {
      [`noarch/${file}`]: bytes,
      ...indexOf("noarch", this.packages),
      ...Object.fromEntries(PLATFORMS.flatMap((platform) => Object.entries(indexOf(platform, {})))),
    });
  }
}

const indexOf = (subdir: string, packages: object): Files => ({
  [`${subdir}/repodata.json`]: JSON.stringify({ info: { subdir }, packages }),
});

function write(folder: string, files: Files): void {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    const isProgram = path.startsWith("bin/") || (typeof content === "string" && content.startsWith("#!"));
    writeFileSync(join(folder, path), content, { mode: isProgram ? 0o755 : 0o644 });
  }
}
