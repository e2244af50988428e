// The manual that the portal serves: the Markdown under docs, and the pictures and examples that it links to.

import { readdirSync, readFileSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import { makeZip } from "client-zip";
import { MANUAL_ROOT } from "@/lib/protocol";
import { type Chapter, chaptersIn } from "./contents";
import { type RenderedPage, renderPage } from "./render";
import { type Hit, searchIn } from "./search";

const FIRST_PAGE = "docs/README.md";

const addressOfPage = (file: string): string =>
  file === FIRST_PAGE ? MANUAL_ROOT : `${MANUAL_ROOT}/${file.replace(/^docs\/|\.md$/g, "").toLowerCase()}`;

export class Manual {
  /** By their addresses. */
  readonly pages = new Map<string, RenderedPage>();
  readonly chapters: Chapter[];
  /** Their paths in the package, by their addresses. Nothing is served that no page links to. */
  private readonly attachments = new Map<string, string>();
  private readonly files = new Set([FIRST_PAGE]);
  private find: ((query: string) => Hit[]) | undefined;

  constructor(private readonly packageFolder: string) {
    // Rendering a page adds those that it links to, and this loop goes on to them.
    for (const file of this.files)
      this.pages.set(
        addressOfPage(file),
        renderPage(this.textOf(file), (link) => this.addressOf(file, link)),
      );
    this.chapters = chaptersIn(this.textOf(FIRST_PAGE), (link) => this.addressOf(FIRST_PAGE, link));
  }

  search(query: string): Hit[] {
    // The changelog names nearly everything, and would crowd out the pages that explain it.
    const searched = ([address]: [string, RenderedPage]): boolean =>
      address !== MANUAL_ROOT && address !== addressOfPage("CHANGELOG.md");
    return (this.find ??= searchIn(new Map([...this.pages].filter(searched))))(query);
  }

  /** A folder comes as a zip. */
  attachment(address: string): ReadableStream<Uint8Array> | Uint8Array<ArrayBuffer> | undefined {
    const path = this.attachments.get(address);
    if (path === undefined) return undefined;
    const place = join(this.packageFolder, path);
    if (!statSync(place).isDirectory()) return new Uint8Array(readFileSync(place));
    // Whatever an admin has left there by running the example is in subfolders of this name.
    const names = readdirSync(place, { recursive: true, encoding: "utf8" }).filter(
      (name) => !/^(results|\.)/.test(name),
    );
    return makeZip(
      names.flatMap((name) => {
        const stats = statSync(join(place, name));
        const entry = { name: `${posix.basename(path)}/${name}`, mode: stats.mode };
        return stats.isFile() ? [{ ...entry, input: readFileSync(join(place, name)) }] : [];
      }),
    );
  }

  private textOf(file: string): string {
    return readFileSync(join(this.packageFolder, file), "utf8");
  }

  private addressOf(file: string, link: string): string {
    if (/^(#|\w+:)/.test(link)) return link;
    const [relative = "", anchor] = link.split("#");
    const path = posix.join(posix.dirname(file), relative);
    if (path.endsWith(".md")) {
      this.files.add(path);
      return addressOfPage(path) + (anchor ? `#${anchor}` : "");
    }
    const isFolder = statSync(join(this.packageFolder, path)).isDirectory();
    const address = `${MANUAL_ROOT}/files/${path}${isFolder ? ".zip" : ""}`;
    this.attachments.set(address, path);
    return address;
  }
}
