// Decides what `gleaner matlab` sends: the entry's folder as it is, and whatever beside it the code or the user names.

import { readFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import {
  absolutePathsIn,
  checkFileCount,
  type CodeFile,
  describeExcess,
  describeLeftBehind,
  describeSize,
  IGNORE_FILE,
  isMatlabCode,
  isNumberedAmong,
  partsOfProject,
  pathFolderOf,
  type Place,
  placesIn,
  type SizedFile,
  surveyCode,
} from "@/lib/formats";
import { type OwnPath, someOf } from "@/lib/model";
import { findOwnPaths, type FoundPath } from "./matlab-own-paths";
import { foldersUpFrom, isInside, namesIn, ProjectWalk, statsOf } from "./matlab-walk";
import { portable } from "./reading";

/** Every path is absolute. */
export interface Wanted {
  entry: string;
  collate: string | undefined;
  startIn: string | undefined;
  extras: string[];
  pathFolders: string[];
  addsSubfolders: boolean;
  indexed: string[];
  /** Nothing but what is named here. */
  only: boolean;
  /** The names that the inputs hold. */
  given: string[];
}

export interface Project {
  /** The folder that holds all that is sent. */
  root: string;
  /** Of its files, from there. */
  paths: string[];
  emptyFolders: string[];
  entry: CodeFile | undefined;
  ownPaths: OwnPath[];
  notices: string[];
}

const ONLY = "To send just the file to run and what you name with --with, add --only.";

export const entryFolderOf = (entry: string): string => resolve(pathFolderOf(portable(entry)));

export function gatherProject(wanted: Wanted): Project {
  return new Gathering(wanted).project();
}

class Gathering {
  private readonly walk = new ProjectWalk();
  private readonly sources = new Map<string, string>();
  private readonly start: string;
  /** Folders that are sent even if none of their files is. */
  private readonly needed = new Set<string>();
  /** What the code may mean by its texts. */
  private readonly named = new Set<string>();
  private readonly absolutePaths: string[] = [];

  constructor(private readonly wanted: Wanted) {
    this.start = wanted.startIn ?? entryFolderOf(wanted.entry);
  }

  project(): Project {
    const { entry, collate, extras, pathFolders, indexed, only } = this.wanted;
    const called = [entry, ...(collate ? [collate] : [])];
    this.needed.add(this.start);
    for (const path of [...called, ...extras]) this.add(path, { isChosen: true });
    for (const name of indexed) this.addNumbered(name);
    for (const folder of [...(only ? [] : [this.start, ...called.map(entryFolderOf)]), ...pathFolders])
      this.add(folder);
    const survey = this.followCode(called);
    const root = this.root();
    const inRoot = (path: string): string => portable(relative(root, path));
    const found = findOwnPaths(this.absolutePaths, (place) => this.isSent(place));
    return {
      root,
      paths: Array.from(this.walk.files.keys(), inRoot),
      emptyFolders: this.emptyFolders().map(inRoot),
      entry: survey,
      ownPaths: found.map(({ path, place, isSent }) => ({ path, sentAs: isSent ? inRoot(place) || "." : undefined })),
      notices: [...this.notices(), ...describeOwnPaths(found)],
    };
  }

  private isSent(path: string): boolean {
    return this.walk.files.has(path) || this.walk.folders.has(path);
  }

  private add(path: string, { isChosen = false, namedAt = "" } = {}): void {
    if (this.walk.isHome(path)) {
      const cause = namedAt ? `${namedAt} uses ${path}, which` : path;
      throw new Error(
        `${cause} is or holds your home folder, and that is not sent as a project. Put the code and its data in a folder of their own. ${ONLY}`,
      );
    }
    this.walk.add(path, { isChosen, isNamed: namedAt === "" });
  }

  private addNumbered(name: string): void {
    const folder = dirname(name);
    this.needed.add(folder);
    for (const each of namesIn(folder) ?? [])
      if (isNumberedAmong([basename(name)], each)) this.walk.add(join(folder, each), { isChosen: true, isNamed: true });
  }

  /** Adds what the code names outside the folders so far, and then what the code in there names. Gives the entry. */
  private followCode(called: string[]): CodeFile | undefined {
    const followed = new Set<string>();
    for (;;) {
      this.checkSize();
      for (const path of this.walk.files.keys())
        if (isMatlabCode(path) && !this.sources.has(portable(path)))
          this.sources.set(portable(path), readFileSync(path, "utf8"));
      const { pathFolders, addsSubfolders, given } = this.wanted;
      const settings = { startIn: portable(this.start), pathFolders: pathFolders.map(portable), addsSubfolders };
      const surveys = called.map((path) => surveyCode(this.sources, { ...settings, entry: portable(path) }, given));
      const fresh = surveys.flatMap(({ reached }) => reached).filter(({ path }) => !followed.has(path));
      const before = this.walk.files.size;
      for (const file of fresh) {
        followed.add(file.path);
        this.follow(file);
      }
      if (this.walk.files.size === before) return surveys[0]?.entry;
    }
  }

  private follow({ path, kind }: CodeFile): void {
    const fromStart = portable(relative(this.start, path));
    const source = this.sources.get(path) ?? "";
    for (const place of placesIn({ path: fromStart, kind }, source, "."))
      this.addPlace(place, `${shown(path)}:${place.line}`);
    for (const text of absolutePathsIn(source)) this.absolutePaths.push(text);
  }

  private addPlace({ path, nameStart }: Place, namedAt: string): void {
    const place = resolve(this.start, path);
    const isWhole = nameStart === undefined;
    if (!nameStart) this.named.add(place);
    // A plain word, such as 'data', is seldom a path.
    if (!isWhole || /[./]/.test(path)) this.checkStartFolder(path, namedAt);
    if (isInside(place, this.start) || this.wanted.only) return;
    if (statsOf(place) && !nameStart) return this.add(place, { namedAt });
    // `load ../data/set` reads set.mat. A file that is not there may be one that the code writes.
    const folder = isWhole ? dirname(place) : place;
    const start = nameStart ?? `${basename(place)}.`;
    for (const name of namesIn(folder) ?? []) if (name.startsWith(start)) this.add(join(folder, name), { namedAt });
    this.needed.add(foldersUpFrom(folder).find((each) => statsOf(each)?.isDirectory()) ?? this.start);
  }

  /** Code that is run from the folder above it may expect to start there, and `dir` would then find nothing. */
  private checkStartFolder(path: string, namedAt: string): void {
    if (this.wanted.startIn || path.startsWith("..") || statsOf(resolve(this.start, path)) || !statsOf(path)) return;
    const start = shown(this.start);
    throw new Error(
      `${namedAt} names ${path}, which is in the current folder, but calls start in ${start}. To start them here, add --start-in . To start them there all the same, add --start-in ${start}`,
    );
  }

  private checkSize(): void {
    const indexed = this.wanted.indexed.map(shown);
    const files = this.sized();
    const excess = describeExcess(files.filter(({ isChosen }) => !isChosen));
    if (excess)
      throw new Error(
        `${excess} List what the calls do not need in a file called ${IGNORE_FILE}, one name on each line. To send a folder however large it is, name it with --with, as in --with ${shown(this.start)}\n${ONLY}`,
      );
    checkFileCount(
      files.map(({ path }) => path),
      indexed,
    );
  }

  private sized(): (SizedFile & { isChosen: boolean })[] {
    return Array.from(this.walk.files, ([path, facts]) => ({ path: shown(path), ...facts }));
  }

  private root(): string {
    const all = [...this.needed, ...this.walk.folders, ...Array.from(this.walk.files.keys(), dirname)];
    const root = foldersUpFrom(this.start).find((folder) => all.every((path) => isInside(path, folder)));
    if (!root) throw new Error("The project's files are on different drives. Put them on one.");
    return root;
  }

  /** Code may write into a folder and expect it to be there. */
  private emptyFolders(): string[] {
    const all = [...this.needed, ...this.walk.folders];
    const filled = new Set([...all, ...this.walk.files.keys()].flatMap((path) => foldersUpFrom(dirname(path))));
    return [...new Set(all)].filter((folder) => !filled.has(folder));
  }

  private notices(): string[] {
    const files = this.sized();
    const parts = partsOfProject(files).map(({ name }) => name);
    const left = describeLeftBehind(new Map(Array.from(this.walk.leftBehind, ([path, why]) => [shown(path), why])));
    const missed = [...this.named]
      .filter((path) => !this.isSent(path) && path !== this.start && statsOf(path))
      .map(shown);
    return [
      `Sending ${describeSize(files)}: ${someOf(parts, 12)}.`,
      ...left,
      ...(missed.length > 0
        ? [`The code names ${someOf(missed, 6)}, which is not sent. If calls read it, add it with --with.`]
        : []),
      ...(this.start === process.cwd() || this.wanted.startIn
        ? []
        : [`Each call starts in ${shown(this.start)}, where its code is. To start here instead, add --start-in .`]),
    ];
  }
}

function describeOwnPaths(found: FoundPath[]): string[] {
  const sent = found.filter(({ isSent }) => isSent).map(({ path }) => path);
  const left = found.filter(({ isSent }) => !isSent).map(({ path }) => path);
  return [
    ...(sent.length > 0 ? [`Where the code names ${someOf(sent, 4)}, calls use the copy that is sent.`] : []),
    ...(left.length > 0
      ? [
          `The code names ${someOf(left, 4)}, which is not sent. A call that uses it fails unless its PC has it too. To send it, add it with --with.`,
        ]
      : []),
  ];
}

/** As the user would type it. */
const shown = (path: string): string => portable(relative(".", path)) || ".";
